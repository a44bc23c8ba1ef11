from lab.cli.output import emit, say
from lab.cli.verb import json_flag, lab_flag, repo_argument, settings_of, verb
from lab.store.lab import Lab
from lab.store.state import state_of
from lab.views.story import story, story_row


@verb("sense-lab why demo")
@repo_argument()
@json_flag
@lab_flag
def command(repo: str, as_json: bool, lab: Lab) -> None:
    """Tell one repository's whole story, in order."""
    state = state_of(lab, repo, settings_of(lab))
    if as_json:
        emit(story_row(state))
    else:
        say(story(state))
