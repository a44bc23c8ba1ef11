import json
import signal
import subprocess

import pytest

from tests.fleet.rig import PARK, Fleet, counts, rows
from tests.world import BIN, is_alive, wait_for, write


def meeting(names, phase):
    """Each waits for all the others, so they can only finish together."""
    waits = "".join(f"await {name}.here; " for name in names)
    return {f"{name}.{phase}": f"touch $OUT/$t.here; {waits}usual" for name in names}


def test_jobs_run_together_unless_their_files_overlap(world):
    headers = {"a": "files: [a.txt, x/]", "b": "files: [b.txt]", "c": "files: [c.txt, x/*.py]"}
    script = meeting("ab", "specify") | {
        "a.implement": PARK,
        "b.implement": PARK,
        "c.specify": PARK,
    }
    fleet = Fleet(world, headers, script)
    assert fleet.run("-yes", "-jobs", "3").code == 4
    assert world.records("sprint.a")[-1]["ended"] <= world.records("sprint.c")[0]["started"]


def test_a_fleet_that_is_stopped_leaves_no_agent_and_repeats_nothing(world):
    fleet = Fleet(world, {"a": ""}, {"a.adversary.1": "hang", "a.review.1": "hang"})
    process = fleet.start("-yes")
    agent = fleet.hanging()
    assert (fleet.run().code, world.cli("accept", "sprint").code) == (10, 10)
    process.send_signal(signal.SIGINT)
    assert (process.wait(), is_alive(agent)) == (130, False)
    assert json.loads(process.stdout.readlines()[-1])["standing"] == "interrupted"

    process = fleet.start()
    agent = fleet.hanging()
    process.kill()
    process.wait()
    done = fleet.run()
    assert (counts(done), is_alive(agent)) == ({"a": ("finished", 1, 2)}, False)
    assert rows(done)["a"]["happened"] == "adversary interrupted; review interrupted; PASS"
    assert fleet.launches("a") == ["specify", "implement", *["adversary"] * 2, *["review"] * 2]


def test_all_turns_every_repository_at_once_and_gives_the_lowest_code_but_3(world):
    script = (
        meeting("xy", "work") | {f"{name}.open": "" for name in "xyz"} | {"z.work.1": "exit 75"}
    )
    fleet = Fleet(world, {}, script)
    plan = "---\nphase: {0}\nwrites: {0}.md\nemits: [PASS]\nwall: 2m\n---\nDo it.\n"
    graph = "start: open\nceiling: 1\nroutes:\n  open: {PASS: work}\n  work: {PASS: finish}\n"
    plans = {f"{phase}.md": plan.format(phase) for phase in ("open", "work")}
    write(world.lab / "plans/two", {"graph.yaml": graph, **plans})
    for name in "xyz":
        assert world.cli("repo", fleet.source, "-id", name, "-plans", "two").code == 0

    done = world.cli("repo", "-all", "-until", "-jobs", "2", "-json")
    assert (done.code, {r["repo"]: r["exit"] for r in done.rows}) == (11, {"x": 3, "y": 3, "z": 11})
    write(world.lab, {"runs/broken/attempts/1-a-1.json": "{"})
    done = world.cli("repo", "-all", "-until", "-json")
    assert (done.code, done.rows[0]["repo"], fleet.launches("z").count("work")) == (1, "broken", 2)


@pytest.fixture
def cluster(world):
    """A scheduler and two workers, which alone have the key."""
    pytest.importorskip("distributed")
    file = world.root / "scheduler.json"

    def dask(*words, **env):
        argv = (
            BIN / "dask",
            *words,
            "--host=127.0.0.1",
            "--no-dashboard",
            f"--scheduler-file={file}",
        )
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(argv, cwd=world.tmp, env=world.env | env, **quiet)

    def address():
        try:
            return json.loads(file.read_text())["address"]
        except (OSError, ValueError):
            return None

    scheduler = dask("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0")
    flags = ("--no-nanny", "--nthreads=1", "--dashboard-address=127.0.0.1:0")
    workers = {}

    def hire(name):
        workers[name] = dask("worker", *flags, MY_KEY=f"key-of-worker-{name}")

    try:
        hire("1")
        hire("2")
        yield wait_for(address), workers, hire
    finally:
        for process in (*workers.values(), scheduler):
            process.kill()
            process.wait()


def test_a_cluster_survives_the_loss_of_the_fleets_process_and_of_its_workers(world, cluster):
    address, workers, hire = cluster
    script = meeting("ab", "specify") | {
        "a.implement.1": "hang",
        "a.implement.2": 'echo "${MY_KEY##*-}" > $OUT/worker; hang',
    }
    fleet = Fleet(world, {"a": "", "b": ""}, script, agent="credentials: [MY_KEY]")
    first = fleet.start("-yes", "-on", address)
    agent = fleet.hanging()
    first.kill()
    wait_for(lambda: not is_alive(agent))

    second = fleet.start("-on", address)
    agent = fleet.hanging()
    assert (fleet.out / "worker").read_text().strip() in workers
    wait_for(lambda: fleet.results("b", "merge") == ["MERGED"], 120)
    for worker in workers.values():
        worker.kill()
    assert f"dask worker {address}" in next(line for line in second.stderr if "last worker" in line)
    hire("3")
    err, out = second.stderr.read(), second.stdout.read()
    second.wait()

    assert (err.count("last worker"), err.count("has a worker now")) == (0, 1)
    assert (second.returncode, is_alive(agent)) == (5, False), err
    tickets = json.loads(out.splitlines()[-1])["tickets"]
    assert [(row["standing"], row["attempts"]) for row in tickets] == [("finished", 1)] * 2
    assert fleet.results("a", "implement") == ["interrupted", "interrupted", "DONE"]
    assert fleet.launches("a") == ["specify", *["implement"] * 3, "adversary", "review"]
    for name in "ab":
        passed = [r["phase"] for r in world.records(f"sprint.{name}") if r.get("verdict")]
        assert len(passed) == len(set(passed)) == 9
    assert world.cli("audit").code == 0
