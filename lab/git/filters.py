"""Which filter a path has, and what the user's own filters would show of it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.git.checkout import Checkout, blank_checkout, is_attributes
from lab.git.command import Git
from lab.git.lfs import POINTER_BYTES, content_of, is_pointer
from lab.git.objects import Blob, nul_ended, read_blobs
from lab.store.files import digest

LFS = "lfs"


def runs_on(config: Mapping[str, str], name: str, side: str) -> bool:
    """Whether the filter `name` has a command for that side, `clean` or `smudge`."""
    return any(config.get(f"filter.{name}.{key}") for key in ("process", side))


def filters_at(git: Git, paths: Iterable[str], *flags: str) -> dict[str, str]:
    """The name of the filter of each that has one."""
    words = git(*flags, "check-attr", "-z", "--stdin", "filter", stdin=nul_ended(paths)).split("\0")
    pairs = zip(words[:-1:3], words[2::3], strict=True)
    return {path: name for path, name in pairs if name not in ("unspecified", "unset", "set")}


def filters_in(blank: Checkout, paths: Iterable[str]) -> dict[str, str]:
    """The same for a blank checkout. git skips a byte-order mark only in a file on disk."""
    blank.write_out(filter(is_attributes, blank.git.names("ls-files")))
    return filters_at(blank.git, paths)


def with_objects_of(clone: Path, theirs: Git, **env: str) -> Git:
    """The user's git in their own working tree, but with the clone's objects for theirs."""
    return theirs._replace(env={"GIT_OBJECT_DIRECTORY": str(clone / "objects"), **env})


def sealed_among(
    clone: Path, commit: str, theirs: Git | None, blobs: Mapping[str, Blob]
) -> set[str]:
    """Of those files of `commit`, the ones that the user sees in another form than the lab."""
    config, sealed = dict(theirs.config()) if theirs else {}, set()
    with blank_checkout(clone, commit) as blank:
        filters = filters_in(blank, (path for path in blobs if blobs[path].is_file))
        for name in set(filters.values()):
            paths = [path for path in filters if filters[path] == name]
            if name == LFS:
                sealed |= _without_content(clone, {path: blobs[path] for path in paths})
                continue
            blank.write_out(paths)
            if theirs and runs_on(config, name, "smudge"):
                sealed |= _changed_by_smudging(blank, theirs, name, paths)
            elif not runs_on(config, name, "clean"):  # locked, if it is binary
                sealed |= {path for path in paths if b"\0" in (blank.folder / path).read_bytes()}
    return sealed


def _without_content(clone: Path, blobs: Mapping[str, Blob]) -> set[str]:
    small = {path: blob for path, blob in blobs.items() if blob.size < POINTER_BYTES}
    stored = read_blobs(Git(clone), small.values()) if small else {}
    pointers = {path: stored[blob.id] for path, blob in small.items()}
    return {p for p, data in pointers.items() if is_pointer(data) and not content_of(clone, data)}


def _changed_by_smudging(blank: Checkout, theirs: Git, name: str, paths: list[str]) -> set[str]:
    """Where the filter fails, git writes no file, and that counts as changed."""
    git = with_objects_of(blank.clone, theirs, GIT_INDEX_FILE=str(blank.index))
    settings = ("core.eol=lf", "core.sparseCheckout=false", f"filter.{name}.required=true")
    flags = [word for setting in (*settings, "core.autocrlf=input") for word in ("-c", setting)]
    seen = blank.folder.with_name("smudged")
    git.run(*flags, "checkout-index", f"--prefix={seen}/", "-z", "--stdin", stdin=nul_ended(paths))
    return {path for path in paths if digest(seen / path) != digest(blank.folder / path)}
