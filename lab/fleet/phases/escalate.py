"""The report that a ticket parks with."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import groupby
from pathlib import Path
from shlex import quote
from textwrap import indent

from lab.core.record import Attempt
from lab.fleet.consented import ticket_of
from lab.fleet.diagnosis import adoption, differences, proposal
from lab.fleet.phases.phase import LISTED, TicketPhase
from lab.fleet.report import happened
from lab.formats import brief, counted, limits
from lab.formats.excerpt import excerpt
from lab.store.files import read_tail
from lab.store.protocol import Verdict

_DIFF_CHARS = 50_000


def run(phase: TicketPhase) -> Verdict:
    member = phase.member
    spent, resume = phase.state.position.spent, phase.invoke("resume", "-why", "...")
    diagnosis = proposal(member)
    tried = phase.state.position.cycle - bool(diagnosis)  # which comes before its cycle's attempt
    story = f"{counted(tried, 'attempt')}: {happened(member)}."
    parts = [f"# {member.id} is parked: {member.title}", f"Nothing of it is merged. {story}"]
    parts.append(f"Cost: {spent.cost_text}.")
    cycles = groupby((a for a in phase.history.attempts if _is_told(phase, a)), lambda a: a.during)
    for cycle, attempts in cycles:
        parts += [f"## Attempt {cycle}", *(part for a in attempts for part in _told(phase, a))]
    if diagnosis:
        return _with_rewrite(phase, diagnosis, parts)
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


def _with_rewrite(phase: TicketPhase, diagnosis: Attempt, story: list[str]) -> Verdict:
    state = phase.state
    ticket, rewrite = state.brief_file() or Path(), state.tree / diagnosis.artifact
    named = differences(ticket_of(phase.member), rewrite, state.settings.steps)
    found = [brief(difference, 300) for difference in named[:LISTED]]
    parts = [
        "## The diagnosis: the ticket is at fault",
        indent(diagnosis.table or "It gave no reason.", "    "),
        f"It proposes the rewrite in {rewrite}:",
        indent(_diff(ticket, rewrite), "    ") or "That is the same text.",
        "A rewrite may add precision and remove no scope. The lab cannot judge prose, so read it.",
        "\n".join(f"- It {each}" for each in found) or "Its header, gates and oath are the same.",
        "## To go on",
        "Adopt the rewrite, or edit the ticket yourself, and run the fleet again: it asks for "
        "consent, and starts afresh.",
        indent(adoption(phase.member, diagnosis), "    "),
        "Or keep the ticket as it is, say what the next attempt should know, and run the fleet.",
        indent(phase.invoke("resume", "-why", "..."), "    "),
    ]
    table = (
        f"{diagnosis.phase} finds the ticket at fault, and proposes the rewrite in "
        f"runs/{state.repo}/{diagnosis.artifact}: {brief(diagnosis.table, 500)}"
    )
    said = phase.say("AUTO", table, whole="\n\n".join((*story, *parts)))
    return said._replace(facts={"differences": found})


def _diff(old: Path, new: Path) -> str:
    texts = (read_tail(file, limits.MIB).decode(errors="replace") for file in (old, new))
    before, after = (text.splitlines() for text in texts)
    lines = unified_diff(before, after, "the ticket", "the rewrite", lineterm="")
    return excerpt("\n".join(lines), _DIFF_CHARS)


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
