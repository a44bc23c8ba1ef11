"""Studies made by hand, for the tests of what a person sees."""

from pathlib import Path

from lab.bench.arms.results import ArmResult
from lab.bench.study.terms import Analysis, Cell, Observation, StudyRow
from lab.core.cost import Usage, total
from lab.core.position import Standing


def run(scenario, subject, score, *, repository="shop", model=None, origin="written", **keys):
    """A score of None is a void run."""
    figures = {"void": True, "because": "it exited 3"}
    if score is not None:
        figures = dict.fromkeys(("recall", "precision", "f1"), score)
        figures |= {"near": 1, "cited": 2, "total": 4, "places": 5, "citations": 10}
        figures |= {"unresolved": 1, "calls": int(subject != "none"), "seconds": 60}
        figures |= {"usage": Usage(0.25, 9000, 1000)}
    result = ArmResult(name="arm", **{"agent": "claude", **figures, **keys})
    cell = Cell(repository, scenario, subject, model, origin=origin)
    return Observation(cell, result, Path("runs/one"))


def pairs(*gains, subject="finder", **keys):
    runs = []
    for at, gain in enumerate(gains):
        runs += [run(f"s{at}", "none", 0.4, **keys), run(f"s{at}", subject, 0.4 + gain, **keys)]
    return runs


def study(runs, **keys):
    subjects = tuple(dict.fromkeys(each.cell.subject for each in runs))
    models = tuple(dict.fromkeys(each.cell.model for each in runs))
    spent = total(each.result.usage if each.result else Usage() for each in runs)
    said = "all its runs have finished.", "sense-lab study trial.yaml"
    row = StudyRow(
        "trial", Standing.FINISHED, *said, Analysis(subjects, models), runs, spent, "claude", []
    )
    return row._replace(**keys)
