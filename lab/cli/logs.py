import time
from pathlib import Path

from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, verb
from lab.formats.errors import LabError
from lab.formats.wording import brief, suggest
from lab.store.files import names_in, shown
from lab.store.inflight import read_inflight
from lab.store.lab import Lab
from lab.store.lock import is_held
from lab.store.settings import load_settings
from lab.store.state import read_state


@verb("sense-lab logs demo -follow\nsense-lab logs demo -attempt 2/author")
@repo_argument()
@flag("follow", help="Keep printing until the attempt ends.")
@flag("attempt", metavar="NAME", help="Such as author, 2/author, 2/author.3 or 2-author-3.")
@flag("arm", metavar="NAME", help="Only this arm of a bench phase.")
@flag("full", help="Leave out no line of a tool's output or of the CLI's own log.")
@json_flag
@lab_flag
def command(
    repo: str,
    follow: bool,
    attempt: str | None,
    arm: str | None,
    full: bool,
    as_json: bool,
    lab: Lab,
) -> None:
    """Print what an attempt's agent said and did.

    By default the attempt that is running, else the latest, with its arms. Takes no lock.
    """
    from lab.views.logs import Transcript

    lab.require(repo)
    place = _place(lab, repo, attempt)
    if place is None:
        note(f"{repo} has launched nothing yet, so it has no logs.")
        return
    folder = lab.tree(repo) / place
    if arm and arm not in (arms := _arms(folder)) and not (follow and _running(lab, repo, place)):
        raise LabError(f'{shown(folder)} has no arm "{brief(arm)}". {suggest(arm, arms)}')
    transcripts: dict[Path, Transcript] = {}
    titled = None
    while True:
        last = not (follow and _running(lab, repo, place))
        arms_here = [folder / "arms" / name for name in _arms(folder) if arm in (None, name)]
        for source in arms_here if arm else (folder, *arms_here):
            if source not in transcripts:
                transcripts[source] = Transcript(source, full)
            lines = list(transcripts[source].lines(last))
            if as_json:
                emit(*({"folder": shown(source), "line": line} for line in lines))
            elif lines or titled is None:
                say("\n".join(lines if source == titled else (f"== {shown(source)}", *lines)))
                titled = source
        if last:
            return
        time.sleep(0.2)


def _place(lab: Lab, repo: str, asked: str | None) -> str | None:
    """The folder of the latest attempt that answers to `asked`."""
    state = read_state(lab, repo, load_settings(lab))
    launches = [(a.file, a.phase, a.folder) for a in state.history.attempts]
    if state.inflight:
        launches.append(
            (
                state.inflight.attempt.file,
                state.inflight.attempt.phase,
                state.inflight.attempt.folder,
            )
        )
    if asked is None:
        return launches[-1][2] if launches else None
    names = {phase: place for _, phase, place in launches}
    for file, _, place in launches:
        names |= {Path(file).stem: place} | ({place: place} if place not in names else {})
    name = asked.rstrip("/").removesuffix(".json").rpartition(f"runs/{repo}/")[2]
    if found := names.get(name.removeprefix("attempts/")):
        return found
    known = [place for _, _, place in launches]
    raise LabError(f'{repo} has no attempt "{brief(asked)}". {suggest(name, known)}')


def _arms(folder: Path) -> list[str]:
    return sorted(name for name in names_in(folder / "arms") if (folder / "arms" / name).is_dir())


def _running(lab: Lab, repo: str, place: str) -> bool:
    launch = read_inflight(lab, repo)
    return launch is not None and launch.attempt.folder == place and is_held(lab, repo)
