"""`status`: one row per repository in 80 columns, those that need a person first.

What a person may have to type is never cut, so a word that is wider than the page sticks out.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from textwrap import wrap
from typing import TYPE_CHECKING, Any, NamedTuple

from lab.core.cost import Usage, total
from lab.core.position import Standing
from lab.core.record import BLOCKED
from lab.formats import LabError, brief, counted, plain
from lab.formats.table import aligned, width_of
from lab.store.lab import Lab
from lab.store.state import State
from lab.turn.invocation import invoke, program
from lab.views.fleet import FleetRow
from lab.views.position import because, error_row, next_command, position_row

if TYPE_CHECKING:  # `status -json` is timed, and needs no study
    from lab.bench.study.terms import StudyRow

Entry = tuple[str, State | LabError]

NEEDS_A_PERSON = ("error", "unusable", "missing", "stalled", "waiting", "parked", "blocked")
_WORDS = (*NEEDS_A_PERSON, "running", "ready", "finished", "withdrawn")
_ORDER = {word: at for at, word in enumerate(_WORDS)}
_LEAST_REASON = 14
_WHOLE_WORDS: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
_GLUE = "\0"  # a space at which no line ends; `plain` leaves none in a text


class BoardRow(NamedTuple):
    repo: str
    word: str
    cycle: str
    phase: str
    cost: str
    age: str
    reason: str


def word_for(state: State | LabError) -> str:
    """The standing, but with `running`, `blocked` and `withdrawn` told apart from it."""
    if isinstance(state, LabError):
        return "error"
    if state.running:
        return "running"
    if state.history.withdrawal:
        return "withdrawn"
    standing, last = state.position.standing, state.history.last
    is_blocked = standing == Standing.READY and last and last.outcome == BLOCKED
    return Standing.BLOCKED if is_blocked else standing


def needs_a_person(state: State | LabError) -> bool:
    is_advice = isinstance(state, State) and state.admission.advisory
    return word_for(state) in NEEDS_A_PERSON and not is_advice


def _urgency(state: State | LabError) -> int:
    word = word_for(state)
    return _ORDER[word] if needs_a_person(state) or word not in NEEDS_A_PERSON else len(_ORDER)


def by_urgency(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: _urgency(entry[1]))


def listed_apart(entries: Iterable[Entry], studies: Iterable["StudyRow"]) -> list[Entry]:
    """By urgency. A study speaks for its many runs, but for those that run or cannot be read."""
    names = [row.study for row in studies]
    return by_urgency(
        (repo, state)
        for repo, state in entries
        if isinstance(state, LabError) or state.running or state.admission.study not in names
    )


def status_rows(lab: Lab, entries: Iterable[Entry]) -> list[dict[str, Any]]:
    """For -json. Each state is let go once its row is made, so memory stays small."""
    ranked = [(_urgency(state), _status_row(lab, repo, state)) for repo, state in entries]
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])]


def _status_row(lab: Lab, repo: str, state: State | LabError) -> dict[str, Any]:
    if isinstance(state, LabError):
        return error_row(lab, repo, state)
    row = position_row(state, state.standing)
    row["since"] = since(state)
    if state.admission.advisory:
        row["advisory"] = True
    return row


def since(state: State) -> str | None:
    """When the running phase started, or else when the last thing happened."""
    if state.running and state.inflight:
        return state.inflight.attempt.time
    return state.history.events[-1].time if state.history.events else None


def age(moment: str | None) -> str:
    try:
        seconds = (datetime.now(UTC) - datetime.fromisoformat(moment or "")).total_seconds()
    except (ValueError, TypeError):
        return "-"
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(0, int(seconds))}s"


def row_for(repo: str, state: State | LabError) -> BoardRow:
    if isinstance(state, LabError):
        return BoardRow(repo, "error", "-", "-", "-", "-", str(state))
    position, attempts = state.position, state.history.attempts
    return BoardRow(
        repo,
        word_for(state),
        f"{position.cycle}/{position.ceiling}",
        position.awaiting or (attempts[-1].phase if attempts else "-"),
        position.spent.cost_text,
        age(since(state)),
        _reason(state),
    )


def _reason(state: State) -> str:
    if state.running or state.inflight or state.history.withdrawal:
        return because(state, state.position.standing)
    return state.position.gist or state.position.because


def spent_in(entries: Iterable[Entry]) -> Usage:
    """The cost of a repository that cannot be read is unknown."""
    return total(s.position.spent if isinstance(s, State) else Usage() for _, s in entries)


def board(
    lab: Lab,
    entries: Sequence[Entry],
    width: int = 80,
    fleets: Iterable[FleetRow] = (),
    studies: Sequence["StudyRow"] = (),
) -> str:
    """One of `fleets` may need a person though none of its tickets does."""
    if not entries:
        return f"This lab has no repository yet. Admit one: {invoke(lab, 'repo', 'PATH')}"
    ordered = listed_apart(entries, studies)
    rows = [row_for(repo, state) for repo, state in ordered]
    header = BoardRow("REPO", "STANDING", "CYCLE", "PHASE", "COST", "AGE", "REASON")
    table = [*_table([header, *rows], width), ""] if rows else []
    needy = [(repo, state) for repo, state in ordered if needs_a_person(state)]
    counts = [counted(len(rows), "repository", "repositories")] if rows else []
    if studies:
        counts.append(counted(len(studies), "study", "studies"))
    waiting = len(needy) + sum(row.standing in NEEDS_A_PERSON for row in studies)
    summary = (
        f"{' and '.join(counts)}, {waiting} waiting on a person. "
        f"Cost: {spent_in(entries).cost_text}."
    )
    below = (*_to_type(needy, width), *_fleets(fleets, width), *_studies(studies, width))
    return "\n".join((*table, summary, *below))


def _table(rows: list[BoardRow], width: int) -> Iterator[str]:
    """The reason gets what the other columns leave. An id that leaves too little stands apart."""
    cells = [[*map(plain, row[:-1]), brief(plain(row.reason), 2 * width)] for row in rows]
    ids, *others, _ = zip(*cells, strict=True)
    widths = list(map(width_of, others))
    room = width - sum(widths) - len(others) - 1
    widest = max(room - _LEAST_REASON, width_of(ids[:1]))
    column = width_of(repo for repo in ids if width_of([repo]) <= widest)
    lines = aligned(cells, [column, *widths, max(room - column, 4)], gap=1)
    for row, line in zip(cells, lines, strict=True):
        if width_of(row[:1]) <= column:
            yield line
        else:
            yield f"{row[0]} {row[1]}"
            yield f"  {brief(' '.join(row[2:]), width - 2)}"


def _to_type(needy: list[Entry], width: int) -> Iterator[str]:
    steps: set[str] = set()  # a stopped fleet's tickets share one
    for repo, state in needy:
        if isinstance(state, LabError):
            yield from _wrapped(f"{repo}: {state}", width)
        elif (step := next_command(state)) not in steps:
            steps.add(step)
            yield from _continued(step, width)


def _fleets(fleets: Iterable[FleetRow], width: int) -> Iterator[str]:
    for fleet in (fleet for fleet in fleets if fleet.standing != Standing.FINISHED):
        yield ""
        yield from _wrapped(f"Fleet {fleet.fleet} is {fleet.standing}: {fleet.because}", width)
        for ticket in fleet.tickets:
            for why in map(brief, ticket.benign):
                yield from _wrapped(f"Adjudicated BENIGN in {ticket.id}: {why}", width)
        yield from _continued(fleet.next, width)


def _studies(studies: Sequence["StudyRow"], width: int) -> Iterator[str]:
    if studies:
        yield ""
    for row in studies:
        head = f"Study {row.study} is {row.standing} (cost {row.spent.cost_text})"
        if row.standing == Standing.FINISHED:
            yield from _wrapped(f"{head}. See `{row.next}`.", width)
        else:
            yield from _wrapped(f"{head}: {row.because}", width)
            yield from _continued(row.next, width)


def _wrapped(text: str, width: int) -> list[str]:
    """A command that ends a line, after a colon, is set apart. One in backquotes stays whole."""
    lines: list[str] = []
    for line in plain(text).splitlines():
        said, *command = re.split(rf"(?<=:) (?=(?:cp -|{re.escape(program())} ))", line, maxsplit=1)
        glued = re.sub("`[^`]*`", lambda quoted: quoted[0].replace(" ", _GLUE), said)
        indent = "  " if lines else ""
        lines += wrap(glued, width, initial_indent=indent, subsequent_indent="  ", **_WHOLE_WORDS)
        lines += _continued(command[0], width) if command else ()
    return [line.replace(_GLUE, " ") for line in lines]


def _continued(command: str, width: int) -> list[str]:
    """A long command over several lines, as a shell reads it."""
    if len(command) <= width - 2:
        return [f"  {command}"]
    words = re.findall(r"""(?:'[^']*'|"[^"]*"|\S)+""", command)
    glued = " ".join(word.replace(" ", _GLUE) for word in words)
    lines = wrap(glued, width - 2, initial_indent="  ", subsequent_indent="    ", **_WHOLE_WORDS)
    return " \\\n".join(lines).replace(_GLUE, " ").splitlines()
