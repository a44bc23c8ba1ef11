"""Starting an agent under the supervisor, and finding out what came of it."""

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
from lab.process.environment import child_environment, resolve_argv, scratch, unrunnable
from lab.process.supervisor import supervise
from lab.store.lab import Lab
from lab.store.settings import Settings


def call_agent(lab: Lab, settings: Settings, call: Call, watch: Watch | None = None) -> Run:
    agent, access = call.agent, access_of(call.agent, call.model)
    # The user's own command may be in the checkout, so it is simply tried.
    absent = _absent_program(lab, agent) if agent.kind.package else None
    if obstacle := absent or absent_sandbox(agent) or access.blocked:
        return never_started(obstacle)
    monitor = monitor_of(agent.name, call.logs)

    def spent() -> Usage:
        return monitor.spent(call.assignment.usage, settings.prices, call.model)

    def tick(seconds: float) -> bool:
        is_over = monitor.tick(seconds)
        if watch:
            watch(Progress(seconds, spent(), monitor.actions()))
        return is_over

    with scratch(call.scratch):
        access.stage(call.home)
        command = agent.kind.command(call, _plain_command(lab, settings, call, access))
        born = int(call.scratch.stat().st_ctime) - 1  # the file system's clock may be coarse
        ending = supervise(command, tick)
    clear_traces(call, access.secrets, born)
    monitor.catch_up(last=True)
    run = Run(ending, spent(), call.model, sandboxed=bool(command.reach), secrets=access.secrets)
    return monitor.judged(run, access.login.source if access.login else "its credentials")


def obstacles(lab: Lab, agent: Agent, model: str | None) -> list[str]:
    """Everything that would block a launch, each with its remedy."""
    access = access_of(agent, model)
    found = access.unset, _absent_program(lab, agent), access.unusable, absent_sandbox(agent)
    return list(filter(None, found))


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
    env = child_environment(call.scratch, agent.env, access.env, call.assignment.variables(), path)
    for other in access.others:
        if access.login and other.source not in access.login.env:
            env.pop(other.source, None)
    words = [word.replace("{model}", call.model or "") for word in agent.command]
    servers = (Path(word) for argv in call.mcp.values() for word in argv)
    own = Reach((call.checkout, call.assignment.folder, call.scratch), needed=tuple(servers))
    reach = confinement(lab, settings, agent)
    return Command(
        resolve_argv(words or agent.kind.program, lab.root),
        call.workplace,
        env,
        call.wall,
        stdout=call.logs / STDOUT,
        stderr=call.logs / STDERR,
        stdin=call.prompt,
        secrets=access.secrets,
        scratch=call.scratch,
        reach=reach and reach.plus(own).plus(call.reach),
    )
