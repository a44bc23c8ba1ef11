"""Reading a ticket: its header, its gates and its oath."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile
from pathlib import Path

from attrs import frozen
from markdown_it.token import Token

from lab.formats import LabError, decode, limits, listed
from lab.gates.ticket.gate import (
    Gate,
    doubt,
    has_marker,
    is_gate,
    is_machine_gate,
    read_gate,
    refuse_joined,
    unescaped,
)
from lab.gates.ticket.header import Header, literal_header, read_header
from lab.gates.ticket.markdown import Page, span
from lab.gates.ticket.mentions import mentions
from lab.gates.ticket.sentences import Locate, Oath, Place, paragraphs
from lab.gates.ticket.values import ticket_id
from lab.store.files import read_bytes, shown

_WRAPPED = re.compile(r"\s+(?![-*+] )\S")


@frozen
class Ticket:
    """`tests` is "new" or "existing". `lines` gives the line of each header key that is there.

    `purpose` is its first paragraph of prose. `oath` holds paragraphs of sentences, and is empty if
    the ticket has no `var` fence. `issue` is the web address that its words came from.
    """

    path: Path
    id: str
    title: str
    purpose: str
    text: str
    after: tuple[str, ...]
    files: tuple[str, ...]
    issue: str | None
    steps: str | None
    tests: str
    frozen: tuple[str, ...]
    wall: float
    lines: dict[str, int]
    gates: tuple[Gate, ...]
    oath: Oath
    oath_line: int
    notes: tuple[str, ...]

    @property
    def file(self) -> str:
        return shown(self.path)

    @property
    def rests_on_the_project(self) -> bool:
        """Whether the project's gates, as they are, are all that can show it done."""
        return self.tests == "existing" and not (self.ladder or self.oath)

    def asks_for(self, path: str) -> bool:
        """Whether it names `path` outside its gates, and so may mean it to change."""
        at = {gate.line for gate in self.ladder}
        return any(path in text for n, text in enumerate(self.text.split("\n"), 1) if n not in at)

    @property
    def ladder(self) -> list[Gate]:
        """The machine gates, in the order in which they run."""
        return sorted((gate for gate in self.gates if gate.check), key=lambda gate: gate.tier)


def read_ticket(path: str | Path, steps: str | None = None) -> Ticket:
    """`steps` are lab.yaml's, for an oath whose header names none."""
    path = Path(path).absolute()
    ticket = parse_ticket(read_bytes(path, limits.MIB), path, steps)
    if not ticket.text.strip():
        raise LabError(
            f"{ticket.file}:1: this is empty, so there is nothing to check. Fill or remove it."
        )
    return ticket


def parse_ticket(
    data: bytes, path: Path, steps: str | None = None, literal: bool = False
) -> Ticket:
    """Raises LabError if it is malformed. Names of checks are `check_ticket`'s to judge.

    A `literal` reading is the first release's, for a text that was consented to under it.
    """
    file = shown(path)
    text = decode(data, file)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise LabError(f"{file}:{line}: this holds a NUL character. Save the ticket as UTF-8 text.")
    header = literal_header(text, file) if literal else read_header(text, file)
    keys, page = header.keys, Page(header.body)
    tokens, fence = page.tokens, _oath_fence(page.fences, file)
    if keys["steps"].given and not fence:
        keys["steps"].complain("steps are declared, but there is no oath. Add a ```var fence.")
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    name = ticket_id(path.name)
    gates = tuple(_gates(page, file, header.root.problems, literal))
    doubts = filter(None, (doubt(gate, file) for gate in gates))
    ticket = Ticket(
        path=path,
        id=name,
        title=keys["title"].text(next(headings, name)),
        purpose=next(filter(None, _paragraphs(tokens)), ""),
        text=text,
        after=header.after,
        files=header.files,
        issue=header.issue,
        steps=keys["steps"].text() or (steps if fence else None),
        tests=keys["tests"].choice(("new", "existing"), "new"),
        frozen=header.frozen,
        wall=keys["wall"].duration(),
        lines={key: node.line for key, node in keys.items() if node.given},
        gates=gates,
        oath=_oath(fence, page.lines, _locator(data), file) if fence else (),
        oath_line=span(fence)[0] + 1 if fence else 0,
        notes=(*header.notes, *doubts, *_no_gates(page, file), *_no_order(page, header, file)),
    )
    header.root.done()
    return ticket


