"""How long the index takes for 500 and for 5,000 files: `python benchmarks/index.py`.

The files are real ones, the standard library's, taken in turn as often as it takes.
"""

import itertools
import os
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from lab.bench.index import build_index, summary
from lab.bench.pin import Pin
from lab.edge.git import git

MOST_SECONDS, MOST_RATIO = 60, 15


def seconds_for(sources: list[bytes], count: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder, size = Path(name), 0
        for number, source in zip(range(count), itertools.cycle(sources)):
            size += (folder / f"m{number}.py").write_bytes(source + b"\n# %d\n" % number)
        for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "sources")):
            git(*words, cwd=folder)
        started = time.perf_counter()
        index = build_index(Pin(folder, "HEAD"))
        seconds = time.perf_counter() - started
    print(f"{seconds:5.1f} s for {size / 1e6:.0f} MB. {summary(index)}")
    return seconds


def main() -> int:
    library = Path(sysconfig.get_path("stdlib"))
    aside = {"site-packages", "test", "tests", "idle_test"}
    paths = sorted(
        p for p in library.rglob("*.py") if aside.isdisjoint(p.relative_to(library).parts)
    )
    # The same 500 files make up both repositories, so the ratio compares like with like.
    sources = [path.read_bytes() for path in paths[:500]]
    small, large = seconds_for(sources, 500), seconds_for(sources, 5000)
    print(f"Ten times the files take {large / small:.1f} times as long, on {os.cpu_count()} cores.")
    return int(large > MOST_SECONDS or large / small > MOST_RATIO)


if __name__ == "__main__":
    sys.exit(main())
