from lab.bench.arms.subject import REPO_MAP, absent_programs
from lab.bench.phases import BENCH_PHASES
from lab.bench.settings import read_subjects
from lab.cli.output import emit, say
from lab.cli.verb import READERS, flag, json_flag, lab_flag, verb
from lab.fleet.phases import TICKET_PHASES
from lab.formats import Exit, counted
from lab.store.lab import Lab
from lab.store.plansets import stored_form
from lab.turn.checkup import check_lab, check_settings, findings

_COMMANDS = {"bench-phase": BENCH_PHASES, "ticket-phase": TICKET_PHASES}


@verb("sense-lab check\nsense-lab check -agent claude", {0: "no problem", 1: "there are problems"})
@flag("plans", metavar="SET", help="Also check this plan set.")
@flag("agent", metavar="NAME", help="Also check this agent.")
@json_flag
@lab_flag
def command(plans: str | None, agent: str | None, as_json: bool, lab: Lab) -> int:
    """Report every problem in the lab at once.

    Checks lab.yaml, the plan sets, the run trees, the agent's program, credential and sandbox, and
    the subjects. Launches no agent.
    """
    lab.require_folder()
    settings, found = check_settings(lab, *READERS)
    found += check_lab(lab, settings, _COMMANDS, stored_form(lab, plans) if plans else None, agent)
    for name, subject in (read_subjects(settings.keys) or {REPO_MAP.name: REPO_MAP}).items():
        found += findings(absent_programs(lab, subject), f"subject {name}")
    passed = [finding.text for finding in dict.fromkeys(found) if finding.ok]
    problems = [finding.text for finding in dict.fromkeys(found) if not finding.ok]
    if as_json:
        emit({"ok": not problems, "problems": problems, "passed": passed})
    else:
        summary = f"{counted(len(problems), 'problem')}." if problems else "No problems."
        say("\n".join((*(f"ok  {text}" for text in passed), *problems, summary)))
    return Exit.ERROR if problems else 0
