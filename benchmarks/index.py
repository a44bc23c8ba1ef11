"""How long the index takes for 500 and for 5,000 files.

The files are real ones, the standard library's, taken in turn as often as it takes.
"""

import itertools
import sysconfig
import tempfile
import time
from pathlib import Path

from lab.bench.index.build import build_index, summary
from lab.git.command import Git
from lab.git.pin import Pin


def seconds_for(sources: list[bytes], count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), 0
        for number, source in zip(range(count), itertools.cycle(sources)):
            size += (folder / f"m{number}.py").write_bytes(source + b"\n# %d\n" % number)
        for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "sources")):
            Git(folder)(*words)
        started = time.perf_counter()
        index = build_index(Pin(folder, "HEAD"))
        seconds = time.perf_counter() - started
    print(f"{seconds:5.1f} s for {size / 1e6:.0f} MB. {summary(index)}")
    return seconds


def measure() -> list[tuple[str, float, float]]:
    library = Path(sysconfig.get_path("stdlib"))
    aside = {"site-packages", "test", "tests", "idle_test"}
    paths = sorted(
        p for p in library.rglob("*.py") if aside.isdisjoint(p.relative_to(library).parts)
    )
    # The same 500 files make up both repositories, so the ratio compares like with like.
    sources = [path.read_bytes() for path in paths[:500]]
    small, large = seconds_for(sources, 500), seconds_for(sources, 5000)
    return [
        ("index of ten times the files", large / small, 12),
        ("seconds to index 5,000 files", large, 60),
    ]
