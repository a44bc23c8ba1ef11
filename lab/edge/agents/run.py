"""Start an agent under the supervisor and read what it spent."""

import os
from pathlib import Path

from lab.core import limits
from lab.core.ending import Ending
from lab.core.usage import Usage, json_lines, reported, total
from lab.edge.agents.access import stage
from lab.edge.agents.call import Call, Progress, Run, Watch
from lab.edge.environment import disposable, own_argv, resolve_argv, scratch
from lab.edge.supervisor import Command, supervise
from lab.store.files import read_tail, scrub
from lab.store.lab import Lab
from lab.store.settings import Settings


def run_agent(lab: Lab, settings: Settings, call: Call, watch: Watch | None = None) -> Run:
    agent = settings.agent(call.agent)
    argv = own_argv("lab.bench.offline")
    if agent.command:
        words = [word.replace("{model}", call.model or "") for word in agent.command]
        argv = resolve_argv(words, lab.root)
    usage_file = Path(call.variables["LAB_USAGE"])

    def spent() -> Usage:
        return read_spend(settings, call.agent, call.model, usage_file, call.logs)

    with scratch(call.scratch) as folder:
        access = stage(agent, call.model, folder / "home")
        if access.blocked:
            return Run(Ending("unstartable"), Usage(0), blocked=access.blocked)
        env = disposable(folder) | dict(agent.env) | access.env | call.variables
        env["PATH"] = os.pathsep.join((*map(str, call.path), env["PATH"]))
        logs = call.logs / "stdout", call.logs / "stderr"
        command = Command(
            argv, call.checkout, env, call.wall, *logs, call.prompt, access.secrets, (folder,)
        )
        ending = supervise(command, watch and (lambda used: watch(Progress(used, spent()))))
    scrub(call.out, access.secrets)
    return Run(ending, spent(), call.model, secrets=access.secrets)


def read_spend(
    settings: Settings, agent: str, model: str | None, usage_file: Path, logs: Path
) -> Usage:
    """What a launch spent, as far as its files show it. Also for one whose crank was killed."""
    rows = json_lines(read_tail(usage_file, limits.USAGE_BYTES))
    return total(reported(rows, settings.price(model)))
