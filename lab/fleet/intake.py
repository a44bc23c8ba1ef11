"""What `fleet` is asked to run, checked against the lab. Nothing here writes."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from attrs import evolve

from lab.agents.kind import Agent
from lab.agents.kinds import BUILT_IN_AGENTS, kind_of
from lab.agents.settings import agent_named
from lab.core.planset import PlanSet
from lab.fleet.consented import is_literal, ticket_of
from lab.fleet.diagnosis import differences_of
from lab.fleet.member import PLANS, UMBRELLA, Member, read_fleet
from lab.fleet.order import waves
from lab.fleet.phases import TICKET_PHASES
from lab.formats import Exit, LabError, decode, limits, suggest
from lab.gates.options import check_ticket
from lab.gates.project import ProjectGate, own_suites, project_gates, read_gates, suites_at
from lab.gates.settings import read_checks
from lab.gates.ticket.reader import Ticket, read_ticket
from lab.gates.ticket.values import ticket_id
from lab.git.clone import inspect
from lab.git.command import Git, require_fleet_git
from lab.git.revision import Revision
from lab.git.source import Source, enclosing
from lab.store.files import names_in, read_bytes, shown
from lab.store.job import refuse_wrong_phases
from lab.store.lab import Lab, id_fault
from lab.store.plansets import load_plans, set_folder
from lab.store.settings import Settings
from lab.turn.needs import unmet
from lab.turn.request import source_named


class Intake(NamedTuple):
    """A fleet as it is asked for. `tickets` are those in `path`, `members` those that it has.

    `source` is as it was given: the folder `prefix` of a repository, or all of one. `suites` are
    the project's own test suites. They are None while only a clone could tell. `agent`,
    `model` and `repairs` are the flags. `publish` is the address that -publish would write to.
    """

    lab: Lab
    settings: Settings
    plans: PlanSet
    name: str
    path: Path
    source: Source
    agent: str | None
    model: str | None
    tickets: dict[str, Ticket]
    members: dict[str, Member]
    suites: dict[str, str] | None
    prefix: str
    repairs: int | None = None
    publish: str | None = None

    @property
    def repository(self) -> Source:
        return self.source.above(self.prefix)

    @property
    def project_gates(self) -> list[ProjectGate] | None:
        """None if they are not known yet."""
        if self.suites is None:
            return self.settings.section(read_gates)
        return project_gates(self.settings.keys, self.suites)

    @property
    def waves(self) -> list[list[str]]:
        return waves({id: ticket.after for id, ticket in self.tickets.items()})

    @property
    def unmerged(self) -> list[str]:
        ids = (id for wave in self.waves for id in wave)
        return [id for id in ids if not (id in self.members and self.members[id].merged)]

    @property
    def pending(self) -> dict[str, str]:
        """Why each ticket that needs consent does."""
        return {id: why for id in self.unmerged if (why := self._change(id))}

    @property
    def needs_consent(self) -> bool:
        if self.publish and not any(m.may_publish(self.publish) for m in self.members.values()):
            return True
        return bool(self.pending)

    def is_edited(self, id: str) -> bool:
        consent = self.members[id].consent if id in self.members else None
        agreed = consent and consent.brief_sha256
        return agreed not in (None, sha256(self.tickets[id].text.encode()).hexdigest())

    def choice(self, id: str, key: Literal["agent", "model"]) -> str | None:
        """Its agent or model, if a person chose one. A new ticket takes its fleet's."""
        if asked := getattr(self, key):
            return str(asked)
        if id in self.members:
            return self.members[id].state.chosen(key)
        for member in self.members.values():  # a `resume` chooses for one ticket alone
            if chosen := getattr(member.consent, key, None) or getattr(member.state.admission, key):
                return str(chosen)
        return None

    def cast(self, id: str, phase: str) -> tuple[Agent, tuple[str | None, ...]]:
        """Who does that phase of a ticket, and with which models."""
        name, ladder = self.settings.cast(phase, self.choice(id, "agent"), self.choice(id, "model"))
        return agent_named(self.settings, name), ladder

    def casts(self) -> dict[str, list[tuple[Agent, tuple[str | None, ...]]]]:
        """For each phase that has an agent, who does it for the tickets that are left."""
        ids = {
            (self.choice(id, "agent"), self.choice(id, "model")): id
            for id in self.unmerged or self.tickets
        }
        phases = [phase for phase in self.plans.rank if self.plans.plans[phase].uses_agent]
        phases += [UMBRELLA] if len({*self.tickets, *self.members}) > 1 else []
        return {phase: [self.cast(id, phase) for id in ids.values()] for phase in phases}

    @property
    def agents(self) -> list[Agent]:
        found = {agent.name: agent for cast in self.casts().values() for agent, _ in cast}
        return list(found.values())

    @property
    def ceiling(self) -> int | None:
        """What -repairs puts in the place of the graph's. A new ticket takes its fleet's."""
        if self.repairs is not None:
            return self.repairs + 1
        live = sorted(self.members.values(), key=lambda m: (m.consent and m.consent.time) or "")
        return next(filter(None, (m.state.history.ceiling_for(0) for m in reversed(live))), None)

    def oddities(self) -> Iterator[str]:
        """What a person should hear of before consenting."""
        for id in self.pending:
            yield from self.tickets[id].notes
        for id in self.unmerged:
            member = self.members.get(id)
            if member and is_literal(member) and not self.is_edited(id):
                yield from _misread(self.tickets[id], self.settings)
        for id, ticket in self.tickets.items():
            if self.is_edited(id) and self.members[id].is_done:
                yield (
                    f"{ticket.file}: it was merged as it read before, so this edit changes "
                    "nothing. Put the change in a new ticket."
                )

    def require_gates(self) -> None:
        """Raises if nothing would hold some ticket: no gate of its own, and none of the project."""
        if self.project_gates != []:
            return
        checks, problems = self.settings.section(read_checks), list[str]()
        for id in self.unmerged:
            try:
                check_ticket(self.tickets[id], checks)
            except LabError as error:
                problems += error.problems
        if problems:
            raise LabError(*problems)

    def _change(self, id: str) -> str | None:
        member = self.members.get(id)
        if member is None or not member.consented:
            return "new"
        if member.is_done or member.error:
            return None
        if self.is_edited(id):
            return "edited"
        default, state = self.settings.default_agent, member.state
        used = state.chosen("model"), state.chosen("agent") or default
        if (self.choice(id, "model"), self.choice(id, "agent") or default) != used:
            return "another agent or model"
        had = state.history.ceiling_for(state.plans.graph.ceiling)
        if self.repairs is not None and self.ceiling != had:
            return "another number of repairs"
        if self.publish and not member.may_publish(self.publish):
            return "now to be published"
        return None


