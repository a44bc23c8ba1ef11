"""init, check and rehearse."""

import re

import pytest

from lab.bench.settings import read_subject
from lab.cli.verb import settings_of
from lab.store.lab import Lab
from tests.toy import Toy, contents
from tests.world import ROOT, write


def test_init_writes_a_lab_that_checks_and_never_overwrites(world):
    assert world.cli("init", "-plans", "repo").code == 0
    assert contents(world.lab / "plans/repo") == contents(ROOT / "plans/repo")
    assert world.cli("check").code == 0
    write(world.lab, {"lab.yaml": "model: mine\n", "plans/repo/author.md": "mine"})
    before = contents(world.lab)
    assert world.cli("init", "-plans", "repo").out.count("Kept") == 2
    assert contents(world.lab) == before


def test_every_commented_setting_of_init_is_valid(world):
    world.cli("init")
    text = (world.lab / "lab.yaml").read_text()
    write(world.lab, {"lab.yaml": re.sub(r"(?m)^# (?= *[\w-]+:)", "", text)})
    settings = settings_of(Lab(world.lab))
    assert (settings.budget_usd, settings.section(read_subject).name) == (40, "my-tool")


def test_check_reports_every_problem_at_once_and_launches_nothing(world):
    more = "budget: 3\nsubject: {name: tool, command: [./absent-tool]}\nsetup: [absent]"
    toy = Toy(world, "mark ran", more, agent="credentials: [SET_KEY, UNSET_KEY]", wall="30")
    graph = toy.lab / "plans/toy/graph.yaml"
    graph.write_text(graph.read_text().replace("ceiling: 2", "ceiling: 0").replace("FAIL", "FIAL"))
    done = world.cli("check", env={"SET_KEY": "made-up-value"})
    assert done.code == 1
    for part in (
        *("lab.yaml:7: unknown key", "lab.yaml:8: ./absent-tool", "UNSET_KEY", "graph.yaml:2:"),
        *("graph.yaml:6: judge never emits FIAL", "draft.md:5:", "judge.md:5:", "ship.md:5:"),
    ):
        assert part in done.out
    assert "lab.yaml:9: absent is not found" in done.out
    assert "made-up-value" not in done.text
    assert list(toy.marks.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "codes", "ending"),
    [
        ("win", [0] * 7 + [5, 5, 5, 5, 3], "board said AUTO"),
        ("ceiling", [0] * 13 + [4], "the ceiling of 6 cycles is spent. handoff said AUTO"),
        ("disagreement", [0] * 5 + [5] * 7 + [4], "report has had its 3 tries"),
        ("bad-night", [0, 11, 130, 8, 6, 7, 0], "minibench is next"),
    ],
)
def test_a_rehearsal_plays_through_the_real_crank_and_leaves_nothing(world, script, codes, ending):
    done = world.cli("rehearse", ROOT / f"fixtures/rehearsals/{script}.yaml", "-json")
    assert (done.code, [row["exit"] for row in done.rows]) == (0, codes)
    assert ending in done.json["because"]
    assert contents(world.lab) == contents(world.tmp) == {}


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("- DRAFT\n- author: DRAFT\n", "s.yaml:2: minibench is owed here"),
        ("- MAYBE\n- DRAFT\n", "s.yaml:2: this step is never reached: the rehearsal is unusable"),
        ("- {verdict: DRAFT, tabel: x}\n", 's.yaml:1: unknown key "tabel"'),
        ("", "s.yaml:1: the script is empty"),
    ],
)
def test_a_script_that_does_not_fit_is_refused_with_its_line(world, script, says):
    write(world.lab, {"s.yaml": script})
    done = world.cli("rehearse", "s.yaml")
    assert (done.code, says in done.err) == (1, True), done
