from examples.fleet.demo import build
from lab.fleet.report import fleet_rows
from lab.store.lab import Lab
from lab.store.settings import load_settings
from lab.store.state import read_states
from lab.views.fleet import fleet_data
from tests.fleet.rig import rows


def test_the_example_gives_its_ledger_in_three_waves(world):
    project = world.root / "kv"
    build(world.lab, project)
    done = world.cli("fleet", "sprint", "-repo", project, "-jobs", "5", "-yes", "-json")

    assert (done.code, done.json["next"]) == (5, "sense-lab accept sprint"), done
    five = ["delete", "export", "get", "list", "set"]
    assert done.json["waves"] == [["foundation"], five, ["integration"]]
    failures = "reviewers FAIL; no-op; diagnosed CAPABILITY"
    assert {id: (r["attempts"], r["uncharged"], r["happened"]) for id, r in rows(done).items()} == {
        "foundation": (3, 1, f"launch blocked; {failures}; PASS on large"),
        "set": (2, 0, "no-op; PASS"),
        **dict.fromkeys(("get", "list", "export"), (1, 0, "PASS")),
        "delete": (1, 0, "suspect, adjudicated benign; PASS"),
        "integration": (2, 0, "review FAIL; PASS"),
    }
    records = {id: world.records(f"sprint.{id}") for id in rows(done)}
    tries = [r for r in records["foundation"] if r["phase"] == "implement"]
    assert [r["model"] for r in tries] == ["small", "small", "small", "large"]
    assert "2 charged failures" in tries[-1]["model_why"]
    assert rows(done)["foundation"]["cost_usd"] == 0.41
    starts, ends = ([records[id][n][k] for id in five] for n, k in ((0, "started"), (-1, "ended")))
    assert records["foundation"][-1]["ended"] <= min(starts) <= max(starts) < min(ends)
    assert max(ends) <= records["integration"][0]["started"]
    check = done.json["umbrella"]
    assert (check["verdict"], len(check["tickets"]), done.json["cost_usd"]) == ("PASS", 7, 1.01)
    judged = (world.lab / "runs/sprint.delete/1/adjudicate/prompt").read_text()
    assert '+"""Helpers for the tests of delete."""' in judged
    assert "To see this diff: git " in judged
    lab = Lab(world.lab)
    (read,) = fleet_rows(lab, list(read_states(lab, load_settings(lab))))
    assert fleet_data(read)["tickets"] == [row | {"changes": []} for row in done.json["tickets"]]

    accepted = world.cli("accept", "sprint")
    assert accepted.code == 0, accepted
    assert "BENIGN: The helper gained a docstring" in accepted.out
    owns = [row["accepted_commit"] for row in rows(world.cli("accept", "sprint", "-json")).values()]
    assert sorted(owns) == sorted(world.git(project, "rev-list", "HEAD..lab/sprint").split())
    world.git(project, "switch", "-q", "lab/sprint")
    assert "3 passed" in world.run("pytest", "-q", cwd=project).out
    assert world.cli("audit").code == 0
