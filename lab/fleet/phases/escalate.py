"""The report that a ticket parks with."""

from collections.abc import Iterator
from itertools import groupby
from shlex import quote
from textwrap import indent

from lab.core.record import Attempt
from lab.fleet.phases.phase import TicketPhase
from lab.fleet.report import happened
from lab.formats import brief, counted
from lab.store.protocol import Verdict


def run(phase: TicketPhase) -> Verdict:
    member = phase.member
    spent, resume = phase.state.position.spent, phase.invoke("resume", "-why", "...")
    story = f"{counted(phase.state.position.cycle, 'attempt')}: {happened(member)}."
    parts = [f"# {member.id} is parked: {member.title}", f"Nothing of it is merged. {story}"]
    parts.append(f"Cost: {spent.cost_text}.")
    cycles = groupby((a for a in phase.history.attempts if _is_told(phase, a)), lambda a: a.during)
    for cycle, attempts in cycles:
        parts += [f"## Attempt {cycle}", *(part for a in attempts for part in _told(phase, a))]
    parts += [
        "## To go on",
        "Say what the next attempt should know; your words go into its prompt. Add `-model NAME` "
        "for another model, or `-from specify` if the tests are wrong. Then run the fleet again.",
        indent(resume, "    "),
        "Or edit the ticket and run the fleet again: it asks for consent, and starts afresh.",
    ]
    last = phase.state.position.rejections[-1]
    headline = last.table.partition("\n")[0]
    table = f"{story} Last, {last.phase}: {brief(headline, 300)}"
    return phase.say("AUTO", "\n".join((table, *member.acquittals)), whole="\n\n".join(parts))


def _is_told(phase: TicketPhase, attempt: Attempt) -> bool:
    is_rejection = phase.state.plans.is_rejection(attempt)
    return is_rejection or attempt.verdict in ("DONE", "BENIGN", "UNDERSPECIFIED")


def _told(phase: TicketPhase, attempt: Attempt) -> Iterator[str]:
    state, model = phase.state, attempt.model
    yield f"### {attempt.phase}{f' ({model})' if model else ''}: {attempt.result}"
    yield indent(attempt.table or "It gave no reason.", "    ")
    start, end = attempt.base_commit, attempt.discarded_commit or attempt.commit
    if attempt.phase == "implement" and start and end and start != end:
        clone = quote(str(phase.branch.clone))
        yield f"What it changed (`git -C {clone} diff {start[:12]} {end[:12]}`):"
        yield indent(phase.branch.git("diff", "--stat", start, end), "    ")
    yield f"Its files are in runs/{state.repo}/{attempt.folder}."
