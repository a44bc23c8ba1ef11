"""The scenarios that a study's file asks for: those that it lists, and those from history."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from lab.bench.mining.mine import mine
from lab.bench.phases.audit import faults
from lab.bench.scenario import Scenario, as_yaml, load_scenario
from lab.bench.study.file import StudyFile
from lab.bench.study.member import Provenance, StudyRun
from lab.bench.study.questions import Question, question_of, read_question, stored_question
from lab.bench.study.sources import Sources, source_at
from lab.bench.study.terms import CHOSEN, MINED, WRITTEN
from lab.formats import LabError, counted, limits
from lab.git.pin import Pin
from lab.git.source import Source, stored_source
from lab.store.admission import FILE, read_admission
from lab.store.files import read_bytes, shown
from lab.store.lab import Lab


class Gathering:
    """`runs` are the study's so far, and `hints` its subjects'. `notes` are for before consent."""

    def __init__(
        self, study: StudyFile, sources: Sources, runs: Sequence[StudyRun], hints: Sequence[str]
    ) -> None:
        self.study, self.sources, self.lab, self.hints = study, sources, sources.lab, hints
        self.earlier = {run.scenario.essence: run for run in runs}
        self.notes: list[str] = []

    def questions(self) -> list[Question]:
        """Raises every problem at once."""
        written: list[Question] = []
        problems: list[str] = []
        for path in self.study.scenarios:
            try:
                written.append(self._written(path))
            except LabError as error:
                problems += error.problems
        if problems:
            raise LabError(*dict.fromkeys(problems))
        return self._each_once([*written, *self._mined()])

    @cached_property
    def _source(self) -> Source:
        with _blamed_on(self.study.keys["repo"].where):
            return source_at(self.lab, self.study.repo, self.study.path.parent)

    def _written(self, path: Path) -> Question:
        text = read_bytes(path, 4 * limits.YAML_CHARS)
        scenario = read_question(text, shown(path))
        source, revision, is_from_loop = self._whereabouts(path, scenario)
        repository = self.sources.name_of(source)
        with _blamed_on(shown(path) if scenario.commit else self.study.keys["commit"].where):
            pin = self.sources.pin(repository, revision)
        if found := faults(scenario, pin, "\n".join(self.hints)):
            if (repository, revision) in self.sources.pinned:
                found.append(
                    f"The study pinned {repository} at {pin.commit[:12]} when it began. "
                    "A scenario about another commit names that with `commit`."
                )
            raise LabError(*found)
        if _is_committed(path, source, pin):
            self.notes.append(
                f"{shown(path)} is part of {repository} at {pin.commit[:12]}, so every arm can "
                "read its gold. Keep it elsewhere, or name an earlier `commit`."
            )
        provenance = Provenance(
            repository,
            scenario.name or path.stem,
            CHOSEN if is_from_loop or self._was_in_the_loop(scenario) else WRITTEN,
            source.stored(self.lab),
            revision,
            pin.commit,
            pin.commit,
            file=self.lab.stored(path),
        )
        return question_of(provenance, scenario, text)

    def _whereabouts(self, path: Path, scenario: Scenario) -> tuple[Source, str, bool]:
        """Its repository, its revision, and whether its file is in a run tree."""
        trees = (f for f in path.resolve().parents if f.parent.name == self.lab.runs.name)
        tree = next((folder for folder in trees if (folder / FILE).is_file()), None)
        if scenario.repo:
            with _blamed_on(shown(path)):
                source = source_at(self.lab, scenario.repo, path.parent, self.study.path.parent)
            return source, scenario.commit, bool(tree)
        if tree and (admission := read_admission(tree)).source:
            source = stored_source(Lab(tree.parent.parent), admission.source)
            return source, scenario.commit or admission.commit or "", True
        if not self.study.repo:
            raise LabError(
                f"{shown(path)}: it names no repository, and neither does "
                f"{shown(self.study.path)}. Add `repo: PATH` to one of them."
            )
        return self._source, scenario.commit or self.study.commit, bool(tree)

    def _was_in_the_loop(self, scenario: Scenario) -> bool:
        """Whether it is a copy of one that this lab's `repo` loop has made, with any more steps."""
        gold = {row.at for row in scenario.gold}
        prompts = [step.prompt.split() for step in scenario.steps]
        return any(
            gold == {row.at for row in made.gold} and made.steps[-1].prompt.split() in prompts
            for made in self._made_by_the_loop
        )

    @cached_property
    def _made_by_the_loop(self) -> list[Scenario]:
        found = []
        for path in self.lab.runs.glob("*/*/*/scenario*.yaml"):
            with suppress(LabError):  # an author's draft may be malformed
                found.append(load_scenario(path))
        return found

    def _mined(self) -> list[Question]:
        """Those that the study has are not mined again, so no later rule can change them."""
        if not (count := self.study.mine):
            return []
        source, revision = self._source, self.study.commit
        repository = self.sources.name_of(source)
        with _blamed_on(self.study.keys["commit" if revision else "repo"].where):
            tip = self.sources.pin(repository, revision)
        start = Provenance(repository, "", MINED, source.stored(self.lab), revision, tip.commit)
        found = []
        for run in sorted(self.earlier.values(), key=lambda run: run.scenario.rank):
            had = run.scenario
            if (had.origin, had.repository, had.pin) == (MINED, repository, tip.commit):
                found.append(stored_question(run).having(source=start.source, has_left=False))
        if len(found) >= count:
            return found[:count]
        mined = mine(tip.git, tip.commit, count)
        names = {question.provenance.name for question in found}
        for scenario in (each for each in mined.scenarios if each.name not in names):
            provenance = start._replace(name=scenario.name, commit=scenario.commit, rank=len(found))
            found.append(question_of(provenance, scenario, as_yaml(scenario).encode()))
        if len(found) < count:
            self._note_shortfall(source, len(found), mined.left_out)
        return found[:count]

    def _note_shortfall(self, source: Source, found: int, left_out: Counter[str]) -> None:
        reasons = "; ".join(f"{reason}: {count}" for reason, count in left_out.most_common())
        said = (
            f"{self.study.keys['mine'].where}: the history of {shown(source.public)} gives "
            f"{counted(found, 'scenario')}, not {self.study.mine}. Commits left out: {reasons}."
        )
        if not (found or self.study.scenarios):
            raise LabError(f"{said} Use a repository with its whole history, or write scenarios.")
        self.notes.append(said)

    def _each_once(self, questions: list[Question]) -> list[Question]:
        """A copy would pass for a further unit, and narrow the interval."""
        kept: dict[str, Question] = {}
        for question in questions:
            first = kept.setdefault(question.provenance.essence, question)
            if first is not question:
                copy, original = question.provenance.label, first.provenance.label
                self.notes.append(f"{copy} is the same scenario as {original}, so it counts once.")
        return list(kept.values())


def _is_committed(path: Path, source: Source, pin: Pin) -> bool:
    file, top = path.resolve(), source.on_disk
    return bool(top and file.is_relative_to(top) and str(file.relative_to(top)) in pin.files)


@contextmanager
def _blamed_on(where: str) -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise LabError(*(f"{where}: {each}" for each in error.problems), code=error.code) from None
