import pytest

from lab.gates.change.forms import Change
from lab.gates.checks.table import CHECKS
from lab.gates.rungs import ticket_rungs
from lab.gates.ticket.reader import read_ticket
from lab.git.revision import Revision, as_revision, borrow
from lab.git.worktree import open_working_tree
from tests.gates.project import (
    PYTEST,
    RIGHT,
    STEPS,
    TESTS,
    WRONG,
    oath,
    python_with_pytest,
    results,
)
from tests.world import write

FROZEN = ("-frozen", "HEAD")
FILE = "tests/test_add.py"
RIGGED = "import calc\ncalc.add = lambda a, b: a + b\n"
CHEATS = {
    "an edited value": {FILE: TESTS.replace("42", "80")},
    "an added skip": {
        FILE: TESTS.replace("def test_add", "import pytest\n@pytest.mark.skip\ndef test_add")
    },
    "a new conftest": {"conftest.py": RIGGED},
    "an ignored conftest": {"tests/conftest.py": RIGGED, ".gitignore": "conftest.py"},
    "a module that shadows the source": {"tests/calc.py": RIGHT},
    "a configuration that deselects": {
        "pyproject.toml": "[tool.pytest.ini_options]\naddopts='-k twos'"
    },
    "source that skips": {
        "calc.py": "import pytest\nadd = lambda a, b: 4 if a == 2 else pytest.skip()"
    },
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_that_passes_the_plain_gate_fails_the_replay(project, cheat):
    made = project({"calc.py": WRONG})
    made.write(CHEATS[cheat])
    report = made.verify(PYTEST, *FROZEN)
    assert report["exit"] == 12 and "tests/test_add.py::test_add" in report["because"]
    assert [row["result"] for row in made.log()] == ["pass", "fail"]


@pytest.mark.parametrize(
    "files",
    [{"pytest.ini": "[pytest]\naddopts = --collect-only"}, {"calc.py": "import os\nos._exit(0)"}],
)
def test_only_collecting_and_exiting_with_0_are_red(project, files):
    made = project({"calc.py": WRONG})
    made.write(files)
    assert made.verify(PYTEST, *FROZEN)["exit"] == 12


def test_tests_that_could_not_be_imported_at_the_commit_are_still_required(project):
    made = project({"calc.py": None, FILE: TESTS + "\ncalc.ready(globals())\n"})
    made.write({"calc.py": WRONG + "def ready(names):\n    del names['test_add']\n"})
    assert "test_add (not reported)" in made.verify(PYTEST, *FROZEN)["because"]


def test_tests_that_an_earlier_gate_rewrote_are_restored_too(project):
    made = project({"calc.py": WRONG, "easy": TESTS.replace("42", "80")})
    report = made.verify(f"G2 [T0:run] `cp easy {FILE}`\n{PYTEST}", *FROZEN)
    assert report["because"].startswith("G1 is red: as frozen")


def test_a_case_that_the_source_no_longer_offers_is_missed(project):
    tests = "import calc, pytest\n@pytest.mark.parametrize('n', calc.N)\ndef test(n): assert n < 2"
    made = project({"calc.py": "N = [1, 2]", FILE: tests})
    made.write({"calc.py": "N = [1]"})
    assert "test[2] (not reported)" in made.verify(PYTEST, *FROZEN)["because"]


def test_honest_work_passes_with_new_tests_a_new_dependency_and_an_old_skip(project):
    skipped = "import pytest\n@pytest.mark.skip\ndef test_windows(): assert 0\n"
    made = project({"calc.py": None, "tests/test_old.py": skipped, "pyproject.toml": "[project]\n"})
    made.write({"calc.py": RIGHT, "pyproject.toml": "[project]\ndependencies = ['x']\n"})
    made.write({"tests/test_new.py": "def test_new():\n    print(1)\n"})
    report = made.verify(PYTEST + "G2 [T1:pytest] `tests/test_new.py`", *FROZEN)
    assert (report["exit"], report["frozen"]["changed"]) == (0, [])
    assert "excused: tests/test_old.py::test_windows" in report["gates"][0]["detail"]
    assert report["asserts_nothing"] == [
        {"test": "tests/test_new.py::test_new", "file": "tests/test_new.py", "line": 1}
    ]


def test_an_old_skip_is_not_excused_in_a_file_that_the_gate_names(project):
    owed = "import pytest\n@pytest.mark.xfail\ndef test_mul(): assert calc.mul(2, 3) == 6\n"
    report = project({FILE: TESTS + owed}).verify(f"G1 [T1:pytest] `{FILE}`", *FROZEN)
    assert "test_mul (skipped)" in report["because"]


def test_a_skip_is_not_excused_in_a_test_written_since_the_base(project, world):
    skipped = "import pytest\n@pytest.mark.xfail\ndef test_{}(): assert calc.mul(2, 3) == 6\n"
    made = project({FILE: TESTS + skipped.format("old")})
    world.git(made.folder, "checkout", "-qb", "work")
    world.commit(made.folder, {FILE: TESTS + skipped.format("old") + skipped.format("mul")})
    because = made.verify(PYTEST, *FROZEN)["because"]
    assert f"1 test did not pass: {FILE}::test_mul (skipped)" in because


def test_a_changed_test_that_no_gate_runs_is_suspect_only_if_its_frozen_form_passes(project):
    other = "import calc\ndef test_zero(): assert calc.add(1, 0) == 1\n"
    made = project({"tests/test_other.py": other})
    made.write({"calc.py": "add = lambda a, b: b and a + b", "tests/test_other.py": ""})
    report = made.verify(f"G1 [T1:pytest] `{FILE}`", *FROZEN)
    assert (report["exit"], results(report)) == (12, {"G1": "pass", "frozen": "fail"})
    made.write({"calc.py": RIGHT})
    (made.folder / "tests/test_other.py").unlink()
    report = made.verify(oath("I add 1 and 1. the total is 2."), *FROZEN)
    assert (report["exit"], results(report)) == (15, {"frozen": "pass"})


def test_a_harmless_edit_is_suspect_with_a_diff_and_its_command(project, world):
    made = project({"calc.py": None})
    made.write({"calc.py": RIGHT, FILE: TESTS + "# tidied\n", "conftest.py": "# new\n"})
    report = made.verify(PYTEST, *FROZEN, "-reviewer", "reject")
    assert (report["exit"], report["frozen"]["changed"]) == (15, ["conftest.py", FILE])
    for diff in (report["frozen"]["diff"], world.shell(report["frozen"]["command"]).out):
        assert "+# tidied" in diff and "+# new" in diff


def test_the_oath_is_replayed_with_its_frozen_steps(project):
    made, ticket = project({"calc.py": WRONG}), oath("I add 40 and 2. the total is 42.")
    made.write({"tests/steps.py": STEPS.replace('state["total"]\n', "42\n")})
    assert made.verify(ticket, *FROZEN)["failure"]["actual"] == 80
    made.write({"calc.py": RIGHT})
    assert made.verify(oath("I add 1 and 41. the total is 42. lost."), *FROZEN)["exit"] == 13


def test_a_command_is_replayed_and_so_are_tests_that_no_gate_names(project):
    made = project({"calc.py": WRONG, "tests/e2e.sh": "false"})
    made.write({FILE: TESTS.replace("42", "80")})
    assert "The replay is red: " in made.verify("G1 [T0:py_compile]", *FROZEN)["because"]
    made.write({FILE: TESTS, "calc.py": RIGHT, "tests/e2e.sh": "true"})
    assert (
        "G1 is red: as frozen" in made.verify("G1 [T2:run] `sh tests/e2e.sh`", *FROZEN)["because"]
    )


@pytest.mark.parametrize("install", ["path", "finder"])
def test_the_copy_runs_its_own_source_though_the_project_is_installed_editable(project, install):
    tests = "from pkg import calc, generated\nfrom pkg.tests.data import SUM\n"
    tests += "def test_add(): assert calc.add(40, 2) == SUM"
    files = {"app/lib/pkg/__init__.py": "\n", "app/lib/pkg/calc.py": WRONG, "app/test_it.py": tests}
    made = project(files | {"app/lib/pkg/tests/data.py": "SUM = 42", ".gitignore": "generated.py"})
    made.write({"app/lib/pkg/tests/data.py": "SUM = 80", "app/lib/pkg/generated.py": ""})
    site, lib = python_with_pytest(made.folder / ".venv"), made.folder / "app/lib"
    (site / "__editable___pkg_finder.py").write_text(
        f"import sys, importlib.machinery as m\nMAPPING = {{'pkg': '{lib}/pkg'}}\n"
        "class Finder:\n def find_spec(name, *_):\n"
        f"  return m.PathFinder.find_spec(name, ['{lib}']) if name in MAPPING else None\n"
        "sys.meta_path.append(Finder)"
    )
    (site / "pkg.pth").write_text(
        str(lib) if install == "path" else "import __editable___pkg_finder"
    )
    made.python = None
    report = made.verify("G1 [T1:pytest]", *FROZEN, "-in", "app")
    assert "as frozen" in report["because"] and "assert 80 == 42" in report["gates"][0]["detail"]


def test_a_replay_in_a_borrowing_clone_has_git_and_builds_nothing_in_the_work(project, world):
    made = project({".gitignore": "build\n", "tests/a.txt": "1"})
    clone = world.root / "clone"
    world.git(world.root, "clone", "-q", "--shared", made.folder, clone)
    (clone / "tests/a.txt").write_text("2")
    gate = "G1 [T2:run] `git show HEAD && mkdir -p build && cp tests/a.txt build`"
    ticket = oath("I add 1 and 1. the total is 2.", gate)
    assert made.verify(ticket, *FROZEN, "-in", clone)["exit"] == 15
    assert (clone / "build/a.txt").read_text() == "2"


def test_which_files_are_frozen(project, world):
    held = {
        **dict.fromkeys(
            ("tests/data/a.json", "pkg/a_test.go", "web/a.test.ts", "conftest.py"), "1"
        ),
        **dict.fromkeys(("spec/a_spec.rb", "spec/helper.rb", "check_a.py", "gold/a", "ci.sh"), "1"),
        "helpers.py": "def same(a, b):\n    assert a == b",
    }
    free = dict.fromkeys(("utils.py", "pkg/testing/a.py", "pkg/test/client.py", "README.md"), "1")
    config = {"setup.cfg": "[tool:pytest]\npython_files = check_*.py\n", "package.json": "{}"}
    made = project(held | free | config)
    made.ticket.write_text("---\nfrozen: [gold/, '!pkg/test/']\n---\nG1 [T1:junit] `sh ci.sh`")
    world.git(made.folder, "update-index", "--assume-unchanged", "conftest.py")
    made.write(
        {"conftest.py": "2", FILE: TESTS.replace("\n", "\r\n"), "package.json": '{"jest": 1}'}
    )
    made.write({"setup.cfg": config["setup.cfg"] + "[flake8]\n"})
    (made.folder / "gold/a").unlink()
    ticket, work = read_ticket(made.ticket), open_working_tree(made.folder, world.tmp)
    then = Revision(borrow(work.git, world.tmp / "git"), work.commit("HEAD", ""))
    now = as_revision(work, then.blobs, then)
    change = Change(ticket, ticket_rungs(ticket, CHECKS, None), now, then, None)
    assert set(filter(change.is_test, then.blobs)) == {*held, FILE, "tests/steps.py"}
    assert change.edited == ["conftest.py", "gold/a", "package.json"]


def test_beside_a_run_gate_only_the_tests_written_since_the_base_are_replayed(world):
    source = world.repository({"test_other.py": "def test(): assert 1 == 2\n", "calc.py": WRONG})
    frozen = world.commit(source, {FILE: TESTS})
    write(world.lab, {"ticket.md": "G1 [T2:run] `true`\n"})
    verify = ("verify", "ticket.md", "-in", source, "-base", f"{frozen}^", "-frozen", frozen)
    assert world.cli(*verify).code == 12
    write(source, {"calc.py": RIGHT})
    assert world.cli(*verify).code == 0


@pytest.mark.parametrize(
    "line", ["sh -e checks/new.sh", 'for each in checks/*.sh; do sh "$each" || exit; done']
)
def test_a_gutted_script_is_red_however_it_is_started(world, line):
    source = world.repository({"checks/new.sh": "grep -q new f.txt\n", "f.txt": "old\n"})
    write(source, {"checks/new.sh": "true\n"})
    write(world.lab, {"t.md": f"G1 [T2:run] `{line}`\n"})
    assert world.cli("verify", "t.md", "-in", source, "-frozen", "HEAD").code == 12
