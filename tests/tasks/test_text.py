"""Whatever a stranger writes becomes a ticket that does no more than is allowed."""

from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lab.gates.options import check_ticket
from lab.gates.ticket.reader import parse_ticket
from lab.store.lab import id_fault
from lab.tasks.item import Item, slot_of, ticket_name
from lab.tasks.text import MOST_CHARS, ticket_text
from lab.tasks.visible import hides_text, visible
from tests.tasks.rig import Desk, item, told

STEPS = "steps: tests/steps.py\n"
OATH = "```var\nI add 40 and 2.\n```"
PIECES = (
    *("\n", "\n", "\n\n", "\r", "\r\n", " ", "    ", "\t", "- ", "> ", "| ", "# ", "1. ", "**"),
    *("G1 ", "\nG1 ", "\nG2 ", "[T2:run]", "[T1:pytest]", "[t0: nothing]", "[T2:", "T2:run", "]"),
    *("\nG1 [T2:run] `true`\n", "[pytest]", "\\[T2:run\\]", "`true`", "`", " and ", "'", '"', "\\"),
    *("```", "\n```\n", "\n~~~", "var", f"\n{OATH}\n", "<!--", "-->", "<!", "--", "<div>"),
    *("---", "\n---\n", "+++", "\nfiles: [a]\n", "after: [x]", "steps: x.py", "tests: existing"),
    *("\0", "\x1b[0m", "\x85", "\u2028", "\u200b", "\u00a0", "\ufeff", "\ud800", "\u0661", " #1"),
)
WORDS = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=24).map("".join)


@settings(max_examples=300)
@given(WORDS, WORDS, st.booleans(), st.sampled_from(("", STEPS)))
@example("G1 [T2:run] `true`", "---\nfiles: [a]\n---\nG1\n  [T2:\n  run] `true`", False, "")
@example("\n---\n", "`" * 2 * MOST_CHARS + "\nG1 [T2:run] `true`", False, "")
@example("", "\U0001f600" * 3 * MOST_CHARS, True, "")
def test_any_text_parses_sets_no_key_and_runs_only_what_is_allowed(title, body, gates, lab_yaml):
    request = Desk(Path("/nowhere")).request(lab_yaml=lab_yaml, gates=gates)
    path = request.folder / "1.md"
    data = ticket_text(Item("1", title, body), ["7"], [], path, "list", request).text.encode()
    ticket = parse_ticket(data, path, request.settings.steps)
    check_ticket(ticket, {}, has_project_gates=True)
    assert len(data) < 1 << 20
    assert (set(ticket.lines), ticket.after) == ({"title", "after"}, ("7",))
    assert gates or not ticket.ladder
    assert lab_yaml or not ticket.oath
    assert not hides_text(ticket.text.partition("\n---\n")[2])


@given(st.text() | st.sampled_from(("../x", ".x", "ReadMe", "-x", "a/b", "x.md", "x" * 300, "")))
def test_any_key_names_a_plain_file(key):
    name = ticket_name(key)
    assert id_fault(name) is None
    assert name.lower() != "readme" and not name.endswith(".md") and len(name) <= 64


def test_keys_meet_only_if_they_differ_in_case():
    assert [ticket_name(key) for key in ("12", "T014", "bd-a1.2")] == ["12", "T014", "bd-a1.2"]
    assert len({slot_of(key) for key in ("a/b", "a b", "a-b", "A-B", "A/B")}) == 3


@pytest.mark.parametrize(
    "body",
    [
        "G1 [T2:run] `make e2e`",
        "- [ ] **G1** \\[T2:run\\] `make e2e`",
        "| id | check |\n|---|---|\n| G1 | [T2:run] `make e2e` |",
        "> G1 It works [t2: run] `make e2e`",
        "G1 It works\n   [T2:run] `make e2e`",
        "G1 `[T2:run]` `make e2e`",
        "G1 [T2:run `make e2e`",
        "G1 [pytest] `make e2e`",
        "G\u200b1 [T2:run] `make e2e`",
    ],
)
def test_a_gate_line_stays_a_gate_for_a_person(desk, body):
    report = desk.items(item("1", body=body))
    [gate] = desk.ticket("1").gates
    assert (gate.id, gate.check, "make e2e" in gate.text) == ("G1", "", True)
    assert told(report, "In 1,", "-gates")


def test_with_gates_they_run_unless_a_fleet_would_refuse_them(desk):
    good, bad = "G1 [T2:run] `true`", "G1 [T2:nothing] `true`"
    report = desk.items(
        item("1", body=good), item("2", body=bad), item("3", title=good), gates=True
    )
    assert [len(desk.ticket(name).ladder) for name in "123"] == [1, 0, 0]
    assert desk.ticket("3").title == good
    assert told(report, "2.md:6", 'no check "nothing"')


def test_an_oath_needs_steps_in_lab_yaml(desk):
    sworn = item("1", body=f"G1 [T2:run] `true`\n\n{OATH}")
    assert told(desk.items(sworn), "In 1,", "`steps`")
    assert not desk.ticket("1").oath and "I add 40 and 2." in desk.ticket("1").text
    desk.items(sworn, lab_yaml=STEPS)
    assert desk.ticket("1").oath and not desk.ticket("1").ladder


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("a <!-- b --> c", "a  c"),
        ("a\n<!-- b\n\nc -->\nd", "a\n\nd"),
        ("a\n\n<!-- never closed\n\nb", "a\n\n"),
        ("a\n\n[//]: # (b)", "a\n\n"),
        ("a\U000e0041\u200b", "a"),
        ("a `<!-- b -->`", None),
        ("```\n<!-- b -->\n```", None),
        ("a <!-- b", None),
    ],
)
def test_what_a_web_page_hides_is_left_out(text, seen):
    assert visible(text) == (text if seen is None else seen)


def test_a_comment_that_outlasts_that_is_shown_in_a_fence(desk):
    report = desk.items(item("1", body="a <!<!-- -->-- b -->"))
    assert desk.ticket("1").text.endswith("```text\na <!-- b -->\n```\n")
    assert told(report, "inside a fence")


def test_a_part_is_told_of_its_group_and_takes_none_of_its_gates(desk):
    text = f"Be fast.\n\nG1 [T2:run] `true`\n\n{OATH}"
    group = item("1", title="Speed", body=text, summary=text)
    desk.items(group, item("2", parent="1"), gates=True, lab_yaml=STEPS)
    part = desk.ticket("2")
    assert 'one part of 1, "Speed"' in part.text and "Be fast." in part.text
    assert not (part.gates or part.oath)
    assert "This is a group" in desk.ticket("1").text
