"""One launch of one arm, in a scratch folder from which nothing leads to the run tree."""

import json
import os
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lab.agents.call import call_agent, plain_path
from lab.agents.confinement import confinement
from lab.agents.kind import Call
from lab.agents.monitor import Progress
from lab.bench.arms.outcome import direct_calls, obstacle_of, voidness
from lab.bench.arms.prompt import arm_prompt
from lab.bench.arms.results import (
    ANSWER,
    ANSWER_BYTES,
    BASELINE,
    TOOL,
    ArmResult,
    save_result,
    scored,
)
from lab.bench.arms.searchpath import arm_path
from lab.bench.arms.subject import Kit
from lab.bench.scenario import Scenario
from lab.bench.scoring.code import Code
from lab.bench.settings import Subject, read_subjects
from lab.core.cost import FREE, Usage
from lab.core.ending import Run
from lab.core.plan import PROMPT, SETUP_LOG, STDOUT
from lab.git.checkout import checkout_of
from lab.git.export import export
from lab.process import signals
from lab.process.command import Command, Reach
from lab.process.environment import child_environment, new_scratch, scratch, variables_of
from lab.process.supervisor import supervise
from lab.store.evidence import with_last_words
from lab.store.files import digest, read_tail, remove, shown
from lab.store.lab import INTERNAL
from lab.store.protocol import Assignment, assign
from lab.turn.phase import Blocked, Phase
from lab.turn.progress import note_setup
from lab.turn.setup import Ground, setup_of, unprepared


class Order(NamedTuple):
    """What a phase asks of one arm of one pair.

    `repo` is what the arm is told in place of the ledger's id. `hidden` are further paths that
    give the answer away.
    """

    phase: Phase
    scenario: Scenario
    subject: Subject
    code: Code
    index_file: Path | None
    wall: float
    arm: str = BASELINE
    pair: int = 1
    repo: str = ""
    hidden: tuple[Path, ...] = ()

    @property
    def prompt(self) -> str:
        steps = (step.prompt for step in self.scenario.steps)
        return arm_prompt(steps, self.subject.hint if self.arm == TOOL else "")

    @property
    def terms(self) -> str:
        return self.terms_for(self.prompt, [row.at for row in self.scenario.gold])

    def terms_for(self, prompt: str, gold: Sequence[str]) -> str:
        """The digest that this order would have with another prompt and gold."""
        terms = (
            (self.arm, self.pair, prompt, gold, self.wall),
            (self.phase.agent.name, self.phase.agent.command, self.phase.model),
            # Mending a subject's command is no reason to pay for the baseline again.
            self.subject._replace(where="") if self.arm == TOOL else self.subject.name,
        )
        return sha256(json.dumps(terms).encode()).hexdigest()


class Unprepared(Blocked):
    """A `setup` failed, the project's or the subject's, so the agent was never started."""