def take_in(
    lab: Lab,
    settings: Settings,
    typed: str,
    repo: str | None,
    name: str | None,
    agent: str | None,
    model: str | None,
    repairs: int | None = None,
) -> Intake:
    path = Path(os.path.abspath(os.path.expanduser(typed)))
    files = _files_at(path)
    if name is None:
        name = path.name if path.is_dir() else ticket_id(path.name)
    if wrong := id_fault(name):
        raise LabError(f"{name!r} cannot name a fleet: {wrong}. Choose another with -id.")
    members = read_fleet(lab, name, settings)
    tickets = _read_tickets(files, settings, members)
    if problems := [*_taken(lab, name, tickets, members), *_unordered(tickets, members)]:
        raise LabError(*problems)
    plans, source = load_plans(set_folder(lab, PLANS)), _source(lab, name, repo, members)
    require_fleet_git()
    suites: dict[str, str] | None
    if first := next(iter(members.values()), None):
        suites, prefix = first.suites, first.prefix
    else:
        repository, prefix = enclosing(source)
        suites = _suites_of(lab, repository, prefix)
    intake = Intake(
        lab,
        settings,
        plans,
        name,
        path,
        source,
        agent,
        model,
        tickets,
        members,
        suites,
        prefix,
        repairs,
    )
    intake.require_gates()
    if problems := list(unmet(plans, {"ticket-phase": TICKET_PHASES}, in_full=False)):
        raise LabError(*problems)
    refuse_wrong_phases(lab, settings, plans)
    for agent_used in intake.agents if intake.unmerged else ():
        if not agent_used.kind.has_model:
            others = ", ".join(name for name in BUILT_IN_AGENTS if kind_of(name).has_model)
            remedy = f"Pass -agent with {others} or one from lab.yaml, or set `agent:` there."
            if agent_used.name in settings.agent_for.values():
                remedy = "Name another under `agent_for` in lab.yaml."
            fact = f"the {agent_used.name} agent cannot write code, so it cannot work on tickets."
            raise LabError(f"{fact} {remedy}")
    return intake


def _suites_of(lab: Lab, source: Source, prefix: str) -> dict[str, str] | None:
    """What a clone made now would have."""
    if (top := source.path) is None:
        return None
    try:
        if not source.is_plain_folder:
            return suites_at(Revision(Git(top, user_config=True), "HEAD"), prefix)
        names = set(_files_in(lab, top))
        return own_suites(names, lambda n: read_bytes(top / n, limits.MIB) if n in names else b"")
    except (LabError, OSError):
        return None  # the clone will say what is wrong


