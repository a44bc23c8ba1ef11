"""What `begin` tells the agents: the project's own rules, and the gates that will hold the work."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from lab.fleet.phases.judging import Court
from lab.fleet.phases.phase import LISTED
from lab.fleet.scope import seen_from
from lab.formats import listed
from lab.gates.base import Footing
from lab.gates.checks.suite import some_of
from lab.gates.options import Options
from lab.gates.project import ProjectGate
from lab.git.revision import Revision

_GUIDE = re.compile(r"(?i)(agents|claude|contributing)(\.(md|rst|txt|adoc|markdown))?")


def briefings(
    court: Court, base: Revision, gates: Sequence[ProjectGate], found: Footing
) -> dict[str, str]:
    """By phase."""
    plans, rules = court.phase.state.plans.plans, rules_at(base, court.phase.member.prefix)
    held = _gates(court, base, gates, found)
    steps = Path(__file__).with_name("steps.md").read_text() if court.ticket.oath else ""
    parts = {phase: [rules] for phase, plan in plans.items() if not plan.run}
    parts |= {"specify": [rules, held, steps], "implement": [rules, held]}
    texts = {phase: "\n\n".join(filter(None, each)) for phase, each in parts.items()}
    return {phase: text for phase, text in texts.items() if text}


def guides(names: Sequence[str], prefix: str) -> list[str]:
    """Those of `names` that speak for the folder `prefix` or for one in it, the topmost first."""

    def speaks(name: str) -> bool:
        folder = re.sub(r"(^|(?<=/))(\.github|\.claude|docs?)/$", "", name[: name.rfind("/") + 1])
        return folder.startswith(prefix) or prefix.startswith(folder)

    found = (name for name in names if _GUIDE.fullmatch(posixpath.basename(name)))
    return sorted(filter(speaks, found), key=lambda name: (name.count("/"), name))


def rules_at(base: Revision, prefix: str) -> str:
    """The adapters keep a CLI from loading these itself, as an agent could have rewritten them."""
    if not (names := guides(list(base.blobs), prefix)):
        return ""
    named = listed((seen_from(prefix, name) for name in names), LISTED)
    return (
        f"## The project's rules\n\nThe project tells its contributors how to work in: "
        f"{named}. Read those that cover the files concerned. They hold as they are "
        f"at the base, `git show {base.commit}:./PATH`, unless this prompt says otherwise."
    )


def _gates(court: Court, base: Revision, gates: Sequence[ProjectGate], found: Footing) -> str:
    ticket = court.ticket
    lines = [f"- {gate.told}" for gate in ticket.ladder]
    if ticket.oath:
        lines.append(f"- the ticket's `var` fence, through the steps in {ticket.steps}")
    for each in gates:
        command = found.commands.get(each.gate.id) or each.text
        lines.append(f"- the project's gate {each.gate.id}: `{command}`")
    parts = ["## The gates", "Your checkout is set up. The lab holds the work to these:"]
    parts.append("\n".join(lines))
    if found.excused:
        parts.append(f"These do not pass on the base either: {some_of(found.excused)}.")
    command = Options(base=base.commit, lab=court.phase.lab.root, project=True).command(ticket)
    parts.append(
        "To try them all on your work as the lab will, run this from your working folder. It can "
        f"take long, so run single tests while you work.\n\n    {command}"
    )
    return "\n\n".join(parts)
