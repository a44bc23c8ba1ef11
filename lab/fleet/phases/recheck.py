"""Running many tickets' gates on a merged tree. This grows with the square of a fleet's size."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from itertools import compress
from typing import NamedTuple

from attrs import evolve

from lab.fleet.member import Member
from lab.fleet.phases.gates import check_out, frozen_at, options, run_gates, ticket_of
from lab.fleet.phases.phase import TicketPhase
from lab.formats import Exit, LabError
from lab.gates.options import Options
from lab.gates.report import Report
from lab.gates.ticket.reader import Ticket
from lab.process import signals
from lab.process.pool import in_parallel

# A change to frozen files was judged before the merge; here it is enough that both forms pass.
_HELD = (0, Exit.SUSPECT)
# Any other check is a command, which may well build in the checkout.
_SHARING = ("py_compile", "ruff", "mypy", "pytest")


class _Run(NamedTuple):
    owner: Member
    ticket: Ticket
    asked: Options


def first_trouble(
    phase: TicketPhase, tip: str, commit: str, members: Sequence[Member]
) -> tuple[Member, Report] | None:
    """The first of `members` with a gate that is red or cannot run, in the checkout of `commit`.

    Tickets run side by side where they can. One that does not pass so may only have been in
    another's way, so it runs again alone, and that result counts.
    """
    runs = list(_runs(phase, tip, members))
    sharing = [run for run in runs if all(gate.check in _SHARING for gate in run.ticket.ladder)]
    passed = _passing(sharing) if sharing[1:] else set()
    if sharing[1:] and len(passed) < len(runs):
        check_out(phase, commit)
    for owner, ticket, asked in runs:
        if owner.id not in passed and (report := run_gates(ticket, asked)).exit not in _HELD:
            return owner, report
    return None


def _runs(phase: TicketPhase, tip: str, members: Sequence[Member]) -> Iterator[_Run]:
    """A gate that several tickets share runs once. Where this merge changes tests that were
    there, the earlier tickets' also run as they were: `specify` may have weakened them."""
    plain = options(phase, tip)
    seen: set[object] = set()
    for member in members:
        ticket = ticket_of(member)
        is_replayed = member.id != phase.member.id and bool(frozen_at(ticket, plain, tip)[1])
        keys = {gate: (gate.check, gate.given, is_replayed) for gate in ticket.ladder}
        gates = tuple(gate for gate, key in keys.items() if key not in seen)
        seen.update(keys.values())
        if gates or ticket.oath:
            asked = evolve(plain, frozen=tip) if is_replayed else plain
            yield _Run(member, evolve(ticket, gates=gates), asked)


def _passing(runs: Sequence[_Run]) -> set[str]:
    held = []
    with suppress(BrokenExecutor):  # a gate killed its worker: all run again, alone
        held = list(in_parallel(_holds, [(run.ticket, run.asked) for run in runs]))
    signals.check()
    return {run.owner.id for run in compress(runs, held)}


def _holds(run: tuple[Ticket, Options]) -> bool:
    with suppress(LabError, OSError, signals.Interrupted):
        return run_gates(*run).exit in _HELD
    return False
