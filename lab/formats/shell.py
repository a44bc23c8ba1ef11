"""Which script a command starts, as against a file that it is merely given.

This reads words and opens no file, so it may also name what is no file at all, such as `make`.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise

_INTERPRETER = re.compile(r"(.*/)?((ba|da|k|z)?sh|python[\d.]*|node|tsx|deno|bun|ruby|perl|php)")
# What starts the command that follows it.
_WRAPPER = re.compile(
    r"(/.*/)?(env|time|timeout|nice|nohup|setsid|stdbuf|flock|xvfb-run|sudo|npx|uv|poetry|pdm"
    r"|pipenv|hatch|bundle|coverage|run|exec|command|source|if|then|else|do|while|until|[.!{])"
)
_SETTING = re.compile(r"[-<].*|\w+=.*|[\d.]*\d[smh]?", re.DOTALL)
_SCRIPT = re.compile(r"[\w./*-]+\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php)\b")


def scripts_of(argv: Sequence[str]) -> Iterator[str]:
    """The first word that is no interpreter, wrapper, flag or flag's value."""
    for before, word in pairwise(("", *argv)):
        if _INTERPRETER.fullmatch(word) or _SETTING.fullmatch(word):
            continue
        if re.fullmatch(r"-\w*c|eval", before):
            yield from scripts_in(word)
            return
        yield word
        if before == "-m":
            yield word.replace(".", "/") + ".py"
        is_preload = before in ("-r", "--require", "--import")
        may_be_value = is_preload or (before[:1] == "-" and before != "-m" and "." not in word)
        if not (may_be_value or word == "eval" or _WRAPPER.fullmatch(word)):
            return


def scripts_in(line: str) -> Iterator[str]:
    """Those of each command of a shell line, as paths from the folder that it starts in."""
    folder = ""
    for command in _commands(line):
        found = list(scripts_of(command))
        for at, word in enumerate(command):
            if _INTERPRETER.fullmatch(word) or (at == 0 and word[:1] == "$"):
                given = list(scripts_of(command[at:]))
                if not given or "$" in given[0]:  # by a pipe or a variable, so any may be meant
                    given = _SCRIPT.findall(line)
                found += filter(_SCRIPT.fullmatch, given)  # also behind a wrapper of another name
        yield from (posixpath.normpath(posixpath.join(folder, word)) for word in found)
        if command[0] == "cd":
            folder = posixpath.join(folder, command[-1])


def _commands(line: str) -> list[list[str]]:
    here = re.sub(r"\$(PWD\b|\{PWD\}|\(pwd\))", ".", line)
    words = shlex.shlex(here, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    with suppress(ValueError):  # a quote that never closes: the shell will start nothing
        runs = groupby(words, lambda word: bool(re.fullmatch(r"[();|&]+", word)))
        return [list(command) for is_between, command in runs if not is_between]
    return []
