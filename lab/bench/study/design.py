"""What a study's file asks for, beside what its ledgers hold. Nothing here writes to the lab."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from attrs import define

from lab.agents.kind import Agent
from lab.agents.settings import agent_named
from lab.bench.arms.subject import REPO_MAP, subjects_of
from lab.bench.settings import NONE, Subject
from lab.bench.study.conditions import arm_terms
from lab.bench.study.file import StudyFile, read_study_file
from lab.bench.study.gathering import Gathering
from lab.bench.study.lineage import continued
from lab.bench.study.member import PHASE, ArmTerms, StudyRun, digest_of, latest, read_runs
from lab.bench.study.questions import Question
from lab.bench.study.sources import Sources
from lab.bench.study.terms import Analysis
from lab.formats import LabError, brief
from lab.store.files import shown
from lab.store.lab import Lab, id_fault
from lab.store.settings import Settings
from lab.turn.allowance import Allowance

MOST_RUNS = 10_000
_LONGEST_NAME = 60  # in bytes. It starts the id of every run


class Planned(NamedTuple):
    """One run. Any that has the same `key` has been asked the same, and is not run again."""

    question: Question
    arm: ArmTerms
    repeat: int
    key: str

    @property
    def terms(self) -> dict[str, Any]:
        scenario = self.question.provenance._asdict()
        return {"scenario": scenario, "arm": self.arm._asdict(), "repeat": self.repeat}


@define(slots=False)
class Design:
    """`planned` is in the order of launch. `runs` are the study's ledgers, withdrawn ones too.

    `chosen_agent` is the one that a flag has named, now or earlier.
    """

    lab: Lab
    settings: Settings
    name: str
    file: StudyFile
    agent: Agent
    chosen_agent: str | None
    subjects: dict[str, Subject]
    questions: list[Question]
    planned: list[Planned]
    runs: list[StudyRun]
    notes: list[str]

    @cached_property
    def terms(self) -> dict[str, Any]:
        """What the consents of all its runs share."""
        shared = {"file": self.lab.stored(self.file.path), "analysis": self.file.analysis._asdict()}
        design = digest_of(shared, [each.terms for each in self.planned])
        return shared | {"design": design, "runs": len(self.planned)}

    @cached_property
    def by_key(self) -> dict[str, StudyRun]:
        return {run.key: run for run in self.runs}

    @cached_property
    def by_subject(self) -> dict[str, ArmTerms]:
        """One of each subject's arms. They differ only in their model."""
        return {each.arm.subject: each.arm for each in self.planned}

    def budget(self, allowance: Allowance) -> float | None:
        """Without -budget, lab.yaml's binds the whole study."""
        return self.settings.budget_usd if allowance.budget is None else allowance.budget

    @property
    def live(self) -> list[StudyRun]:
        return [run for run in self.runs if run.is_live]

    @property
    def finished(self) -> int:
        """How many runs a person may have seen the result of."""
        return sum(bool(run.verdicts) for run in self.runs)

    @property
    def needs_consent(self) -> bool:
        designs = [run.terms.get("design") for run in self.live]
        return designs != [self.terms["design"]] * len(self.planned)

    @property
    def to_run(self) -> list[Planned]:
        finished = {run.key for run in self.runs if run.is_finished}
        return [each for each in self.planned if each.key not in finished]


def design_of(
    lab: Lab, settings: Settings, typed: str, name: str | None, agent: str | None
) -> Design:
    path = Path(typed).expanduser().absolute()
    path = path.parent.resolve() / path.name
    name = path.stem if name is None else name
    runs = read_runs(lab, name, settings)
    last = latest(runs)
    chosen = agent or (last.terms.get("chosen_agent") if last else None)
    who, models = settings.cast(PHASE, chosen, None)
    known, answerer = subjects_of(lab, settings), agent_named(settings, who)
    own = [key for key in known if known[key].where] or [REPO_MAP.name]
    usual = Analysis((NONE, *own), tuple(dict.fromkeys(models)))
    file = read_study_file(path, known, usual)
    _require_free(lab, name, path, last)
    subjects = {key: known[key] for key in file.analysis.subjects if key != NONE}
    arms = [
        arm_terms(lab, settings, answerer, model, subject)
        for model in file.analysis.models
        for subject in file.analysis.subjects
    ]
    if (count := (len(file.scenarios) + file.mine) * len(arms) * file.repeats) > MOST_RUNS:
        raise LabError(
            f"{shown(path)}: that makes {count:,} runs, and a study has at most {MOST_RUNS:,}. "
            "Lower `repeats` or `mine`."
        )
    live = [run for run in runs if run.is_live]
    with Sources(lab, name, (run.scenario for run in live)) as sources:
        gathering = Gathering(file, sources, live, [each.hint for each in subjects.values()])
        questions = continued(gathering.questions(), runs)
    planned = _shuffled(questions, arms, file.repeats)
    notes = gathering.notes
    return Design(
        lab, settings, name, file, answerer, chosen, subjects, questions, planned, runs, notes
    )


def _require_free(lab: Lab, name: str, path: Path, last: StudyRun | None) -> None:
    is_long = len(name.encode(errors="replace")) > _LONGEST_NAME
    if wrong := id_fault(name) or (is_long and f"it is over {_LONGEST_NAME} bytes long"):
        raise LabError(f"{brief(name)!r} cannot name a study: {wrong}. Choose a name with -id.")
    other = lab.root / last.terms["file"] if last else path
    if other.exists() and not other.samefile(path):
        raise LabError(
            f'the name "{name}" is taken by the study {shown(other)}. Give this one another '
            "with -id."
        )


def _shuffled(questions: list[Question], arms: list[ArmTerms], repeats: int) -> list[Planned]:
    """The arms of a pair run side by side, so that a provider's bad hour meets both alike.

    The hashes are the seed: the order of the pairs, and that within each, is as good as random.
    """

    def place(each: Planned) -> tuple[int, str, str]:
        return each.repeat, digest_of(each.question.provenance.essence, each.arm.model), each.key

    planned = (
        Planned(question, arm, repeat, digest_of(question.provenance.essence, arm, repeat))
        for question in questions
        for arm in arms
        for repeat in range(1, repeats + 1)
    )
    return sorted(planned, key=place)
