"""What an arm is asked. It holds no path, so the hint is all that tells two arms apart."""

from collections.abc import Iterable

_OPENING = "Work through these steps on the repository in the current folder. Change nothing in it."
_CLOSING = (
    "Cite each place by its path from the repository's root and its exact line, as path:line. "
    "Write your whole answer to the file that the environment variable LAB_ARTIFACT names, and "
    "keep that file up to date as you go: when time runs out, what it holds is your answer."
)


def arm_prompt(steps: Iterable[str], hint: str = "") -> str:
    numbered = (f"{number}. {step}" for number, step in enumerate(steps, 1))
    return "\n\n".join(filter(None, (_OPENING, *numbered, _CLOSING, hint))) + "\n"


def steps_and_hint(prompt: str) -> tuple[str, str]:
    steps, _, hint = prompt.removeprefix(_OPENING).partition(_CLOSING)
    return steps.strip(), hint.strip()
