"""Results in words and Markdown tables."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from lab.agents.kinds import kind_of
from lab.bench.arms.results import ARMS, ArmResult, Pair, arms_of
from lab.bench.phases.measurement import Measurement
from lab.bench.scenario import Scenario
from lab.formats import brief, counted, format_duration, plain

CAVEAT = "These figures come from the offline agent: they exercise the lab and measure no model."
MOST_LISTED = 12


def figure(share: Fraction) -> str:
    """Two decimals, or more where two would round a near miss to the threshold."""
    text = f"{float(share):.2f}"
    return f"{float(share):.4f}" if text == "0.50" and share * 2 != 1 else text


def caveat(results: Iterable[ArmResult]) -> str:
    return "" if all(kind_of(result.agent).has_model for result in results) else CAVEAT


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def page(*blocks: str) -> bytes:
    return plain("\n\n".join(filter(None, blocks)) + "\n").encode()


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = (brief(str(cell), 2000).replace("|", "\\|").replace("<", "\\<") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def pair_text(pair: Pair) -> str:
    def arm(result: ArmResult) -> str:
        return (
            f"{result.arm} recall {figure(result.share)} ({result.cited} of {result.total}, "
            f"{counted(result.places or 0, 'place')} cited"
            f"{', out of clock' if result.out_of_clock else ''})"
        )

    return f"Gap {figure(pair.gap)}: {arm(pair.tool)}, {arm(pair.baseline)}."


def gaps_text(pairs: Sequence[Pair]) -> str:
    return sentences(*(f"Pair {pair.tool.pair}: {pair_text(pair)}" for pair in pairs))


def unresolved_rate(result: ArmResult) -> str:
    unresolved, citations = result.unresolved or 0, result.citations or 0
    return f"{unresolved} of {citations} ({unresolved / max(citations, 1):.0%})"


def question(scenario: Scenario) -> str:
    steps = (f"{n}. {' '.join(step.prompt.split())}" for n, step in enumerate(scenario.steps, 1))
    return f"## The task\n\nAnchor: `{scenario.anchor}`. {scenario.description}\n\n" + "\n".join(
        steps
    )


def evidence(measured: Measurement, arms: str = ARMS) -> str:
    """Every run and every gold row. `arms` is the way from the page to the stored answers."""
    scenario, results = measured.scenario, arms_of(measured.pairs)
    first = results[0]
    scores = ("recall", "cited", "places", "precision", "F1", "near misses", "unresolved")
    runs = table(
        ("run", *scores, "subject calls", "time", "cost", "note"),
        (
            (
                f"[{result.name}]({arms}/{result.name}/answer.md)",
                figure(result.share),
                f"{result.cited} of {result.total}",
                result.places,
                f"{result.precision or 0:.3f}",
                f"{result.f1 or 0:.2f}",
                result.near,
                unresolved_rate(result),
                result.calls,
                format_duration(result.seconds),
                result.usage.cost_text,
                sentences(
                    "Out of clock." if result.out_of_clock else "",
                    f"Reused from {result.reused_from}." if result.reused_from else "",
                ),
            )
            for result in results
        ),
    )
    rows = table(
        ("gold row", *(result.name for result in results), "why"),
        (
            (f"`{row.at}`", *("cited" if row.at in r.hits else "-" for r in results), row.why)
            for row in scenario.gold
        ),
    )
    who = f"Agent {first.agent}, model {first.model or 'not set'}, subject {first.subject}."
    if not kind_of(first.agent).has_model:
        who += " That agent's baseline is one text search, and its gold comes from the index."
    who += f" They ran in this order: {', '.join(measured.order)}."
    return "\n\n".join(("## The runs", who, runs, question(scenario), "## The gold", rows))
