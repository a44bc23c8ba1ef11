import os
from pathlib import Path
from typing import Any

import click

from lab.agents.confinement import missed_sandbox
from lab.bench.study.comparison import Comparison, comparisons_of
from lab.bench.study.design import Design, design_of
from lab.bench.study.forecast import forecast_of, leaks, obstacles_to, require_prices, row_ahead
from lab.bench.study.night import run_study
from lab.bench.study.terms import OUTCOMES, StudyRow
from lab.cli.asking import agrees, can_ask
from lab.cli.notices import Herald
from lab.cli.output import emit, note, say
from lab.cli.verb import AGENT_HELP, allowance_flags, flag, json_flag, lab_flag, settings_of, verb
from lab.core.position import Standing
from lab.crank import Turn
from lab.formats import Exit, suggest
from lab.store.files import shown
from lab.store.lab import Lab
from lab.turn.invocation import as_flags, invoke, limit_flags
from lab.turn.limits import allowance_of
from lab.turn.many import Pace
from lab.views.study.data import study_data
from lab.views.study.preview import preview_data, preview_text
from lab.views.study.progress import Ticker
from lab.views.study.sheet import check_csv, write_csv
from lab.views.study.text import result_text
from lab.views.study.wording import title

EXAMPLE = """\
sense-lab study study.yaml -agent claude -show
sense-lab study study.yaml -agent claude -jobs 4 -budget 40 -yes -csv runs.csv
sense-lab study versions.yaml -yes -expect helps,equivalent"""
EXITS = {
    3: "finished: every run has a result, or is void",
    4: "parked: a budget or -for is spent, or a person stopped it",
    5: "waiting: for consent",
    6: "unusable: an agent wrote where it may not (7, 8: a run died or stalled)",
    9: "ready: -show only",
    10: "busy: another command is running this study",
    11: "blocked: some runs could not be tried; nothing is charged",
    12: "failed: an outcome is not one of those in -expect",
    130: "interrupted (143 for TERM); nothing is charged",
}


def _as_outcomes(_ctx: click.Context, _param: click.Parameter, given: tuple[str, ...]) -> list[str]:
    outcomes = " ".join(given).lower().replace(",", " ").split()
    # An unset variable in a CI script must not turn the check off.
    for word in outcomes or given:
        if word not in OUTCOMES:
            raise click.BadParameter(f'"{word}" is no outcome. {suggest(word, OUTCOMES)}')
    return outcomes


@verb(EXAMPLE, EXITS)
@click.argument("file", metavar="FILE", type=click.Path())
@flag("show", "preview", help="Print the scenarios, the runs and their likely cost. Write nothing.")
@flag("yes", help="Consent to the study as it now reads.")
@flag("csv", "sheet", metavar="FILE", type=click.Path(), help="Also write one row for each run.")
@flag(
    "expect",
    metavar="OUTCOME",
    multiple=True,
    callback=_as_outcomes,
    help=f"Exit 12 for any other outcome. One or more of {','.join(OUTCOMES)}.",
)
@flag("retry", help="Run the void runs again.")
@flag("jobs", metavar="N", type=click.IntRange(1), help="How many runs at once. Default: 1.")
@flag("on", metavar="ADDRESS", help="Run on this Dask scheduler, tcp://HOST:PORT.")
@flag("wait", help="When blocked, sleep and try again for 8 hours, not for 7 seconds.")
@allowance_flags("the study")
@flag("agent", metavar="NAME", help=f"{AGENT_HELP} Remembered.")
@flag("id", "name", metavar="NAME", help="The study's name. Default: that of FILE.")
@json_flag
@lab_flag
def command(
    file: str,
    preview: bool,
    yes: bool,
    sheet: str | None,
    expect: list[str],
    retry: bool,
    jobs: int | None,
    on: str | None,
    wait: bool,
    budget: float | None,
    seconds: float,
    agent: str | None,
    name: str | None,
    as_json: bool,
    lab: Lab,
) -> int:
    """Estimate how much a tool helps an agent, with an interval.

    The same command goes on after any stop, and repeats no run that has finished.
    """
    table = None if sheet is None else _csv_path(lab, sheet)
    design = design_of(lab, settings_of(lab), file, name, agent)
    states = [run.state for run in design.runs]
    allowance = allowance_of(states, budget, seconds)
    require_prices(design, allowance)
    flags = as_flags(id=name, agent=agent, jobs=jobs, on=on, wait=wait, csv=sheet)
    flags += as_flags(expect=",".join(expect)) + limit_flags(None, allowance.seconds)
    again = invoke(lab, "study", file, *flags)
    for remark in (*design.notes, *leaks(design)):
        note(remark)

    obstacles = [] if on else obstacles_to(design)  # a worker speaks for its own machine
    if preview or obstacles or design.needs_consent:
        # A budget is remembered only from the start on.
        row = _at_the_start(design, preview, obstacles, [again, *limit_flags(budget, None)])
        ahead = forecast_of(design, allowance)
        plan = preview_text(design, ahead, row)
        data = study_data(row, []) | preview_data(design, ahead)
        if preview or obstacles or not (yes or can_ask()):
            return _end(data, plan, as_json)
        if yes:
            note(plan)
        elif not agrees(plan, "Start?"):
            return _end(data, "", as_json)
        allowance = allowance_of(states, budget, seconds)  # the clock starts now

    herald = _StudyHerald(design, as_json)
    if design.to_run and not on and (unconfined := missed_sandbox(design.agent)):
        herald.note_once(unconfined)
    how = "with -yes" if yes else "on a terminal"
    with herald.through_the_night(study=design.name):
        row = run_study(design, how, Pace(jobs, on, wait), allowance, herald, again, retry)
    return _report(row, expect, table, herald)


