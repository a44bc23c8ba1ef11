from lab.cli.output import emit, say
from lab.cli.verb import json_flag, lab_flag, repo_argument, verb
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import read_state
from lab.views.story import story, story_row


@verb("sense-lab why demo")
@repo_argument()
@json_flag
@lab_flag
def command(repo: str, as_json: bool, lab: Lab) -> None:
    """Tell one repository's whole story, in order."""
    lab.require(repo)
    state = read_state(lab, repo, load_settings(lab))
    if as_json:
        emit(story_row(state))
    else:
        say(story(state))
