from lab.cli.output import emit, note, say
from lab.cli.verb import flag, json_flag, lab_flag, repo_argument, settings_of, verb
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.state import state_of
from lab.views.logs import attempt_named, read_logs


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
    state = state_of(lab, repo, settings_of(lab))
    asked = attempt_named(state, attempt)
    if asked is None:
        note(f"{repo} has launched nothing yet, so it has no logs.")
        return
    titled = None
    for folder, lines in read_logs(state, asked, arm, follow, full):
        if as_json:
            emit(*({"folder": shown(folder), "line": line} for line in lines))
        elif lines or titled is None:
            say("\n".join(lines if folder == titled else (f"== {shown(folder)}", *lines)))
            titled = folder
