"""`check`: everything that would stop a night, found without launching an agent."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.agents.readiness import billing, obstacles, require_prices
from lab.formats.errors import LabError
from lab.formats.wording import counted, suggest
from lab.process.environment import resolve_argv
from lab.process.sandbox import unavailable
from lab.store.files import names_in, shown
from lab.store.job import agent_for, next_job
from lab.store.lab import Lab
from lab.store.plansets import SHIPPED, load_plans, set_files, set_folder, set_names
from lab.store.settings import Settings, parse_settings, read_settings
from lab.store.state import State, read_states


class Finding(NamedTuple):
    ok: bool
    text: str


def check_lab(lab: Lab, plans: str | None = None, agent: str | None = None) -> list[Finding]:
    """`plans` and `agent` are checked besides those that the lab already uses."""
    found = list(_check(lab, plans, agent))
    return sorted(dict.fromkeys(found), key=lambda finding: not finding.ok)


def _bad(*problems: str) -> Iterator[Finding]:
    return (Finding(False, problem) for problem in problems)


def _check(lab: Lab, plans: str | None, agent: str | None) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding(False, "git is not on PATH. Install it.")
    try:
        settings, problems = read_settings(lab)
    except LabError as error:
        settings, problems = parse_settings(b"", "")[0], error.problems
    yield from _bad(*problems)
    if not problems:
        name = shown(lab.settings_file)
        yield Finding(True, name if lab.settings_file.exists() else f"no {name}: the defaults hold")

    states = []
    for _, state in read_states(lab, settings):
        if isinstance(state, LabError):
            yield from _bad(*state.problems)
        else:
            states.append(state)
            yield from _next_launch(state)

    own = [name for name in names_in(lab.root / "plans") if set_files(lab.root / "plans" / name)]
    names = {
        *set_names(SHIPPED),
        *own,
        *filter(None, [plans]),
        *(s.admission.plans for s in states),
    }
    phases: set[str] = set()
    for name in sorted(names):
        yield from _plan_set(lab, name, phases)
    for phase, where in settings.model_lines.items():
        if phase not in phases:
            yield Finding(
                False,
                f'{where}: no plan set has a phase "{phase}". {suggest(phase, sorted(phases))}',
            )
    yield from _agents(lab, settings, states, agent)
    yield from _subject(lab, settings)
    if settings.setup and ("/" not in settings.setup[0] or states):  # else it may be in a checkout
        yield from _bad(
            *_unrunnable(settings.setup_line, settings.setup, lab.root, *_checkouts(lab))
        )


def _next_launch(state: State) -> Iterator[Finding]:
    try:
        if state.position.awaiting:
            next_job(state)
    except LabError as error:
        yield from _bad(*error.problems)


def _plan_set(lab: Lab, name: str, phases: set[str]) -> Iterator[Finding]:
    try:
        folder = set_folder(lab, name)
        phases.update(
            file.removesuffix(".md") for file in set_files(folder) if file.endswith(".md")
        )
        plans = load_plans(folder)
    except LabError as error:
        yield from _bad(*error.problems)
        return
    phases.update(plans.plans)
    places = lab.root, folder, *_checkouts(lab)
    problems = [
        problem
        for plan in plans.plans.values()
        for problem in _unrunnable(plan.places["run"], plan.run, *places)
    ]
    yield from _bad(*problems)
    if not problems:
        yield Finding(True, f"plan set {name}: {counted(len(plans.plans), 'phase')}")


def _checkouts(lab: Lab) -> list[Path]:
    return [lab.checkout(repo) for repo in lab.repos()]


def _unrunnable(where: str, argv: Sequence[str], *folders: Path) -> Iterator[str]:
    if argv and not shutil.which(resolve_argv(argv, *folders)[0]):
        yield f"{where}: {argv[0]} is not found, or not executable. Install it, or mend the path."


def _agents(
    lab: Lab, settings: Settings, states: list[State], asked: str | None
) -> Iterator[Finding]:
    configured = dict.fromkeys(
        (settings.model, *(m for ms in settings.models.values() for m in ms))
    )
    pairs = [
        (name, model)
        for name in filter(None, (settings.default_agent, asked))
        for model in configured
    ]
    for state in states:
        chosen = state.chosen("model")
        pairs += [(agent_for(state), model) for model in ([chosen] if chosen else configured)]
    for name, model in dict.fromkeys(pairs):
        if name == settings.default_agent and name not in settings.agents:
            continue  # already reported, with its line
        try:
            problems = obstacles(lab, settings, name, model)
            yield from _bad(*problems)
            if settings.budget_usd is not None:
                require_prices(settings, name, model)
        except LabError as error:
            yield from _bad(*error.problems)
            continue
        if not problems:
            credential = billing(settings, name, model)
            present = f"credential present: {credential}" if credential else "needs no credential"
            yield Finding(True, f"agent {name}: {present}; {_sandbox(settings, name)}")


def _sandbox(settings: Settings, agent: str) -> str:
    if settings.agent(agent).sandbox == "off":
        return "not sandboxed"
    return f"NOT sandboxed, since {why}" if (why := unavailable()) else "sandboxed"


def _subject(lab: Lab, settings: Settings) -> Iterator[Finding]:
    subject = settings.subject
    if subject is None:
        yield Finding(True, "subject: the built-in repo-map")
        return
    argvs = (subject.command, subject.setup, subject.mcp)
    problems = [p for argv in argvs for p in _unrunnable(subject.where, argv, lab.root)]
    yield from _bad(*problems)
    if not problems:
        yield Finding(True, f"subject {subject.name}")
