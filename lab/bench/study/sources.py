"""The repositories of a study, read before consent and so without writing to the lab."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, count
from pathlib import Path

from lab.bench.study.member import Provenance, home_of_study
from lab.formats import LabError, brief
from lab.git.clone import inspect, visit
from lab.git.command import Git
from lab.git.pin import Pin
from lab.git.source import Source, find_source, stored_source
from lab.store.files import shown
from lab.store.lab import Lab

_FULL_ID = r"[0-9a-f]{40}|[0-9a-f]{64}"


def source_at(lab: Lab, written: str, *folders: Path) -> Source:
    """A path starts at the first of `folders` in which it exists, and never at the current one."""
    places = (folder / os.path.expanduser(written) for folder in folders)
    if place := next(filter(os.path.lexists, places), None):
        return find_source(lab, str(place))
    if written.startswith((".", "/", "~")) or os.path.lexists(written) or not _is_far(written):
        raise LabError(
            f'"{brief(written)}" is no folder. Write its path from {shown(folders[0]) or "."}, '
            "or a URL, or owner/name."
        )
    return find_source(lab, written)


def _is_far(written: str) -> bool:
    return "/" in written or ":" in written


def clone_path(lab: Lab, study: str, repository: str) -> Path:
    return lab.internal(home_of_study(study, repository)) / "repo.git"


class Sources(ExitStack):
    """A revision that the study's ledgers have pinned stays so, however the source has moved."""

    def __init__(self, lab: Lab, study: str, known: Iterable[Provenance]) -> None:
        super().__init__()
        self.lab, self.study = lab, study
        known = list(known)
        self.pinned = {(each.repository, each.revision): each.pin for each in known}
        self.earlier = {each.repository: each for each in known}
        self.sources: dict[str, Source] = {}
        self.pins: dict[tuple[str, str], Pin] = {}

    def name_of(self, source: Source) -> str:
        """The name that it has had in this study, or else its folder's."""
        for name, named in self.sources.items():
            if named.identity == source.identity:
                return name
        name = next(name for name in self._names_for(source) if name not in self.sources)
        self.sources[name] = source
        return name

    def _names_for(self, source: Source) -> Iterator[str]:
        for name, scenario in self.earlier.items():
            if stored_source(self.lab, scenario.source).identity == source.identity:
                yield name
        stem = re.sub(r"[^\w.-]", "-", source.default_id)[:40]
        for name in chain([stem], (f"{stem}-{n}" for n in count(2))):
            if name not in self.earlier or self._holds(source, self.earlier[name].pin):
                yield name

    def _holds(self, source: Source, commit: str) -> bool:
        """This tells a repository that has moved from another one in a folder of the same name."""
        no_clone = clone_path(self.lab, self.study, "")
        with suppress(LabError), visit(self.lab, source, no_clone, commit):
            return True
        return False

    def pin(self, repository: str, revision: str) -> Pin:
        """An empty `revision` is HEAD."""
        if (repository, revision) not in self.pins:
            self.pins[repository, revision] = self._open(repository, revision)
        return self.pins[repository, revision]

    def _open(self, repository: str, revision: str) -> Pin:
        source, clone = self.sources[repository], clone_path(self.lab, self.study, repository)
        wanted = self.pinned.get((repository, revision))
        if wanted and clone.is_dir() and Git(clone).commit_of(wanted):
            return Pin(clone, wanted)
        inspect(source)
        if revision and not wanted:
            if source.local:
                wanted = Git(source.local, user_config=True).commit_of(revision)
            else:
                head = self.pin(repository, "")  # its history is fetched once for all scenarios
                if commit := head.git.commit_of(revision):
                    return Pin(head.git.cwd, commit)
                wanted = revision if re.fullmatch(_FULL_ID, revision) else None
            if not wanted:
                raise LabError(
                    f'{shown(source.public)} has no commit "{brief(revision, 80)}". '
                    "Write a tag, or a commit's full id."
                )
        opened = self.enter_context(visit(self.lab, source, clone, wanted))
        return Pin(opened.git.cwd, opened.commit)
