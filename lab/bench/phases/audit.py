"""What can be said against a scenario without launching an arm."""

from lab.bench.scenario import FEWEST_FILES, GoldRow, Scenario
from lab.bench.scoring.paths import Paths
from lab.formats import brief, counted
from lab.git.pin import Pin


def faults(scenario: Scenario, pin: Pin, hint: str) -> list[str]:
    """Gold rows that are no lines at the pin, and prompts that name a gold file."""
    paths = Paths(pin.files)
    found = [fault for row in scenario.gold if (fault := _row_fault(row, pin, paths))]
    found += [
        f"{step.where}: the prompt names the gold file {path}. Ask without naming it."
        for step in scenario.steps
        for path in paths.named_in(step.prompt, scenario.gold_files)
    ]
    found += [
        f"The subject's hint, in the tool arm's prompt, names the gold file {path}. "
        "Ask a question whose answer lies elsewhere, or change the hint in lab.yaml."
        for path in paths.named_in(hint, scenario.gold_files)
    ]
    return found


def _row_fault(row: GoldRow, pin: Pin, paths: Paths) -> str | None:
    start = f"{row.where}: gold row {brief(row.at)} is not a line at the pin"
    if row.path not in pin.files:
        like = paths.meanings(row.path.rpartition("/")[2])
        remedy = f"Did you mean {like[0]}?" if len(like) == 1 else "Give its path from the root."
        return f"{start}: no such file is tracked. {remedy}"
    if row.line > (length := pin.length(row.path)):
        return f"{start}: the file has {counted(length, 'line')} of text. Check the number."
    return None


def spans(scenario: Scenario) -> list[str]:
    """A study takes them. Here they would let the author widen what counts as a hit."""
    return [
        f"{row.where}: gold row {brief(row.at)} has a span, which only a study takes. "
        "Remove it, and give the one line to cite."
        for row in scenario.gold
        if row.span
    ]


def narrowness(scenario: Scenario) -> str | None:
    if (files := len(scenario.gold_files)) >= FEWEST_FILES:
        return None
    return (
        f"The gold has {counted(len(scenario.gold), 'row')} in {counted(files, 'distinct file')}, "
        f"fewer than five. Pick an anchor whose answer is scattered over {FEWEST_FILES} or more."
    )


def departures(scenario: Scenario, draft: Scenario) -> list[str]:
    """How the question or the gold differs from the draft's. Wrapping and order may."""
    found = []
    question = draft.steps[-1].prompt
    if question.split() not in (step.prompt.split() for step in scenario.steps):
        found.append(
            f'The question differs from the draft\'s: no step asks "{brief(question, 400)}". '
            "Keep it word for word, as a step of its own."
        )
    was, now = ({row.at for row in each.gold} for each in (draft, scenario))
    for change, rows in (("drops", was - now), ("adds", now - was)):
        if rows:
            listed = brief(", ".join(sorted(rows)), 400)
            found.append(f"The gold differs from the draft's: it {change} {listed}. Copy it as is.")
    return found
