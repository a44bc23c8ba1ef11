"""`study`, with real processes and real git."""

import csv
import json
from hashlib import sha256

from tests.study.rig import Study, scenario
from tests.world import wait_for, write


def test_a_study_is_on_record_before_any_arm_and_ends_with_an_estimate(world):
    study = Study(world, 7)
    study.script({"finder.0": "4", "none.1": "1", "finder.6.sh": "exit 1"})
    study.script({"all.sh": f'cat {world.lab}/runs/*/decisions/1.json > "$DESK/consents"'})
    shown, asked = study.run("-show"), study.run()
    assert (shown.code, asked.code, shown.json["to_run"]) == (9, 5, 14)
    assert asked.json["next"] == "sense-lab study study.yaml -yes"
    assert not (world.lab / "runs").exists()

    last = study.finish("-jobs", "3", "-csv", "runs.csv", "-expect", "equivalent,helps")
    (found,) = last["comparisons"]
    figures = [found[key] for key in ("outcome", "units", "difference", "p", "dropped")]
    assert figures == ["helps", 6, 0.3, 2 / 2**6, 1]
    assert (last["cost_usd"], study.launches.count("finder.6")) == (15 * 0.25, 2)
    consents = (study.desk / "consents").read_text()
    for file in ("bin/finder", "scenarios/s3.yaml"):
        assert sha256((world.lab / file).read_bytes()).hexdigest() in consents
    assert consents.count('"metric": "recall"') == 14
    rows = list(csv.DictReader((world.lab / "runs.csv").read_text().splitlines()))
    assert sorted(row["void"] for row in rows) == ["false"] * 13 + ["true"]
    assert not list(world.lab.glob(".sense-lab/*/checkout"))

    failed = study.run("-expect", "hurts")
    assert (failed.code, failed.json["standing"], failed.json["comparisons"]) == (
        12,
        "failed",
        [found],
    )
    assert len(study.launches) == 15
    (study.desk / "finder.6.sh").unlink()
    mended = study.finish("-retry")
    assert (mended["comparisons"][0]["units"], study.launches[15:]) == (7, ["finder.6"])
    assert mended["notes"] == ["Run again after being void: 1 run."]


def test_a_change_needs_consent_reruns_only_what_it_touches_and_is_told_with_the_result(world):
    study = Study(world, 2)
    study.finish()
    world.commit(study.source, {"pkg/m0.py": ""})  # the study stays at its pin
    (world.lab / "scenarios/s0.yaml").unlink()
    write(world.lab, {"bin/finder": "#!/bin/sh\necho finder # faster\n"})
    study.design(metric="f1")
    asked = study.run()
    assert (asked.code, asked.json["to_run"], asked.json["likely_cost_usd"]) == (5, 2, 0.5)

    last = study.finish()
    assert sorted(study.launches[4:]) == ["finder.0", "finder.1"]
    assert (last["comparisons"][0]["units"], last["cost_usd"]) == (2, 1.5)
    changed, kept = last["notes"]
    for words in ("after 4 runs", "recall to f1", "program of finder changed", "(s0)"):
        assert words in changed
    assert "still counted: s0" in kept
    assert world.cli("repo", "-all", "-until").code == 3


def test_budgets_bind_the_whole_study_and_an_unfinished_one_has_no_outcome(world):
    study = Study(world, 2)
    study.configure(budget_usd=0.4)
    parked = study.run("-yes")
    assert (parked.code, len(study.launches), parked.json["comparisons"]) == (4, 2, [])
    assert len(parked.out.splitlines()) == 3  # no line for each run that is parked
    assert parked.json["next"] == 'sense-lab study study.yaml -budget "..."'
    assert (study.run("-budget", "0.6").code, len(study.launches)) == (4, 3)
    study.configure(budget_usd=40)
    assert (study.run().code, len(study.launches)) == (4, 3)
    assert (study.run("-budget", "none").code, len(study.launches)) == (3, 4)


