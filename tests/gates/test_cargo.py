import os
import shutil

import pytest

from lab.gates.checks.cargo import read_text
from tests.gates.project import NO_GATES, Project

UNIT = "     Running unittests src/lib.rs (target/debug/deps/calc-0a1b2c)\n\n"
PRINTED = f"""\
   Compiling calc v0.1.0 (/src/calc)
{UNIT}running 4 tests
test tests::adds ... ok
test tests::slow ... ignored, takes a day
test tests::panics - should panic ... ok
test tests::wrong ... FAILED

failures:

---- tests::wrong stdout ----
test tests::quoted ... ok

failures:
    tests::wrong

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out

     Running tests/api.rs (target/debug/deps/api-3d4e5f)

running 1 test
test tests::adds ... a child says hello
ok

test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out

   Doc-tests calc

running 3 tests
test src/lib.rs - add (line 3) ... FAILED
test src/lib.rs - add (line 9) ... ok
test src/lib.rs - sub (line 20) - compile fail ... ok

test result: FAILED. 2 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
"""
LIB = """\
/// ```
/// assert_eq!(calc::add(2, 2), 4);
/// ```
pub fn add(a: i32, b: i32) -> i32 { a + b }

#[test]
fn adds() { assert_eq!(add(40, 2), 42); }

#[test]
fn twos() { assert_eq!(add(2, 2), 4); }
"""


def test_each_test_has_a_result_under_its_target_with_no_line_number():
    results = read_text(PRINTED)
    assert results.tests == {
        "calc src/lib.rs::tests::adds": "passed",
        "calc src/lib.rs::tests::slow": "skipped",
        "calc src/lib.rs::tests::panics": "passed",
        "calc src/lib.rs::tests::wrong": "failed",
        "api tests/api.rs::tests::adds": "passed",
        "calc doc::src/lib.rs - add": "failed",
        "calc doc::src/lib.rs - sub": "passed",
    }
    assert results.unloaded == {}


@pytest.mark.parametrize(
    "end", ["", "test b ... ", "error: process didn't exit successfully: `calc` (signal: 6)\n"]
)
def test_a_target_that_ends_halfway_has_failed(end):
    results = read_text(f"{UNIT}running 2 tests\ntest a ... ok\n{end}")
    assert results.files == {"calc src/lib.rs": "failed"}
    assert results.ids("passed") == ["calc src/lib.rs::a"]


def test_a_target_with_no_harness_passes_and_a_failed_build_has_no_target():
    assert read_text(f"{UNIT}all is well\n").files == {"calc src/lib.rs": "passed"}
    assert read_text("error[E0425]: cannot find function `add`\n").files == {}


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_in_a_rust_project_a_regression_is_red_and_a_test_that_moved_is_not(world):
    world.env["PATH"] = f"{os.path.dirname(shutil.which('cargo'))}:{world.env['PATH']}"
    world.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {"Cargo.toml": manifest, "src/lib.rs": LIB, ".gitignore": "target\nCargo.lock\n"}
    made = Project(world, files)
    made.write({"src/lib.rs": "pub fn one() -> i32 { 1 }\n\n" + LIB.replace("a + b", "a * b")})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (12, ["calc src/lib.rs::adds"])
    assert report["because"].startswith("cargo is red: 1 of 3 tests failed")
