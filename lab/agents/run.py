"""Start an agent under the supervisor and read what it spent."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from lab.agents.access import Access, grant
from lab.agents.call import Call, Progress, Run, Watch
from lab.agents.readiness import absent_program, absent_sandbox
from lab.agents.traces import clear_traces
from lab.core.cost import FREE, Usage, price_of, reported, total
from lab.core.ending import Ending
from lab.formats import limits
from lab.formats.text import json_lines
from lab.process.command import Command, Reach
from lab.process.environment import child_environment, own_argv, resolve_argv, scratch
from lab.process.supervisor import Tick, supervise
from lab.store.files import read_tail
from lab.store.lab import Lab
from lab.store.settings import CLIS, Agent, Settings

if TYPE_CHECKING:
    from lab.agents.monitor import Monitor


def run_agent(lab: Lab, settings: Settings, call: Call, watch: Watch | None = None) -> Run:
    agent = settings.agent(call.agent)
    monitor = _monitor(agent.name, call.logs)
    usage_file = Path(call.variables["LAB_USAGE"])

    def spent() -> Usage:
        return _spend(settings, call.model, usage_file, monitor)

    def tick(seconds: float) -> bool:
        done = monitor is not None and monitor.tick(seconds)
        if watch:
            watch(Progress(seconds, spent(), _actions(monitor, call.logs)))
        return done

    with scratch(call.scratch) as folder:
        access = grant(agent, call.model, folder / "home")
        sandboxed = agent.sandbox != "off" and not absent_sandbox()
        if obstacle := _obstacle(lab, agent, access):
            return Run(Ending("unstartable"), FREE, call.model, blocked=obstacle)
        command = _command(lab, agent, call, access, folder, sandboxed)
        born = int(folder.stat().st_ctime) - 1  # by the file system's clock, which may be coarse
        ending = _confined(lab, call, command, tick) if sandboxed else supervise(command, tick)
    clear_traces(call, access.secrets, born)
    run = Run(ending, model=call.model, sandboxed=sandboxed, secrets=access.secrets)
    if monitor:
        monitor.catch_up(last=True)
        run = monitor.judged(run, access.source)
    return evolve(run, usage=spent())


def read_spend(
    settings: Settings, agent: str, model: str | None, usage_file: Path, logs: Path
) -> Usage:
    """What a launch spent, as far as its files show it. Also for one whose crank was killed."""
    if monitor := _monitor(agent, logs):
        monitor.catch_up(last=True)
    return _spend(settings, model, usage_file, monitor)


def arm_actions(agent: str, folder: Path) -> Callable[[], tuple[str, ...]]:
    """For the live view of a phase that launches arms: what the newest of them is doing."""
    monitors: dict[Path, Monitor | None] = {}

    def latest() -> tuple[str, ...]:
        for log in folder.glob("arms/*/stdout"):
            if log.parent not in monitors:
                monitors[log.parent] = _monitor(agent, log.parent)
        if not monitors:
            return ()
        arm, monitor = next(reversed(monitors.items()))
        if monitor:
            monitor.catch_up()
        return tuple(f"{arm.name}: {action}" for action in _actions(monitor, arm))

    return latest


def _obstacle(lab: Lab, agent: Agent, access: Access) -> str | None:
    program = absent_program(lab, agent) if agent.name in CLIS else None
    sandbox = absent_sandbox() if agent.sandbox == "required" else None
    return program or sandbox or access.blocked


def _monitor(agent: str, logs: Path) -> "Monitor | None":
    if agent not in CLIS:
        return None
    from lab.agents.monitor import Monitor

    return Monitor(agent, logs)


def _spend(settings: Settings, model: str | None, file: Path, monitor: "Monitor | None") -> Usage:
    parts = reported(
        json_lines(read_tail(file, limits.USAGE_BYTES)), price_of(settings.prices, model)
    )
    streamed = monitor.usage(settings, model) if monitor else None
    parts += [streamed] if streamed else []
    return total(parts) if parts else Usage()


def _actions(monitor: "Monitor | None", logs: Path) -> tuple[str, ...]:
    if monitor:
        return tuple(monitor.actions)
    lines = read_tail(logs / "stdout", 2048).decode(errors="replace").splitlines()
    return tuple(line for line in lines if line.strip())[-8:]


def _command(
    lab: Lab, agent: Agent, call: Call, access: Access, folder: Path, sandboxed: bool
) -> Command:
    env = child_environment(folder) | dict(agent.env) | access.env | call.variables
    env = {name: value for name, value in env.items() if name not in access.withheld}
    env["PATH"] = os.pathsep.join((*map(str, call.path), env["PATH"]))
    words = [word.replace("{model}", call.model or "") for word in agent.command]
    argv = resolve_argv(words, lab.root) if words else ()
    if agent.name in CLIS:
        from lab.agents.kind import adapter
        from lab.agents.launch import Launch

        asked = adapter(agent.name).invoke(Launch(call, env, folder, sandboxed))
        argv = *(argv or (agent.name,)), *asked.arguments
        env = asked.defaults | env | asked.env
    elif call.mcp:
        env["LAB_MCP"] = json.dumps(call.mcp)
    return Command(
        argv or own_argv("lab.bench.offline"),
        call.checkout,
        env,
        call.wall,
        stdout=call.logs / "stdout",
        stderr=call.logs / "stderr",
        stdin=call.prompt,
        secrets=access.secrets,
        scratch=folder,
        int_first=agent.name == "claude",  # it prints its cost on INT, and nothing on TERM
    )


def _confined(lab: Lab, call: Call, command: Command, tick: Tick) -> Ending:
    # What `page` writes retells the run tree, gold and all.
    pages = lab.root.glob("*.html") if lab.runs in call.hidden else ()
    reach = Reach(
        writable=(call.checkout, call.out, *call.writable, command.scratch or call.out),
        readable=(*call.readable, *call.path),
        hidden=(*call.hidden, *pages),
        needed=(lab.root, *(Path(word) for argv in call.mcp.values() for word in argv)),
    )
    return supervise(command._replace(reach=reach), tick)
