"""A commit's files as the user's own git would store them.

In the lab, an encrypted path that an agent adds is in clear text. Here the user's git runs their
filter on it, in their working tree, and writes the result to the lab's clone. So the clear text
never enters their repository, and the only commands that run are those of their own config.
"""

import os
import shlex
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from lab.formats import LabError, brief
from lab.git.checkout import Checkout, blank_checkout
from lab.git.command import Git
from lab.git.filters import (
    LFS,
    filters_at,
    filters_in,
    runs_on,
    sealed_among,
    with_objects_of,
)
from lab.git.git_dir import GLOBAL_ATTRIBUTES, read_habit
from lab.git.objects import Blob, index_rows, read_tree
from lab.store.files import digest, shown

_SETTING_UP = {LFS: "Run `git lfs install`", "git-crypt": "Run `git-crypt unlock`"}


class Storer:
    """Stores what differs from `pin`, for the user's `repository`."""

    def __init__(self, clone: Path, repository: Path, pin: str) -> None:
        self.clone, self.pin = clone, pin
        self.theirs = Git(repository, user_config=True)
        # Some filters encrypt differently each time, and a later commit must not show a change.
        self._ids: dict[tuple[str, str], str] = {}

    def tree(self, commit: str) -> str:
        """The tree of `commit` in stored form, written in the clone."""
        blobs = read_tree(Git(self.clone), commit)
        changed = {
            path: blob
            for path, blob in blobs.items()
            if blob.is_file and (path not in self._pinned or blob.id != self._pinned[path].id)
        }
        with blank_checkout(self.clone, commit) as blank:
            filters = filters_in(blank, changed)
            self._require_agreement(filters, filters_at(self.theirs, changed))
            self._require_configured(filters)
            self._require_unsealed(filters)
            new = [path for path in filters if (path, blobs[path].id) not in self._ids]
            blank.write_out(new)
            for path in new:
                self._ids[path, blobs[path].id] = self._clean(blank, path, filters[path])
            stored = {p: Blob(blobs[p].mode, self._ids[p, blobs[p].id]) for p in filters}
            blank.git("update-index", "-z", "--index-info", stdin=index_rows(stored))
            return blank.git("write-tree")

    @cached_property
    def _pinned(self) -> dict[str, Blob]:
        return read_tree(Git(self.clone), self.pin, "-l")

    @cached_property
    def _config(self) -> dict[str, str]:
        return dict(self.theirs.config())

    def _require_agreement(self, ours: Mapping[str, str], theirs: Mapping[str, str]) -> None:
        """An agent's .gitattributes can neither lift a filter nor start one, apart from LFS."""
        for path in sorted({*ours, *theirs}):
            is_new_to_lfs = ours.get(path) == LFS and path not in theirs
            if ours.get(path) != theirs.get(path) and not is_new_to_lfs:
                raise self._disagreement(path, ours.get(path), theirs.get(path))

    def _require_configured(self, filters: Mapping[str, str]) -> None:
        for path, name in filters.items():
            if not runs_on(self._config, name, "clean"):
                how = _SETTING_UP.get(name, "Set it up there")
                raise self._refusal(
                    path,
                    f"needs {_named(name)}, which your repository has not configured. "
                    f"{how}, then accept again",
                )

    def _require_unsealed(self, filters: Mapping[str, str]) -> None:
        old = {path: self._pinned[path] for path in filters if path in self._pinned}
        if old and (sealed := sealed_among(self.clone, self.pin, self.theirs, old)):
            path = min(sealed)
            raise self._refusal(
                path,
                f"was edited, but the agent saw it only as {_named(filters[path])} stores it. "
                "Have the ticket redone without that edit, and make the edit yourself",
            )

    def _clean(self, blank: Checkout, path: str, name: str) -> str:
        # hash-object reads no index, and so no .gitattributes that a sparse checkout leaves out.
        # The weakest rule names the filter for such a path, and for one that is new to LFS.
        weakest = blank.index.with_name("attributes")
        general = read_habit(self.clone / GLOBAL_ATTRIBUTES)
        weakest.write_bytes(general + os.fsencode(f"\n* filter={name}\n"))
        git = with_objects_of(self.clone, self.theirs, GIT_INDEX_FILE=f"{blank.index}.absent")
        flags = ("-c", f"core.attributesFile={weakest}", "-c", f"filter.{name}.required=true")
        file, told = blank.folder / path, path
        if name == LFS:  # it cuts its input short if the working tree has a small file at `told`
            told = str(Path(path).with_stem(os.urandom(16).hex()))
        if (found := filters_at(git, [told], *flags).get(told)) != name:
            raise self._disagreement(path, name, found)
        hashing = (*flags, "hash-object", f"--path={told}")
        done = git.run(*hashing, "-w", file)
        if done.returncode:
            said = brief(done.stderr.decode(errors="replace"), 300)
            raise self._refusal(
                path, f"could not be stored by {_named(name)}: {said}. Mend it, then accept again"
            )
        id = os.fsdecode(done.stdout).strip()
        if self._may_read_another(file, path, name) and git.ask(*hashing, "--stdin") == id:
            blob = blank.git("rev-parse", f":0:{path}")
            source = shlex.join(["git", "-C", shown(self.clone), "show", blob])
            raise self._refusal(
                path,
                f"needs {_named(name)}, which reads the file in your working tree and not its "
                f"input. Put there what `{source}` prints, then accept again",
            )
        return id

    def _may_read_another(self, file: Path, path: str, name: str) -> bool:
        """A filter that is given the path may open it. It then makes the same of any input."""
        is_given_path = "%f" in self._config.get(f"filter.{name}.clean", "")
        is_other = is_given_path and digest(file) != digest(self.theirs.cwd / path)
        return is_other and name != LFS and file.stat().st_size > 0

    def _disagreement(self, path: str, ours: str | None, theirs: str | None) -> LabError:
        return self._refusal(
            path,
            f"has {_named(ours)} in the work, but {_named(theirs)} in your working tree. If the "
            "work is right, make your .gitattributes agree with it and accept again; if not, "
            "have the ticket redone",
        )

    def _refusal(self, path: str, text: str) -> LabError:
        where = shown(self.theirs.cwd)
        return LabError(f"{where}: {brief(path, 200)} {text}. The work stays in the lab.")


def _named(name: str | None) -> str:
    return f'the filter "{brief(name)}"' if name else "no filter"
