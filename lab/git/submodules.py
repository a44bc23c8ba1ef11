"""Finding a submodule's commit: in the user's own repository, or else where their git would."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError
from lab.git.objects import SUBMODULE, Blob, object_format
from lab.git.origin import Origin, fetch_commit, new_repository, open_repository, read_also
from lab.git.source import Source
from lab.store.files import remove

# A tree names these URLs, so git must allow only the protocols that it allows `git submodule`.
_NOT_TYPED = {"GIT_PROTOCOL_FROM_USER": "0"}


class Submodule(NamedTuple):
    """`copies` are the places where the user may have it, and `url` is where it is published."""

    path: str
    commit: str
    copies: list[Path]
    url: str | None
    is_skipped: bool


def submodules_of(origin: Origin, tree: Mapping[str, Blob]) -> list[Submodule]:
    commits = {path: entry.id for path, entry in tree.items() if entry.mode == SUBMODULE}
    if not commits:
        return []
    declared = dict(origin.git.config(f"--blob={origin.commit}:.gitmodules"))
    keys = (key for key in declared if re.fullmatch(r"submodule\..+\.path", key))
    sections = {declared[key].rstrip("/"): key.removesuffix(".path") for key in keys}
    settings, upstream = declared | dict(origin.config), origin.upstream
    found = []
    for path, commit in commits.items():
        section = sections.get(path, "")
        copies = [origin.theirs.cwd / path] if origin.theirs else []
        name = section.removeprefix("submodule.")
        if name and ".." not in name.split("/"):  # or a tree could name a git folder of its own
            copies += origin.inside(f"modules/{name}")
        url = settings.get(f"{section}.url")
        is_skipped = settings.get(f"{section}.update") == "none"
        found.append(Submodule(path, commit, copies, url and resolved(url, upstream), is_skipped))
    return found


def resolved(url: str, upstream: Source) -> str:
    """A URL that begins with `./` or `../` starts at the superproject's."""
    if not url.startswith(("./", "../")):
        return url
    base = upstream.location.rstrip("/") + "/"
    while url.startswith(("./", "../")):
        step, _, url = url.partition("/")
        if step == "..":
            base = re.sub(r"[^/:]*/$", "", base)
    return base + url


def open_submodule(submodule: Submodule, folder: Path, clone: Path) -> Origin | None:
    """`folder` becomes the scratch repository. None if the user's git would leave it empty."""
    for copy in submodule.copies:
        with suppress(LabError):  # it was never filled, or is behind
            return open_repository(Source(str(copy)), folder, clone, submodule.commit)
        remove(folder)
    if submodule.is_skipped:
        return None
    if not submodule.url:
        raise LabError(".gitmodules gives no URL for it. Add one, or remove the submodule.")
    git = new_repository(folder, object_format(submodule.commit))
    read_also(git, clone)
    origin = Origin(Source(submodule.url), git, submodule.commit)
    if not git.commit_of(submodule.commit):
        fetch_commit(origin.source, git._replace(env=_NOT_TYPED), submodule.commit)
    return origin
