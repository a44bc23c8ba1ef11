import json
import shutil
from shlex import quote

import pytest

from lab.gates.checks.go import read_events
from tests.gates.project import NO_GATES, Project
from tests.world import write

CALC = "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
TESTS = """\
package calc

import "testing"

func TestAdd(t *testing.T) {
	t.Run("twos", func(t *testing.T) { if Add(2, 2) != 4 { t.Error("not four") } })
	t.Run("big", func(t *testing.T) { if Add(40, 2) != 42 { t.Error("not the answer") } })
}

func TestLater(t *testing.T) { t.Skip() }
"""


def events(*rows):
    keys = ("Action", "Package", "Test", "Output")
    named = ({key: value for key, value in zip(keys, row, strict=False) if value} for row in rows)
    return "".join(json.dumps(row) + "\n" for row in named).encode()


def test_each_test_and_subtest_has_a_result_and_progress_is_not_shown():
    data = events(
        ("run", "m/a", "TestA"),
        ("output", "m/a", "TestA", "=== RUN   TestA\n"),
        ("output", "m/a", "TestA/one", "    --- PASS: TestA/one (0.00s)\n"),
        ("pass", "m/a", "TestA/one"),
        ("output", "m/a", "TestA", "    a_test.go:9: no\n"),
        ("fail", "m/a", "TestA"),
        ("fail", "m/a"),
        ("skip", "m/b", "TestA"),
        ("pass", "m/b"),
        ("skip", "m/untested"),
    )
    results, printed = read_events(data)
    tests = {"m/a::TestA": "failed", "m/a::TestA/one": "passed", "m/b::TestA": "skipped"}
    assert (results.tests, results.files, printed) == (tests, {}, "    a_test.go:9: no\n")


def test_a_test_that_never_ends_has_failed():
    results, _ = read_events(events(("run", "m", "TestHang")) + b'{"Action": "pa')
    assert results.tests == {"m::TestHang": "failed"}


def test_a_package_that_fails_with_no_failing_test_did_not_load():
    results, _ = read_events(events(("pass", "m/a", "TestA"), ("fail", "m/a"), ("fail", "m/b")))
    assert results.files == {"m/a": "failed", "m/b": "failed"}


def test_an_older_go_tells_of_a_failed_build_in_plain_text():
    said = b"FAIL\tm/b [build failed]\n"
    results, printed = read_events(said + events(("pass", "m/a", "TestA"), ("pass", "m/a")))
    assert (results.tests, results.files) == ({"m/a::TestA": "passed"}, {"m/b": "failed"})
    assert printed == said.decode()


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_regression_in_a_go_project_is_red(world, pytestconfig):
    # Without a cache that lasts, nearly all the time goes to building the standard library.
    cache, go = quote(str(pytestconfig.cache.mkdir("go"))), quote(shutil.which("go"))
    write(world.root, {"bin/go": f'#!/bin/sh\nGOCACHE={cache} exec {go} "$@"\n'})
    world.env["PATH"] = f"{world.root}/bin:{world.env['PATH']}"
    files = {"go.mod": "module calc\n\ngo 1.19\n", "calc.go": CALC, "calc_test.go": TESTS}
    made = Project(world, files | {"lab.yaml": "gates: {tests: go test -vet=off}"})
    made.write({"calc.go": CALC.replace("+", "*")})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (12, ["calc::TestAdd", "calc::TestAdd/big"])
    assert report["excused"] == ["calc::TestLater"]
    assert "not the answer" in report["gates"][0]["detail"]
