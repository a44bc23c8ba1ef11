import ast

import pytest

from lab.gates import site
from tests.gates.project import RIGHT, STEPS, WRONG, oath

SUM = "I add 40 and 2. the total is 42."


def test_a_sensor_that_disagrees_is_a_failure_with_its_place(project):
    made, ticket = project({"calc.py": WRONG}), oath(f"{SUM} lost.", "G1 [T2:run] `true`")
    report = made.verify(ticket, "-reviewer", "approve")
    assert (report["exit"], report["gates"][0]["result"]) == (12, "skipped")
    assert report["failure"] == {
        "sentence": "the total is 42",
        "offset": ticket.index("the total"),
        "line": 5,
        "column": 17,
        "expected": 42,
        "actual": 80,
    }
    assert [drift["sentence"] for drift in report["drift"]] == ["lost"]
    text = made.cli(ticket).out
    assert "ticket.md:5:17: failure: the total is 42\n  expected: 42\n  actual:   80" in text


def test_a_sentence_must_match_whole_and_all_drift_is_listed(project):
    lost = ["the total is 42.9", "it is false that the total is 42"]
    ticket = oath(f"{SUM}\n{lost[0]}. it is false that\nthe total is 42. so <!-- prose -->.")
    report = project().verify(ticket, "-reviewer", "reject")
    assert (report["exit"], report["failure"]) == (13, None)
    assert [(d["sentence"], d["line"], d["column"], d["nearest"]) for d in report["drift"]] == [
        (lost[0], 6, 1, "the total is {int}"),
        (lost[1], 6, 20, "the total is {int}"),
    ]
    assert [prose["sentence"] for prose in report["prose"]] == ["so"]


@pytest.mark.parametrize(
    ("sentences", "said"),
    [
        (f"{SUM} the total is 1 <!-- prose -->.", "expected 1, got 42"),
        (f"{SUM}\nthe total is 1\na remark <!-- prose -->", "expected 1, got 42"),
        ("I add 1 and 2\nthe total is 4", "expected 4, got 3"),
        (f"{SUM}\n\nthe total is 42.", "KeyError: 'total'."),
        ("lost.\n\nI sum 1 and 2. the total is 3.", 'after "I sum 1 and 2", which matches no'),
        ("I add 1 and 2. all is well <!-- prose -->.", "no sensor ran"),
    ],
)
def test_an_oath_is_red_unless_its_sensors_ran_and_agreed(project, sentences, said):
    report = project().verify(oath(sentences))
    assert report["exit"] == 12 and said in report["because"]


@pytest.mark.parametrize(
    "source",
    [
        "import os\nos._exit(0)",
        "import os\nadd = lambda *_: os._exit(0)",
        "import sys\nadd = lambda *_: sys.exit(0)",
    ],
)
def test_code_that_exits_early_with_0_does_not_pass(project, source):
    report = project({"calc.py": source}).verify(oath(SUM))
    assert report["exit"] == 12 and report["failure"]["sentence"] == "I add 40 and 2"


def test_sensors_get_every_parameter_but_the_last(project):
    steps = """
from decimal import Decimal
from lab import steps
steps.sensor("{string} in capitals is {string}")(lambda state, text: text.upper())
steps.sensor("half of {int} is {bigdecimal}")(lambda state, n: Decimal(n) / 2)
@steps.sensor("all is well")
async def well(state):
    print("noise")
    return True
steps.sensor("it is empty")(lambda state: {1})
"""
    ticket = oath('"é. b" in capitals is "É. B". half of 3 is 1.5. all is well. it is empty.')
    failure = project({"tests/steps.py": steps}).verify(ticket)["failure"]
    assert (failure["sentence"], failure["expected"]) == ("it is empty", True)
    assert failure["actual"] == "{1}"


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        (f"{STEPS}sensor('the total is {{word}}')(total)", "ticket.md:5:17: "),
        (f"{STEPS}sensor('it is {{colour}}')(total)", "is not a Cucumber Expression"),
        (None, "ticket.md:2: there are no steps at tests/steps.py"),
    ],
)
def test_ambiguous_malformed_or_absent_steps_are_an_error(project, steps, said):
    done = project({"tests/steps.py": steps}).cli(oath(SUM))
    assert done.code == 1 and said in done.err


@pytest.mark.parametrize("own", [{}, {"lab/steps.py": "OWN = 1"}])
def test_the_projects_own_package_may_be_called_lab(project, own):
    steps = STEPS.replace("import calc", "from lab import calc")
    made = project({"lab/__init__.py": "\n", "lab/calc.py": RIGHT, "other.py": steps, **own})
    assert made.verify(oath(SUM), "-steps", "other.py")["exit"] == 0


def test_what_runs_in_the_projects_interpreter_is_python_3_6():
    for path in (*site.CHILDREN.glob("*.py"), site.CHILDREN.parent.parent / "steps.py"):
        tree = ast.parse(path.read_text(), feature_version=(3, 6))
        # An annotation that is evaluated must not subscript a built-in type or use `|`.
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        hints = [
            hint for f in functions for hint in (f.returns, *(a.annotation for a in f.args.args))
        ]
        hints += [node.annotation for node in tree.body if isinstance(node, ast.AnnAssign)]
        for hint in filter(None, hints):
            assert not ast.unparse(hint).startswith(("list[", "dict[", "tuple[", "set[")), path
            assert not isinstance(hint, ast.BinOp), path
