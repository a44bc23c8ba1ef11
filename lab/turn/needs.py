"""What a command that ships with the lab needs of the plan set that runs it."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lab.core.planset import PlanSet
from lab.formats import folded, suggest


class Needs(NamedTuple):
    """`emits` are the verdicts that it may give, and with `edits` it names commits.

    `hears` has the phases whose records it reads, each with a verdict that it looks for, if any.
    `reads` are the artifacts that it opens.
    """

    emits: tuple[str, ...]
    edits: bool = False
    hears: Mapping[str, str | None] = {}
    reads: tuple[str, ...] = ()


# By the verb in a plan's `run:`, and then by the verb's argument.
Commands = Mapping[str, Mapping[str, Needs]]


def unmet(plans: PlanSet, commands: Commands, in_full: bool = True) -> Iterator[str]:
    """Unless `in_full`, only what other phases lack: a set may well work without the rest."""
    written = {plan.writes for plan in plans.plans.values()}
    for plan in plans.plans.values():
        program, verb, *words = *plan.run, "", ""
        if os.path.basename(program) != "sense-lab" or verb not in commands:
            continue
        name = next((word for word in words if word in commands[verb]), words[0])
        start = f"{plan.places['run']}: `{verb} {name}`"
        if (needs := commands[verb].get(name)) is None:
            yield f"{start} is no command. {suggest(name, commands[verb])}"
            continue
        for phase, verdict in needs.hears.items():
            if phase not in plans.plans:
                yield f"{start} needs a phase called {phase}. Give the set that phase again."
            elif verdict and verdict not in plans.plans[phase].emits:
                yield f"{start} needs {phase} to emit {verdict}. Add it to {phase}'s plan."
        for artifact in (name for name in needs.reads if name not in written):
            yield f"{start} reads {artifact}, which no phase writes. Add the phase that does."
        emitted = map(folded, plan.emits)
        if in_full and (lacking := set(map(folded, needs.emits)).difference(emitted)):
            verdicts = ", ".join(word for word in needs.emits if folded(word) in lacking)
            yield f"{start} may say {verdicts}. Add that to emits, with a route."
        if in_full and needs.edits and not plan.edits:
            yield f"{start} moves the work to another commit. Add `edits: true`."
