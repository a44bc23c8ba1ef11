"""Which script a command starts, as against a file that it is merely given.

This reads words and opens no file, so it may also name what is no file at all, such as `make`.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby, pairwise, product, takewhile

_INTERPRETER = re.compile(r"(.*/)?((ba|da|k|z)?sh|python[\d.]*|node|tsx|deno|bun|ruby|perl|php)")
# What starts the command that follows it.
_WRAPPER = re.compile(
    r"(/.*/)?(env|time|timeout|nice|nohup|setsid|stdbuf|flock|xvfb-run|sudo|npx|uv|poetry|pdm"
    r"|pipenv|hatch|bundle|coverage|run|eval|exec|command|source|if|then|else|do|while|until|[.!{])"
)
_TAKE_A_PATH = ("-r", "--require", "--import", "--env-file", "flock")
_SETTING = re.compile(r"[-<].*|\w+=.*|[\d.]*\d[smh]?", re.DOTALL)
_SCRIPT = re.compile(r"[\w./*-]+\.(?:(?:ba|z)?sh|py|[cm]?[jt]s|rb|pl|php)\b")


def scripts_of(argv: Sequence[str]) -> Iterator[str]:
    """The first word that is no interpreter, wrapper, flag or flag's value."""
    for before, word in pairwise(("", *argv)):
        if _INTERPRETER.fullmatch(word) or _SETTING.fullmatch(word) or before in _TAKE_A_PATH:
            continue
        if re.fullmatch(r"-\w*c|eval", before):
            yield from scripts_in(word)
            return
        yield word
        if before == "-m":
            yield word.replace(".", "/") + ".py"
        may_be_value = before[:1] == "-" and before != "-m" and not re.search("[./]", word)
        if not (may_be_value or _WRAPPER.fullmatch(word)):
            return


def scripts_in(line: str) -> Iterator[str]:
    """Those of each command of a shell line. After a `cd`, each may be in either folder."""
    folders = [""]
    for inner in re.findall(r"\$\((.*)\)", line):
        yield from scripts_in(inner)
    for is_piped, command in _commands(line):
        found = list(scripts_of(command))
        # An interpreter may also follow a wrapper that is not known here, but not a search for it.
        for at, word in enumerate(takewhile(lambda word: "grep" not in word, command)):
            if _INTERPRETER.fullmatch(word) or (at == 0 and word[:1] == "$"):
                given = list(scripts_of(command[at:]))
                is_hidden = "$" in given[0] if given else is_piped
                found += filter(_SCRIPT.fullmatch, _SCRIPT.findall(line) if is_hidden else given)
        for folder, script in product(folders, found):
            yield posixpath.normpath(posixpath.join(folder, script))
        if command[0] == "cd":
            folders.append(posixpath.join(folders[-1], command[-1]))


def _commands(line: str) -> Iterator[tuple[bool, list[str]]]:
    """Each command's words, after whether a pipe feeds it."""
    line = re.sub(r"\$(PWD\b|\{PWD\}|\(pwd\))", ".", line)
    words = shlex.shlex(re.sub(r"(?<=\S)#", "_", line), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    is_piped = False
    with suppress(ValueError):  # a quote that never closes: the shell will start nothing
        for is_between, run in groupby(list(words), _is_separator):
            if is_between:
                is_piped = "|" in run
            else:
                yield is_piped, list(run)


def _is_separator(word: str) -> bool:
    return bool(re.fullmatch("[();|&]+", word))
