"""A line for each turn of a study that is running."""

from lab.bench.study.design import Design
from lab.bench.study.member import StudyRun
from lab.crank import Turn
from lab.formats import brief
from lab.views.position import headline


class Ticker:
    def __init__(self, design: Design) -> None:
        self.total = len(design.planned)
        self.owed = {each.key for each in design.to_run}

    def line(self, turn: Turn) -> str:
        run = StudyRun(turn.state)
        if not (run.result and turn.attempt):
            return headline(turn)
        self.owed.discard(run.key)
        who = ", ".join(filter(None, (run.scenario.name, run.arm.subject, run.arm.model)))
        said = f"{'void: ' if run.result.void else ''}{brief(turn.attempt.table)}"
        return f"[{self.total - len(self.owed)}/{self.total}] {who}: {said}"
