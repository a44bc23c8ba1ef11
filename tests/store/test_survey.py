import os

import pytest

from lab.store.trespass import survey
from lab.store.trespass.survey import Survey, scan
from tests.world import write


@pytest.fixture
def tree(tmp_path):
    write(tmp_path, {"attempts/1-a-1.json": "{}", "1/a/stdout": "said", "1/b/prompt": ""})
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, 0))
    return tmp_path


DEEDS = {
    "rewritten": lambda tree: (tree / "1/a/stdout").write_text("SAID"),
    "deleted": lambda tree: (tree / "1/a/stdout").unlink(),
    "created": lambda tree: (tree / "1/a/new").touch(),
    "created at the top": lambda tree: (tree / "new").touch(),
}


@pytest.mark.parametrize("deed", DEEDS.values(), ids=DEEDS)
def test_a_change_shows_though_every_folder_is_too_old_to_be_listed(tree, deed):
    seen = Survey(tree, "1/b")
    seen.young_since = float("inf")
    write(tree, {"1/b/notes.md": "its own", ".DS_Store": ""})
    assert seen.holds()
    deed(tree)
    assert not seen.holds()


def test_a_new_file_shows_though_the_clock_has_not_ticked(tree, monkeypatch):
    monkeypatch.setattr(survey, "_fingerprint", lambda found: (found.st_mode, 0, 0, 2**62))
    seen = Survey(tree, "1/b")
    assert seen.holds()
    write(tree, {"attempts/1-c-1.json": "{}"})
    assert not seen.holds()


def test_moving_on_comes_to_what_a_fresh_scan_finds(tree):
    seen = Survey(tree, "1/b")
    write(tree, {"1/b/held_out/test.py": "", "attempts/1-b-1.json": "{}"})
    (tree / "2/a").mkdir(parents=True)
    seen.move_on("attempts/1-b-1.json", "2/a")
    assert seen.entries == scan(tree, "2/a") and seen.holds()


def test_moving_on_takes_in_no_record_but_the_labs_own(tree):
    seen = Survey(tree, "1/b")
    write(tree, {"attempts/1-b-1.json": "{}", "attempts/1-c-1.json": "{}"})
    (tree / "1/c").mkdir()
    seen.move_on("attempts/1-b-1.json", "1/c")
    assert not seen.holds()
