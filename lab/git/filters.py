"""Which filter a path has, and what the user's own filters would show of it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.git.checkout import Checkout
from lab.git.command import Git
from lab.git.lfs import POINTER_BYTES, content_of, is_pointer
from lab.git.objects import Blob, read_blobs

LFS = "lfs"


def read_config(git: Git) -> dict[str, str]:
    config = {}
    for entry in git.names("config", "--list"):
        key, has_value, value = entry.partition("\n")
        config[key] = value if has_value else "true"
    return config


def commands_of(config: Mapping[str, str], name: str, *sides: str) -> list[str]:
    """What the filter `name` runs on those sides, of `clean` and `smudge`."""
    return list(filter(None, (config.get(f"filter.{name}.{key}") for key in ("process", *sides))))


def filters_at(git: Git, paths: Iterable[str]) -> dict[str, str]:
    """The name of the filter of each that has one."""
    listed = os.fsencode("".join(f"{path}\0" for path in paths))
    words = git("check-attr", "-z", "--stdin", "filter", stdin=listed).split("\0")
    pairs = zip(words[:-1:3], words[2::3], strict=True)
    return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}


def writing_to(clone: Path, theirs: Git) -> Git:
    """The user's git in their own working tree, but with the clone's objects for theirs."""
    return theirs._replace(env={"GIT_OBJECT_DIRECTORY": str(clone / "objects")})


def sealed_among(
    blank: Checkout, theirs: Git | None, filters: Mapping[str, str], blobs: Mapping[str, Blob]
) -> set[str]:
    """Of the paths in `filters`, those that the user sees in another form than the lab shows."""
    large = {path: blobs[path] for path, name in filters.items() if name == LFS}
    sealed = _without_content(blank.clone, large)
    others = [path for path in filters if path not in large]
    if not others:
        return sealed
    blank.write_out(others)
    config = read_config(theirs) if theirs else {}
    for path in others:
        shown, name = (blank.folder / path).read_bytes(), filters[path]
        if theirs and commands_of(config, name, "smudge"):
            if _smudged(writing_to(blank.clone, theirs), path, name, blobs[path]) != shown:
                sealed.add(path)
        elif b"\0" in shown and not commands_of(config, name, "clean"):  # as if still locked
            sealed.add(path)
    return sealed


def _without_content(clone: Path, blobs: Mapping[str, Blob]) -> set[str]:
    small = {path: blob for path, blob in blobs.items() if blob.size < POINTER_BYTES}
    stored = read_blobs(Git(clone), small.values()) if small else {}
    pointers = {path: stored[blob.id] for path, blob in small.items()}
    return {p for p, data in pointers.items() if is_pointer(data) and not content_of(clone, data)}


def _smudged(theirs: Git, path: str, name: str, blob: Blob) -> bytes | None:
    settings = ("core.autocrlf=input", "core.eol=lf", f"filter.{name}.required=true")
    flags = (word for setting in settings for word in ("-c", setting))
    done = theirs.run(*flags, "cat-file", "--filters", f"--path={path}", blob.id)
    return None if done.returncode else done.stdout
