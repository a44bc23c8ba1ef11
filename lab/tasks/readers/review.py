"""A pull request that the lab published: what its reviewers and its CI still ask for.

That becomes one new ticket of its fleet. Each request has a heading with an id, so the fleet's
tickets themselves tell which requests have been taken up.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import count
from textwrap import indent

from lab.fleet.consented import ticket_of
from lab.fleet.member import PUBLISH, Member, fleet_names, last_published, read_fleet
from lab.forge.address import Address, is_address, parse_address, read_address
from lab.forge.api import Forge, Pull
from lab.forge.kinds import forge_for
from lab.forge.web import Forbidden
from lab.formats import LabError, brief, counted
from lab.gates.project import project_gates
from lab.store.files import shown
from lab.tasks.folder import read_folder
from lab.tasks.item import Item, TaskList
from lab.tasks.request import ImportRequest
from lab.tasks.visible import visible

_TASK = (
    "Make the changes that the review of this branch asks for.\n\n"
    "The checkout already holds the work that was reviewed. Where a request below calls for other "
    "behaviour, it replaces what the earlier tickets said, and their tests may change with it. "
    "A remark that asks for nothing needs no change."
)
_TAKEN_UP = re.compile(r"(?m)^## Request (\w+): ")
_HUNK_LINES, _MOST_CHARS = 8, 10_000


def find(request: ImportRequest) -> list[str]:
    is_ours = is_address(request.source) and read_address(request.source).kind == "pull"
    return [request.source] if is_ours else []


def read(request: ImportRequest) -> TaskList:
    address = read_address(request.source)
    name, fleet = _fleet_of(address, request)
    forge = forge_for(address, request.settings)(address, request.tell)
    pull = forge.pull(address.number)
    link, there = forge.link(pull), read_folder(request.folder)
    tasks = TaskList([], origin=link, is_whole=False, fleet=name)
    if pull.state != "open":
        return tasks._replace(notes=[f"{link} is {pull.state}, so its review is over."])
    rounds = [file for file in there.values() if file.is_from(link)]
    texts = [file.text for file in rounds]
    texts += [ticket_of(m).text for m in fleet.values() if m.consented and m.terms.issue == link]
    taken = set(_TAKEN_UP.findall("\n".join(texts)))
    requests, notes = list(_comments(forge, pull)), list(_cautions(request, fleet, pull))
    try:
        requests += _red_checks(forge, pull)
    except Forbidden as error:
        notes.append(f"Red checks are left out: {error}")
    asked = [f"## Request {id}: {text}" for id, text in requests if id not in taken]
    if not asked:
        return tasks._replace(notes=[*notes, "No review comment or red check is new."])
    keys = (f"review-{pull.number}-{n}" for n in count(1))
    merged = [member for member in fleet.values() if member.merged and not member.landed]
    item = Item(
        next(key for key in keys if key not in there and key not in fleet),
        "Address the review",
        "\n\n".join((_TASK, *asked)),
        needs=(*(member.id for member in merged), *(file.name for file in rounds)),
        issue=link,
        gates=_gates_for(merged, request),
    )
    return tasks._replace(items=[item], notes=notes)


def _gates_for(merged: Sequence[Member], request: ImportRequest) -> tuple[str, ...]:
    """A fleet wants some gate for each ticket. If the project has none, the earlier ones serve."""
    if not merged or project_gates(request.settings.keys, merged[0].suites):
        return ()
    gates = (gate for member in merged for gate in ticket_of(member).ladder)
    lines = dict.fromkeys(gate.told.partition(" ")[2] for gate in gates)
    return tuple(f"G{n} {line}" for n, line in enumerate(lines, 1))


def _fleet_of(address: Address, request: ImportRequest) -> tuple[str, Mapping[str, Member]]:
    for name in fleet_names(request.lab):
        fleet = read_fleet(request.lab, name, request.settings)
        decisions = (d for member in fleet.values() for d in member.state.history.decisions)
        links = (str(d.data.get("pull_request")) for d in decisions if d.kind == PUBLISH)
        pulls = filter(None, map(parse_address, links))
        if any(pull.is_in(address) and pull.number == address.number for pull in pulls):
            return name, fleet
    raise LabError(
        f"no fleet in {shown(request.lab.runs)} has published pull request {address.number} of "
        f"{address.home}. Run this in the lab that did, or name that with -lab."
    )


def _comments(forge: Forge, pull: Pull) -> Iterator[tuple[str, str]]:
    """Each one's id, and the rest of its section."""
    for comment in forge.review(pull):
        place = f", on {comment.path}" if comment.path else ""
        place += f" at line {comment.line}" if comment.line else ""
        code = "\n".join(comment.hunk.splitlines()[-_HUNK_LINES:])
        heading = brief(f"from {comment.author}{place}", 400)
        parts = heading, indent(code[-_MOST_CHARS:], "    "), _quoted(comment.body)
        yield comment.id, "\n\n".join(filter(None, parts))


def _red_checks(forge: Forge, pull: Pull) -> Iterator[tuple[str, str]]:
    for result in forge.ci_results(pull.commit):
        if result.state == "red":
            id = sha256(f"{pull.commit} {result.name}".encode(errors="replace")).hexdigest()[:10]
            heading = f'make the CI check "{brief(result.name)}" pass'
            log = f" Its log is at {brief(result.details, 400)}" if result.details else ""
            parts = heading, f"It is red at {pull.commit[:12]}.{log}", _quoted(result.summary)
            yield id, "\n\n".join(filter(None, parts))


def _quoted(words: str) -> str:
    """So that none of its lines can pass for a heading of ours."""
    return indent(visible(words[:_MOST_CHARS]).strip(), "> ", lambda _: True)


def _cautions(request: ImportRequest, fleet: Mapping[str, Member], pull: Pull) -> Iterator[str]:
    if talk := pull.payload["comments"].number:
        yield (
            f"The pull request's conversation ({counted(talk, 'comment')}) is no review, so it is "
            "left out. Add what matters to the ticket."
        )
    if pull.commit != last_published(fleet).get("commit"):
        yield (
            f"{pull.head} is at {pull.commit[:12]}, which the lab did not push. Before you run the "
            "fleet, pull and check out that branch, so that the work builds on it."
        )
    folders = {(request.lab.root / member.terms.folder).resolve() for member in fleet.values()}
    if request.folder.resolve() not in folders:
        yield (
            f"The fleet's tickets are in {shown(min(folders))}. Run from {shown(request.folder)}, "
            "it withdraws those that are not there and not yet merged."
        )
