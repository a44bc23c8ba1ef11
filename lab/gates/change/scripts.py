"""The scripts that a command starts in a commit: through shell scripts, `make` and `npm`."""

import posixpath
import re
from collections.abc import Iterable

from lab.formats.shell import scripts_in
from lab.gates.change.runner_config import settings_in
from lab.git.revision import Revision

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_SHELL = re.compile(r"(\.(mk|(ba|z)?sh)|[Mm]akefile)$")
_INSTALLING = ("install", "prepare")


def path_from(folder: str, name: str) -> str:
    return posixpath.normpath(posixpath.join(folder, name))


def is_shell(revision: Revision, name: str) -> bool:
    return bool(_SHELL.search(name) or re.match(rb"#!.*\b(ba|da|z)?sh\b", revision.content(name)))


def started_by(
    before: Revision, line: str, folder: str, scripts: Iterable[str] | None = None
) -> list[tuple[str, str]]:
    """The scripts that a line starts, and those that they start, each with the keys that count."""
    parts: list[tuple[str, str]] = []
    seen = set()
    queue = [(folder, line, s) for s in (scripts_in(line) if scripts is None else scripts)]
    for entry in queue:
        if entry in seen:
            continue
        seen.add(entry)
        folder, line, script = entry
        home, program = posixpath.split(path_from(folder, script))
        for inner in re.findall(r"\s(?:-C|--prefix|--cwd)[= ]?([\w./-]+)", line):
            home = path_from(home, inner)
        text = ""
        if program in ("npm", "yarn", "pnpm"):
            name = path_from(home, "package.json")
            settings = settings_in(name, before.content(name)) or []
            tasks = {key[8:]: str(value) for key, value in settings if key.startswith("scripts.")}
            asked = _words(line) & tasks.keys()
            if _words(line) & {"ci", "i", "install"} or line == program:
                asked |= set(_INSTALLING)
            asked = {when + task for task in asked for when in ("pre", "", "post")}
            parts += [(name, f"scripts.{task}") for task in asked]
            folder, text = home, "\n".join(tasks.get(task, "") for task in asked)
        elif program == "make":
            names = [
                path_from(home, n) for n in re.findall(r"\s-f ?([\w./-]+)", line) or _MAKEFILES
            ]
            for included in re.findall(r"(?m)^-?include +(.*)", _text(before, names)):
                names += [path_from(home, name) for name in included.split()]
            parts += [(name, "*") for name in names]
            folder, text = home, _recipes(_text(before, names), line)
        else:
            parts.append((name := path_from(folder, script), "*"))
            text = _text(before, [name]) if is_shell(before, name) else ""
        for each in map(str.strip, text.splitlines()):
            # Node's runner is given tests, which are no configuration.
            queue += [(folder, each, s) for s in scripts_in(re.sub(r"--test\s[^;&|]*", "", each))]
    return parts


def _recipes(makefile: str, line: str) -> str:
    """What `make` runs for the targets in the line, or else for its first."""
    rules = re.findall(r"(?m)^(\w[^:=\n]*):(?!=)(.*)((?:\n\t.*|\n#.*|\n$)*)", makefile)
    reached = [rule for rule in rules if _words(rule[0]) & _words(line)] or rules[:1]
    for _, needs, _ in reached:
        reached += [r for r in rules if _words(r[0]) & _words(needs) and r not in reached]
    recipes = "".join(recipe for _, _, recipe in reached).replace("$(MAKE)", "make")
    return re.sub(r"(?m)^\t[@+-]*", "", recipes)


def _words(line: str) -> set[str]:
    return set(re.findall(r"[\w:./-]+", line))


def _text(revision: Revision, names: list[str]) -> str:
    text = b"\n".join(revision.read(names).values()).decode(errors="replace")
    return text.replace("\\\n", " ")
