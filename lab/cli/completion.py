import click
from click.shell_completion import get_completion_class

from lab.cli.output import say
from lab.cli.verb import verb


@verb('eval "$(sense-lab completion bash)"')
@click.argument("shell", type=click.Choice(("bash", "zsh", "fish")))
def command(shell: str) -> None:
    """Print the script that completes verbs, flags and ids."""
    completion = get_completion_class(shell)
    assert completion, "click knows all three"
    root = click.get_current_context().find_root().command
    say(completion(root, {}, "sense-lab", "_SENSE_LAB_COMPLETE").source())
