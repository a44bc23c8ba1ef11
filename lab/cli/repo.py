from contextlib import ExitStack

import click

from lab.cli.output import note
from lab.cli.turns import EXITS, errors_as_rows, progress, show, turn_crank
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, verb
from lab.crank import Crank
from lab.formats.codes import Exit
from lab.store import lock
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import State
from lab.turn import admit
from lab.turn.invocation import invoke
from lab.turn.spawner import Processes

EXAMPLE = """\
while sense-lab repo ~/src/demo; do :; done
sense-lab repo -until pallets/click -agent claude
sense-lab repo -all -until -jobs 4"""


@verb(EXAMPLE, EXITS)
@repo_argument("NAME", required=False)
@flag("until", help="Go on until it stops by itself.")
@flag("show", "preview", help="Say what would be admitted or launched, and write nothing.")
@flag("wait", help="With -until: when blocked, sleep and try again, for 8 hours at most.")
@flag("id", "chosen_id", metavar="ID", help="Default: the last part of the path, less .git.")
@flag("plans", metavar="SET", help="A plan set's name or folder. Default: repo.")
@flag("agent", metavar="NAME", help="offline, claude, codex, opencode, or one from lab.yaml.")
@flag("model", metavar="NAME", help="The model for every phase.")
@flag("all", "everything", help="With -until: every ready repository in the lab.")
@flag("jobs", metavar="N", type=click.IntRange(1), help="With -all: how many at once.")
@flag("on", metavar="ADDRESS", help="With -all: run on this Dask scheduler, tcp://HOST:PORT.")
@json_flag
@lab_flag
def command(
    repo: str | None,
    until: bool,
    preview: bool,
    wait: bool,
    chosen_id: str | None,
    plans: str | None,
    agent: str | None,
    model: str | None,
    everything: bool,
    jobs: int | None,
    on: str | None,
    as_json: bool,
    lab: Lab,
) -> int:
    """Run the one phase that a repository owes.

    NAME is a path, a URL or owner/name, which is admitted if it is new; later it may be the id.
    -plans, -agent and -model given at admission are remembered.
    """
    if wait and not until:
        raise click.UsageError("-wait goes with -until.")
    if everything:
        if repo or chosen_id or plans or agent or model or preview or not until:
            raise click.UsageError("write it as `repo -all -until`, with no NAME and no -show.")
        from lab.cli.everything import crank_all

        return crank_all(lab, jobs, on, wait, as_json)
    if jobs or on:
        raise click.UsageError("-jobs and -on go with -all.")
    if not repo:
        raise click.UsageError("name a repository: a path, a URL, owner/name or an id.")

    asked = admit.request(lab, repo, chosen_id, plans, agent, model)
    crank = Crank(lab, Processes(progress), agent=agent, model=model)
    with errors_as_rows(lab, asked.repo, as_json), ExitStack() as held:
        state = asked.state(lab, load_settings(lab)) if asked.source else crank.read(asked.repo)
        if agent:
            state.settings.agent(agent)
        if asked.source:
            turn = crank.preview(state)
            if preview:
                flags = {"-id": chosen_id, "-plans": plans, "-agent": agent, "-model": model}
                given = [word for name, value in flags.items() if value for word in (name, value)]
                name = repo if asked.source.path else asked.source.public
                again = invoke(lab, "repo", "-until", name, *given)
                return show(turn, as_json, shown(asked.source.public), again)
            pin = held.enter_context(admit.admitting(lab, asked)).commit or ""
            note(f"Admitted {shown(asked.source.public)} as {asked.repo}, pinned at {pin[:12]}.")
            if asked.source.path and not asked.source.is_plain_folder:
                note("What is not committed there is not part of it.")
        elif preview:
            return show(crank.preview(state), as_json)
        else:
            _note_stand_ins(state, agent, model)
            if crank.may_run(state):
                held.enter_context(lock.hold(lab, asked.repo))
        return turn_crank(
            crank, asked.repo, as_json, lambda turn: until and turn.code == Exit.ADVANCED, wait
        )


def _note_stand_ins(state: State, agent: str | None, model: str | None) -> None:
    for key, value, chosen in (
        ("agent", agent, state.chosen("agent")),
        ("model", model, state.chosen("model")),
    ):
        if value and value != chosen:
            keep = invoke(state.lab, "resume", state.repo, f"-{key}", value, "-why", "...")
            note(f"-{key} {value} holds for this command only. To keep it: {keep}")
