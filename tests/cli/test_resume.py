from tests.toy import GRAPH, Toy, contents, plan
from tests.world import write

REJECT = "in_phase judge && say FAIL || behave"


def test_after_a_refusal_the_same_phase_is_tried_in_a_new_folder(world):
    toy = Toy(world, "once || behave")
    refused = toy.turn()
    assert world.shell(refused.json["next"]).code == 0
    assert toy.results() == ["unusable"]
    assert toy.turn().code == 0
    assert [(r["try"], r["step"]) for r in world.records()] == [(1, 1), (2, 2)]
    assert "left no verdict" in toy.read("1/draft.2/prompt")


def test_after_the_ceiling_that_many_more_cycles_open(world):
    toy = Toy(world, REJECT)
    toy.turn("-until")
    position = toy.resume("-cycles", "2")
    assert (position["cycle"], position["ceiling"], position["awaiting"]) == (3, 4, "draft")
    done = toy.turn("-until")
    assert (done.code, done.json["cycle"]) == (4, 4)
    assert "looked at it" in toy.read("3/draft/prompt")


def test_from_goes_back_to_a_once_phase_without_losing_the_cycle(world):
    toy = Toy(world, REJECT, graph=f"once: [survey]\n{GRAPH}  survey: {{AUTO: draft}}\n")
    write(toy.lab, {"plans/toy/survey.md": plan("survey", "AUTO")})
    toy.turn("-until")
    assert toy.resume("-from", "survey")["awaiting"] == "survey"
    position = toy.turn().json
    assert (position["cycle"], position["awaiting"]) == (3, "draft")
    assert (toy.tree / "attempts/1-survey-2.json").exists()
    assert (toy.tree / "survey.2/survey.md").exists()
    assert toy.turn("-until").code == 4
    assert world.cli("audit").code == 0


def test_from_cannot_skip_ahead(world):
    toy = Toy(world, REJECT)
    toy.turn("-until")
    before = contents(toy.tree)
    done = world.cli("resume", "demo", "-why", "x", "-from", "ship")
    assert (done.code, "only goes back" in done.err) == (1, True)
    assert 'Did you mean "judge"' in world.cli("resume", "demo", "-why", "x", "-from", "juge").err
    assert world.cli("resume", "demo", "-why", "x", "-agent", "nobody").code == 1
    assert world.cli("resume", "demo").code == 2
    assert contents(toy.tree) == before


def test_resume_is_no_consent_to_pay(world):
    toy = Toy(world)
    toy.turn("-until")
    assert toy.resume()["standing"] == "waiting"
    assert toy.turn().code == 5
    assert toy.resume("-from", "judge")["awaiting"] == "judge"


def test_after_a_park_before_the_first_cycle_nothing_is_skipped(world):
    graph = f"once: [survey]\n{GRAPH}  survey: {{FIT: draft, UNFIT: park}}\n"
    toy = Toy(world, "say UNFIT", graph=graph)
    write(toy.lab, {"plans/toy/survey.md": plan("survey", "FIT, UNFIT")})
    assert toy.turn().code == 4
    assert world.cli("resume", "demo", "-why", "x", "-from", "draft").code == 1
    position = toy.resume()
    assert (position["cycle"], position["ceiling"], position["awaiting"]) == (1, 2, "survey")
