"""What has been changed in a checkout, and the commit that keeps it."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import quote

from lab.git.checkout import (
    Checkout,
    blank_checkout,
    is_attributes,
    is_real_folder,
    make_real,
    rules_at,
)
from lab.git.command import Git
from lab.git.objects import SUBMODULE, Blob, gitlinks, index_rows
from lab.store.files import digest


def snapshot(checkout: Checkout, *left_out: str) -> str:
    """The tree of all that is in the folder and not ignored. A submodule stays at its commit."""
    make_real(checkout)
    git = checkout.git
    # git takes a folder with a `.git` for a submodule, unless the index has a path under it.
    entered: set[str] = set()
    while True:
        flags = ("-t", "--stage", "--others", "--exclude-standard")
        rows = git.names("ls-files", *flags, *_all_but(left_out))
        nested = {row[2:] for row in rows if row[0] == "?" and row[-1] == "/"} - entered
        if not nested:
            break
        marker = Blob("100644", git("hash-object", "-w", "--stdin"))
        markers = index_rows({f"{path}.sense-lab-marker": marker for path in nested})
        git("update-index", "-z", "--index-info", stdin=markers)
        entered |= nested
    # `git add` would run `git status` in each of these, with the filters that its `.git` names.
    linked = gitlinks(row[2:] for row in rows if row[0] != "?")
    submodules = [path for path in linked if is_real_folder(checkout.folder, path)]
    git("add", "--all", *_all_but([*left_out, *submodules]))
    return git("write-tree")


def commit_changes(checkout: Checkout, parent: str, message: str) -> str:
    """A commit of the folder as it is, or `parent` if nothing changed."""
    git, tree = checkout.git, snapshot(checkout)
    listed = git.names("diff-tree", "-r", "--no-renames", parent, tree)
    changes = {path: row[1:].split() for row, path in zip(listed[::2], listed[1::2], strict=True)}
    untouched = {}
    if rules_at(checkout.clone, parent) or any(map(is_attributes, changes)):
        # To git, a file also differs if it was committed before the rule that converts it.
        before = {path: Blob(old, id) for path, (old, new, id, *_) in changes.items() if old == new}
        untouched = {path: before[path] for path in _untouched(checkout, parent, before)}
    if len(untouched) == len(changes):
        return parent
    if untouched:
        git("update-index", "-z", "--index-info", stdin=index_rows(untouched))
        tree = git("write-tree")
    return git("commit-tree", tree, "-p", parent, "-m", message)


def keep_reachable(clone: Path, repo: str, name: str, commit: str) -> None:
    escaped = "/".join(
        quote(part, safe="").replace(".", "%2E").replace("~", "%7E") for part in (repo, name)
    )
    Git(clone)("update-ref", f"refs/attempts/{escaped}", commit)


def edited(checkout: Checkout) -> list[str]:
    """The files that have been changed or removed since they were checked out."""
    # `git diff` would run `git status` in each submodule.
    rows = checkout.git.names("ls-files", "-t", "--stage", "--modified")
    changed = (row[2:] for row in rows if row[0] == "C")
    paths = [row.partition("\t")[2] for row in changed if not row.startswith(SUBMODULE)]
    if not paths:
        return []
    untouched = _untouched(checkout, checkout.git("write-tree"), paths)
    return [path for path in paths if path not in untouched]


def _untouched(checkout: Checkout, commit: str, paths: Collection[str]) -> set[str]:
    """Those that hold the very bytes that a checkout of `commit` gives them."""
    found = {path: sha for path in paths if (sha := digest(checkout.folder / path))}
    if not found:
        return set()
    with blank_checkout(checkout.clone, commit) as fresh:
        fresh.write_out(found)
        return {path for path, sha in found.items() if sha == digest(fresh.folder / path)}


def _all_but(paths: Iterable[str]) -> list[str]:
    """As globs, because `git add` refuses a plain path in an ignored folder, even to skip it."""
    globs = [re.sub(r"^.|[*?[\\]", r"\\\g<0>", path) for path in paths]
    return ["--", ".", *(f":(exclude,glob){glob}{end}" for glob in globs for end in ("", "/**"))]
