"""The cargo check: `cargo test`. Stable Rust has no report for programs, so its text is read."""

import re
from collections.abc import Sequence

from lab.gates.checks.commands import after_subcommand, untried
from lab.gates.checks.suite import broke_off, finished, worst
from lab.gates.report import FAILED, PASSED, SKIPPED, Outcome, Results
from lab.gates.site import Site

_STATES = {"ok": PASSED, "FAILED": FAILED, "ignored": SKIPPED}
_TARGET = re.compile(
    r"^ +(?:Running (?:unittests )?(.+) \(.*/(\w+)-\w+\)|Doc-tests (\S+))$", re.MULTILINE
)
# On one thread, what a test's child prints comes between its name and its result.
_TEST = re.compile(
    r"^test (.+?) \.\.\. (?:(?!^test )[\s\S])*?(?:(ok|FAILED|ignored)(?:, .*)?$|\Z)", re.MULTILINE
)
# A line number would make a test another one whenever the code above it grows.
_REMARKS = re.compile(r" ?(\(line \d+\)|- should panic|- compile( fail)?$)")
_LOUD = {"CARGO_TERM_QUIET": "false", "CARGO_TERM_VERBOSE": "false", "CARGO_TERM_COLOR": "never"}


def cargo(site: Site, arguments: Sequence[str]) -> Outcome:
    left_out = ("-q", "--quiet", "-v", "--verbose", "--no-fail-fast")  # these change the text
    words = [word for word in after_subcommand("cargo", arguments) if word not in left_out]
    ran = site.run(("cargo", "test", "--no-fail-fast", *words), env=_LOUD)
    results = read_text(ran.text)
    if cut := untried(ran):
        return broke_off(cut, results)
    if not (ran.ending.ok or results.files):
        return broke_off(ran.outcome("fail", "the tests do not build"))
    return finished(ran, results)


def read_text(text: str) -> Results:
    tests, files = [], []
    parts = _TARGET.split(text)[1:]
    for path, crate, documented, said in zip(*(parts[n::4] for n in range(4)), strict=True):
        target = f"{crate} {path}" if path else f"{documented} doc"
        for name, state in _TEST.findall(
            re.sub(r"(?ms)^failures:$.*?^(?=test result: )", "", said)
        ):
            tests.append((f"{target}::{_REMARKS.sub('', name)}", _STATES.get(state, FAILED)))
        # A program that exits halfway, even with 0, prints no sum. One with no harness prints none.
        begun, ended = (
            len(re.findall(rf"(?m)^{w}", said)) for w in (r"running \d", "test result:")
        )
        crashed = "process didn't exit successfully" in said
        files.append((target, FAILED if ended < begun or crashed else PASSED))
    return Results(worst(tests), worst(files))
