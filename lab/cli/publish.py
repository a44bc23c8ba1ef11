from contextlib import nullcontext
from typing import Any

import click

from lab.cli.asking import agrees, can_ask
from lab.cli.notices import send_notice
from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, settings_of, verb
from lab.core.position import Standing
from lab.fleet.member import fleet_named, holding_fleet, read_fleet
from lab.fleet.report import fleet_row
from lab.forge.publishing.ci import await_ci
from lab.forge.publishing.destination import Aim, destination_of
from lab.forge.publishing.draft import draft_of
from lab.forge.publishing.send import connect, send
from lab.formats import Exit, LabError
from lab.store.files import shown
from lab.store.lab import Lab
from lab.turn.invocation import as_flags, invoke
from lab.views.fleet import fleet_data

EXAMPLE = """\
sense-lab publish sprint -show
sense-lab publish sprint -yes -wait"""
EXITS = {
    3: "finished: the forge has it all",
    5: "waiting: for consent; nothing was sent",
    9: "ready: -show only",
    10: "busy: the fleet is running",
    11: "blocked: no token or a refused one, an outage, or CI is still running after 2 hours",
    12: "failed: with -wait, CI is red",
}


@verb(EXAMPLE, EXITS)
@click.argument("typed", metavar="FLEET")
@flag("to", metavar="ADDRESS", help="The repository's web address. Default: origin's. Remembered.")
@flag("as", "branch", metavar="NAME", help="The branch's name. Default: lab/FLEET. Remembered.")
@flag("base", metavar="BRANCH", help="To merge into. Default: where the fleet began. Remembered.")
@flag("show", "preview", help="Print all that would be sent. Send nothing.")
@flag("yes", help="Consent to sending it.")
@flag("wait", help="Then wait for the pull request's CI, and report its result.")
@json_flag
@lab_flag
def command(
    typed: str, preview: bool, yes: bool, wait: bool, as_json: bool, lab: Lab, **aimed: str | None
) -> int:
    """Push a fleet's branch, and open or update its pull request.

    Each issue that a ticket came from gets one comment. A second run doubles nothing.
    """
    settings, name, aim = settings_of(lab), fleet_named(lab, typed), Aim(**aimed)
    with nullcontext() if preview else holding_fleet(lab, name):
        fleet = read_fleet(lab, name, settings)
        first = next(iter(fleet.values()))
        to = destination_of(settings, first.repository, name, fleet, aim)
        draft = draft_of(fleet, to)
        if not (draft.merges or draft.comments or any(m.landed for m in fleet.values())):
            raise LabError(f"no ticket of {name} is merged, so there is nothing to publish.")
        flags = as_flags(
            to=aim.to and to.address.home, base=aim.base, wait=wait, **{"as": aim.branch}
        )
        again = invoke(lab, "publish", name, *flags, "-yes")
        is_asked = not (preview or yes) and can_ask()
        if preview or not (yes or (is_asked and agrees(draft.as_text(), "Send it?"))):
            if not (as_json or is_asked):
                say(f"{draft.as_text()}\n")
            code = Exit.READY if preview else Exit.WAITING
            data = draft.as_data() | {"notes": draft.notes}
            return _end(name, code, "nothing was sent.", again, as_json, data)
        forge = connect(to, note)
        sent = send(draft, fleet, forge)
    if not all(merge.member.accepted for merge in draft.merges):  # as they were before this
        row = fleet_row(lab, name, read_fleet(lab, name, settings))
        if row.standing == Standing.FINISHED:
            send_notice(lab, settings, fleet_data(row))
    for remark in sent.notes:
        note(remark)
    data = draft.as_data() | sent._asdict() | {"ci": None, "checks": []}
    if not (wait and sent.commit):
        return _end(name, Exit.FINISHED, sent.because, None, as_json, data)
    note(sent.because)
    ci = await_ci(forge, sent.commit, note)
    data |= {"ci": ci.state, "checks": [result._asdict() for result in ci.results]}
    folder = shown(lab.root / first.terms.folder)
    steps = {"red": invoke(lab, "import", sent.pull_request or "", folder), "pending": again}
    return _end(name, ci.exit, f"{sent.because} {ci.told}", steps.get(ci.state), as_json, data)


def _end(
    name: str, code: Exit, because: str, step: str | None, as_json: bool, data: dict[str, Any]
) -> int:
    standing = code.name.lower()
    if as_json:
        emit(
            data
            | {"fleet": name, "standing": standing, "exit": code, "because": because, "next": step}
        )
    else:
        say(f"{name}: {because}" + (f"\nNext: {step}" if step else ""))
    return code
