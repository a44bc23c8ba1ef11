"""Find the verb, run it, and turn whatever goes wrong into one message."""

import errno
import importlib
import io
import sys

import click

from lab.cli.output import emit, note, say
from lab.cli.verb import HELP, Helpful, flag, refuse_unknown_flags
from lab.core.position import Standing
from lab.formats import Exit, LabError, listed, suggest
from lab.store.files import shown

# Each is the function `command` in the module of its name.
VERBS = (
    *("repo", "pay", "resume", "stop", "tell", "status", "why", "logs", "audit", "page"),
    *("init", "check", "graph", "rehearse", "score", "study", "verify"),
    *("import", "fleet", "accept", "publish", "completion"),
)
# What the crank starts: the shipped plans' commands, and the default agent.
PHASE_VERBS = ("bench-phase", "ticket-phase", "offline-agent")
_MOST_PROBLEMS = 10
_REMEDIES = {
    errno.ENOSPC: "Free some disk space",
    errno.EDQUOT: "Free some disk space",
    errno.EFBIG: "Raise the limit on file size",
    errno.EROFS: "Make it writable, or choose another folder with -lab",
    errno.EACCES: "Check its permissions, or choose another folder with -lab",
}


class Verbs(Helpful, click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in (*VERBS, *PHASE_VERBS):
            module = importlib.import_module(f"lab.cli.{cmd_name.replace('-', '_')}")
            command: click.Command = module.command
            command.name = cmd_name
            return command
        if ctx.resilient_parsing:
            return None
        raise click.UsageError(f'there is no verb "{cmd_name}". {suggest(cmd_name, VERBS)}', ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A verb's flags may stand before the verb too.
        for at, word in enumerate(args):
            if word in VERBS and (at == 0 or args[at - 1] not in ("-lab", "--lab")):
                if args[0].startswith("-"):
                    args = [word, *args[:at], *args[at + 1 :]]
                break
        if not ctx.resilient_parsing:
            refuse_unknown_flags(ctx, args[:1])
        return super().parse_args(ctx, args)


def _version(ctx: click.Context, _param: click.Parameter, asked: bool) -> None:
    if asked and not ctx.resilient_parsing:
        from importlib.metadata import version

        say(f"sense-lab {version('sense-lab')}")
        ctx.exit()


@click.group(cls=Verbs, context_settings=HELP)
@flag("version", callback=_version, is_eager=True, expose_value=False, help="Print the version.")
def verbs() -> None:
    """Run coding agents overnight, one checked phase at a time.

    \b
      while sense-lab repo PATH; do :; done

    Every flag works with one dash or two. `sense-lab VERB -h` gives an example and exit codes.
    """


def run(args: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(verbs.main(args, "sense-lab", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        note(error.format_message())
        return Exit.USAGE
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "sense-lab"
        failure = LabError(f"{path}: {error.format_message()} See `{path} -h`.", code=Exit.USAGE)
    except LabError as error:
        failure = error
    except OSError as error:
        place = f"{shown(error.filename)}: " if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "Mend that")
        failure = LabError(f"{place}{error.strerror or error}. {remedy}, then try again.")
    note(listed(failure.problems, _MOST_PROBLEMS, "\n"))
    if "-json" in args or "--json" in args:
        emit({"standing": Standing.of(failure), "exit": failure.code, "because": str(failure)})
    return failure.code
