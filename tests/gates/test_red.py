from contextlib import closing

import pytest

from lab.gates.change.forms import Change
from lab.gates.checks.table import CHECKS
from lab.gates.memory import Memory
from lab.gates.red import check_red
from lab.gates.room import Fittings, Rooms
from lab.gates.rungs import in_order, ticket_rungs
from lab.gates.runs import Runs
from lab.gates.ticket.reader import read_ticket
from lab.git.command import Git
from lab.git.revision import Revision, borrow
from lab.store.lab import Lab
from lab.turn.setup import Setup
from tests.gates.project import PYTEST, RIGHT, STEPS, TESTS, TICKET, WRONG

FILE = "tests/test_add.py"


@pytest.fixture
def redness(world, python):
    """What `freeze` makes of the `written` files, on top of those of the `base`."""

    def check(written, base=None, ticket=PYTEST, python=python, is_seen=lambda _: True):
        folder = world.repository(base)
        commits = world.git(folder, "rev-parse", "HEAD"), world.commit(folder, written)
        git = borrow(Git(folder), world.root / "git")
        before, frozen = (Revision(git, commit) for commit in commits)
        (path := world.root / "ticket.md").write_text(ticket)
        read = read_ticket(path)
        change = Change(
            read, in_order(ticket_rungs(read, CHECKS, read.steps)), frozen, frozen, before
        )
        fittings = Fittings(Setup(Lab(world.lab)), world.root / "setup.log", "demo", str(python))
        with closing(Rooms(fittings, Memory())) as rooms:
            return check_red(Runs(change, rooms, before.commit), before, is_seen)

    return check


def test_tests_that_import_code_not_yet_written_are_red(redness):
    found = redness({FILE: TESTS, "tests/steps.py": STEPS}, ticket=TICKET)
    assert [told.partition(" is red")[0] for told in found.red] == ["G2", "The oath"]
    assert found.problems == []


def test_tests_that_pass_already_are_sound_but_not_red_though_an_old_one_fails(redness):
    base = {"calc.py": RIGHT, "tests/test_old.py": "def test(): assert 1 == 2"}
    found = redness({FILE: TESTS}, base)
    assert (found.red, found.problems) == ([], [])
    assert found.outcomes[0].results.ids("failed") == ["tests/test_old.py::test"]


def test_tests_that_pass_already_need_no_assertion(redness):
    found = redness({FILE: "import calc\ndef test_speed(): calc.add(1, 2)"}, {"calc.py": RIGHT})
    assert (found.red, found.problems) == ([], [])


def test_the_failure_of_a_held_out_test_is_not_enough(redness):
    found = redness({FILE: TESTS}, {"calc.py": WRONG}, is_seen=lambda test: "twos" in test)
    assert (found.red, found.problems, found.outcomes[0].result) == ([], [], "fail")


def test_tests_that_cannot_be_run_are_an_error(redness):
    found = redness({FILE: TESTS}, python="/no/python")
    (outcome,) = found.outcomes
    assert (found.red, found.problems, outcome.result) == ([], [], "error")
    assert "no interpreter" in outcome.summary


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({FILE: "def test(:"}, "tests/test_add.py:1: "),
        ({FILE: ""}, "no test was collected"),
        ({FILE: "import calc\ndef test(): calc.add(1, 2)"}, "no test asserts"),
        ({FILE: "def test(nope): assert nope"}, "fixture 'nope' not found"),
        ({"tests/steps.py": STEPS.replace("total is", "sum is")}, 'matches "the total is 42"'),
    ],
)
def test_tests_that_no_code_could_mend_are_a_problem(redness, files, said):
    found = redness({FILE: TESTS} | files, ticket=PYTEST if FILE in files else TICKET)
    assert said in "\n".join(found.problems)
