"""Knowing a draft that has been bought and rejected before."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import takewhile

from lab.bench.arms.arm import Order
from lab.bench.arms.results import ARMS, TOOL, results_in
from lab.bench.arms.subject import digests_of
from lab.bench.settings import Subject
from lab.core.history import History
from lab.core.plan import PROMPT
from lab.core.position import locate
from lab.core.record import RESUME, Attempt
from lab.formats import limits
from lab.store.files import read_tail
from lab.turn.phase import Phase

# The key of a record's `facts`.
CONDITIONS = "conditions"
_REJECTIONS = ("REQUESTION", "DO-NOT-PAY", "DIAGNOSIS", "DoD FAIL")


def conditions(phase: Phase, subject: Subject) -> str:
    """A digest of what an arm's terms leave out: the subject's programs, and later models."""
    chosen = phase.state.chosen("agent"), phase.state.chosen("model")
    casts = [phase.settings.cast(name, *chosen) for name in ("minibench", "validate", "bench")]
    return sha256(json.dumps((digests_of(subject), casts)).encode()).hexdigest()


def earlier_rejection(order: Order) -> Attempt | None:
    """What rejected this draft when its arms last ran, if they would now run just as they did."""
    phase = order.phase
    if _is_asked_again(phase):
        return None
    judged = [attempt for attempt in phase.history.attempts if attempt.verdict]
    for at, attempt in reversed(list(enumerate(judged))):
        if attempt.phase == phase.name and _ran(order._replace(arm=TOOL), attempt):
            course = [attempt, *_sequel(attempt, judged[at + 1 :])]
            now = conditions(phase, order.subject)
            if all(each.facts.get(CONDITIONS, now) == now for each in course):
                return course[-1] if course[-1].verdict in _REJECTIONS else None
    return None


def _is_asked_again(phase: Phase) -> bool:
    """Whether a person has gone back to this phase. To lift a stop or a budget is not that."""
    before, is_asked = History(), False
    for event in phase.history.events:
        if isinstance(event, Attempt):
            is_asked = is_asked and not event.verdict
        elif event.kind == RESUME and event.goes_to == (phase.cycle, phase.name):
            position = locate(phase.state.plans, before)
            is_asked = is_asked or not (position.stopped and position.awaiting == phase.name)
        before = before.then(event)
    return is_asked


def _sequel(minibench: Attempt, later: Sequence[Attempt]) -> Iterator[Attempt]:
    """The verdicts that followed on the same draft."""

    def is_on_it(attempt: Attempt) -> bool:
        is_new = attempt.phase in ("author", minibench.phase)
        return attempt.during == minibench.during and not is_new

    return (attempt for attempt in takewhile(is_on_it, later) if attempt.phase != "handoff")


def _ran(order: Order, attempt: Attempt) -> bool:
    """Whether the attempt holds this order's arm, but for the wrapping and the order of rows."""
    folder, gold = order.phase.state.tree / attempt.folder, {row.at for row in order.scenario.gold}
    for result in results_in(folder, order.phase.settings.prices):
        stored = read_tail(folder / ARMS / result.name / PROMPT, limits.PLAN_BYTES)
        prompt = stored.decode(errors="replace")
        is_same_draft = prompt.split() == order.prompt.split() and set(result.gold) == gold
        if is_same_draft and result.terms == order.terms_for(prompt, result.gold):
            return True
    return False
