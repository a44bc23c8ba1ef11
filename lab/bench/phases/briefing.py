"""Telling the author what the subject is."""

from lab.bench.arms.subject import subject_of
from lab.store.protocol import Verdict
from lab.turn.phase import Blocked, Phase


def briefed(phase: Phase, said: Verdict | Blocked, draft: str) -> Verdict | Blocked:
    """For whichever phase writes `draft`. Every verdict renews it, so it follows lab.yaml."""
    plans = phase.state.plans.plans.values()
    authors = [plan.phase for plan in plans if plan.writes == draft]
    if isinstance(said, Blocked) or not authors:
        return said
    subject = subject_of(phase.lab, phase.settings)
    hint = "\n".join(f"> {line}" for line in subject.hint.splitlines())
    text = (
        f"## The tool\n\nThe tool under study is {subject.name}. "
        f"The agent that has it is told:\n\n{hint}\n\n"
        "Ask the kind of question that it is made for. The gold comes from the code alone: "
        "never add, drop or move a row because of what the tool prints or an arm cited."
    )
    return said._replace(facts={**(said.facts or {}), "briefing": dict.fromkeys(authors, text)})