def _files_in(lab: Lab, top: Path) -> Iterator[str]:
    """Without installed packages, whose tests are not the project's."""
    for folder, inner, files in os.walk(top):
        if "pyvenv.cfg" in files or Path(folder) == lab.runs:
            inner.clear()
            continue
        inner[:] = [name for name in inner if name[0] != "." and name != "node_modules"]
        yield from (str(Path(folder, name).relative_to(top)) for name in files)


def ticket_files(folder: Path) -> list[Path]:
    names = (name for name in sorted(names_in(folder)) if name[0] != ".")
    return [folder / n for n in names if n.lower().endswith(".md") and n.lower() != "readme.md"]


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise LabError(f"{shown(path)} does not exist. Name a folder of tickets, or one ticket.")
    files = ticket_files(path)
    if path.is_dir() and not files:
        raise LabError(f"{shown(path)} has no ticket. Write one Markdown file for each, NAME.md.")
    return files or [path]


def _read_tickets(
    files: list[Path], settings: Settings, members: Mapping[str, Member]
) -> dict[str, Ticket]:
    tickets: dict[str, Ticket] = {}
    problems: list[str] = []
    checks, may_have_gates = settings.section(read_checks), settings.section(read_gates) != []
    for file in files:
        try:
            ticket = _ticket_in(file, settings, members.get(ticket_id(file.name)))
            check_ticket(ticket, checks, has_project_gates=may_have_gates)
        except LabError as error:
            problems += error.problems
            continue
        if twin := next((t for id, t in tickets.items() if id.lower() == ticket.id.lower()), None):
            problems.append(f"{ticket.file}:1: {twin.file} has the same id. Rename one.")
        tickets[ticket.id] = ticket
    if problems:
        raise LabError(*problems)
    # A header's `#12` is read as `12`, but the file may be called #12.md.
    hashed = {id[1:]: id for id in (*tickets, *members) if id[:1] == "#" and id[1:] not in tickets}
    return {
        id: evolve(ticket, after=tuple(hashed.get(need, need) for need in ticket.after))
        for id, ticket in tickets.items()
    }


def _ticket_in(file: Path, settings: Settings, member: Member | None) -> Ticket:
    """The consented ticket, if the file still holds it or if it is too late for an edit."""
    if member and member.consented:
        with suppress(LabError):  # a damaged run tree is that member's error alone
            agreed = ticket_of(member, file)
            text = decode(read_bytes(file, limits.MIB), shown(file), "replace")
            if member.is_done or text == agreed.text:
                return evolve(agreed, text=text)
    return read_ticket(file, settings.steps)


def _misread(agreed: Ticket, settings: Settings) -> Iterator[str]:
    """If a text would mean something else, were it consented to now."""
    try:
        fresh = read_ticket(agreed.path, settings.steps)
    except LabError as error:
        yield from error.problems
    else:
        if not differences_of(agreed, fresh):
            return
    yield (
        f"{agreed.file}: it goes on as an earlier release read it at your consent, which may not "
        "be as you meant it. To have it read anew and started afresh, edit it."
    )


def _taken(
    lab: Lab, name: str, tickets: Mapping[str, Ticket], members: Mapping[str, Member]
) -> Iterator[str]:
    for id, ticket in tickets.items():
        repo = f"{name}.{id}"
        if wrong := id_fault(repo):
            yield f"{ticket.file}:1: {repo!r} cannot be an id: {wrong}. Rename the file."
        elif lab.has(repo) and id not in members:
            yield f'{ticket.file}:1: the id "{repo}" is taken. Give the fleet another with -id.'


def _unordered(tickets: Mapping[str, Ticket], members: Mapping[str, Member]) -> Iterator[str]:
    def at(id: str) -> str:
        return f"{tickets[id].file}:{tickets[id].lines['after']}"

    known = [*tickets, *(id for id, member in members.items() if member.merges)]
    for id, ticket in tickets.items():
        for need in (need for need in ticket.after if need not in known):
            others = [other for other in known if other != id]
            remedy = suggest(need, others) if others else "Remove it, or run its whole folder."
            yield f'{at(id)}: after names "{need}", which is no ticket here. {remedy}'
    try:
        TopologicalSorter({id: ticket.after for id, ticket in tickets.items()}).prepare()
    except CycleError as error:
        loop = error.args[1][::-1]
        yield f"{at(loop[0])}: a dependency cycle: {' after '.join(loop)}. Remove one link."


def _source(lab: Lab, name: str, repo: str | None, members: Mapping[str, Member]) -> Source:
    used = next((member.source for member in members.values()), None)
    if repo is None:
        if used is None:
            raise LabError("name the repository to work on: -repo PATH.", code=Exit.USAGE)
        return used
    source = source_named(lab, repo)
    if used is None:
        inspect(source)
    elif used.identity != source.identity:
        raise LabError(
            f'the fleet "{name}" works on {shown(used.public)}. '
            f"For {shown(source.public)}, give it another name with -id."
        )
    return source
