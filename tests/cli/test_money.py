import json

from tests.toy import Toy


def spend(**row):
    return f"echo '{json.dumps(row)}' >> \"$LAB_USAGE\""


def test_spend_is_summed_whatever_the_outcome(world):
    lines = (
        spend(cost_usd=0.25, input_tokens=900),
        spend(cost_usd=0.5, input_tokens=100, output_tokens=7),
        'echo \'{"cost_usd": 9\' >> "$LAB_USAGE"',
    )
    assert Toy(world, "\n".join((*lines, "exit 1"))).turn().code == 7
    [record] = world.records()
    assert (record["cost_usd"], record["input_tokens"], record["output_tokens"]) == (0.75, 1000, 7)


def test_a_negative_cost_buys_no_budget_back(world):
    Toy(world, f"{spend(cost_usd=1)}; {spend(cost_usd=-5)}; behave").turn()
    assert world.records()[0]["cost_usd"] == 1


def test_an_unreported_cost_is_unknown_and_not_zero(world):
    assert Toy(world).turn().json["cost_usd"] is None
    assert world.records()[0]["cost_usd"] is None
    assert "unknown" in world.cli("status").out
    assert "$0" not in world.cli("why", "demo").out


def test_a_spent_budget_parks_until_it_is_raised_and_resumed(world):
    toy = Toy(world, f"{spend(cost_usd=1.5)}; behave", "budget_usd: 1")
    done = toy.turn("-until")
    assert (done.code, "budget" in done.json["because"]) == (4, True)
    toy.configure("budget_usd: 1.2")
    assert toy.turn().code == 4
    assert toy.resume()["standing"] == "parked"
    toy.configure("budget_usd: 10")
    assert toy.turn().code == 5
    assert toy.results() == ["DONE", "PASS"]


def test_raising_the_budget_alone_starts_nothing(world):
    toy = Toy(world, f"{spend(cost_usd=1)}; behave", "budget_usd: 1")
    toy.turn()
    toy.configure("budget_usd: 10")
    assert toy.turn().code == 4


def test_a_budget_without_prices_is_an_error_until_they_are_given(world):
    script = f"{spend(input_tokens=1_000_000, output_tokens=100_000)}; behave"
    toy = Toy(world, script, "model: m\nbudget_usd: 100")
    done = toy.turn("-until")
    assert (done.code, "prices" in done.err, toy.results()) == (1, True, ["DONE"])
    toy.configure("model: m\nbudget_usd: 100\nprices: {m: {input: 3, output: 15}}")
    assert toy.turn().json["cost_usd"] == 9
    assert world.records()[1]["cost_usd"] == 4.5


def test_prices_added_later_give_an_attempt_one_cost_everywhere(world):
    toy = Toy(world, f"{spend(input_tokens=1_000_000)}; behave", "model: maker/m")
    assert toy.turn().json["cost_usd"] is None
    toy.configure("model: maker/m\nprices: {m: {input: 3, output: 15}}")
    told, data = world.cli("why", "demo").out, world.cli("why", "demo", "-json").json
    assert ("cost $3.00," in told, "Cost: $3.00." in told, "unknown" in told) == (True, True, False)
    assert (data["cost_usd"], data["attempts"][0]["cost_usd"]) == (3, 3)
    assert "$3.00" in world.cli("status").out
    assert "unknown" not in world.cli("page", "-out", "-").out.partition("</style>")[2]
    assert world.cli("audit").code == 0
