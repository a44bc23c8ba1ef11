"""Results in words and Markdown tables."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from lab.agents.kinds import kind_of
from lab.bench.arms.results import ArmResult, Pair, arms_of
from lab.bench.scenario import Scenario
from lab.formats import brief, counted, format_duration, listed, plain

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


def diagnosis(pair: Pair) -> str:
    """Why a pair's gap is small, for whoever writes the next question."""
    baseline, tool = pair
    notes = []
    if baseline.share * 2 > 1:
        hits = listed(baseline.hits, MOST_LISTED)
        notes.append(f"The baseline found too much without {tool.subject}: {hits}.")
    if not tool.calls:
        notes.append(f"The tool arm never called {tool.subject}.")
    if missed := [at for at in tool.gold if at not in tool.hits]:
        notes.append(f"The tool arm missed {listed(missed, MOST_LISTED)}.")
    return sentences(*notes)


def question(scenario: Scenario) -> str:
    steps = (f"{n}. {' '.join(step.prompt.split())}" for n, step in enumerate(scenario.steps, 1))
    return f"## The task\n\nAnchor: `{scenario.anchor}`. {scenario.description}\n\n" + "\n".join(
        steps
    )


def evidence(pairs: Sequence[Pair], scenario: Scenario, arms: str = "arms") -> str:
    """Every run and every gold row. `arms` is the way from the page to the stored answers."""
    results = arms_of(pairs)
    first = results[0]
    runs = table(
        ("run", "recall", "cited", "places", "subject calls", "time", "cost", "note"),
        (
            (
                f"[{result.name}]({arms}/{result.name}/answer.md)",
                figure(result.share),
                f"{result.cited} of {result.total}",
                result.places,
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
    return "\n\n".join(("## The runs", who, runs, question(scenario), "## The gold", rows))
