"""`check`: everything that would stop a night, found without launching an agent."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

from lab.agents.access import billing, require_price
from lab.agents.call import obstacles
from lab.agents.kind import Agent
from lab.agents.settings import no_such_agent, read_agents
from lab.formats import LabError, counted, suggest
from lab.git.command import distrust, git_version, too_old
from lab.git.source import stored_source
from lab.process.environment import unrunnable
from lab.process.sandbox import unavailable
from lab.store.admission import Admission
from lab.store.files import names_in, shown
from lab.store.job import next_job
from lab.store.lab import Lab
from lab.store.plansets import SHIPPED, load_plans, set_files, set_folder, set_names
from lab.store.settings import Keys, Settings, parse_settings, read_settings
from lab.store.state import State, read_states
from lab.turn.needs import Commands, unmet


class Finding(NamedTuple):
    ok: bool
    text: str


def check_settings(lab: Lab, *readers: Callable[[Keys], object]) -> tuple[Settings, list[Finding]]:
    """The settings as far as they can be read, so that the other checks can go on."""
    name = shown(lab.settings_file)
    try:
        settings = read_settings(lab, *readers)
    except LabError as error:
        return parse_settings(b"", name), findings(error.problems)
    fine = name if lab.settings_file.exists() else f"no {name}: the defaults hold"
    return settings, findings(settings.root.problems, fine)


def findings(problems: Iterable[str | None], otherwise: str = "") -> list[Finding]:
    """Each problem that there is, or else what is fine."""
    found = [Finding(False, problem) for problem in problems if problem]
    return [Finding(True, otherwise)] if otherwise and not found else found


def check_lab(
    lab: Lab, settings: Settings, commands: Commands, plans: str | None, agent: str | None
) -> Iterator[Finding]:
    """`plans` and `agent` are checked besides those that the lab already uses."""
    states = []
    for _, state in read_states(lab, settings):
        if isinstance(state, LabError):
            yield from findings(state.problems)
        else:
            states.append(state)
            yield from _next_launch(state)
    yield from _git(lab, [state.admission for state in states])

    own = [name for name in names_in(lab.root / "plans") if set_files(lab.root / "plans" / name)]
    used = [state.admission.plans for state in states]
    names = {*set_names(SHIPPED), *own, *used, *filter(None, [plans])}
    phases: set[str] = set()
    for name in sorted(names):
        yield from _plan_set(lab, name, commands, phases)
    for phase, node in settings.named_phases:
        if phase not in phases:
            remedy = suggest(phase, sorted(phases))
            yield Finding(False, f'{node.where}: no plan set has a phase "{phase}". {remedy}')
    yield from _agents(lab, settings, states, agent)
    yield from findings([unrunnable(settings.keys["notify"].where, settings.notify, lab.root)])
    if settings.setup and ("/" not in settings.setup[0] or states):  # else it may be in a checkout
        where, checkouts = settings.keys["setup"].where, map(lab.checkout, lab.repos())
        yield from findings([unrunnable(where, settings.setup, lab.root, *checkouts)])


def _git(lab: Lab, admissions: list[Admission]) -> list[Finding]:
    try:
        version = git_version()
    except LabError as error:
        return findings(error.problems)
    has_fleet = any(admission.clone for admission in admissions)  # which its tickets share
    sources = (stored_source(lab, each.source).on_disk for each in admissions if each.source)
    folders = filter(os.path.isdir, dict.fromkeys((lab.root, *filter(None, sources))))
    later = too_old(version, for_fleets=True)
    fine = f"git will do for all but fleets. {later}" if later else f"git {version}"
    return findings([too_old(version, has_fleet), *map(distrust, folders)], fine)


def _next_launch(state: State) -> Iterator[Finding]:
    try:
        if state.position.awaiting:
            next_job(state)
    except LabError as error:
        yield from findings(error.problems)


def _plan_set(lab: Lab, name: str, commands: Commands, phases: set[str]) -> Iterator[Finding]:
    try:
        folder = set_folder(lab, name)
        phases.update(
            file.removesuffix(".md") for file in set_files(folder) if file.endswith(".md")
        )
        plans = load_plans(folder)
    except LabError as error:
        yield from findings(error.problems)
        return
    phases.update(plans.plans)
    places = lab.root, folder, *map(lab.checkout, lab.repos())
    problems = [unrunnable(plan.places["run"], plan.run, *places) for plan in plans.plans.values()]
    fine = f"plan set {name}: {counted(len(plans.plans), 'phase')}"
    yield from findings([*problems, *unmet(plans, commands)], fine)


def _agents(
    lab: Lab, settings: Settings, states: list[State], asked: str | None
) -> Iterator[Finding]:
    choices = [
        (None, None),
        (asked, None),
        *((s.chosen("agent"), s.chosen("model")) for s in states),
    ]
    phases = "", *settings.models, *settings.agent_for
    casts = (settings.cast(phase, *choice) for choice, phase in product(choices, phases))
    agents, reported = (
        read_agents(settings.keys),
        {settings.default_agent, *settings.agent_for.values()},
    )
    for name, model in dict.fromkeys((name, model) for name, ladder in casts for model in ladder):
        if agent := agents.get(name):
            yield from _agent(lab, settings, agent, model)
        elif name not in reported:  # else it is, with its line
            yield Finding(False, no_such_agent(name, agents))


def _agent(lab: Lab, settings: Settings, agent: Agent, model: str | None) -> list[Finding]:
    problems = obstacles(lab, agent, model)
    try:
        require_price(agent, model, settings)
    except LabError as error:
        problems += error.problems
    credential = billing(agent, model)
    present = f"credential present: {credential}" if credential else "needs no credential"
    if agent.sandbox == "off":
        confined = "not sandboxed"
    else:
        confined = f"NOT sandboxed, since {unavailable()}" if unavailable() else "sandboxed"
    return findings(problems, f"agent {agent.name}: {present}; {confined}")
