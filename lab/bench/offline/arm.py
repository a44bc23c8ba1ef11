"""The offline agent as an arm. Like any arm, it knows only its prompt."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from lab.bench.arms.prompt import steps_and_hint
from lab.bench.mining.question import message_in, telling_words
from lab.bench.mining.source import is_source
from lab.bench.scoring.citations import find_citations
from lab.bench.scoring.paths import Paths

_MOST_WORDS = 8
_BLANK = r"<\w+>|\{\w+\}|[A-Z]{4,}"
# Where a name goes in a command, surest first. `$NAME` is a variable of a pattern language.
_PLACEHOLDERS = (
    re.compile(r"(?<![\w$<{])SYMBOL\b"),
    re.compile(rf"\A(?:{_BLANK})\Z"),
    re.compile(rf"(?<![\w$=])(?:{_BLANK})(?!\w)"),
    re.compile(r"(?<!\$)\$[A-Z]\w*"),
)


def search_text(prompt: str) -> str:
    """Every line of every text file that holds a name that the steps ask about."""
    steps = steps_and_hint(prompt)[0]
    names = _names(steps)
    patterns = [word for name in names for word in ("-e", name)]
    found = _output(["git", "grep", "-zIFwn", "--no-color", *patterns]) if names else ""
    places = [(path, int(line)) for path, line in re.findall(r"([^\0]+)\0(\d+)\0[^\n]*\n?", found)]
    if message_in(steps):
        places = _in_source(places)
    return _answer("Searched the text for", names, places)


def ask_subject(prompt: str) -> str:
    """What the hint's first command prints about each name that the steps ask about."""
    steps, hint = steps_and_hint(prompt)
    subject = os.listdir(os.get_exec_path()[0])[0]  # alone in the first folder of PATH
    names = _names(steps)
    printed = "".join(_output(command_for(name, subject, hint)) for name in names)
    if not message_in(steps):
        return printed
    paths = Paths(_output(["git", "ls-files", "-z"]).split("\0")[:-1])
    cited = find_citations(printed, paths, [os.getcwd()])
    places = [(each.path, each.first) for each in cited if each.is_placed]
    return _answer(f"Asked {subject} about", names, _in_source(places))


def command_for(name: str, subject: str, hint: str) -> list[str]:
    """The first command in `hint` that has room for a name, else its first with `name` added."""
    lines = re.findall(rf"`({re.escape(subject)} [^`]+)`", hint)
    lines += re.findall(rf"{re.escape(subject)}(?: \S+){{0,2}} SYMBOL", hint)
    shown = [_words(line)[1:] for line in lines]
    for words in shown:
        for placeholder in _PLACEHOLDERS:
            if any(map(placeholder.search, words)):
                return [
                    subject,
                    *(name.join(placeholder.split(word, maxsplit=1)) for word in words),
                ]
    return [subject, *(shown[0] if shown else ()), name]


def _words(line: str) -> list[str]:
    with suppress(ValueError):  # an open quote
        return shlex.split(line)
    return line.split()


def _names(steps: str) -> list[str]:
    """Of a mined question: the names in its message, or else its plain words."""
    if not (message := message_in(steps)):
        return _spelt_like_code(steps)
    words = telling_words(" ".join(_spelt_like_code(message)))
    if not words:
        subject_line = message.partition("\n")[0]
        words = telling_words(subject_line.lower()) or telling_words(message.lower())
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def _spelt_like_code(text: str) -> list[str]:
    """The words in backticks or, if there are none, those that are spelt like code."""
    quoted = re.findall(r"`([^`\s(]+)(?:\(\))?`", text)
    spelt = re.findall(r"\b\w*(?:_|[a-z][A-Z])\w*|(?<=[a-z] )[A-Z]\w+", text)
    return list(dict.fromkeys(quoted or spelt))


def _in_source(places: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    """A mined question asks for no others. Sorted, since a subject may search in parallel."""
    return sorted({(path, line) for path, line in places if is_source(path)})


def _answer(did: str, names: list[str], places: list[tuple[str, int]]) -> str:
    lines = [f"{path}:{line}" for path, line in places]
    return "\n".join([f"{did}: {', '.join(names) or 'nothing'}.", *lines, ""])


def _output(argv: list[str]) -> str:
    try:
        return os.fsdecode(subprocess.run(argv, stdout=subprocess.PIPE, check=False).stdout)
    except OSError as error:
        raise SystemExit(f"The offline agent cannot run {argv[0]}: {error.strerror}.") from None
