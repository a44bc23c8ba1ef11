"""How a study's design differs from the one that was last consented to."""

from collections.abc import Iterator

from lab.bench.study.design import Design
from lab.bench.study.member import latest
from lab.formats import counted, listed

_MOST_NAMED = 6


def changes_in(design: Design) -> list[str]:
    """Each as a clause. Empty for a new study, and where only files have moved."""
    if not (last := latest(design.runs)):
        return []
    before = last.analysis._asdict() | {
        "repeats": max(run.terms["repeat"] for run in design.live),
        "agent": " ".join((last.arm.agent, *last.arm.agent_command)),
    }
    now = design.file.analysis._asdict() | {
        "repeats": design.file.repeats,
        "agent": " ".join((design.agent.name, *design.agent.command)),
    }
    found = [
        f"{key} went from {_worded(before[key])} to {_worded(now[key])}"
        for key in now
        if before[key] != now[key]
    ]
    if (missing := last.terms["runs"] - len(design.live)) > 0:
        found.append(f"no ledger was found for {counted(missing, 'run')}")
    return [*found, *_of_subjects(design), *_of_scenarios(design)]


def _worded(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(each or 'default' for each in value)}]"
    return str(value)


def _of_subjects(design: Design) -> Iterator[str]:
    before = {run.arm.subject: run.arm for run in design.live}
    for name, now in design.by_subject.items():
        old = before.get(name, now)
        if old.tool != now.tool:
            yield f"{name} was changed in lab.yaml"
        elif old.programs != now.programs:
            yield f"the program of {name} changed"


def _of_scenarios(design: Design) -> Iterator[str]:
    before = {run.scenario.lineage: run.scenario for run in design.live}
    added, edited, left = [], [], []
    for new in (question.provenance for question in design.questions):
        old = before.pop(new.lineage, None)
        if not old:
            added.append(new.name)
        elif old.essence != new.essence:
            edited.append(new.name)
        elif new.has_left and not old.has_left:
            left.append(new.name)
    deeds = {
        "added": added,
        "edited": edited,
        "removed with no result": [old.name for old in before.values()],
        "taken out of the file, in vain": left,
    }
    for deed, names in deeds.items():
        if names:
            yield f"{counted(len(names), 'scenario')} {deed} ({listed(names, _MOST_NAMED)})"
