import pytest

from lab.bench.arms.results import result_of
from tests.world import ROOT, write

SCENARIO, ANSWER = (ROOT / "fixtures/bench" / name for name in ("scenario.yaml", "answer.md"))
HITS = ["src/client.py:12", "src/client.py:40", "src/jobs/retry.py:7"]


def test_score_prints_recall_beside_places(world):
    done = world.cli("score", ANSWER, "-scenario", SCENARIO, "-json")
    released = {"recall": 0.5, "cited": 3, "total": 6, "places": 4, "hits": HITS}
    added = {"precision": 0.75, "f1": 0.6, "near": 0, "near_misses": [], "citations": 4}
    assert done.json == {**released, **added, "unresolved": None}


def test_an_answer_saved_on_windows_scores_the_same(world):
    write(world.lab, {"answer": ANSWER.read_text().replace("\n", "\r\n").encode("utf-16")})
    done = world.cli("score", "answer", "-scenario", SCENARIO)
    assert "Recall 0.50: 3 of 6 gold rows, among 4 places" in done.out
    assert "missed  src/cli.py:21" in done.out


def test_a_shortened_path_counts_only_where_a_folder_shows_it_unique(world):
    write(world.lab / "code", {"src/cli.py": "", "src/health.py": "", "old/health.py": ""})
    answer = f"cli.py:21 health.py:5 {world.lab}/code/src/client.py:12"
    argv = ("score", "-", "-scenario", SCENARIO, "-json")
    assert world.cli(*argv, input=answer).json["hits"] == []
    inside = world.cli(*argv, "-in", "code", input=answer)
    assert inside.json["hits"] == ["src/client.py:12", "src/cli.py:21"]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("gold: []\n", "s.yaml:1: the gold is empty"),
        ("name: x\n", 's.yaml:1: the scenario has no "gold"'),
        ("gold:\n  - {at: src/a.py}\n", 's.yaml:2: "src/a.py" is not a path and one line'),
    ],
)
def test_a_scenario_without_usable_gold_is_an_error(world, scenario, message):
    write(world.lab, {"s.yaml": scenario})
    done = world.cli("score", ANSWER, "-scenario", "s.yaml")
    assert done.code == 1
    assert message in done.err


def test_near_misses_and_unresolved_citations_need_the_repository(world):
    write(world.lab / "code", {"src/health.py": "def check():\n" + "    build_get()\n" * 5})
    argv, answer = ("score", "-", "-scenario", SCENARIO), "src/health.py line 5, src/gone.py:1"
    blind = world.cli(*argv, "-json", input=answer).json
    assert blind.items() >= {"precision": 0.5, "f1": 0.25, "near": 0, "unresolved": None}.items()
    assert "Give it with -in DIR" in world.cli(*argv, input=answer).out
    out = world.cli(*argv, "-in", "code", input=answer.replace("5", "1")).out
    assert "Near misses: 1. Unresolved or ambiguous: 1 of 2 citations (50%)." in out
    assert "near    src/health.py:5" in out


def test_a_span_that_cannot_be_read_is_named_and_passed_over(world):
    write(world.lab, {"s.yaml": "gold:\n- {at: 'a.py:5', span: 6-9}\n- {at: 'b.py:5', span: 1-9}"})
    done = world.cli("score", "-", "-scenario", "s.yaml", input="a.py:7 b.py:7")
    assert "s.yaml:2: the span 6-9 does not hold the row's line" in done.err
    assert "missed  a.py:5\n  cited   b.py:5 (any of lines 1-9)" in done.out


def test_a_result_stored_without_the_newer_figures_opens():
    result = result_of({"recall": 0.5, "cited": 1, "total": 2, "places": 4}, "tool-1", {})
    assert (result.void, result.recall, result.f1, result.unresolved) == (False, 0.5, None, None)
