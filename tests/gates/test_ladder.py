import base64
import json
import shutil
import signal
import sys

import pytest

from tests.gates.project import (
    PYTEST,
    TESTS,
    TICKET,
    WRONG,
    bare_python,
    oath,
    python_with_pytest,
    results,
)
from tests.world import is_alive, wait_for, write

COMPILE = "G1 [T0:py_compile]\n"
LAB_PYTHON = ("-python", sys.executable)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if "sense-lab" not in path.parts)
    return {path: path.is_file() and path.read_bytes() for path in files}


def test_a_green_ticket_passes_and_leaves_tree_index_hooks_and_filters_alone(project, world):
    made = project({"ruff.toml": "", ".gitattributes": "*.py filter=spy diff=spy\n"})
    made.write({"new.py": "x = 1\n"})
    spy = f"touch {world.root}/spied"
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"):
        world.git(made.folder, "config", key, spy)
    made.write({".git/hooks/post-index-change": f"#!/bin/sh\n{spy}\n"})
    before = snapshot(made.folder)
    more = "G5 [T0:ruff] `calc.py`\nG6 [T0:mypy] `calc.py`\nG7 [T2:run] `python -m pytest`\n"
    report = made.verify(TICKET + more, "-frozen", "HEAD", *LAB_PYTHON)
    assert report["exit"] == 0, report
    passed = dict.fromkeys(("G1", "G2", "G3", "G5", "G6", "G7"), "pass")
    assert results(report) == passed | {"G4": "human"}
    assert (report["failure"], report["drift"]) == (None, [])
    assert snapshot(made.folder) == before
    assert not (world.root / "spied").exists() and not list(world.tmp.iterdir())


def test_gates_run_by_tier_and_the_first_red_one_stops_them_whatever_the_reviewer_says(project):
    made = project()
    ticket = "G1 [T2:run] `true`\nG2 [T1:run] `true`\nG3 [T1:run] `exit 3`\nG4 [T0:run] `true`\n"
    report = made.verify(ticket, "-reviewer", "approve")
    assert report["exit"] == 12
    assert results(report) == {"G4": "pass", "G2": "pass", "G3": "fail", "G1": "skipped"}
    assert [row["id"] for row in made.log()] == ["G4", "G2", "G3"]


def test_a_rejection_blocks_a_green_ticket(project):
    assert project().verify("G1 [T2:run] `true`", "-reviewer", "reject")["exit"] == 14


def test_the_log_keeps_all_output_and_a_gate_sees_no_credential(project, world):
    made = project({"say": '#!/bin/sh\nprintf \'a "b"\\n\\377%s\\n\' "$MY_KEY"; seq 999; exit 1'})
    made.write({".git/sense-lab/gates.jsonl": '{"torn'})
    done = made.cli("\n- G1 [T2:run] `./say`", env={"MY_KEY": "made-up"})
    assert done.code == 12 and "ticket.md:2:3: G1: exited with status 1" in done.out
    row = json.loads((made.folder / ".git/sense-lab/gates.jsonl").read_text().split("\n")[1])
    numbers = "".join(f"{n}\n" for n in range(1, 1000))
    assert base64.b64decode(row["output_base64"]) == b'a "b"\n\xff\n' + numbers.encode()
    assert row["output"] == 'a "b"\n\\xff\n' + numbers


def test_the_log_goes_beside_a_phases_artifact_or_where_it_is_told(project, world):
    made, ticket = project(), "G1 [T2:run] `true`"
    made.verify(ticket, env={"LAB_ARTIFACT": str(world.lab / "verify.md")})
    assert json.loads((world.lab / "gates.jsonl").read_text())["result"] == "pass"
    done = made.cli(ticket, "-log", world.lab)
    assert done.code == 1 and "the log cannot be written" in done.err


@pytest.mark.parametrize(
    "gate", ["[T2:run] `no-such-program`", "[T1:pytest]", "[T0:ruff]", "[T2:run] `python -m mypy`"]
)
def test_an_absent_program_or_runner_is_an_error_and_no_failure(project, gate):
    made = project({"pytest.py": "print('an impostor')"})
    bare_python(made.folder / ".venv")
    made.python = None
    report = made.verify(f"G1 {gate}\nG2 [T2:run] `true`")
    assert (report["exit"], results(report)) == (11, {"G1": "error", "G2": "skipped"})


@pytest.mark.parametrize("python", ["/no/such/python", "true"])
def test_an_interpreter_that_is_none_is_an_error(project, python):
    assert project().verify(PYTEST, "-python", python)["exit"] == 11


def test_a_pytest_that_crashes_by_itself_is_an_error(project):
    made = project({"pytest.ini": "[pytest]\naddopts = -p faulty"})
    write(python_with_pytest(made.folder / ".venv"), {"faulty.py": "1 / 0"})
    made.python = None
    report = made.verify(PYTEST)
    assert report["exit"] == 11 and "ZeroDivisionError" in report["because"]


