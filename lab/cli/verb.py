"""What every verb shares: flags with one dash or two, and help with an example and exit codes."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import click

from lab.agents.kinds import BUILT_IN_AGENTS
from lab.agents.settings import no_such_agent, read_agents, read_let_through
from lab.bench.settings import read_subjects
from lab.cli.output import say
from lab.core.cost import quantity
from lab.formats import LabError, nearest
from lab.formats.duration import parse_duration
from lab.gates.settings import read_checks
from lab.store.lab import Lab, open_lab
from lab.store.settings import Keys, Settings, load_settings

F = TypeVar("F", bound=Callable[..., Any])


def _read_gates(keys: Keys) -> None:
    if keys["gates"].given:
        from lab.gates.project import read_gates  # only now: it loads every check

        read_gates(keys)


def _read_agent_for(keys: Keys) -> None:
    agents = read_agents(keys)
    for node in keys["agent_for"].mapping().values():
        if isinstance(node.value, str) and node.text() and node.text() not in agents:
            node.complain(no_such_agent(node.text(), agents))


# Who reads the keys of lab.yaml that are not the store's own.
READERS = (read_agents, _read_agent_for, read_let_through, read_subjects, read_checks, _read_gates)
AGENT_HELP = f"{', '.join(BUILT_IN_AGENTS)}, or one from lab.yaml."
HELP = {"help_option_names": ["-h", "-help", "--help"]}


class Helpful(click.Command):
    """Prints its help as all else is printed: to click, a closed pipe would be a failure."""

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        if option := super().get_help_option(ctx):
            option.callback = _help
        return option


def _help(ctx: click.Context, _param: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        say(ctx.get_help())
        ctx.exit()


class Verb(Helpful):
    example = ""
    exits: Mapping[int, str]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            refuse_unknown_flags(ctx, args)
        return super().parse_args(ctx, args)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            for line in self.example.splitlines():
                formatter.write(f"  {line}\n")
        exits = {1: "error: bad configuration, plan or ledger", 2: "usage: bad arguments"}
        with formatter.section("Exit codes"):
            formatter.write_dl(
                [(str(n), why) for n, why in sorted({**exits, **self.exits}.items())]
            )


def refuse_unknown_flags(ctx: click.Context, args: Iterable[str]) -> None:
    """Left to click, `-shw` would be reported as an unknown `-s`."""
    options = [param for param in ctx.command.get_params(ctx) if isinstance(param, click.Option)]
    known = {spelling: option for option in options for spelling in option.opts}
    words = iter(args)
    for word in words:
        name, valued, _ = word.partition("=")
        if word == "--":
            return
        if name in known:
            if not known[name].is_flag and not valued:
                next(words, None)
        elif word.startswith("-") and word != "-":
            match = nearest(name.lstrip("-"), {spelling.lstrip("-") for spelling in known})
            dashes = "--" if name.startswith("--") else "-"
            remedy = f" Did you mean {dashes}{match}?" if match else ""
            raise click.UsageError(f"there is no flag {name}.{remedy}", ctx)


def verb(
    example: str, exits: Mapping[int, str] | None = None
) -> Callable[[Callable[..., int | None]], Verb]:
    """Make a verb of a function, which returns its exit code or None for 0."""

    def decorate(function: Callable[..., int | None]) -> Verb:
        command = click.command(cls=Verb, context_settings=HELP)(function)
        command.example, command.exits = example, exits or {0: "done"}
        return command

    return decorate


def flag(name: str, into: str = "", **settings: Any) -> Callable[[F], F]:
    """A switch, or with `metavar` a flag that takes a value. `into` names the parameter."""
    if "metavar" not in settings:
        settings["is_flag"] = True
    return click.option(f"-{name}", f"--{name}", into or name.replace("-", "_"), **settings)


def lab_flag(function: F) -> F:
    """Passes `lab`, a Lab."""

    def opened(_ctx: click.Context, _param: click.Parameter, folder: str | None) -> Lab:
        return open_lab(folder)._replace(readers=READERS)

    return flag(
        "lab",
        metavar="DIR",
        type=click.Path(),
        callback=opened,
        help="The lab's folder. Default: SENSE_LAB_DIR, else this one.",
    )(function)


json_flag = flag("json", "as_json", help="Print data alone on stdout.")


def repo_argument(metavar: str = "ID", required: bool = True) -> Callable[[F], F]:
    """Passes `repo`, and lets the shell complete it."""

    def ids(ctx: click.Context, _param: click.Parameter, start: str) -> list[str]:
        try:
            lab = ctx.params.get("lab") or open_lab()
            return [repo for repo in lab.repos() if repo.startswith(start)]
        except (LabError, OSError):
            return []

    return click.argument("repo", metavar=metavar, required=required, shell_complete=ids)


def as_seconds(_ctx: click.Context, _param: click.Parameter, text: str | None) -> float:
    try:
        return 0 if text is None else parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(f'"{text}" {error}') from None


def _as_budget(_ctx: click.Context, _param: click.Parameter, text: str | None) -> float | None:
    if text is None or text.lower() == "none":
        return None if text is None else math.inf
    if (amount := quantity(text.strip().removeprefix("$"))) is None:
        # A shell turns $5 into nothing.
        raise click.BadParameter(
            f'"{text}" is no sum of dollars. Write it like 25 or 2.50, with no $.'
        )
    return amount


def allowance_flags(scope: str) -> Callable[[F], F]:
    """Passes `budget`, which is infinite for `none`, and `seconds`."""
    budget = flag(
        "budget",
        metavar="USD",
        callback=_as_budget,
        help=f"Launch nothing more once {scope} has spent this in all.",
    )
    seconds = flag(
        "for",
        "seconds",
        metavar="TIME",
        callback=as_seconds,
        help="Launch nothing more after this long, such as 8h.",
    )
    return lambda function: budget(seconds(function))


def settings_of(lab: Lab) -> Settings:
    """lab.yaml, checked whole before a verb acts on any of it."""
    return load_settings(lab, *READERS)