def test_after_a_kill_or_a_stop_no_finished_arm_is_repeated(world):
    study = Study(world, 2)
    hang = '[ $(wc -l < "$DESK/launches") -lt 3 ] || { touch "$DESK/hanging"; sleep 200; }'
    study.script({"all.sh": hang})
    night = world.start("study", "study.yaml", "-yes")
    wait_for((study.desk / "hanging").exists)
    assert study.run().code == 10
    night.kill()
    night.wait()
    (study.desk / "hanging").unlink()

    night = world.start("study", "study.yaml")
    wait_for((study.desk / "hanging").exists)
    assert "To go on: sense-lab study study.yaml" in world.cli("stop", "study").out
    assert night.wait(60) == 4
    assert world.cli("tell", "study", "look in pkg").code == 1
    (study.desk / "all.sh").unlink()
    assert study.run().code == 3
    assert sorted(map(study.launches.count, set(study.launches))) == [1, 1, 1, 3]


def test_two_versions_go_by_one_name_under_each_model_and_repeat(world):
    study = Study(world, subjects=["old", "new"], models=["small", "large"], repeats=2)
    subjects = {key: {"name": "finder", "command": [f"./bin/{key}"]} for key in ("old", "new")}
    study.configure(subjects=subjects)
    write(world.lab, {f"bin/{key}": f"#!/bin/sh\necho {key}\n" for key in subjects})
    study.script(old="6", new="3")
    found = study.finish("-jobs", "3")["comparisons"]
    assert [(c["model"], c["baseline"], c["subject"], c["difference"]) for c in found] == [
        ("small", "old", "new", -0.3),
        ("large", "old", "new", -0.3),
    ]
    assert sorted(study.launches) == sorted(
        2 * [f"{key}.0 {model}" for key in subjects for model in ("small", "large")]
    )


def test_a_subject_that_is_absent_or_changes_midway_blocks_before_more_is_spent(world):
    study = Study(world, 2)
    (world.lab / "bin/finder").rename(world.lab / "bin/away")
    assert (study.run("-yes").code, study.launches) == (11, [])
    (world.lab / "bin/away").rename(world.lab / "bin/finder")
    study.script({"all.sh": f"echo '# rebuilt' >> {world.lab}/bin/finder"})
    blocked = study.run("-yes")
    assert (blocked.code, "has changed since the consent" in blocked.json["because"]) == (11, True)
    assert all(run.startswith("none") for run in study.launches[1:])


def test_a_setup_that_fails_at_one_commit_alone_voids_that_pair(world):
    study = Study(world)
    write(world.lab, {"scenarios/old.yaml": scenario(1, commit="broken")})
    study.configure(setup=["test", "!", "-e", "broken"])
    world.commit(study.source, {"broken": ""})
    world.git(study.source, "tag", "broken")
    world.git(study.source, "reset", "--hard", "HEAD^")
    (found,) = study.finish()["comparisons"]
    assert (found["units"], found["dropped"], found["void"]) == (1, 1, 2)


def test_no_arm_of_a_mined_study_can_reach_the_commit(world):
    study = Study(world, 0, scenarios=[], mine=1, subjects=["none", "repo-map"])
    code = "def total(items):\n    count = len(items)\n    return count{}\n"
    parent = world.commit(study.source, {"pkg/cart.py": code.format("")}, "Add it")
    commit = world.commit(study.source, {"pkg/cart.py": code.format(" + 1")}, "Count the bag too")
    world.git(study.source, "tag", "v2")
    spy = 'git cat-file --batch-all-objects --batch; git for-each-ref; env; cat "$TMPDIR/prompt"'
    tool = '[ $LAB_ARM = baseline ] || repo-map defs total > "$LAB_ARTIFACT"'
    study.script({"all.sh": f'({spy}) >> "$DESK/seen"; echo pkg/m0.py:1; {tool}; exit 0'})
    (found,) = study.finish()["comparisons"]
    seen = (study.desk / "seen").read_text(errors="replace")
    assert parent in seen
    assert "Count the bag too" in seen
    assert not any(secret in seen for secret in (commit[:7], "count + 1", "v2\n"))
    assert found["difference"] == 1
    (admitted,) = world.lab.glob("runs/*none*/repo.json")
    assert json.loads(admitted.read_text())["uncached"]

    world.commit(study.source, {"pkg/cart.py": code.format(" + 2")}, "Count the box as well")
    assert (study.run().code, len(study.launches)) == (3, 2)
