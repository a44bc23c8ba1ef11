import pytest

from lab.gates.options import Options
from lab.gates.red import check_red
from lab.gates.ticket.reader import read_ticket
from tests.gates.project import RIGHT, STEPS, TICKET


def redness(made, python=None):
    made.ticket.write_text(TICKET)
    options = Options(folder=made.folder, python=python or str(made.python))
    return check_red(read_ticket(made.ticket), options)


def results(found):
    return {outcome.result for outcome in found.outcomes}


def test_tests_that_import_code_not_yet_written_are_red(project):
    found = redness(project({"calc.py": None}))
    assert (results(found), found.problems, found.blocked) == ({"fail"}, (), None)


def test_tests_that_pass_already_are_sound_but_not_red(project):
    found = redness(project({"calc.py": RIGHT}))
    assert (results(found), found.problems, found.blocked) == ({"pass"}, (), None)


def test_tests_that_cannot_be_run_are_blocked(project):
    found = redness(project(), "/no/python")
    assert not found.problems and "no interpreter" in found.blocked


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"tests/test_add.py": "def test(:"}, "tests/test_add.py:1: "),
        ({"tests/test_add.py": None}, "no test was collected"),
        ({"tests/test_add.py": "import calc\ndef test(): calc.add(1, 2)"}, "no test asserts"),
        ({"tests/test_add.py": "def test(nope): assert nope"}, "fixture 'nope' not found"),
        ({"tests/steps.py": STEPS.replace("total is", "sum is")}, 'matches "the total is 42"'),
    ],
)
def test_tests_that_no_code_could_mend_are_a_problem(project, files, said):
    found = redness(project({"calc.py": None, **files}))
    assert found.blocked is None and said in "\n".join(found.problems)
