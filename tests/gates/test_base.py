"""`verify TICKET -project`: the project's gates, against the base."""

import pytest

from tests.gates.project import NO_GATES, PYTEST, RIGHT, TESTS, WRONG, results
from tests.world import write

FILE = "tests/test_add.py"
OLD = {"tests/test_old.py": "def test_old(): assert 1 == 2\n"}
TRUE = "G1 [T2:run] `true`"


def test_a_regression_is_red_and_an_old_failure_is_excused(project):
    made = project(OLD)
    made.write({"calc.py": WRONG})
    report = made.verify(TRUE, "-project")
    assert (report["exit"], results(report)) == (12, {"pytest": "fail", "G1": "skipped"})
    assert (report["regressions"], report["flaky"]) == ([f"{FILE}::test_add"], [])
    assert report["excused"] == ["tests/test_old.py::test_old"]
    assert report["command"].startswith("sense-lab verify -project ")


def test_a_ticket_without_gates_is_held_to_the_projects_and_passes_beside_an_old_failure(project):
    made = project(OLD)
    made.write({"calc.py": f"# tidied\n{RIGHT}"})
    done = made.cli(NO_GATES, "-project")
    assert done.code == 0 and "\nexcused: tests/test_old.py::test_old\n" in done.out


def test_with_no_gate_anywhere_there_is_nothing_to_check(project):
    done = project({"lab.yaml": "gates: {}"}).cli(NO_GATES, "-project")
    assert done.code == 1 and "there is nothing to check" in done.err


def test_no_failure_is_excused_in_the_tickets_own_gate(project):
    report = project(OLD).verify(PYTEST, "-project")
    assert (report["exit"], results(report)["G1"], report["regressions"]) == (12, "fail", [])


def test_an_old_test_that_was_changed_to_let_a_failure_through_is_suspect(project):
    made = project()
    made.write({"calc.py": WRONG, FILE: TESTS.replace("42", "80")})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (15, [])
    assert f"{FILE}::test_add" in report["suspect"][0]


def test_a_test_that_fails_once_and_then_passes_twice_is_flaky(project, world):
    flake = f"""\
import os
def test_once():
    if os.path.exists("work") and not os.path.exists("{world.root}/failed"):
        os.mkdir("{world.root}/failed")
        assert False
"""
    made = project({"tests/test_flake.py": flake})
    made.write({"work": ""})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (0, [])
    assert report["flaky"] == ["tests/test_flake.py::test_once"]
    assert [row["result"] for row in made.log()] == ["fail", "pass", "pass"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("gates: {e2e: run test -f mended}", "e2e could not run: it cannot pass on the base"),
        ("gates: {}\nsetup: [test, -f, mended]", "setup could not run: on the base, setup (test"),
    ],
)
def test_a_base_that_is_unfit_blocks_the_judgment(project, settings, said):
    made = project({"lab.yaml": settings})
    made.write({"mended": ""})
    report = made.verify(TRUE, "-project")
    assert report["exit"] == 11 and report["because"].startswith(said)


def test_a_ticket_with_existing_tests_may_mend_a_red_base(project):
    made = project({"lab.yaml": "gates: {e2e: run test -f mended}"})
    made.write({"mended": ""})
    report = made.verify(f"---\ntests: existing\n---\n{TRUE}", "-project")
    assert (report["exit"], results(report)) == (0, {"G1": "pass", "e2e": "pass"})


def test_a_suite_that_the_lab_chose_is_dropped_if_it_cannot_pass_on_the_base(project):
    report = project(OLD | {FILE: None}).verify(TRUE, "-project")
    assert (report["exit"], results(report)) == (0, {"G1": "pass"})
    assert "pytest suite is not a gate" in report["notes"][0]


def test_a_setup_builds_in_a_clean_room_and_never_in_the_working_tree(project):
    settings = "setup: [./build, built]\ngates: {e2e: run grep -q good built}"
    made = project({"lab.yaml": settings, "source": "good", ".gitignore": "built\n"})
    made.write({"source": "bad", "built": "good, but stale", "build": '#!/bin/sh\ncp source "$1"'})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (12, ["e2e"])
    assert (made.folder / "built").read_text() == "good, but stale"
    (made.folder / "source").unlink()
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], results(report)) == (12, {"setup": "fail"})


def test_without_a_setup_the_base_borrows_what_is_ignored(project):
    settings = "gates: {e2e: run cmp source vendor/expected}"
    made = project({"lab.yaml": settings, "source": "good", ".gitignore": "vendor\n"})
    made.write({"source": "bad", "vendor/expected": "good"})
    report = made.verify(NO_GATES, "-project")
    assert (report["exit"], report["regressions"]) == (12, ["e2e"])


# What `uv run` does to an environment: unless told not to, it points it at the folder it runs in.
UV = """\
#!/bin/sh
venv=${UV_PROJECT_ENVIRONMENT:-$(git rev-parse --show-toplevel)/.venv}
[ "$UV_NO_SYNC" ] || { mkdir -p "$venv" && touch "$venv/pyvenv.cfg" && pwd > "$venv/editable"; }
"""


@pytest.mark.parametrize(
    ("flags", "has_venv"),
    [(("-frozen", "HEAD"), True), (("-project", "-in", "tests"), True), (("-project",), False)],
)
def test_uv_run_never_points_the_users_environment_at_a_copy(project, world, flags, has_venv):
    write(world.root, {"bin/uv": UV})
    world.env["PATH"] += f":{world.root}/bin"
    settings = dict.fromkeys(("lab.yaml", "tests/lab.yaml"), "gates: {e2e: run uv run e2e}")
    made = project(settings | {FILE: None, "uv.lock": "\n", "tests/data": "1"})
    made.write({"tests/data": "2"})
    made.write({".venv/pyvenv.cfg": "", ".venv/editable": f"{made.folder}\n"} if has_venv else {})
    assert results(made.verify("G1 [T2:run] `uv run test`", *flags))["G1"] == "pass"
    assert (made.folder / ".venv/editable").read_text() == f"{made.folder}\n"
