import pytest

from lab.core.position import Standing, locate
from lab.core.prompt import Facts, compose
from lab.formats import LabError
from tests.sets import REPO_SET, attempt, history, plan_set
from tests.toy import GRAPH, plan, plan_files


def where(*attempts, plans=REPO_SET, present=()):
    position = locate(plans, history(*attempts, plans=plans), lambda _, phase: phase in present)
    return position.standing, position.cycle, position.awaiting


def stepped(*results):
    """Cycle 1, from pairs of phase and result."""
    return [
        attempt(1, phase, result, sum(p == phase for p, _ in results[: at + 1]), step=at + 1)
        for at, (phase, result) in enumerate(results)
    ]


@pytest.mark.parametrize(
    ("last", "expected"),
    [
        ((1, "index", "AUTO"), ("ready", 1, "author")),
        ((2, "minibench", "REQUESTION"), ("ready", 3, "author")),
        ((2, "validate", "PAY"), ("waiting", 2, "bench")),
        ((2, "bench", "blocked"), ("waiting", 2, "bench")),
        ((2, "author", "interrupted"), ("ready", 2, "author")),
        ((2, "author", "refused"), ("unusable", 2, "author")),
        ((2, "report", "DIAGNOSIS"), ("ready", 2, "handoff")),
        ((6, "author", "NO-ANCHOR"), ("ready", 6, "handoff")),
        ((6, "handoff", "AUTO"), ("parked", 6, None)),
        ((3, "board", "AUTO"), ("finished", 3, None)),
    ],
)
def test_the_position_routes_from_the_last_record_alone(last, expected):
    assert where(attempt(*last)) == expected


def test_cycle_ten_comes_after_cycle_nine():
    plans = plan_set(plan_files(GRAPH.replace("2", "20")))
    last = attempt(10, "draft", "DONE"), attempt(9, "judge", "FAIL")
    assert where(*last, plans=plans) == ("ready", 10, "judge")


def test_without_a_step_the_graphs_order_stands_in():
    records = (
        attempt(1, "validate", "PAY"),
        attempt(1, "author", "DRAFT", 2),
        attempt(1, "expand", "AUTO"),
    )
    assert where(*records) == ("waiting", 1, "bench")


def test_records_with_and_without_a_step_interleave():
    by_lab = attempt(1, "index", "AUTO", step=1)
    assert where(by_lab, attempt(1, "author", "DRAFT")) == ("ready", 1, "minibench")
    by_hand = attempt(1, "report", "WIN"), attempt(1, "harvest", "DoD FAIL")
    again = attempt(1, "report", "DIAGNOSIS", 2, step=3, prev=by_hand[1].file)
    assert where(*by_hand, again) == ("ready", 1, "handoff")


def test_an_auto_phase_whose_artifact_is_there_is_done_unless_the_lab_launched_it():
    assert where(present=["index", "author"]) == ("ready", 1, "author")
    assert where(attempt(1, "index", "interrupted"), present=["index"]) == ("ready", 1, "index")
    assert where(attempt(1, "expand", "AUTO"), present=["preflight"]) == ("ready", 1, "validate")


def test_a_harvest_and_report_that_keep_disagreeing_park():
    quarrel = [("report", "WIN"), ("harvest", "DoD FAIL")]
    assert where(*stepped(*quarrel * 2, ("report", "blocked"))) == ("waiting", 1, "report")
    assert where(*stepped(*quarrel * 3)) == ("parked", 1, "report")


def test_a_final_verdict_follows_no_route_back():
    final = {"facts": {"final": True}}
    assert where(attempt(1, "harvest", "DoD FAIL", **final)) == ("ready", 1, "handoff")
    assert where(attempt(1, "harvest", "WIN CONFIRMED", **final)) == ("waiting", 1, "board")
    plans = plan_set(plan_files(GRAPH.replace("again", "draft")))
    assert where(attempt(1, "judge", "FAIL", **final), plans=plans) == ("parked", 1, None)


def test_a_redo_is_uncharged_gives_fresh_tries_and_is_bounded():
    plans = plan_set(plan_files(GRAPH.replace("again", "redo") + "tries: 1\nredos: 2\n"))
    redo = [("draft", "DONE"), ("judge", "FAIL")]
    assert where(*stepped(*redo * 2), plans=plans) == ("ready", 1, "draft")
    assert where(*stepped(*redo * 3), plans=plans) == ("parked", 1, None)
    assert not plans.is_charged(attempt(1, "judge", "FAIL"))


def test_a_route_catches_an_outcome_but_never_a_trespass():
    plans = plan_set(plan_files(GRAPH.replace("DONE: judge", "DONE: judge, unusable: again")))
    assert where(attempt(1, "draft", "unusable"), plans=plans) == ("ready", 2, "draft")
    assert where(attempt(1, "draft", "stalled"), plans=plans)[0] == "stalled"
    assert where(attempt(1, "draft", "unusable", trespass=["x"]), plans=plans)[0] == "unusable"


def test_rejections_are_what_sent_work_back_or_was_refused():
    results = [("author", "stalled"), ("author", "blocked"), ("author", "DRAFT")]
    results += [("report", "WIN"), ("harvest", "DoD FAIL")]
    position = locate(REPO_SET, history(*stepped(*results)))
    assert [rejection.result for rejection in position.rejections] == ["stalled", "DoD FAIL"]


def test_a_blind_phase_sees_only_earlier_cycles_rejections():
    plans = plan_set(plan_files(draft="rejects: DONE", judge="blind: true"))
    told = history(
        *(attempt(n, "draft", "DONE", table=f"opinion {n}") for n in (1, 2)), plans=plans
    )
    facts = Facts("demo", 2, 2, 2, "/tree", "/checkout", {}, "/artifact", "/verdict")
    blind, sighted = (compose(plans, plans.plans[p], told, facts) for p in ("judge", "ship"))
    assert ("opinion 1" in blind, "opinion 2" in blind, "opinion 2" in sighted) == (
        True,
        False,
        True,
    )


def test_a_budget_parks_only_what_is_still_owed():
    def standing(phase, result):
        return locate(REPO_SET, history(attempt(1, phase, result, cost_usd=2)), budget=2).standing

    assert standing("validate", "PAY") == Standing.PARKED
    assert standing("board", "AUTO") == Standing.FINISHED


@pytest.mark.parametrize("link", [{"prev": "attempts/1-index-1.json"}, {"prev_sha256": "0" * 64}])
def test_a_gap_is_legal_unless_a_hash_names_what_is_gone(link):
    with pytest.raises(LabError, match="gone"):
        history(attempt(1, "author", "DRAFT", **link))


def test_a_route_back_to_a_once_phase_leaves_that_phase_first_in_the_order():
    graph = GRAPH.replace("ship: {AUTO: finish}", "ship: {AUTO: survey}")
    files = plan_files(f"once: [survey]\n{graph}  survey: {{FIT: draft, UNFIT: park}}\n")
    plans = plan_set(files | {"survey.md": plan("survey", "FIT, UNFIT")})
    assert list(plans.rank) == ["survey", "draft", "judge", "ship"]
    assert plans.rejecting == {("judge", "FAIL")}
