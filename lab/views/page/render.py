"""The page itself: what goes on it, and the templates that keep all of it text."""

from base64 import b64encode
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from lab.bench.phases.wording import CAVEAT
from lab.bench.study.terms import CHOSEN, EQUIVALENT, HELPS, HURTS, StudyRow
from lab.formats import LabError, brief, counted, plain
from lab.store.lab import Lab
from lab.store.state import State
from lab.views.board import (
    NEEDS_A_PERSON,
    BoardRow,
    Entry,
    listed_apart,
    needs_a_person,
    row_for,
    spent_in,
)
from lab.views.fleet import FleetRow
from lab.views.page.costs import model_of, spend_by
from lab.views.page.drawing import Drawing, draw
from lab.views.page.forest import forest
from lab.views.page.recall import charts, marks
from lab.views.page.timeline import Tile, timeline
from lab.views.position import because, error_row, next_command
from lab.views.story import Remark
from lab.views.study.wording import UNFINISHED
from lab.views.target import Output

PAGE = Output("page", "-out", (".html", ".htm"), b'<meta name="generator" content="sense-lab">')
_TONES = {
    **dict.fromkeys(("error", "unusable", "missing", "stalled"), "bad"),
    **dict.fromkeys(("parked", "blocked"), "warn"),
    **dict.fromkeys(("running", "busy"), "live"),
    "waiting": "ask",
    "finished": "good",
    HELPS: "good",
    HURTS: "bad",
    EQUIVALENT: "live",
}


class Card(NamedTuple):
    """One repository on the board. One that cannot be read has a row and a command, no more."""

    row: BoardRow
    next: str
    is_needy: bool
    state: State | None = None
    timeline: Sequence[Tile | Remark] = ()
    drawing: Drawing | None = None


def render(
    lab: Lab,
    entries: Sequence[Entry],
    fleets: Sequence[FleetRow],
    diffs: Mapping[str, str] = {},
    studies: Sequence[StudyRow] = (),
) -> bytes:
    """`diffs` are the tickets', by repository."""
    cards = [_card(lab, repo, state) for repo, state in listed_apart(entries, studies)]
    states = [state for _, state in entries if isinstance(state, State)]
    attempts = [attempt for state in states for attempt in state.history.attempts]
    benched = (card.state for card in cards if card.state and not card.state.admission.study)
    trials = {state.repo: list(charts(state)) for state in benched}
    style = files(__package__).joinpath("templates", "page.css").read_text("utf-8")
    page = _templates().get_template("page.html")
    return page.render(
        name=lab.root.name,
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        style=Markup(style),
        style_hash=Markup(b64encode(sha256(style.encode()).digest()).decode()),
        cards=cards,
        # Ids are numbers, so that no name can break a link or clash with another.
        anchors={card.row.repo: f"repo-{at}" for at, card in enumerate(cards, 1)},
        words=Counter(card.row.word for card in cards),
        needy=NEEDS_A_PERSON,
        cost=spent_in(entries).cost_text,
        by_phase=spend_by(lambda attempt: attempt.phase, attempts),
        by_model=spend_by(model_of, attempts),
        trials={repo: found for repo, found in trials.items() if found},
        fleets=fleets,
        diffs=diffs,
        studies=[forest(row) for row in studies],
        chosen=CHOSEN,
        unfinished=UNFINISHED,
        caveat=CAVEAT,
    ).encode()


def _card(lab: Lab, repo: str, state: State | LabError) -> Card:
    row = row_for(repo, state)
    if isinstance(state, LabError):
        return Card(row, error_row(lab, repo, state)["next"], True)
    row = row._replace(reason=because(state, state.position.standing))
    step, is_needy = next_command(state), needs_a_person(state)
    return Card(row, step, is_needy, state, timeline(state), draw(state, row.phase))


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("lab.views.page"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "brief": brief,
        "counted": counted,
        "marks": marks,
        "clip": _clip,
        "tone": lambda word: _TONES.get(word, "idle"),
    }
    return templates


def _printable(value: object) -> object:
    """Escaping leaves control characters, bidi overrides and lone surrogates as they are."""
    if isinstance(value, Markup):
        return Markup(plain(str(value)))
    return plain(value) if isinstance(value, str) else value


def _clip(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return f"{text[:size]}... ({len(text) - size:,} more characters)"
