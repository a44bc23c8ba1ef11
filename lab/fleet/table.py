"""A fleet's ledger, as text."""

from collections.abc import Iterator

from lab.core.cost import Usage
from lab.fleet.report import Row
from lab.formats.codes import Exit
from lab.formats.wording import aligned, brief

_HEADS = ("ticket", "attempts", "uncharged", "what happened", "verdict at commit", "cost")


def ledger_text(row: Row) -> str:
    tickets = row["tickets"]
    cells = [_HEADS, *map(_cells, tickets)]
    sums = (str(sum(ticket[key] for ticket in tickets)) for key in ("attempts", "uncharged"))
    cells.append(
        ("total", *sums, "", "", Usage(row["cost_usd"], partial=row["cost_partial"]).cost_text)
    )
    table = aligned(cells)
    remarks = [line for ticket in tickets for line in _remarks(ticket)]
    remarks += [f"A follow-up, not started: {path}" for path in row["follow_ups"]]
    return "\n\n".join(filter(None, ("\n".join(table), "\n".join(remarks))))


def standing_text(row: Row) -> str:
    step = "" if row["exit"] == Exit.FINISHED else f"\nNext: {row['next']}"
    return f"{row['fleet']} is {row['standing']}: {row['because']}{step}"


def _cells(ticket: Row) -> tuple[str, ...]:
    verdict = (
        f"{ticket['verdict']} at {(ticket['commit'] or '')[:12]}" if ticket["verdict"] else "-"
    )
    if ticket["exit"] != Exit.FINISHED:
        verdict = f"{verdict}, {ticket['standing']}".removeprefix("-, ")
    counts = str(ticket["attempts"]), str(ticket["uncharged"])
    cost = Usage(ticket["cost_usd"], partial=ticket["cost_partial"]).cost_text
    return ticket["id"], *counts, ticket["happened"], verdict, cost


def _remarks(ticket: Row) -> Iterator[str]:
    for why in ticket["benign"]:
        yield f"{ticket['id']}: an edit to frozen files was adjudicated BENIGN: {brief(why, 700)}"
    if ticket["exit"] != Exit.FINISHED:
        yield f"{ticket['id']} is {ticket['standing']}: {ticket['because']}"
    if ticket["report"]:
        yield f"  Its report: {ticket['report']}"
    if ticket["resume"]:
        yield f"  To go on: {ticket['resume']}"
