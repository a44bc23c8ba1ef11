"""A full disk, a read-only lab and a clock that jumps."""

import json
import os
import resource
import shutil
import subprocess

import pytest

from tests.toy import Toy, contents
from tests.world import BIN, write


def bubblewrap(*mounts):
    argv = ["bwrap", "--bind", "/", "/", "--dev", "/dev", *map(str, mounts)]
    if not shutil.which("bwrap") or subprocess.run([*argv, "true"], capture_output=True).returncode:
        pytest.skip("needs a working bubblewrap to mount a small or read-only file system")
    return argv


def test_a_full_disk_is_a_clear_error_with_no_half_record(world):
    fill = 'cat /dev/zero > "$LAB/ballast"'
    toy = Toy(world, f"behave; if in_phase judge && once; then {fill}; fi")
    small = world.root / "small"
    small.mkdir()
    turn = f"sense-lab repo -until {toy.source} -plans toy >/dev/null; echo $?"
    steps = (
        f"cp -R {toy.lab}/. .",
        turn,
        "ls -A runs/demo/attempts",
        "rm ballast",
        turn,
        "ls -A runs/demo/attempts",
        "sense-lab audit",
    )
    jail = bubblewrap("--size", 4_000_000, "--tmpfs", small, "--chdir", small)
    done = world.run(*jail, "sh", "-c", "; ".join(steps))
    assert done.out.split()[:6] == [
        *("1", "1-draft-1.json"),
        *("5", "1-draft-1.json", "1-judge-1.json", "1-judge-2.json"),
    ]
    assert done.code == 0
    assert "No space left on device. Free some disk space" in done.err


def test_a_record_that_cannot_be_written_whole_is_not_there_at_all(world):
    toy = Toy(world, f"in_phase judge && say PASS {'x' * 3500} || behave")
    toy.turn()
    done = toy.turn(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert (done.code, "File too large" in done.err) == (1, True)
    assert os.listdir(toy.tree / "attempts") == ["1-draft-1.json"]
    assert toy.turn().code == 5
    assert toy.results() == ["DONE", "interrupted", "PASS"]


def test_a_read_only_lab_can_be_read_and_refuses_to_turn(world):
    toy = Toy(world)
    toy.turn()
    before = contents(toy.lab)
    jail = (*bubblewrap("--ro-bind", toy.lab, toy.lab), "sense-lab")
    done = world.run(*jail, "repo", "demo")
    assert (done.code, "Read-only file system. Make it writable" in done.err) == (1, True)
    assert world.run(*jail, "repo", "-show", "demo").code == 9
    assert world.run(*jail, "status").code == 0
    assert contents(toy.lab) == before


@pytest.mark.parametrize("days", [-1, 1])
def test_neither_order_nor_walls_follow_a_clock_that_jumps(world, days):
    jumping = (
        "import freezegun; from lab.cli.main import main\n"
        f"with freezegun.freeze_time('2030-01-01', auto_tick_seconds={days * 86400}, "
        "ignore=['subprocess']): main()"
    )
    toy = Toy(world, "in_phase draft && sleep 0.5 && behave || sleep 300")
    judge = toy.lab / "plans/toy/judge.md"
    write(toy.lab, {judge: judge.read_text().replace("2m", "1s")})
    done = world.run(BIN / "python", "-c", jumping, "repo", "-until", toy.source, "-plans", "toy")
    assert (done.code, toy.results()) == (8, ["DONE", "stalled"])
    first, second = (json.loads(toy.read(f"attempts/1-{p}-1.json")) for p in ("draft", "judge"))
    assert (first["started"] < second["started"]) == (days > 0)
    assert toy.turn("-show").code == 8


@pytest.mark.parametrize(
    ("deed", "code"),
    [
        ("echo two > src/a; chmod -R a-w .", 5),
        ("echo two > src/a; chmod 000 src", 5),
        ("touch src/stray; chmod 111 src", 5),
        ('mkdir "$OUT/d"; echo "$KEY" > "$OUT/d/key"; chmod -R a-w "$OUT" "$HOME"', 5),
        ('chmod -R a-w "$TREE"', 5),
        ('mkdir -p "$TREE/x/y"; touch "$TREE/x/y/f"; chmod -R a-w "$TREE/x"', 6),
        ('chmod 000 "$LAB/lab.yaml"', 6),
    ],
)
def test_permissions_that_an_agent_takes_away_wedge_nothing(world, deed, code):
    seen = 'mark seen "$(cat src/a; ls src)"'
    script = f"behave; if once; then {deed}; else {seen}; fi"
    toy = Toy(world, script, agent="credentials: KEY", files={"src/a": "one\n"})
    as_a_user = bubblewrap("--cap-drop", "ALL")  # so that permissions bind root too
    turn = (*as_a_user, "sense-lab", "repo", "-until", toy.source, "-plans", "toy")
    assert world.run(*turn, env={"KEY": "made-up-key"}).code == code
    toy.resume()
    assert world.run(*turn, env={"KEY": "made-up-key"}).code == 5
    assert toy.marked("seen").split() == ["one", "a"]
    assert not any(b"made-up-key" in (data or b"") for data in contents(toy.lab).values())


def test_a_full_temporary_folder_blocks_and_is_not_charged(world):
    ballast = world.tmp / "ballast"
    fail = 'cat /dev/zero > "$TMPDIR/x"; rm "$TMPDIR/x"; exit 1'
    toy = Toy(world, f"if once; then {fail}; fi; behave")
    turn = f"sense-lab repo {toy.source} -plans toy; echo exit $?"
    steps = turn, f"cat /dev/zero > {ballast}", turn, f"rm {ballast}", turn
    jail = bubblewrap("--size", 4_000_000, "--tmpfs", world.tmp)
    done = world.run(*jail, "sh", "-c", "; ".join(steps))
    assert toy.results() == ["blocked", "blocked", "DONE"], done
    assert (done.out.count("exit 11"), "Free some space in TMPDIR" in done.out) == (2, True)


def test_a_gate_that_ran_out_of_temporary_space_is_not_red(world):
    gate = "G1 [T2:run] `cat /dev/zero > $TMPDIR/x; sleep 0.2; rm $TMPDIR/x; false`\n"
    jail = bubblewrap("--size", 4_000_000, "--tmpfs", world.tmp)
    done = world.run(*jail, "sense-lab", "verify", "t.md", cwd=world.repository({"t.md": gate}))
    assert (done.code, "Free some space in TMPDIR" in done.err) == (11, True), done
