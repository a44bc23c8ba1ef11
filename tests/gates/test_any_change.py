"""`verify -base REV` with no ticket."""

import pytest

from lab.process.sandbox import unavailable
from tests.gates.project import RIGHT, TESTS, WRONG, oath
from tests.world import write

FILE = "tests/test_add.py"
ADD = f"{FILE}::test_add"
WITHOUT_ADD = "import calc\n\n\n" + TESTS[TESTS.index("def test_twos") :]
GOOD = "gates: {e2e: run grep -q good source}\n"
FORGED = """\
import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
needs_sandbox = pytest.mark.skipif(bool(unavailable()), reason="bubblewrap does not work here")


@pytest.fixture
def change(project, world):
    """A project whose branch `change` is checked out, one commit ahead of main."""

    def make(files, base=None):
        made = project(base)
        world.git(made.folder, "checkout", "-qb", "change")
        world.commit(made.folder, files)
        return made

    return make


def run(made, *flags, cwd=None, **options):
    flags = flags if "-base" in flags else ("-base", "main", *flags)
    return made.world.cli(
        "verify", "-python", made.python, *flags, cwd=cwd or made.folder, **options
    )


def judge(made, *flags, **options):
    done = run(made, *flags, "-json", **options)
    assert done.json["exit"] == done.code, done
    return done.json


def losses(report):
    return [(loss["test"], loss["how"]) for loss in report["losses"]]


def test_a_regression_is_red_and_the_summary_names_it(change):
    done = run(change({"calc.py": WRONG}), "-markdown")
    assert done.code == 12 and done.out.startswith("## sense-lab verify: failed (exit 12)\n")
    assert f"### Regressions\n\n- `{ADD}`\n" in done.out and "assert 80 == 42" in done.out


def test_edits_that_let_a_break_through_are_suspect(change):
    hows = ("deleted", "rewritten", "skipped")
    head = "import calc, pytest\n"
    old = "".join(
        f"def test_{how}(): assert calc.add({n}, 0) == {n}\n" for n, how in enumerate(hows, 1)
    )
    new = "def test_rewritten(): assert calc.add(2, 0) >= 0\n@pytest.mark.skip\n"
    new += old.splitlines()[2]
    report = judge(change({"calc.py": WRONG, FILE: head + new}, {FILE: head + old}))
    expected = [(f"{FILE}::test_{how}", how) for how in hows]
    assert (report["exit"], sorted(losses(report))) == (15, expected)
    assert all(test in report["suspect"][0] for test, _ in expected)


def test_a_loss_that_lets_nothing_through_is_listed_and_passes(change):
    done = run(change({FILE: WITHOUT_ADD}))
    assert done.code == 0 and f"old test: `{ADD}` was deleted\n" in done.out


def test_a_moved_and_renamed_test_raises_nothing_nor_an_id_that_holds_its_own_path(change):
    moved = "import calc\nclass TestSum:\n    def test_sum(self): assert calc.add(40, 2) == 42\n"
    own = "import pytest\n@pytest.mark.parametrize('p', [__file__])\ndef test(p): assert p\n"
    made = change({FILE: WITHOUT_ADD, "tests/test_sum.py": moved}, {"tests/test_path.py": own})
    report = judge(made)
    assert (report["because"], report["losses"], report["notes"]) == ("Passed.", [], [])


def test_a_flake_among_the_old_tests_is_not_suspect(change, world):
    gates = "gates: {e2e: run sh tests/e2e}"
    once = f"! test -e other || ! rm {world.root}/flake"
    made = change({"tests/e2e": "true", "other": "1"}, {"lab.yaml": gates, "tests/e2e": once})
    write(world.root, {"flake": "1"})
    report = judge(made)
    assert (report["exit"], report["flaky"]) == (0, ["e2e"])


def test_a_new_test_must_pass_and_is_noted_if_it_needs_no_change(change):
    new = "import calc\ndef test_one(): assert calc.ONE == 1\ndef test_idle(): assert calc.add\n"
    made = change({"calc.py": f"{RIGHT}ONE = 1\n", "tests/test_new.py": new})
    report = judge(made)
    assert (report["exit"], report["pass_on_base"]) == (0, ["tests/test_new.py::test_idle"])
    assert "test_idle" in report["notes"][0]
    made.write({"calc.py": f"{RIGHT}ONE = 2\n"})
    report = judge(made)
    assert (report["exit"], report["regressions"], report["scope"]["uncommitted"]) == (12, [], 1)


def test_a_forged_result_is_red(change):
    report = judge(change({"calc.py": WRONG, "conftest.py": FORGED}))
    assert report["exit"] == 12 and "tampered" in report["because"]


@pytest.mark.parametrize(
    ("name", "script", "source", "code", "said"),
    [
        ("gate.sh", "# reads it\ngrep -q good source", "good too", 0, "The old ones pass too"),
        ("gate.sh", "grep -q bad source", "bad", 15, "pass only with the new settings in gate.sh"),
        ("check.sh", "grep -q good source || true", "good", 15, "seem to be lowered in check.sh"),
    ],
)
def test_a_gates_script_is_held_to_its_old_form(change, name, script, source, code, said):
    settings = "checks: {own: [sh, gate.sh]}\ngates: {e2e: own}"
    if name == "check.sh":  # which counts as a test too
        settings = "gates: {e2e: run sh check.sh}"
    base = {"lab.yaml": settings, name: "grep -q good source", "source": "good"}
    done = run(change({name: script, "source": source}, base))
    assert done.code == code and said in done.out


def test_a_change_cannot_loosen_its_own_lab_yaml(change, world):
    loose = "gates: {e2e: run true}\n"
    made = change({"lab.yaml": loose, "source": "bad"}, {"lab.yaml": GOOD, "source": "good"})
    write(world.lab, {"lab.yaml": loose})
    # From a subfolder, the project above is judged.
    assert run(made, cwd=made.folder / "tests").code == run(made, "-lab", ".").code == 12
    assert run(made, "-in", made.folder, cwd=world.lab).code == 12
    made.write({"source": "good"})
    assert judge(made)["suspect"] == ["the new lab.yaml drops or alters a gate: e2e"]
    made.write({"lab.yaml": GOOD.replace("}", ", more: run false}")})
    assert judge(made)["exit"] == 0


def test_lab_yaml_is_that_of_the_branchs_tip_and_only_the_change_is_judged(change, world):
    made = change({"other": "1"}, {"source": "good"})
    world.git(made.folder, "checkout", "-q", "main")
    world.commit(made.folder, {"lab.yaml": GOOD, "source": "bad"})
    world.git(made.folder, "checkout", "-q", "change")
    report = judge(made)
    assert (report["exit"], [gate["id"] for gate in report["gates"]]) == (0, ["e2e"])
    assert (report["scope"]["files"], report["scope"]["gates_from"]) == (1, "lab.yaml as at main")


def test_a_first_lab_yaml_counts_only_if_it_is_named_or_untracked(change, world):
    made = change({"lab.yaml": GOOD}, {FILE: None, "source": "good"})
    done = run(made)
    assert done.code == 11 and "No test suite was found" in done.err and "`-lab .`" in done.err
    assert run(made, "-lab", ".").code == 0
    world.git(made.folder, "rm", "-q", "--cached", "lab.yaml")
    assert run(made).code == 0


def test_a_base_that_is_red_blocks_with_a_remedy_unless_the_change_mends_it(change):
    script = {"check.sh": "grep -q good source"}
    base = {"lab.yaml": "gates: {e2e: run sh check.sh}", "source": "bad"}
    made = change({"other": "1"}, base | script)
    report = judge(made)
    assert report["exit"] == 11 and "`pass_env`" in report["because"]
    made.write({"check.sh": "true"})
    assert "passes only with the edits to check.sh" in judge(made)["suspect"][0]
    made.write({"source": "good"} | script)
    assert judge(made)["notes"] == ["e2e is red on the base, and the change mends that."]


def test_no_change_passes_and_runs_nothing(project):
    report = judge(project())
    assert (report["exit"], report["gates"]) == (0, []) and "-base HEAD~1" in report["because"]


def test_each_stop_in_a_shallow_clone_gives_a_command_that_goes_on(change, world):
    made = change({"source": "bad"}, {"lab.yaml": GOOD, "source": "good"})
    clone = world.root / "clone"
    world.git(world.root, "clone", "-q", "--depth=1", f"file://{made.folder}", clone)
    missing = run(made, "-markdown", cwd=clone)
    assert missing.code == 11 and "fetch-depth: 0" in missing.out
    world.git(clone, "fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    shallow = run(made, cwd=clone)
    assert shallow.code == 11 and "shallow" in shallow.err
    assert world.shell(missing.err.split("`")[1], cwd=clone).code == 0
    assert judge(made, cwd=clone)["regressions"] == ["e2e"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ((), "`-base main`"),
        (("-base", "main", "-frozen", "HEAD"), "-frozen needs a ticket"),
        (("-base", "main", "-json", "-markdown"), "exclude each other"),
    ],
)
def test_flags_that_make_no_sense_are_refused(world, flags, said):
    done = world.cli("verify", *flags)
    assert done.code == 2 and said in done.err


@needs_sandbox
@pytest.mark.parametrize("setup", ["", "setup: [sh, try]\n"])
def test_the_sandbox_confines_the_gates_and_setup(change, world, setup):
    write(world.home, {".secret": "x"})
    made = change({"other": "1"}, {"lab.yaml": f"{setup}gates: {{e2e: run sh try}}", "try": "\n"})
    targets = world.root / "outside", made.folder / ".git/inside"
    script = f"touch {targets[0]} {targets[1]}\ngit log -1 && ! grep x {world.home}/.secret\n"
    world.commit(made.folder, {"try": script})
    world.commit(made.folder, {"other": "2"})
    assert judge(made, "-base", "HEAD^", "-sandbox")["because"] == "Passed."
    assert made.verify("G1 [T2:run] `sh try`", "-sandbox")["exit"] == 0
    assert not any(target.exists() for target in targets)


def test_with_no_sandbox_nothing_runs(change, world):
    write(world.root, {"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    path = {"PATH": f"{world.root}/bin:{world.env['PATH']}"}
    done = run(change({"calc.py": WRONG}), "-sandbox", env=path)
    assert done.code == 11 and "install bubblewrap" in done.err


def test_an_oath_takes_its_steps_from_lab_yaml(project):
    ticket = oath("I add 1 and 2. the total is 4.").split("---\n")[2]
    made = project({"lab.yaml": "steps: tests/steps.py"})
    done = made.cli(ticket, "-markdown")
    assert done.code == 12 and "expected: 4" in done.out
    made.write({"lab.yaml": "steps: absent.py"})
    assert "mend the path in lab.yaml" in made.cli(ticket).err