def _no_gates(page: Page, file: str) -> Iterator[str]:
    """Notes on lines that look like gates, and are none."""
    in_a_gate = {n for start, end in _gate_lines(page.prose) for n in range(start, end)}
    for n, line in enumerate(page.prose):
        if has_marker(line) and n not in in_a_gate:
            yield (
                f"{file}:{n + 1}: this line has a marker but does not start with G<n>, "
                "so it is no gate."
            )
    for fence in page.fences:
        rows = enumerate(fence.content.split("\n"), span(fence)[0] + 2)
        if line_number := next((n for n, row in rows if is_machine_gate(row)), 0):
            yield (
                f"{file}:{line_number}: a gate inside a fence is an example, and does not run. "
                "To run it, move it out of the fence."
            )


def _no_order(page: Page, header: Header, file: str) -> Iterator[str]:
    """A note on what the text waits for, and `after` does not. `12-store` stands for #12."""
    kept = {number.lstrip("0") for id in header.after for number in re.findall(r"\d+", id)[:1]}
    lost = [(n, need) for n, need in mentions(page) if need.rpartition("#")[2] not in kept]
    if not lost:
        return
    names = dict.fromkeys(need if "#" in need else f"#{need}" for _, need in lost)
    fact = f"{file}:{lost[0][0]}: the text depends on {listed(names, 10)}, and `after` does not."
    if header.issue:  # `import` leaves out what was closed
        yield fact
    else:
        yield f"{fact} Words set no order: name a ticket that comes first under `after`."


def _paragraphs(tokens: list[Token]) -> Iterator[str]:
    """Those outside lists and quotes, each up to its first gate or table row."""
    for opening, inside in pairwise(tokens):
        if opening.type == "paragraph_open" and opening.level == 0:
            rows = inside.content.split("\n")
            yield " ".join(takewhile(lambda row: not (is_gate(row) or row[:1] == "|"), rows))


def _oath_fence(fences: list[Token], file: str) -> Token | None:
    oaths: list[Token] = []
    for fence in fences:
        start, end = span(fence)
        rows = fence.content.removesuffix("\n").split("\n") if fence.content else []
        is_oath = fence.info.lower().split()[:1] == ["var"]
        opens_oath = any(re.match(rf"\s*{fence.markup}+\s*var\b", row) for row in rows)
        unclosed = len(rows) != end - start - 2
        if opens_oath or (unclosed and (is_oath or any(map(is_gate, rows)))):
            raise LabError(
                f"{file}:{start + 1}: this fence is unclosed. End it with a line of {fence.markup}."
            )
        if is_oath and oaths:
            raise LabError(
                f"{file}:{start + 1}: a second `var` fence, and a ticket has one oath. "
                f"Move its sentences into the one on line {span(oaths[0])[0] + 1}."
            )
        oaths += [fence] if is_oath else []
    return oaths[0] if oaths else None


def _oath(fence: Token, lines: list[str], locate: Locate, file: str) -> Oath:
    start = span(fence)[0] + 1
    texts = [row.lstrip() for row in fence.content.split("\n")[:-1]]
    rows = [(n + 1, len(lines[n]) - len(text), text) for n, text in enumerate(texts, start)]
    if oath := paragraphs(rows, locate):
        return oath
    raise LabError(f"{file}:{start}: the oath is empty. Write a sentence, or remove the fence.")


def _locator(data: bytes) -> Locate:
    encoding = json.detect_encoding(data)
    mark = len("".encode(encoding))  # the byte order mark, which every call of `encode` writes
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", data.decode(encoding))
    starts = list(accumulate((len(line.encode(encoding)) - mark for line in lines), initial=0))

    def locate(line: int, column: int) -> Place:
        before = lines[line - 1][: column - 1].encode(encoding)
        return Place(starts[line - 1] + len(before), line, column)

    return locate


def _gate_lines(lines: list[str]) -> Iterator[tuple[int, int]]:
    """Where each gate starts and ends. One that was wrapped goes on over indented lines."""
    for start in (n for n, line in enumerate(lines) if is_gate(line)):
        end = start + 1
        while end < len(lines) and _WRAPPED.match(lines[end]) and not is_gate(lines[end]):
            end += 1
        yield start, end


def _gates(page: Page, file: str, problems: list[str], literal: bool) -> Iterator[Gate]:
    lines, rows = page.prose, () if literal else page.table_rows()
    seen: dict[str, int] = {}
    for n, end in _gate_lines(lines):
        try:
            first = unescaped(lines[n], f"{file}:{n + 1}") if n in rows else lines[n]
            gate = read_gate(" ".join([first, *map(str.strip, lines[n + 1 : end])]), file, n + 1)
            if not literal:
                refuse_joined(gate, file, "".join(lines[end : end + 1]))
        except LabError as error:
            problems += error.problems
            continue
        if gate.check and seen.setdefault(gate.id, gate.line) != gate.line:
            problems.append(
                f"{file}:{gate.line}: {gate.id} is also on line {seen[gate.id]}. Renumber one."
            )
        yield gate
