"""The junit check: any runner that writes JUnit XML to the path it is given."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from shlex import quote
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

from attrs import evolve

from lab.formats import LabError, decode, limits
from lab.gates.checks.commands import shell, untried
from lab.gates.checks.suite import broke_off, finished, worst
from lab.gates.report import Outcome, Results
from lab.gates.site import Site
from lab.store.files import fault

_PLACEHOLDER = re.compile(r"(?<!\$)\{junit\}")
_FILE = re.compile(r"\S+\.([cm]?[jt]sx?|py|rb|php)")
_LOADING = re.compile(r"collection failure|\[(build|setup) failed\]|Test suite failed to run")
_DECLARES = re.compile(rb"^\s*(await )?(test|it)\(", re.MULTILINE)
# Runners copy colour codes from a test's output into the report, and XML forbids them.
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:27|x1[bB]);")


def junit(site: Site, arguments: Sequence[str]) -> Outcome:
    """The path is new for each run, so a report from an earlier one is never read."""
    line, report = arguments[0], site.fresh("junit.xml")
    if not _PLACEHOLDER.search(line) and "LAB_JUNIT" not in line:
        line += " {junit}"
    filled = _PLACEHOLDER.sub(lambda _: quote(str(report)), line)
    ran = shell(site, filled, _PLACEHOLDER.sub("junit.xml", line), LAB_JUNIT=str(report))
    if cut := untried(ran):
        return broke_off(cut)
    paths = [p for p in (report, *sorted(report.rglob("*.xml"))) if not fault(p)]
    if not paths:
        why = f"the command {ran.ended} and wrote no JUnit XML to the path it was given"
        return broke_off(ran.outcome("fail", why))
    try:
        roots = _read(paths)
    except LabError as error:
        return broke_off(ran.outcome("fail", str(error)))
    tests, files, told = [], [], []
    seen: Counter[str] = Counter()
    for root in roots:
        for name, case in _cases(root, ()):
            state = _state(case)
            if file := _file(case, site.folder):
                files.append((file, _loaded(state, site.folder / file)))
            else:
                # Some runners give many tests one name, and the loss of one must still show.
                seen[name] += 1
                tests.append((name if seen[name] == 1 else f"{name} #{seen[name]}", state))
            if state == "failed":
                told += [f"\n{name}: {text}\n" for text in _complaints(case)]
        if not told and any(map(_hides_failures, root.iter())):
            files.append((root.get("name") or "the suite", "failed"))
    # A runner that writes a report often prints nothing, and the next attempt needs the reasons.
    ran = evolve(ran, output=ran.output + "".join(told).encode())
    return finished(ran, Results(worst(tests), worst(files)))


class _Bounded(TreeBuilder):
    """Builds a report's tree, and stops at one that would take too much memory or stack."""

    depth = elements = 0

    def doctype(self, *_: object) -> None:
        raise LabError("its report has a DOCTYPE, which could expand without limit. Leave it out")

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        self.depth += 1
        self.elements += 1
        if self.elements > limits.JUNIT_ELEMENTS:
            raise LabError(
                f"its report has over {limits.JUNIT_ELEMENTS:,} elements. Split the gate"
            )
        if self.depth > limits.NESTING:
            raise LabError(
                f"its report is nested past the limit of {limits.NESTING} levels. "
                "Nest the suites less deeply"
            )
        return super().start(tag, attributes)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(tag)


def _read(paths: Sequence[Path]) -> list[Element]:
    size = sum(path.stat().st_size for path in paths)
    if size > limits.JUNIT_BYTES:
        raise LabError(
            f"its report has {size:,} bytes, over the limit of {limits.JUNIT_BYTES:,}. "
            "Keep the tests' output out of it, or split the gate"
        )
    try:
        return [fromstring(_text(path), XMLParser(target=_Bounded())) for path in paths]
    except ParseError as error:
        raise LabError(f"its report is not XML: {error}") from None


def _text(path: Path) -> str:
    return _FORBIDDEN.sub("", decode(path.read_bytes(), path.name, "replace")).lstrip()


def _cases(element: Element, suites: tuple[str, ...]) -> Iterator[tuple[str, Element]]:
    if element.tag == "testcase":
        parts = (*suites, element.get("classname"), element.get("name"))
        yield "::".join(dict.fromkeys(filter(None, parts))), element
        return
    inner = (*suites, element.get("name", "")) if element.tag == "testsuite" else suites
    for child in element:
        yield from _cases(child, inner)


def _state(case: Element) -> str:
    tags = {child.tag for child in case}
    if case.find("skipped[@type='todo']") is not None:  # node reports its failure too, and passes
        return "skipped"
    if tags & {"failure", "error"} or case.get("status") in ("fail", "failed"):
        return "failed"
    skipped = "skipped" in tags or case.get("status") in ("notrun", "skipped", "disabled")
    return "skipped" if skipped else "passed"


def _complaints(case: Element) -> list[str]:
    faults = (child for child in case if child.tag in ("failure", "error"))
    return [(child.text or "").strip() or child.get("message", "") for child in faults]


def _hides_failures(suite: Element) -> bool:
    """Whether it counts failures and shows none. It counts a failing todo, which it does show."""
    counts = (suite.get(key, "0") for key in ("failures", "errors"))
    has_failures = suite.tag.startswith("testsuite") and any(n.strip("0 ") for n in counts)
    return has_failures and not any(map(_complaints, suite.iter("testcase")))


def _file(case: Element, folder: Path) -> str | None:
    """Runners report a file that did not load, or had no test, as if it were a test."""
    name = case.get("name", "")
    said = " ".join([name, *(child.get("message", "") for child in case)])
    is_file = _FILE.fullmatch(name.removeprefix(f"{folder}/")) and os.path.isfile(folder / name)
    if is_file or _LOADING.search(said) or name in ("TestMain", "initializationError"):
        return name.removeprefix(f"{folder}/")
    return None


def _loaded(state: str, path: Path) -> str:
    """`node --test` passes a file whose import exits with 0, though none of its tests ran."""
    unheard = state == "passed" and not fault(path) and _DECLARES.search(path.read_bytes())
    return "failed" if unheard else state
