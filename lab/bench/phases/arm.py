"""arm: one run of a study."""

import json
from pathlib import Path

from attrs import evolve

from lab.bench.arms.arm import Order, Unprepared
from lab.bench.arms.results import BASELINE, TOOL, ArmResult, write_json
from lab.bench.arms.subject import REPO_MAP, programs_of, subjects_of
from lab.bench.arms.trial import run_arm, trial_obstacles
from lab.bench.index.build import build_index
from lab.bench.phases import SCORED, VOID
from lab.bench.phases.inputs import pin_of
from lab.bench.scoring.code import code_at
from lab.bench.settings import NONE, Subject
from lab.bench.study.conditions import arm_terms
from lab.bench.study.member import StudyRun, read_runs
from lab.bench.study.questions import stored_question
from lab.bench.study.terms import MINED
from lab.formats import counted
from lab.git.checkout import checkout_of
from lab.git.command import Git
from lab.git.source import stored_source
from lab.process.environment import scratch
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked, Phase
from lab.turn.setup import release


def arm(phase: Phase, arm_wall: float) -> Verdict | Blocked:
    run = StudyRun(phase.state)
    if refusal := _refusal(phase, run):
        return Blocked(refusal, lasting=True)
    subject = subjects_of(phase.lab, phase.settings).get(run.arm.subject, REPO_MAP)
    if found := trial_obstacles(phase.lab, phase.agent, phase.model, subject):
        return Blocked("\n".join(found), lasting=True)
    result = _launch(phase, run, subject, arm_wall)
    if isinstance(result, Blocked):
        return result
    if run.arm.subject == NONE:
        result = evolve(result, subject=NONE)
    write_json(phase.artifact, result.as_data())
    release(checkout_of(phase.state))  # a study may have a thousand of them
    if result.void:
        return Verdict(VOID, str(result.because), facts=result.as_data())
    table = f"It found {result.cited} of {result.total} in {counted(result.places or 0, 'place')}."
    return Verdict(SCORED, table, facts=result.as_data())


def _refusal(phase: Phase, run: StudyRun) -> str | None:
    if not (run.study and run.is_live):
        return "This is no run of a study that has consent. Start one with `sense-lab study FILE`."
    if arm_terms(phase.lab, phase.settings, phase.agent, phase.model, run.arm.subject) != run.arm:
        return (
            f"The agent, the model or the subject {run.arm.subject} has changed since the consent. "
            "Put it back, or run `study` again and consent to the change."
        )
    return None


def _launch(phase: Phase, run: StudyRun, subject: Subject, wall: float) -> ArmResult | Blocked:
    pin, side = pin_of(phase), BASELINE if run.arm.subject == NONE else TOOL
    scenario = stored_question(run).scenario
    order = Order(phase, scenario, subject, code_at(pin), None, wall, side)
    order = order._replace(repo=run.scenario.repository, hidden=_giveaways(run, subject))
    with scratch() as place:
        if side == TOOL and subject is REPO_MAP:
            order = order._replace(index_file=place / "index.json")
            (place / "index.json").write_text(json.dumps(build_index(pin)))
        result = run_arm(order, side)
    if isinstance(result, Unprepared) and _has_worked_elsewhere(phase, run):
        # Or one old commit that no longer builds would hold up the study for ever.
        void = ArmResult(name=side, arm=side, void=True, because=result.reason, paid=False)
        return evolve(void, agent=phase.agent.name, model=phase.model, subject=subject.name)
    return result


def _has_worked_elsewhere(phase: Phase, run: StudyRun) -> bool:
    peers = read_runs(phase.lab, run.study, phase.settings)
    return any(peer.arm == run.arm and peer.result and not peer.result.void for peer in peers)


def _giveaways(run: StudyRun, subject: Subject) -> tuple[Path, ...]:
    """For the sandbox to hide: the gold's file, or the repository that holds the mined commit."""
    lab, scenario = run.state.lab, run.scenario
    if scenario.origin != MINED:
        return (lab.root / scenario.file,)
    if not (source := stored_source(lab, scenario.source).on_disk):
        return ()
    needed = [lab.root, *map(Path, programs_of(subject))]
    hidden = []
    for tree in _working_trees(source):
        is_needed = any(path.is_relative_to(tree) for path in needed)
        hidden.append(tree / ".git" if is_needed else tree)
    return tuple(hidden)


def _working_trees(source: Path) -> set[Path]:
    """All that share its history: a linked worktree keeps that in another's folder."""
    if not source.is_dir():
        return set()
    rows = (Git(source, user_config=True).ask("worktree", "list", "--porcelain") or "").split("\n")
    trees = (row.removeprefix("worktree ") for row in rows if row.startswith("worktree "))
    return {source, *map(Path, trees)}
