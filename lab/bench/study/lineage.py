"""Following a scenario through edits and renames, so that none is dropped for its result."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from lab.bench.study.member import Provenance, StudyRun, digest_of
from lab.bench.study.questions import Question, stored_question
from lab.bench.study.terms import CHOSEN, MINED

# What a scenario is known again by, the surest first. A mined one is named after its commit.
_MARKS: tuple[Callable[[Provenance], Hashable], ...] = (
    lambda scenario: scenario.essence,
    lambda scenario: scenario.file,
    lambda scenario: scenario.name if scenario.origin == MINED else "",
    lambda scenario: (scenario.repository, scenario.name),
)


def continued(present: list[Question], runs: Sequence[StudyRun]) -> list[Question]:
    """Those that are `present` in the study's file, and then those that may not leave it.

    One stays once any form of it has had a result, under whatever model or subject.
    """
    live = sorted((run for run in runs if run.is_live), key=lambda run: run.amendment)
    earlier = {run.scenario.lineage: run for run in live}
    formers = _formers(present, [run.scenario for run in earlier.values()])
    questions = []
    for question in present:
        essence = question.provenance.essence
        if former := formers.get(essence):
            del earlier[former.lineage]
            origin = CHOSEN if former.origin == CHOSEN else question.provenance.origin
            questions.append(question.having(lineage=former.lineage, origin=origin))
        else:
            questions.append(question.having(lineage=digest_of(essence, len(runs))))
    answered = {run.scenario.lineage for run in runs if run.verdicts}
    stayers = (run for lineage, run in sorted(earlier.items()) if lineage in answered)
    return _named_apart(questions + [stored_question(run).having(has_left=True) for run in stayers])


def _formers(present: list[Question], earlier: list[Provenance]) -> dict[str, Provenance]:
    """What each was before, by its present essence. None takes the place of two."""
    formers: dict[str, Provenance] = {}
    # Where two share a mark, the one that was still in the file comes last, and so wins.
    earlier = sorted(earlier, key=lambda old: not old.has_left)
    for mark in _MARKS:
        taken = set(formers.values())
        free = {mark(old): old for old in earlier if mark(old) and old not in taken}
        for new in (question.provenance for question in present):
            if new.essence not in formers and mark(new) in free:
                formers[new.essence] = free.pop(mark(new))
    return formers


def _named_apart(questions: list[Question]) -> list[Question]:
    """Files whose scenarios share a name go by their paths. One that has left keeps its name."""
    counts = Counter(question.provenance.name for question in questions)
    named = []
    for question in questions:
        scenario = question.provenance
        name = scenario.name
        if counts[name] > 1 and scenario.file and not scenario.has_left:
            name = scenario.file
            if name in counts:
                name += f" ({scenario.essence[:8]})"
        named.append(question.having(name=name))
    return named
