import click

from lab.cli.steering import EXITS, steer
from lab.cli.verb import json_flag, lab_flag, repo_argument, verb
from lab.core.record import TELL
from lab.store.lab import Lab

EXAMPLE = """\
sense-lab tell sprint.parser "keep the old function's name: plugins import it"
sense-lab tell sprint -- '-v must stay as it is'"""


@verb(EXAMPLE, EXITS)
@repo_argument()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@json_flag
@lab_flag
def command(repo: str, words: tuple[str, ...], as_json: bool, lab: Lab) -> None:
    """Record a note for every later prompt.

    A phase that is running does not get it. ID may be a fleet's name, for all its tickets.
    """
    text = " ".join(words).strip()
    if not text.strip(". "):
        raise click.UsageError("TEXT is empty. Write the note, in quotes.")
    steer(lab, repo, TELL, text, as_json)
