"""report, harvest and board: what the bench's stored answers show."""

from lab.bench.arms.results import ARMS, arms_of, cost_of, write_json
from lab.bench.phases import benches, wording
from lab.bench.phases.criteria import checks_of, diagnosis, failures, shows_gap
from lab.bench.phases.measurement import Measurement, stored_bench
from lab.core.planset import FINAL
from lab.formats import LabError
from lab.store.protocol import Verdict
from lab.turn.phase import Phase


def report(phase: Phase) -> Verdict:
    bench = stored_bench(phase)
    faults = [
        f"In pair {pair.tool.pair}: {diagnosis(bench, pair)}"
        for pair in bench.pairs
        if not shows_gap(bench, pair)
    ]
    if faults:
        faults.insert(0, "A win takes a gap of at least 0.50 in both pairs.")
    verdict = "DIAGNOSIS" if faults else "WIN"
    caveat = wording.caveat(arms_of(bench.pairs))
    table = wording.sentences(wording.gaps_text(bench.pairs), *faults, caveat)
    phase.artifact.write_bytes(wording.page(f"# report: {verdict}", table, _evidence(bench)))
    return Verdict(verdict, table)


def harvest(phase: Phase) -> Verdict:
    bench = stored_bench(phase)
    checks = checks_of(bench)
    failed = failures(checks)
    verdict = "DoD FAIL" if failed else "WIN CONFIRMED"
    caveat = wording.caveat(arms_of(bench.pairs))
    rows = [check._asdict() for check in checks]
    write_json(phase.artifact, {"verdict": verdict, "caveat": caveat or None, "checks": rows})
    table = wording.sentences(failed or "All five checks hold.", caveat)
    return Verdict(verdict, table, facts={FINAL: True})


def board(phase: Phase) -> Verdict:
    bench = stored_bench(phase)
    results, checks = arms_of(bench.pairs), checks_of(bench)
    if failures(checks):
        raise LabError("the bench no longer passes its checks. Go back with `resume -from report`.")
    every = benches.benches_of(phase)
    others = [each for each in every if phase.state.tree / each.attempt.folder != bench.arms.parent]
    table = wording.sentences(
        f"{results[0].subject} wins on {phase.repo}, asked about {bench.scenario.anchor}.",
        f"This win came after {benches.tally(others)}." if others else "",
        wording.gaps_text(bench.pairs),
        f"Cost of these runs: {cost_of(results).cost_text}.",
        wording.caveat(results),
    )
    phase.artifact.write_bytes(
        wording.page(
            f"# {phase.repo}: WIN CONFIRMED",
            table,
            f"Measured at commit {phase.state.admission.commit}, in cycle {phase.cycle}.",
            "The question was chosen for its gap. That shows that one exists, not that many do. "
            "For an estimate, run a study.",
            benches.section(every),
            "## The checks",
            wording.table(("check", "found"), ((c.check, c.detail) for c in checks)),
            _evidence(bench),
        )
    )
    return Verdict("AUTO", table)


def _evidence(bench: Measurement) -> str:
    return wording.evidence(bench, f"../{bench.arms.parent.name}/{ARMS}")
