"""Running an oath. The child only makes calls; what they prove is decided here."""

import math
from decimal import Decimal
from pathlib import Path
from typing import Any

from attrs import evolve

from lab.formats import brief, counted
from lab.gates.oath.matching import StepCall, StepDefinition, match
from lab.gates.report import Drift, Failure, Outcome
from lab.gates.site import Ran, Site
from lab.gates.ticket.reader import Ticket
from lab.store.files import shown


def run_oath(ticket: Ticket, steps: Path, site: Site) -> Outcome:
    """Drift alone gives `fail` with no `failure`, and with `drift` set."""
    listing = site.child("oath", "", steps=str(steps), paragraphs=[])
    if not listing.of("loaded"):
        return _unloaded(ticket, listing)
    defined = [
        StepDefinition(row["kind"], row["expression"], f"{shown(row['at'][0])}:{row['at'][1]}")
        for row in listing.of("step")
    ]
    paragraphs, drift = match(ticket, defined)
    orders = [[_order(call) for call in paragraph] for paragraph in paragraphs]
    ran = site.child("oath", "", steps=str(steps), paragraphs=orders)
    if not ran.of("loaded"):
        return _unloaded(ticket, ran)
    calls = [call for paragraph in paragraphs for call in paragraph]
    sensors = sum(call.step.kind == "sensor" for call in calls)
    if (held := len(ran.of("held"))) < len(calls):
        failure = _failure(calls[held], ran)
        summary = _told(failure) + _after_drift(ticket, failure, drift)
        return evolve(ran.outcome("fail", summary), failure=failure, drift=drift)
    if drift:
        summary = f"drift: no step matches {counted(len(drift), 'sentence')}"
        return evolve(ran.outcome("fail", summary), drift=drift)
    if not sensors:
        return ran.outcome("fail", "no sensor ran, so the oath proves nothing")
    return ran.outcome("pass", f"{counted(sensors, 'sensor')} agreed")


def _order(call: StepCall) -> tuple[str, list[Any]]:
    values = [{"decimal": str(v)} if isinstance(v, Decimal) else v for v in call.values]
    return call.step.expression, values


def _why(ran: Ran) -> str:
    raised = ran.of("raised")
    return raised[0]["why"] if raised else f"the process {ran.ended} before it was done"


def _unloaded(ticket: Ticket, ran: Ran) -> Outcome:
    if (cut := ran.cut_short()) and cut.result == "error":
        return cut
    failure = Failure(ticket.oath[0][0], None, _why(ran), raised=True)
    summary = f"the steps could not be loaded: {brief(_why(ran))}"
    return evolve(ran.outcome("fail", summary), failure=failure, unloaded=True)


def _failure(call: StepCall, ran: Ran) -> Failure:
    expected = (True, *call.values)[-1] if call.step.kind == "sensor" else None
    if isinstance(expected, Decimal) or expected in (math.inf, -math.inf):
        expected = str(expected)  # JSON has neither
    if disagreed := ran.of("disagreed"):
        return Failure(call.sentence, expected, disagreed[0]["actual"])
    return Failure(call.sentence, expected, _why(ran), raised=True)


def _told(failure: Failure) -> str:
    compared = f"expected {failure.expected!r}, got {failure.actual!r}"
    what = failure.actual if failure.raised else compared
    return f'"{brief(failure.sentence.text, 80)}": {brief(what)}'


def _after_drift(ticket: Ticket, failure: Failure, drift: tuple[Drift, ...]) -> str:
    """A stimulus that no longer matches fails the sensors after it, and the code is not why."""
    at = failure.sentence.place.offset
    opening = max(start for first, *_ in ticket.oath if (start := first.place.offset) <= at)
    lost = [each.sentence for each in drift if opening <= each.sentence.place.offset < at]
    return f', after "{brief(lost[0].text, 80)}", which matches no step' if lost else ""
