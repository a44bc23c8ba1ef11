"""The checks of tier T0 that read Python source: py_compile, ruff and mypy."""

import re
from collections.abc import Sequence
from shlex import join

from attrs import evolve

from lab.formats import brief, counted, listed
from lab.gates.report import Outcome
from lab.gates.site import Ran, Site
from lab.git.objects import read_tree


def py_compile(site: Site, _arguments: Sequence[str]) -> Outcome:
    work = site.work
    base = site.base or work.default_base()
    before = read_tree(work.git, base) if base else {}
    files = [
        name.removeprefix(work.prefix)
        for name in work.listing()[0]
        if name.startswith(work.prefix) and name.endswith(".py") and (work.top / name).is_file()
        if not work.holds(name, before.get(name))
    ]
    since = f"changed since {base[:12]}" if base else "found (there is no base, so all count)"
    if not files:
        return Outcome("vacuous", f"nothing to check: no Python file {since}")
    outcome = compiled(site, files)
    return outcome if outcome.stops else evolve(outcome, summary=f"{outcome.summary} {since}")


def compiled(site: Site, files: Sequence[str]) -> Outcome:
    ran = site.child("compile", "", files=files)
    if cut := ran.cut_short():
        return cut
    if broken := ran.of("broken"):
        return ran.outcome("fail", listed((brief(row["why"]) for row in broken), 1))
    if not ran.of("done"):
        return ran.outcome("fail", f"the compiler {ran.ended} before it was done")
    return ran.outcome("pass", f"compiled {counted(len(files), 'file')}")


def ruff(site: Site, arguments: Sequence[str]) -> Outcome:
    if arguments and arguments[0] == "format":
        ran = _tool(site, "ruff", *arguments, *([] if "--check" in arguments else ["--check"]))
    else:  # a project's `fix = true` must not edit the work
        ran = _tool(site, "ruff", "check", *arguments, "--no-fix", "--no-fix-only")
    if cut := ran.cut_short():
        return cut
    if ran.ending.ok and "No Python files found" in ran.text:
        return ran.outcome("vacuous", "nothing to check: ruff found no Python file")
    return _judged(ran, "ruff", red=ran.ending.status == 1)


def mypy(site: Site, arguments: Sequence[str]) -> Outcome:
    ran = _tool(site, "mypy", *arguments)
    if "Missing target module, package, files, or command" in ran.text:
        ran = _tool(site, "mypy", *arguments, ".")
    if cut := ran.cut_short():
        return cut
    if not ran.ending.ok and "There are no .py[i] files in directory" in ran.text:
        return ran.outcome("vacuous", "nothing to check: mypy found no Python file")
    # mypy also exits 2 for a syntax error, or a file that the work should have made.
    faulted = re.search(
        r"\.pyi?:\d+(:\d+)?: error: (?!INTERNAL)|(can't|Cannot) read file", ran.text
    )
    return _judged(ran, "mypy", red=ran.ending.status == 1 or bool(faulted))


def _tool(site: Site, tool: str, *arguments: str) -> Ran:
    command = join((site.python, "-m", tool, *arguments))
    return site.child("tool", command, tool=tool, arguments=arguments)


def _judged(ran: Ran, tool: str, red: bool) -> Outcome:
    if ran.ending.ok:
        return ran.outcome("pass", f"{tool} found nothing")
    if red:
        count = re.search(r"^Found (\d+ errors?)", ran.text, re.MULTILINE)
        return ran.outcome("fail", f"{tool} found {count[1] if count else 'errors'}")
    return ran.outcome("error", f"{tool} could not do its check: it {ran.ended}")
