"""The close of a fleet's night: launching the umbrella check, if one is owed."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256

from lab.core.position import Standing
from lab.core.prompt import notes_in
from lab.core.record import CONSENT
from lab.fleet.branch import branch_for
from lab.fleet.consent import keep_text
from lab.fleet.follow_ups import proposed
from lab.fleet.intake import Intake
from lab.fleet.member import UMBRELLA, Member, holding_fleet, home_of, read_fleet
from lab.fleet.order import startable
from lab.fleet.phases.briefing import rules_at
from lab.fleet.umbrella import (
    Umbrella,
    is_ripe,
    on_the_branch,
    read_umbrella,
    umbrella_of,
)
from lab.formats import LabError, limits
from lab.git.revision import Revision
from lab.process import signals
from lab.store import lock
from lab.store.admission import Admission
from lab.store.files import read_bytes
from lab.store.lab import id_fault
from lab.store.plansets import load_plans, set_folder
from lab.store.state import State
from lab.turn.admit import admit
from lab.turn.allowance import Allowance, cost_of
from lab.turn.decisions import chosen, decide, holding
from lab.turn.driver import Audience, Driver, Patience
from lab.turn.many import executor_on
from lab.turn.request import Request


def umbrella_cost(intake: Intake) -> float:
    with suppress(LabError):  # its row says what is wrong
        if umbrella := read_umbrella(intake.lab, intake.name, intake.settings):
            return cost_of([umbrella.state])
    return 0


def close(
    intake: Intake, on: str | None, patience: Patience, allowance: Allowance, audience: Audience
) -> str | None:
    """Returns what went wrong, if anything did: none of it is the fleet's failure."""
    lab = intake.lab
    try:
        with holding_fleet(lab, intake.name):
            members = read_fleet(lab, intake.name, intake.settings)
            state = _owed(intake, members)
        if not state:
            return None
        # The fleet is free by now, so that `accept` need not wait for this.
        allowance = allowance._replace(besides=cost_of(m.state for m in members.values()))
        states = allowance.renewed([state])
        driver = Driver(states, audience, patience, startable, allowance=allowance)
        with executor_on(lab, on, audience) as executor:
            driver.run(executor)
    except LabError as error:
        return str(error)
    return next((t.error for t in driver.given_up.values() if t.standing != Standing.BUSY), None)


def _owed(intake: Intake, members: Mapping[str, Member]) -> State | None:
    """Its ledger, if that has something to do. Hold the fleet's lock."""
    if any(stop.whole_fleet for m in members.values() if (stop := m.state.history.stop)):
        return None  # a stop that came as the last merge ended
    if not (is_ripe(members) or intake.lab.has(umbrella_of(intake.name))):
        return None
    umbrella = read_umbrella(intake.lab, intake.name, intake.settings)
    if umbrella and umbrella.state.running:  # perhaps a killed command's turn, which is ending
        return umbrella.state if is_ripe(members) else None
    if is_ripe(members) and not (umbrella and umbrella.has_read(on_the_branch(members))):
        return _open_round(intake, members, umbrella)
    is_unfinished = umbrella and umbrella.answer and umbrella.state.standing != Standing.FINISHED
    return umbrella.state if umbrella and is_unfinished else None


def _open_round(intake: Intake, members: Mapping[str, Member], last: Umbrella | None) -> State:
    """Unless the last is this very one, and was cut short."""
    lab, repo, merged = intake.lab, umbrella_of(intake.name), on_the_branch(members)
    terms = {
        "tickets": [member.id for member in merged],
        "next_commit": branch_for(merged[0]).tip(),
        "follow_ups": merged[0].terms.follow_ups,
        **chosen(intake.choice("", "agent"), intake.choice("", "model")),
    }
    if last and all(last.terms.get(key) == value for key, value in terms.items()):
        return last.state
    if wrong := id_fault(repo):
        raise LabError(f"{repo!r} cannot be its id: {wrong}.")
    first = load_plans(set_folder(lab, UMBRELLA)).graph.first
    text = "\n\n".join(filter(None, _task(members))).encode(errors="replace")
    with lock.hold(lab, repo), signals.deferred():
        if not last:
            _admit(intake, merged[0])
        with holding(lab, repo) as state:
            terms |= {"brief": keep_text(state, text), "brief_sha256": sha256(text).hexdigest()}
            why = f"to the tickets that it reads: {', '.join(member.id for member in merged)}."
            decide(state, CONSENT, why, cycle=1, opens=first, **terms)
            return state.again()


def _admit(intake: Intake, member: Member) -> None:
    # At the pin, since `setup` on the admitted commit may fill the download caches.
    admission = Admission(
        member.state.admission.source,
        member.pin,
        UMBRELLA,
        clone=home_of(intake.name),
        extra={"advisory": True, "umbrella": intake.name},
        prefix=member.prefix,
    )
    admit(intake.lab, Request(umbrella_of(intake.name), None, admission))


def _task(members: Mapping[str, Member]) -> Iterator[str]:
    first = on_the_branch(members)[0]
    branch = branch_for(first)
    merges = branch.merges(members)
    yield f"The whole change: `{branch.diff_command(branch.pin, branch.tip())}`"
    yield "These are its tickets, in the order of their merges."
    for commit, _, member, _ in merges:
        text = read_bytes(member.state.brief_file() or "", limits.MIB).decode(errors="replace")
        yield f"Ticket {member.id}, whose part is `{branch.diff_command(f'{commit}^', commit)}`:"
        yield f"<ticket>\n{text.strip()}\n</ticket>"
        if notes := notes_in(member.state.history):
            yield f"What a person said about it:\n{notes}"
    if paths := proposed(first):
        yield "\n".join(("These follow-ups are already proposed:", *(f"- {p}" for p in paths)))
    yield rules_at(Revision(branch.git, branch.pin), first.prefix)
