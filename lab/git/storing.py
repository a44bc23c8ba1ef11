"""A commit's files as the user's own git would store them.

In the lab, an encrypted path that an agent adds is in clear text. Here the user's git runs their
filter on it, in their working tree, and writes the result to the lab's clone. So the clear text
never enters their repository, and the only commands that run are those of their own config.
"""

import json
import os
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from lab.formats import LabError, brief
from lab.git.checkout import Checkout, blank_checkout
from lab.git.command import Git
from lab.git.filters import LFS, commands_of, filters_at, read_config, sealed_among, writing_to
from lab.git.objects import Blob, index_rows, read_tree
from lab.store.files import read_tail, replace, shown

_KEPT = "The work stays in the lab."
_ABSENT = Blob("", "")
_SETTING_UP = {LFS: "Run `git lfs install`", "git-crypt": "Run `git-crypt unlock`"}


class Storer:
    """Stores what differs from `pin`, for the user's `repository`."""

    def __init__(self, clone: Path, repository: Path, pin: str) -> None:
        self.clone, self.pin = clone, pin
        self.theirs = Git(repository, user_config=True)
        self._stored: dict[tuple[str, Blob], Blob] = {}

    def tree(self, commit: str) -> str:
        """The tree of `commit` in stored form, written in the clone."""
        blobs = read_tree(Git(self.clone), commit)
        changed = [
            path
            for path, blob in blobs.items()
            if blob.is_file and blob.id != self._pinned.get(path, _ABSENT).id
        ]
        with blank_checkout(self.clone, commit) as checkout:
            filters = filters_at(checkout.git, changed)
            self._require_agreement(filters, filters_at(self.theirs, changed))
            if filters:
                self._require_storable(filters)
                stored = self._store(checkout, filters, blobs)
                checkout.git("update-index", "-z", "--index-info", stdin=index_rows(stored))
            return checkout.git("write-tree")

    @cached_property
    def _pinned(self) -> dict[str, Blob]:
        return read_tree(Git(self.clone), self.pin, "-l")

    @cached_property
    def _config(self) -> dict[str, str]:
        return read_config(self.theirs)

    def _require_agreement(self, ours: dict[str, str], theirs: dict[str, str]) -> None:
        for path in sorted({*ours, *theirs}):
            if ours.get(path) != theirs.get(path) and (ours.get(path) != LFS or path in theirs):
                raise self._refusal(
                    path,
                    f"has {_named(ours.get(path))} in the work, but {_named(theirs.get(path))} in "
                    "your working tree. If the work is right, give the path the same filter in "
                    "your .gitattributes and accept again; if not, have the ticket redone",
                )

    def _require_storable(self, filters: dict[str, str]) -> None:
        for path, name in filters.items():
            if not commands_of(self._config, name, "clean", "smudge"):
                how = _SETTING_UP.get(name, "Set it up there")
                raise self._refusal(
                    path,
                    f"needs {_named(name)}, which your repository has not configured. "
                    f"{how}, then accept again",
                )
        old = [path for path in filters if self._pinned.get(path, _ABSENT).is_file]
        if sealed := self._sealed(old):
            path = min(sealed)
            raise self._refusal(
                path,
                f"was edited, but the agent saw it only as {_named(filters[path])} stores it. "
                "Have the ticket redone without that edit, and make the edit yourself",
            )

    def _sealed(self, paths: list[str]) -> set[str]:
        if not paths:
            return set()
        with blank_checkout(self.clone, self.pin) as pin:
            return sealed_among(pin, self.theirs, filters_at(pin.git, paths), self._pinned)

    def _store(
        self, checkout: Checkout, filters: dict[str, str], blobs: dict[str, Blob]
    ) -> dict[str, Blob]:
        new = [path for path in filters if (path, blobs[path]) not in self._stored]
        checkout.write_out(new)
        # A file that was only moved or copied may be in stored form already.
        ids = {blobs[path].id for path in new}
        origins = [path for path, blob in self._pinned.items() if blob.is_file and blob.id in ids]
        moved = {self._pinned[path].id for path in self._sealed(origins)}
        for path in new:
            blob, name = blobs[path], filters[path]
            id = blob.id
            if id not in moved and commands_of(self._config, name, "clean"):
                id = self._once(checkout, path, name, blob)
            self._stored[path, blob] = blob._replace(id=id)
        return {path: self._stored[path, blobs[path]] for path in filters}

    def _once(self, checkout: Checkout, path: str, name: str, blob: Blob) -> str:
        """Some filters encrypt differently each time, and a second accept must agree."""
        if name == LFS:  # which is run for what it puts in the user's LFS store
            return self._clean(checkout, path, name)
        commands = commands_of(self._config, name, "clean")
        key = json.dumps([str(self.theirs.cwd), commands, path, blob.id])
        note = self.clone / "stored" / sha256(key.encode()).hexdigest()
        id = read_tail(note, len(blob.id)).decode()
        if not id or Git(self.clone).ask("cat-file", "-e", id) is None:
            id = self._clean(checkout, path, name)
            replace(note, id.encode())
        return id

    def _clean(self, checkout: Checkout, path: str, name: str) -> str:
        flags = ["-c", f"filter.{name}.required=true"]
        if name == LFS:  # for a pattern that the user's working tree does not have yet
            attributes = checkout.index.with_name("attributes")
            attributes.write_text(f"* filter={LFS}\n")
            flags += ["-c", f"core.attributesFile={attributes}"]
        git = writing_to(self.clone, self.theirs)
        done = git.run(*flags, "hash-object", "-w", f"--path={path}", checkout.folder / path)
        if done.returncode:
            said = brief(done.stderr.decode(errors="replace"), 300)
            raise self._refusal(
                path, f"could not be stored by {_named(name)}: {said}. Mend it, then accept again"
            )
        return os.fsdecode(done.stdout).strip()

    def _refusal(self, path: str, text: str) -> LabError:
        return LabError(f"{shown(self.theirs.cwd)}: {brief(path, 200)} {text}. {_KEPT}")


def _named(name: str | None) -> str:
    return f'the filter "{brief(name)}"' if name else "no filter"
