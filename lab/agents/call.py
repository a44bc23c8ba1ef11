"""Starting an agent under the supervisor, and finding out what came of it."""

import os
from pathlib import Path

from lab.agents.access import Access, access_of
from lab.agents.confinement import absent_sandbox, confinement
from lab.agents.kind import Agent, Call
from lab.agents.monitor import Progress, Watch, monitor_of
from lab.agents.traces import clear_traces
from lab.core.cost import Usage
from lab.core.ending import Run, never_started
from lab.core.plan import STDERR, STDOUT
from lab.process.command import Command, Reach
from lab.process.environment import (
    Variables,
    bound_to,
    child_environment,
    resolve_argv,
    scratch,
    unrunnable,
    variables_of,
)
from lab.process.folders import copy_contents, real_folder
from lab.process.space import complaints, lack_of_space
from lab.process.supervisor import supervise
from lab.store.files import names_in, remove
from lab.store.lab import Lab
from lab.store.settings import Settings


def call_agent(lab: Lab, settings: Settings, call: Call, watch: Watch | None = None) -> Run:
    agent, access = call.agent, access_of(call.agent, call.model)
    # The user's own command may be in the checkout, so it is simply tried.
    may_be_inside = not agent.kind.package and "/" in (agent.command or agent.kind.program)[0]
    absent = None if may_be_inside else _absent_program(lab, agent)
    if obstacle := _absent_extra(agent) or absent or absent_sandbox(agent) or access.blocked:
        return never_started(obstacle, lasting=True)
    monitor = monitor_of(agent.name, agent.kind, call.logs)

    def spent() -> Usage:
        return monitor.spent(call.assignment.usage, settings.prices, call.model)

    def tick(seconds: float) -> bool:
        is_over = monitor.tick(seconds)
        if watch:
            watch(Progress(seconds, spent(), monitor.actions()))
        return is_over

    with scratch(call.scratch):
        furnish_home(call.home, call.prepared, agent)
        access.stage(call.home)
        command = agent.kind.command(call, _plain_command(lab, settings, call, access))
        ending = supervise(command, tick)
        starved = lack_of_space(call.logs, said=complaints(ending, call.logs / STDERR))
    clear_traces(call, command.secrets)
    monitor.catch_up(last=True)
    run = Run(ending, spent(), call.model, sandboxed=bool(command.reach), secrets=command.secrets)
    run = run._replace(starved=starved)
    return monitor.judged(run, access.login.source if access.login else "its credentials")


def furnish_home(home: Path, prepared: Path | None, agent: Agent) -> None:
    """A copy, so that neither a login nor anything else of this launch reaches the next."""
    if not (prepared and names_in(prepared)):
        return
    copy_contents(prepared, home)
    for place in map(Path, agent.kind.own_places):
        remove(real_folder(home, place.parent) / place.name)


def obstacles(lab: Lab, agent: Agent, model: str | None) -> list[str]:
    """Everything that would block a launch, each with its remedy."""
    access = access_of(agent, model)
    found = access.unset, _absent_program(lab, agent), access.unusable, absent_sandbox(agent)
    return list(filter(None, (_absent_extra(agent), *found)))


def _absent_extra(agent: Agent) -> str | None:
    lacking = agent.kind.lacks()
    return lacking and f"{agent.where}: agent {agent.name} needs {lacking}"


def _absent_program(lab: Lab, agent: Agent) -> str | None:
    problem = unrunnable(agent.where, agent.command or agent.kind.program, lab.root, env=agent.env)
    if agent.command or not problem:
        return problem
    return (
        f"{agent.name} is not on PATH. Install it (npm install -g {agent.kind.package}), or say "
        f"where it is in lab.yaml: `agents: {{{agent.name}: {{command: [PATH]}}}}`."
    )


def _plain_command(lab: Lab, settings: Settings, call: Call, access: Access) -> Command:
    agent, path = call.agent, {"PATH": call.path} if call.path else {}
    variables = variables_of(settings)
    layers = call.env, agent.env, access.env, call.assignment.variables(), path
    env = child_environment(
        call.scratch, _without_logins(variables, call, access), *layers, programs=call.programs
    )
    for name in (name for other in access.others for name in other.names):
        if access.login and name not in access.login.env:
            env.pop(name, None)
    words = [word.replace("{model}", call.model or "") for word in agent.command]
    servers = (Path(word) for argv in call.mcp.values() for word in argv)
    own = Reach((call.checkout, call.assignment.folder, call.scratch), needed=tuple(servers))
    reach = confinement(lab, settings, agent)
    return Command(
        # Before the project's programs come first, or one of them could stand in for the agent.
        bound_to(plain_path(agent, call.path), resolve_argv(words or agent.kind.program, lab.root)),
        call.workplace,
        env,
        call.wall,
        stdout=call.logs / STDOUT,
        stderr=call.logs / STDERR,
        stdin=call.prompt,
        secrets=access.secrets + variables.secrets,
        scratch=call.scratch,
        reach=reach and reach.plus(own).plus(call.reach),
    )


def plain_path(agent: Agent, instead: str | None = None) -> str:
    return instead or agent.env.get("PATH") or os.environ.get("PATH", os.defpath)


def _without_logins(variables: Variables, call: Call, access: Access) -> Variables:
    """A made-up key for the project's tests must not take the place of the login that is billed."""
    kind = call.agent.kind
    kept = {k: v for k, v in variables.values.items() if not k.startswith(kind.own_settings)}
    for login in list(kind.logins(kept | access.env, call.model)):
        for name in (*login.names, login.switch):
            kept.pop(name, None)
    return variables._replace(values=kept)