class Meter:
    """Reports an arm's spend as it grows, so that a phase that is killed has lost none of it."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.reported = assignment, FREE

    def watch(self, progress: Progress) -> None:
        if (progress.usage.cost_usd or 0) > (self.reported.cost_usd or 0):
            self.report(progress.usage._replace(partial=False))

    def report(self, now: Usage, sandboxed: bool | None = None) -> None:
        row, before = now.as_data(), self.reported.as_data()
        for key in row.keys() - {"cost_partial"}:
            row[key] = row[key] and max(0, round(row[key] - (before.get(key) or 0), 9))
        self.assignment.report(**row, sandboxed=sandboxed)
        self.reported = now


def launch(order: Order, folder: Path, budget: float | None) -> ArmResult | Blocked:
    """Run the arm, and keep its prompt, logs, answer and result in `folder`."""
    phase = order.phase
    folder.mkdir(parents=True)
    with scratch() as place:
        kit = Kit(place / "subject", order.subject) if order.arm == TOOL else None
        call = _call(order, place, folder, kit, budget)
        if obstacle := _prepare(order, call, kit):
            return Unprepared(obstacle)
        call = call._replace(programs=_programs(order, place, kit))
        signals.check()
        # From here on, the launch counts among the paid runs.
        (folder / PROMPT).write_bytes(call.prompt.read_bytes())
        phase.assignment.report(logs=str(folder.relative_to(phase.folder)))
        meter = Meter(phase.assignment)
        with signals.deferred():
            run = call_agent(phase.lab, phase.settings, call, meter.watch)
            meter.report(run.usage, run.sandboxed)
            result = _keep(order, call, kit, run)
            save_result(folder, result)
        signals.check()
    if obstacle := obstacle_of(run, folder):
        why = f"The {order.arm} arm could not be tried: {obstacle}"
        return Blocked(why, run.retry_at, run.lasting)
    return result


def _call(order: Order, place: Path, logs: Path, kit: Kit | None, budget: float | None) -> Call:
    phase, lab = order.phase, order.phase.lab
    answer = place / "out" / ANSWER
    given = assign(order.repo or phase.repo, phase.name, phase.cycle, answer, phase.model)
    path = arm_path(plain_path(phase.agent), _withheld(order), lab.root, place / "path")
    # What `page` writes retells the run tree, gold and all.
    hidden = lab.runs, lab.root / INTERNAL, *lab.root.glob("*.html"), *order.hidden
    return Call(
        phase.agent,
        given._replace(arm=order.arm),
        prompt=place / PROMPT,  # not the kept copy: a process can see where its stdin comes from
        checkout=place / "checkout",
        logs=logs,
        wall=order.wall,
        scratch=new_scratch(),
        reach=Reach((kit.state,) if kit else (), (place, *(kit.readable if kit else ())), hidden),
        budget_usd=budget,
        path=path,
        mcp=kit.servers if kit else {},
        prepared=place / "home",
    )


def _withheld(order: Order) -> list[str]:
    """No arm finds a subject on its PATH, unless the lab has put it there."""
    others = order.phase.settings.section(read_subjects).values()
    return [subject.name for subject in (order.subject, *others)]


def _programs(order: Order, place: Path, kit: Kit | None) -> tuple[Path, ...]:
    """The subject's shim, and then the project's programs, of which the subject may be one."""
    own = variables_of(order.phase.settings).programs(place / "checkout")
    path = os.pathsep.join(map(str, own))
    path = arm_path(path, _withheld(order), order.phase.lab.root, place / "programs")
    folders = tuple(map(Path, filter(None, path.split(os.pathsep))))
    return (kit.bin, *folders) if kit else folders


def _prepare(order: Order, call: Call, kit: Kit | None) -> str | None:
    """Make all that `call` names, or say what stood in the way."""
    phase = order.phase
    call.assignment.folder.mkdir()
    call.prompt.write_bytes(order.prompt.encode(errors="replace"))
    commit, log = phase.state.admission.commit or "", call.logs / SETUP_LOG

    def renew() -> None:
        remove(call.checkout)
        export(checkout_of(phase.state).clone, commit, call.checkout)

    renew()
    reach = confinement(phase.lab, phase.settings, phase.agent)
    setup = setup_of(phase.state, reach, commit)
    variables = setup.variables
    if setup.argv and call.prepared:
        note_setup(setup.title)
        failure = setup.run_surely(Ground(call.checkout, commit, call.prepared, log), renew)
        note_setup("")
        if failure:
            return unprepared(failure, log)
    if not kit:
        return None
    kit.install(order.index_file)
    if not all(os.access(shim, os.X_OK) for shim in kit.bin.iterdir()):
        return "The temporary folder runs no programs, so the subject cannot start. Set TMPDIR."
    if not order.subject.setup:
        return None
    log = call.logs / "subject-setup.log"
    env = child_environment(kit.state, variables)
    ending = supervise(
        Command(order.subject.setup, call.checkout, env, order.wall, log, secrets=variables.secrets)
    )
    if ending.ok:
        return None
    how = with_last_words(ending.told(order.wall), log)
    return (
        f"{order.subject.where}: the subject's setup {how}. "
        f"Its log is {shown(log)}. Mend it, then try again."
    )


def _keep(order: Order, call: Call, kit: Kit | None, run: Run) -> ArmResult:
    answer = read_tail(call.assignment.artifact, ANSWER_BYTES)
    if not answer.strip():
        if run.answer is None:
            answer = read_tail(call.logs / STDOUT, ANSWER_BYTES)
        else:  # a CLI's stdout holds what its tools printed, which is no answer
            answer = run.answer.encode(errors="replace")
    (call.logs / ANSWER).write_bytes(answer[-ANSWER_BYTES:])
    if kit:
        kit.keep_calls(call.logs, run.secrets)
    obstacle = obstacle_of(run, call.logs)
    because = obstacle or voidness(run, kit, answer, call)
    result = ArmResult(
        name=call.logs.name,
        arm=order.arm,
        pair=order.pair,
        void=bool(because),
        because=because,
        total=len(order.scenario.gold),
        gold=[row.at for row in order.scenario.gold],
        calls=kit.calls() if kit else direct_calls(order.phase, call.logs),
        out_of_clock=run.ending.how == "stalled",
        seconds=run.ending.seconds,
        agent=call.agent.name,
        model=call.model or run.model,
        subject=order.subject.name,
        sandboxed=run.sandboxed,
        paid=not obstacle or bool(run.usage.cost_usd or run.usage.tokens),
        checkout=str(call.checkout),
        answer_sha256=digest(call.logs / ANSWER),
        terms=order.terms,
        usage=run.usage,
    )
    return result if because else scored(call.logs, result, order.scenario.gold, order.code)
