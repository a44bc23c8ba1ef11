"""A study's scenarios: those in its file, those from history, and those that may not leave."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lab.bench.mining.mine import mine
from lab.bench.phases.audit import faults
from lab.bench.scenario import Scenario, as_yaml, load_scenario, parse_scenario
from lab.bench.study.file import StudyFile
from lab.bench.study.member import Provenance, StudyRun, digest_of
from lab.bench.study.sources import Sources, source_at
from lab.bench.study.terms import CHOSEN, MINED, WRITTEN
from lab.formats import LabError, counted, limits
from lab.git.source import Source, stored_source
from lab.store.admission import FILE, read_admission
from lab.store.files import read_bytes, shown
from lab.store.lab import Lab


class Question(NamedTuple):
    """A scenario at its commit. `text` is its file."""

    provenance: Provenance
    scenario: Scenario
    text: bytes


def read_question(text: bytes, name: str) -> Scenario:
    scenario = parse_scenario(text, name, ("steps", "gold"), strict=True)
    if not scenario.gold:
        raise LabError(f'{name}:1: the gold is empty. Add rows like {{at: "a.py:12"}}.')
    return scenario


class Gathering:
    """`runs` are the study's so far, and `hints` its subjects'. `notes` are for before consent."""

    def __init__(
        self, study: StudyFile, sources: Sources, runs: Sequence[StudyRun], hints: Sequence[str]
    ) -> None:
        self.study, self.sources, self.lab, self.hints = study, sources, sources.lab, hints
        self.earlier = {run.scenario.essence: run for run in runs}
        self.answered = {run.scenario.essence for run in runs if run.is_finished}
        self.problems: list[str] = []
        self.notes: list[str] = []

    def questions(self) -> list[Question]:
        """Raises every problem at once."""
        written = []
        for path in self.study.scenarios:
            try:
                written.append(self._written(path))
            except LabError as error:
                self.problems += error.problems
        if self.problems:
            raise LabError(*dict.fromkeys(self.problems))
        present = self._each_once([*written, *self._mined()])
        return _named_apart([*present, *self._left(present)])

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
        return _question(provenance, scenario, text)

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
                found.append(_stored(run, source=start.source, has_left=False))
        if len(found) >= count:
            return found[:count]
        mined = mine(tip.git, tip.commit, count)
        names = {question.provenance.name for question in found}
        for scenario in (each for each in mined.scenarios if each.name not in names):
            provenance = start._replace(name=scenario.name, commit=scenario.commit, rank=len(found))
            found.append(_question(provenance, scenario, as_yaml(scenario).encode()))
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
                both = (each.provenance.file or each.provenance.name for each in (question, first))
                self.notes.append("{} is the same scenario as {}, so it counts once.".format(*both))
        return list(kept.values())

    def _left(self, present: list[Question]) -> Iterator[Question]:
        """No scenario is dropped for its result. One that was edited gives way to its new form."""
        for essence, run in self.earlier.items():
            is_there = any(is_same(run.scenario, each.provenance) for each in present)
            if essence in self.answered and not is_there:
                yield _stored(run, has_left=True)


def is_same(old: Provenance, new: Provenance) -> bool:
    """Whether `new` is `old`, though it may have been edited or renamed."""
    if old.essence == new.essence or (old.file and old.file == new.file):
        return True
    return (old.repository, old.name, old.origin) == (new.repository, new.name, new.origin)


def _question(provenance: Provenance, scenario: Scenario, text: bytes) -> Question:
    prompts = [step.prompt for step in scenario.steps]
    gold = sorted((row.path, row.line, row.span or ()) for row in scenario.gold)
    essence = digest_of(provenance.repository, provenance.commit, prompts, gold)
    provenance = provenance._replace(sha256=sha256(text).hexdigest(), essence=essence)
    return Question(provenance, scenario, text)


def _stored(run: StudyRun, source: str = "", has_left: bool = False) -> Question:
    path = run.state.brief_file() or run.state.tree
    text = read_bytes(path, 4 * limits.YAML_CHARS)
    provenance = run.scenario._replace(source=source or run.scenario.source, has_left=has_left)
    return Question(provenance, read_question(text, shown(path)), text)


def _named_apart(questions: list[Question]) -> list[Question]:
    """Scenarios that share a name go by their files."""
    counts = Counter(question.provenance.name for question in questions)
    named = []
    for question in questions:
        provenance = question.provenance
        if counts[provenance.name] > 1:
            name = provenance.file or f"{provenance.name} in {provenance.repository}"
            question = question._replace(provenance=provenance._replace(name=name))
        named.append(question)
    return named


@contextmanager
def _blamed_on(where: str) -> Iterator[None]:
    try:
        yield
    except LabError as error:
        raise LabError(*(f"{where}: {each}" for each in error.problems), code=error.code) from None
