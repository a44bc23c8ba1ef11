"""A lab that the first release left half done goes on to the end. fixtures/README.md has it."""

import json
import os

from tests.fleet.rig import counts, snapshot
from tests.world import ROOT, write


def unpacked(world):
    assert world.run("tar", "xzf", ROOT / "fixtures/format-1.tar.gz").code == 0
    # The kill must come before all that has changed since, whatever this machine's clock says.
    os.utime(world.lab / ".sense-lab/sprint.killed/warden.lock", (1, 1))
    assert world.cli("check").code == 0
    return snapshot(world.lab / "runs")


def test_a_half_done_fleet_with_a_copied_plan_set_is_merged_and_repeats_nothing(world):
    before = unpacked(world)
    write(world.lab, {"launches": ""})
    assert world.cli("resume", "sprint.parked", "-why", "any file will do").code == 0
    done = world.cli("fleet", "sprint", "-jobs", "2", "-json")

    assert counts(done) == {
        "merged": ("finished", 1, 0),
        "killed": ("finished", 1, 1),
        "parked": ("finished", 2, 0),
        "unbegun": ("finished", 1, 0),
    }
    launches = (world.lab / "launches").read_text().splitlines()
    assert (len(launches), [line for line in launches if "specify" in line]) == (
        10,
        ["unbegun specify"],
    )
    assert (world.cli("accept", "sprint").code, world.cli("audit").code) == (0, 0)
    merged = world.git(world.lab / "demo", "ls-tree", "--name-only", "lab/sprint").split()
    assert {f"{name}.txt" for name in counts(done)} <= set(merged)
    assert before.items() <= snapshot(world.lab / "runs").items()


def test_a_bench_that_waited_for_pay_with_a_copied_plan_set_reaches_its_board(world):
    unpacked(world)
    assert world.cli("pay", "-until", "demo").code == 3
    assert "WIN CONFIRMED" in (world.lab / "runs/demo/1/board/board.md").read_text()
    then, now = (
        json.loads((world.lab / f"runs/demo/1/{arm}/result.json").read_text())
        for arm in ("validate/arms/tool", "bench/arms/tool-1")
    )
    assert then.keys() <= now.keys()
    assert world.cli("audit").code == 0
