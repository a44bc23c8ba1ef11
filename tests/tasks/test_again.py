"""Importing into a folder that already holds tickets."""

import pytest

from lab.tasks import importing
from tests.tasks.rig import item, told
from tests.world import write


def test_it_adds_what_is_new_and_refreshes_only_what_nobody_edited(desk):
    desk.items(*map(item, "1234"))
    first = desk.texts
    theirs = {"2": first["2"] + b"Mine.\n", "5": b"---\nnever closed"}
    crlf = {name: first[name].replace(b"\n", b"\r\n") for name in "34"}
    write(desk.folder, {f"{name}.md": data for name, data in (theirs | crlf).items()})
    report = desk.items(item("4"), *(item(key, title="New") for key in "12356"))
    assert report[:4] == (["6"], ["1", "3"], ["4"], ["2", "5"])
    assert desk.ticket("1").title == "New"
    assert [desk.texts[name] for name in "254"] == [theirs["2"], theirs["5"], crlf["4"]]
    assert told(report, "2.md (edited)") and told(report, "5.md (written by a person)")


def test_another_sources_ticket_is_neither_overwritten_nor_waited_for(desk):
    desk.items(item("T1"), item("T9"), origin="specs/one two")
    before = desk.texts["T1"]
    report = desk.items(item("t1", title="Other"), item("t2", "t1"), origin="specs/three")
    assert (desk.texts["T1"], desk.order["t2"], report.closed) == (before, "", [])
    assert told(report, "T1.md (imported from specs/one%20two)") and told(report, "t2 will not")


def test_a_closed_item_is_named_and_no_text_changes(desk):
    desk.items(item("1"), item("2"), item("3", "1 2"), item("4"), item("5", parent="4"))
    before, later = desk.texts, (item("1", is_done=True), item("3", "1"), item("4"))
    report = desk.items(*later)
    assert (report.closed, desk.texts) == (["1", "2", "5"], before)
    assert desk.items(*later, is_whole=False).closed == ["1"]
    (desk.folder / "1.md").unlink()
    desk.items(*later)
    assert desk.order["3"] == "2"


def test_a_link_that_the_source_drops_is_dropped(desk):
    desk.items(item("1"), item("2", "1"))
    desk.items(item("1", "2"), item("2"))
    assert desk.order == {"1": "2", "2": ""}


def test_a_link_or_a_folder_in_a_tickets_place_is_left_alone(desk):
    (desk.folder / "1.md").mkdir(parents=True)
    (desk.folder / "2.md").symlink_to(desk.root / "elsewhere")
    assert desk.items(item("1"), item("2")).kept == ["1", "2"]
    assert not (desk.root / "elsewhere").exists()


def test_cut_short_it_leaves_no_ticket_without_its_needs(desk, monkeypatch):
    write_ticket = importing.write_ticket

    def until_full(path, text, is_new):
        if len(desk.texts) == 2:
            raise OSError("full")
        write_ticket(path, text, is_new)

    monkeypatch.setattr(importing, "write_ticket", until_full)
    with pytest.raises(OSError, match="full"):
        desk.items(item("1", "2"), item("2", "3"), item("3"))
    assert desk.order == {"2": "3", "3": ""}
