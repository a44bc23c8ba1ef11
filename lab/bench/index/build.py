"""index.json: the languages, definitions and references of a repository at its pin."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from lab.bench.index.languages import language_of
from lab.bench.index.symbols import read_symbols
from lab.formats import counted
from lab.formats.limits import MIB
from lab.git.command import Git
from lab.git.objects import Blob, read_blobs
from lab.git.pin import Pin, as_text
from lab.process import signals
from lab.process.pool import in_parallel

HUGE_BYTES = MIB
_MINIFIED_LINE = 1000  # bytes a line, on average
_BATCH = 100
_REASONS = ("binary", "huge", "unparsable", "unsupported")

# A file's entry, or the reason why it was passed over.
FileIndex = dict[str, Any] | str


def build_index(pin: Pin) -> dict[str, Any]:
    skipped = dict.fromkeys(_REASONS, 0)
    wanted = []
    for path, blob in pin.files.items():
        if not language_of(path):
            skipped["unsupported"] += 1
        elif blob.size > HUGE_BYTES:
            skipped["huge"] += 1
        else:
            wanted.append((path, blob))
    files = {}
    for (path, _), entry in zip(wanted, _entries(pin.git, wanted), strict=True):
        signals.check()
        if isinstance(entry, str):
            skipped[entry] += 1
        else:
            files[path] = entry
    # Most names are variables or belong to libraries, and would be most of the index.
    defined = {row[0] for entry in files.values() for row in entry["definitions"]}
    for entry in files.values():
        for key in ("references", "calls"):
            entry[key] = {name: lines for name, lines in entry[key].items() if name in defined}
    return {
        "format": 1,
        "commit": pin.commit,
        "languages": dict(Counter(entry["language"] for entry in files.values()).most_common()),
        "skipped": skipped,
        "files": files,
    }


def summary(index: dict[str, Any]) -> str:
    files = index["files"].values()
    languages = ", ".join(f"{name} {count}" for name, count in index["languages"].items())
    definitions = sum(len(entry["definitions"]) for entry in files)
    references = sum(len(lines) for entry in files for lines in entry["references"].values())
    skipped = ", ".join(f"{count} {why}" for why, count in index["skipped"].items() if count)
    return (
        f"Indexed {counted(len(files), 'file')} ({languages or 'no supported language'}): "
        f"{counted(definitions, 'definition')}, {counted(references, 'reference')}. "
        f"Passed over: {skipped or 'none'}."
    )


def _entries(git: Git, files: list[tuple[str, Blob]]) -> Iterator[FileIndex]:
    batches = [files[at : at + _BATCH] for at in range(0, len(files), _BATCH)]
    for entries in in_parallel(partial(_read_batch, git), batches):
        yield from entries


def _read_batch(git: Git, batch: list[tuple[str, Blob]]) -> list[FileIndex]:
    contents = read_blobs(git, [blob for _, blob in batch])
    return [index_file(path, contents[blob.id]) for path, blob in batch]


def index_file(path: str, data: bytes) -> FileIndex:
    language, source = language_of(path), as_text(data)
    if language is None or source is None:
        return "binary"
    if len(source) > _MINIFIED_LINE * (source.count(b"\n") + 10):
        return "huge"
    return read_symbols(language, source) or "unparsable"
