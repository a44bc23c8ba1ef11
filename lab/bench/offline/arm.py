"""The offline agent as an arm. Like any arm, it knows only its prompt."""

import os
import re
import subprocess

from lab.bench.arms.prompt import steps_and_hint

_PLACEHOLDER = re.compile(r"<\w+>|\{\w+\}|[A-Z]{4,}")


def search_text(prompt: str) -> str:
    """Every line of every text file that holds a name that the steps ask about."""
    names = _names(steps_and_hint(prompt)[0])
    patterns = [word for name in names for word in ("-e", name)]
    found = _output(["git", "grep", "-zIFwn", "--no-color", *patterns]) if names else ""
    places = [f"{path}:{line}" for path, line in re.findall(r"([^\0]+)\0(\d+)\0[^\n]*\n?", found)]
    return "\n".join([f"Searched the text for: {', '.join(names) or 'nothing'}.", *places, ""])


def ask_subject(prompt: str) -> str:
    """What the hint's first command prints about each name that the steps ask about."""
    steps, hint = steps_and_hint(prompt)
    subject = os.listdir(os.get_exec_path()[0])[0]  # alone in the first folder of PATH
    shown = [line.split() for line in re.findall(rf"`({re.escape(subject)} [^`]+)`", hint)]
    shown += [
        line.split() for line in re.findall(rf"{re.escape(subject)}(?: \S+){{0,2}} SYMBOL", hint)
    ]
    usable = [words for words in shown if any(map(_PLACEHOLDER.fullmatch, words))]
    template = usable[0] if usable else [*(shown[0] if shown else [subject]), "SYMBOL"]
    return "".join(
        _output([subject, *(name if _PLACEHOLDER.fullmatch(w) else w for w in template[1:])])
        for name in _names(steps)
    )


def _names(steps: str) -> list[str]:
    """The words in backticks or, if there are none, those that are spelt like code."""
    quoted = re.findall(r"`([^`\s(]+)(?:\(\))?`", steps)
    spelt = re.findall(r"\b\w*(?:_|[a-z][A-Z])\w*|(?<=[a-z] )[A-Z]\w+", steps)
    return list(dict.fromkeys(quoted or spelt))


def _output(argv: list[str]) -> str:
    try:
        return os.fsdecode(subprocess.run(argv, stdout=subprocess.PIPE, check=False).stdout)
    except OSError as error:
        raise SystemExit(f"The offline agent cannot run {argv[0]}: {error.strerror}.") from None