class _StudyHerald(Herald):
    def __init__(self, design: Design, as_json: bool) -> None:
        super().__init__(design.lab, design.settings, as_json, in_passing=True)
        self.headline = Ticker(design).line

    def turn(self, turn: Turn) -> None:
        """A limit or a stop parks every run that is left, and the last line says so once."""
        if turn.state.history.stop and not (turn.attempt or turn.error):
            self.has_turned = True
        else:
            super().turn(turn)


def _csv_path(lab: Lab, typed: str) -> Path:
    if typed in ("", "-"):
        raise click.UsageError("-csv needs the name of a file, such as runs.csv.")
    path = Path(os.path.expanduser(typed))
    check_csv(lab, path)
    return path


def _at_the_start(
    design: Design, preview: bool, obstacles: list[str], words: list[str]
) -> StudyRow:
    """`words` are the command that would start it."""
    start = " ".join(words)
    consent = f"{start} -yes" if design.needs_consent else start
    if preview:
        because = " ".join(("nothing was launched.", *obstacles))
        return row_ahead(design, Standing.READY, because, consent)
    if obstacles:
        return row_ahead(design, Standing.BLOCKED, " ".join(obstacles), start)
    return row_ahead(design, Standing.WAITING, "it needs your consent.", consent)


def _report(row: StudyRow, expected: list[str], table: Path | None, herald: Herald) -> int:
    comparisons = comparisons_of(row)
    data = study_data(row, comparisons) | _disappointment(comparisons, expected)
    if herald.has_turned and row.standing != Standing.INTERRUPTED:
        herald.send(data)
    if table:
        note(f"Wrote {shown(write_csv(herald.lab, table, row))}.")
    return _end(data, result_text(row, comparisons), herald.as_json)


def _disappointment(comparisons: list[Comparison], expected: list[str]) -> dict[str, Any]:
    """The keys that differ if an outcome is not among those `expected`."""
    others = [f"{title(c)} is {c.outcome}" for c in comparisons if c.outcome not in expected]
    if not (expected and others):
        return {}
    because = f"-expect says {' or '.join(expected)}, but {'; '.join(others)}."
    return {"standing": Exit.FAILED.name.lower(), "exit": Exit.FAILED, "because": because}


def _end(data: dict[str, Any], text: str, as_json: bool) -> int:
    if as_json:
        emit(data)
    else:
        verb = "has" if data["exit"] == Exit.FAILED else "is"
        standing = f"{data['study']} {verb} {data['standing']}: {data['because']}"
        say(f"{text}\n\n{standing}\nNext: {data['next']}".lstrip())
    return int(data["exit"])
