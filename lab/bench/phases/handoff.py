"""handoff: what was tried and why it stopped, for the person who finds the repository parked."""

from lab.bench.arms.results import cost_of
from lab.bench.arms.trial import PAID_RUNS, launches
from lab.bench.phases import benches, wording
from lab.bench.phases.criteria import checks_of, failures
from lab.bench.phases.measurement import stored_bench
from lab.formats import LabError, counted
from lab.store.protocol import Verdict
from lab.turn.phase import Phase

_ENDINGS = {
    ("author", "NO-ANCHOR"): "the author found nothing to ask about",
    ("minibench", "NO-ANCHOR"): "the answer lay in too few files",
    ("minibench", "REQUESTION"): "the question was faulty, or showed too little of the tool",
    ("expand", "REQUESTION"): "the question fitted no real task",
    ("validate", "DO-NOT-PAY"): "the whole task was faulty, or showed too little of the tool",
    ("report", "DIAGNOSIS"): "the paid bench showed no win",
    ("harvest", "DoD FAIL"): "the paid bench failed a check",
}


def handoff(phase: Phase) -> Verdict:
    stops = [a for a in phase.history.attempts if (a.phase, a.verdict) in _ENDINGS]
    reasons = [_ENDINGS[stop.phase, str(stop.verdict)] for stop in stops]
    results = launches(phase)
    caveat = wording.caveat(results) if phase.agent.kind.has_model else wording.CAVEAT
    every = benches.benches_of(phase)
    has_won = any(bench.result == benches.WON for bench in every)
    table = wording.sentences(
        f"No {'lasting ' if has_won else ''}win was shown on {phase.repo} "
        f"in {counted(phase.cycle, 'cycle')}.",
        f"It has had {benches.tally(every)}." if every else "",
        f"In the last cycle, {reasons[-1]}." if stops else "",
        _after_bench(phase) if stops and stops[-1].phase in ("report", "harvest") else "",
        caveat,
    )
    cycles = [
        f"### Cycle {stop.cycle}: {reason}\n\n"
        f"{stop.phase} said {stop.verdict}{f' of `{stop.anchor}`' if stop.anchor else ''}:\n\n"
        + "\n".join(f"> {line}" for line in (stop.table or "No reason given.").splitlines())
        for stop, reason in zip(stops, reasons, strict=True)
    ]
    cost = f" Their cost: {cost_of(results).cost_text}." if results else ""
    phase.artifact.write_bytes(
        wording.page(
            f"# {phase.repo}: handoff",
            table,
            "That says that the method found no question here on which the subject clearly helps. "
            "It does not say that there is none.",
            "## What was tried",
            *cycles,
            benches.section(every),
            f"{len(results)} of the repository's {PAID_RUNS} paid runs are used.{cost}",
            "## What next",
            f"Read the whole record with `{phase.invoke('why')}`. To open one more cycle, perhaps "
            f"with another -agent or -model: `{phase.invoke('resume', '-why', 'one more try')}`.",
        )
    )
    return Verdict("AUTO", table)


def _after_bench(phase: Phase) -> str:
    """The checks that it fails."""
    try:
        return failures(checks_of(stored_bench(phase)))
    except LabError:
        return ""
