"""Which items get a ticket, and what each comes after."""

from graphlib import TopologicalSorter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lab.tasks.item import Item
from tests.tasks.rig import Desk, item, told
from tests.world import write

ISSUE = "https://github.com/o/kv/issues/2"
ORDERS = {
    "letter case": ([item("A"), item("b", "a")], {"A": "", "b": "A"}),
    "a done need": ([item("a"), item("b", "a", is_done=True), item("c", "b")], {"a": "", "c": ""}),
    "its own repository": ([item("1"), item("2", "O/kv#1", issue=ISSUE)], {"1": "", "2": "1"}),
    "a sequence passes over what is done": (
        [item("a"), item("b", follows=("a",), is_done=True), item("c", follows=("b",))],
        {"a": "", "c": "a"},
    ),
    "a sequence gives way": ([item("a", "b"), item("b", follows=("a",))], {"a": "b", "b": ""}),
    "a group is last, and its needs hold its parts": (
        [item("a"), item("g", "a"), item("p", parent="g"), item("q", parent="p"), item("z", "g")],
        {"a": "", "g": "a p", "p": "a q", "q": "a", "z": "g"},
    ),
    "a group that needs one part": (
        [item("g", "p"), item("p", parent="g"), item("q", parent="g")],
        {"g": "p q", "p": "", "q": ""},
    ),
    "a part that needs its group": ([item("g"), item("p", "g", parent="g")], {"g": "", "p": "g"}),
}


@pytest.mark.parametrize("case", ORDERS)
def test_the_order(desk, case):
    items, order = ORDERS[case]
    assert (desk.items(*items).notes, desk.order) == ([], order)


def test_a_need_that_gets_no_ticket_is_named(desk):
    others = item("old", left_out="archived"), item("ui"), item("before")
    waiting = item("a", "gone old ui o/other#3", labels=("API",), follows=("before",))
    report = desk.items(waiting, *others, labels=("api",))
    assert desk.order == {"a": ""}
    for fact in ("gone is not in", "old is archived", "#3 is in another", "ui is left out by"):
        assert told(report, fact, "a will not wait")
    assert told(report, "before is left out by -label")


def test_a_cycle_is_named_and_opened(desk):
    report = desk.items(item("1", "2"), item("2", "3"), item("3", "1"), item("4", "4"))
    assert desk.order == {"1": "2", "2": "3", "3": "", "4": ""}
    assert told(report, "3 after 1 after 2 after 3") and told(report, "4 after 4")


def test_a_persons_tickets_can_be_needed_and_are_part_of_cycles(desk):
    write(desk.folder, {"My Ticket.md": "Do it.\n", "x.md": "---\nafter: [a]\n---\nThen this.\n"})
    report = desk.items(Item("a", "A", needs=("my ticket", "x")))
    assert desk.ticket("a").after == ("My Ticket",)
    assert told(report, "a after x after a")


@pytest.mark.parametrize(
    ("labels", "added", "note"),
    [
        (("api",), ["1", "2"], None),
        (("api", "UI"), ["2"], None),
        (("apy",), [], 'No item has the label "apy". Did you mean "api"?'),
        (("old",), [], 'No open item has the label "old".'),
    ],
)
def test_labels(desk, labels, added, note):
    done = item("3", labels=("old",), is_done=True)
    items = item("1", labels=("api",)), item("2", labels=("api", "ui")), done
    report = desk.items(*items, labels=labels)
    assert (report.added, report.notes) == (added, [note] if note else [])
    assert desk.folder.exists() == bool(report.next) == bool(added)


def test_of_two_items_with_one_key_the_first_open_one_counts(desk):
    report = desk.items(item("a", is_done=True), item("A", title="One"), item("a", title="Two"))
    assert desk.ticket("A").title == "One"
    assert told(report, '"Two" is left out')


KEYS = st.sampled_from("abcde")
LINKS = st.lists(KEYS | st.just("gone"), max_size=2).map(tuple)
FIELDS = {"needs": LINKS, "follows": LINKS, "parent": st.none() | KEYS, "is_done": st.booleans()}


@settings(max_examples=60)
@given(st.dictionaries(KEYS, st.fixed_dictionaries(FIELDS), min_size=3), st.sets(KEYS))
def test_any_links_can_be_run_and_closing_items_changes_no_text(tmp_path_factory, rows, closing):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    items = [Item(key, "Step", **fields) for key, fields in rows.items()]
    desk.items(*items)
    order, texts = {id: after.split() for id, after in desk.order.items()}, desk.texts
    assert set(TopologicalSorter(order).static_order()) == {i.key for i in items if i.is_open}
    desk.items(*(each._replace(is_done=each.is_done or each.key in closing) for each in items))
    assert desk.texts == texts