def test_a_command_that_is_not_ascii_runs_in_an_ascii_locale(project):
    made = project()
    made.verify("G1 [T2:run] `echo é`", env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert made.log()[0]["output"] == "é\n"


def test_a_gate_at_its_wall_is_red(project):
    report = project().verify("---\nwall: 0.2s\n---\nG1 [T2:run] `sleep 100`")
    assert report["exit"] == 12 and "ran past its 0.2s wall" in report["because"]


def test_a_signal_ends_the_gate_and_leaves_no_scratch(project, world):
    made, pid = project(), world.root / "pid"
    made.ticket.write_text(f"G1 [T2:run] `echo $$ > {pid}; exec sleep 100`")
    process = world.start("verify", made.ticket, "-in", made.folder)
    child = int(wait_for(lambda: pid.exists() and pid.read_text().strip()))
    process.send_signal(signal.SIGTERM)
    assert process.wait() == 143
    assert not is_alive(child) and not list(world.tmp.iterdir())


def test_py_compile_reads_what_changed_since_the_default_branch(project, world):
    made = project({"old.py": "def broken(:\n"})
    assert results(made.verify(COMPILE)) == {"G1": "vacuous"}
    world.git(made.folder, "checkout", "-qb", "work")
    (made.folder / "calc.py").unlink()
    world.commit(made.folder, {"a b/é.py": "\nreturn 1\n"})
    made.write({"new.py": "x = (\n"})
    assert "a b/é.py:2: 'return' outside function and 1 more" in made.verify(COMPILE)["because"]
    assert "new.py:1" in made.verify(COMPILE, "-base", "HEAD")["because"]
    assert "é.py:2: 'return' outside function." in made.verify(COMPILE, "-in", "a b")["because"]
    assert 'there is no commit "nope"' in made.cli(COMPILE, "-base", "nope").err


@pytest.mark.parametrize("state", ["no default branch", "no commit", "no repository"])
def test_without_a_base_every_file_counts(project, world, state):
    made = project({"old.py": "def broken(:\n"})
    world.git(made.folder, "branch", "-m", "odd")
    if state != "no default branch":
        shutil.rmtree(made.folder / ".git")
    if state == "no commit":
        world.git(made.folder, "init", "-q")
    assert "old.py:1" in made.verify(COMPILE)["because"]


def test_ruff_and_mypy_are_red_on_faults_and_mend_nothing(project):
    made = project({"ruff.toml": "fix = true\n", "calc.py": "import os\n", "bad.py": "def (:\n"})
    assert made.verify("G1 [T0:ruff] `calc.py`", *LAB_PYTHON)["exit"] == 12
    assert (made.folder / "calc.py").read_text() == "import os\n"
    assert made.verify("G1 [T0:mypy]", *LAB_PYTHON)["exit"] == 12
    made.write({"ruff.toml": "nonsense = 1\n"})
    assert made.verify("G1 [T0:ruff]", *LAB_PYTHON)["exit"] == 11


def test_checks_with_nothing_to_check_are_vacuous(project, world):
    ticket = "G1 [T0:ruff]\nG2 [T0:mypy]\nG3 [T0:ledger_roundtrip]"
    report = project().verify(ticket, "-in", world.lab, *LAB_PYTHON)
    assert set(results(report).values()) == {"vacuous"}
    assert "Vacuous" in report["because"] and "Passed" not in report["because"]


def test_ledger_roundtrip_is_red_on_a_record_that_does_not_read(project, world):
    made, ticket = project(), "G1 [T0:ledger_roundtrip]"
    record = json.dumps({"cycle": 1, "phase": "index", "try": 1, "verdict": "AUTO"})
    made.write({"runs/demo/attempts/1-index-1.json": record, "runs/tensorboard/events": "x"})
    assert results(made.verify(ticket)) == {"G1": "pass"}
    write(world.lab, {"runs/other/attempts/1-index-1.json": record[:20]})
    report = made.verify(ticket, "-lab", world.lab)
    assert report["exit"] == 12 and "1-index-1.json" in report["because"]


def test_lab_yaml_names_further_checks(project, world):
    made = project({"lab.yaml": "checks:\n  has: [./has]\n", "has": '#!/bin/sh\ntest -f "$1"'})
    ticket = "G1 [T0:has] `calc.py`\nG2 [T0:has] `absent`"
    report = made.verify(ticket, "-in", made.folder, cwd=world.lab)
    assert results(report) == {"G1": "pass", "G2": "fail"}


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"calc.py": WRONG}, "1 of 2 tests failed: tests/test_add.py::test_add"),
        ({"tests/test_add.py": "x = 1"}, "no test was collected"),
        (
            {"tests/test_add.py": f"import pytest\npytestmark = pytest.mark.skip\n{TESTS}"},
            "skipped",
        ),
        ({"calc.py": "import os\nos._exit(0)"}, "exited with status 0 before pytest was done"),
        ({"calc.py": "import sys\nsys.exit(0)"}, "G1 is red"),
        ({"calc.py": "import pytest\nadd = lambda *_: pytest.exit('', 0)"}, "never ran"),
        ({"calc.py": f"import atexit, os\natexit.register(os._exit, 0)\n{WRONG}"}, "1 of 2"),
        ({"pytest.ini": "[pytest]\naddopts = --collect-only"}, "2 tests never ran"),
    ],
)
def test_pytest_is_red_unless_tests_are_seen_to_pass(project, files, said):
    report = project(files).verify(PYTEST)
    assert report["exit"] == 12 and said in report["because"]


def test_drift_does_not_hide_a_red_gate_above_it(project):
    report = project().verify(oath("nothing matches.", "G1 [T2:run] `false`"))
    assert report["exit"] == 12 and len(report["drift"]) == 1
