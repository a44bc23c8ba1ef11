"""Bringing a commit's LFS files into the lab's clone: the user's copies, or else their server's."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from lab.formats import LabError, brief, counted, listed
from lab.git.checkout import blank_checkout, is_attributes
from lab.git.filters import LFS, filters_at
from lab.git.lfs import POINTER_BYTES, content_of, is_pointer
from lab.git.objects import Blob, read_blobs
from lab.git.origin import Origin
from lab.git.remote import Unreachable, logins, reach
from lab.git.revision import Revision
from lab.store.files import copy, digest, move, shown

_CONFIG = ".lfsconfig"


def copy_large_files(
    origin: Origin, tree: Mapping[str, Blob], clone: Path, prefix: str
) -> str | None:
    """Say which stay pointers, if any do. `prefix` is the way to `origin`, if it is a submodule."""
    pointers = _pointers(origin, tree)
    if not (absent := _copy(pointers, _stores(origin), clone)):
        return None
    why = "git-lfs passed over it. See `lfs.fetchexclude`, `lfs.fetchinclude` and `git lfs fsck`."
    try:
        _download(origin, absent)
    except Unreachable as error:
        own = origin.theirs
        why = f"{error} Or run `git lfs fetch` in {shown(own.cwd)}." if own else str(error)
    except LabError as error:
        why = str(error)
    if not (absent := _copy(absent, [origin.git.cwd], clone)):
        return None
    names = listed((brief(prefix + path) for path in sorted(absent)), 3)
    return f"The content of {counted(len(absent), 'LFS file')} is left out ({names}): {why}"


def _pointers(origin: Origin, tree: Mapping[str, Blob]) -> dict[str, bytes]:
    """The pointer at each path whose attributes ask for LFS."""
    if not any(map(is_attributes, tree)):
        return {}
    small = (path for path, blob in tree.items() if blob.is_file and blob.size < POINTER_BYTES)
    with blank_checkout(origin.git.cwd, origin.commit) as blank:
        filters = filters_at(blank.git, small)
    blobs = {path: tree[path] for path in filters if filters[path] == LFS}
    stored = read_blobs(origin.git, blobs.values())
    return {path: stored[blob.id] for path, blob in blobs.items() if is_pointer(stored[blob.id])}


def _stores(origin: Origin) -> list[Path]:
    """Git folders. The scratch repository stands for its lenders, but not for a moved store."""
    stores = [origin.git.cwd]
    if origin.theirs and (moved := origin.theirs.ask("config", "lfs.storage")):
        stores.append(origin.git.cwd / "moved")
        stores[-1].mkdir()
        (stores[-1] / "lfs").symlink_to(origin.inside(moved)[-1])
    return stores


def _copy(pointers: Mapping[str, bytes], stores: list[Path], clone: Path) -> dict[str, bytes]:
    """Returns those that the clone still lacks."""
    staging = stores[0] / "copying"
    for data in pointers.values():
        for found in filter(None, (content_of(store, data) for store in stores)):
            if content_of(clone, data):
                break
            copy(found, staging)
            if digest(staging) == found.name:
                move(staging, clone.joinpath("lfs", *found.parts[-4:]))
    return {path: data for path, data in pointers.items() if not content_of(clone, data)}


def _download(origin: Origin, paths: Mapping[str, bytes]) -> None:
    """Into the scratch repository."""
    git, upstream = origin.git, origin.upstream
    if origin.source.is_plain_folder:
        raise LabError("the folder holds only pointers. Put the files themselves there.")
    if not shutil.which("git-lfs"):
        raise LabError("git-lfs is not on PATH. Install it.")
    # It takes every pointer in the commit that it is given, and a bare repository's settings
    # from HEAD.
    whole = Revision(git, origin.commit)
    asked = whole.replaced(dict.fromkeys(whole.blobs.keys() - {*paths, _CONFIG})).commit
    git("update-ref", "--no-deref", "HEAD", asked)
    git("config", "lfs.storage", "lfs")  # whatever the user's global settings say
    # git-lfs needs a remote, and makes folders in a local one, so that is never the source itself.
    is_own = origin.theirs and upstream.identity == origin.source.identity
    url = str(git.cwd) if is_own else upstream.location
    config = (*logins(origin.config), ("remote.origin.url", url))
    fetch = ("lfs", "fetch", "origin", asked)
    reach(git, upstream, *fetch, config=config, failure="did not give it")
