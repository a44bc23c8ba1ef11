"""Playing a script through the real crank, with a spawner that starts no process."""

from collections import deque
from collections.abc import Iterable, Iterator

from lab.core.cost import FREE
from lab.core.ending import Ending, Run
from lab.core.plan import AUTO, Plan
from lab.core.record import BLOCKED, INTERRUPTED, MISSING, RESUME, STALLED, UNUSABLE
from lab.core.resume import reopen
from lab.core.script import OUTCOMES, Cue
from lab.crank import Crank, Turn
from lab.formats import TRY_LATER, LabError, folded
from lab.store.admission import Admission, write_admission
from lab.store.job import Job
from lab.store.lab import Lab
from lab.store.protocol import Verdict
from lab.turn.decisions import decide
from lab.turn.launcher import Launcher

REPO = "rehearsal"
_ENDINGS = {
    UNUSABLE: Ending("exited", 0),
    MISSING: Ending("exited", 1),
    STALLED: Ending("stalled"),
    BLOCKED: Ending("exited", TRY_LATER),
    INTERRUPTED: Ending("interrupted"),
}


class Actor(Launcher):
    """A spawner that leaves on disk what an agent following `cue` would, for the guard to judge."""

    cue = Cue(AUTO, "")

    def check(self, job: Job) -> None:
        """Any job can be acted."""

    def launch(self, job: Job, scratch: str) -> Run:
        cue = self.cue
        if cue.result == MISSING and job.plan.run:  # a command that merely fails is blocked
            return Run(Ending("signalled", -9), FREE)
        if cue.result in _ENDINGS:
            return Run(_ENDINGS[cue.result], FREE)
        job.assignment.artifact.write_text("rehearsed\n")
        job.assignment.answer(Verdict(cue.result, cue.table, cue.anchor))
        return Run(Ending("exited", 0), FREE)

    def ignored(self, job: Job) -> list[str]:
        return []

    def keep_edits(self, job: Job, named: str | None) -> str:
        return job.state.commit or ""


def rehearse(lab: Lab, plans: str, script: Iterable[Cue]) -> Iterator[Turn]:
    """Each turn, in the empty `lab`. Nothing is spent, so `by_hand` phases need no consent."""
    write_admission(lab, REPO, Admission(plans=plans))
    actor, cues = Actor(), deque(script)
    crank = Crank(lab, actor, consent=True)
    while cues:
        state, cue = crank.read(REPO), cues[0]
        position = state.position
        if cue.result == RESUME:
            opened = reopen(state.plans, state.history, position, None, None)
            decide(state, RESUME, cues.popleft().table, **opened)
            continue
        if not position.owes:
            raise LabError(
                f"{cue.where}: this step is never reached: the rehearsal is "
                f"{position.standing}. Remove it, or put `- resume` before it."
            )
        plan = state.plans.plans[position.awaiting or ""]
        if _is_left_out(plan, cue):
            actor.cue = Cue(AUTO, cue.where)
        elif cue.phase in ("", plan.phase):
            actor.cue = cues.popleft()
        else:
            raise LabError(
                f"{cue.where}: {plan.phase} is owed here, not {cue.phase}. Correct the step."
            )
        yield crank.advance(REPO)


def _is_left_out(plan: Plan, cue: Cue) -> bool:
    """A script need not spell out a phase that can only say AUTO."""
    meant = cue.phase == plan.phase if cue.phase else folded(cue.result) in ("auto", *OUTCOMES)
    return plan.emits == (AUTO,) and not meant
