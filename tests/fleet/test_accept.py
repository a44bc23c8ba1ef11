from tests.fleet.rig import Fleet, snapshot, ticket
from tests.world import write

HOOKS = ("reference-transaction", "post-checkout", "post-merge", "pre-commit", "pre-auto-gc")


def test_accept_writes_one_branch_and_runs_no_hook(world):
    fleet = Fleet(world, {"a": ""})
    source, checkout = fleet.source, world.lab / ".sense-lab/sprint.a/checkout"
    assert (fleet.run("-yes").code, checkout.exists()) == (5, False)

    def refusal():
        done = world.cli("accept", "sprint")
        assert done.code == 1, done
        return done.err

    world.git(source, "switch", "-qc", "lab/sprint")
    assert "is checked out" in refusal()
    world.git(source, "switch", "-q", "main")
    assert "already exists" in refusal()
    world.git(source, "branch", "-m", "lab/sprint", "lab")
    assert "the branch lab already exists" in refusal()
    world.git(source, "branch", "-D", "lab")

    write(source, {"keep.txt": "unsaved\n", "new.txt": "untracked\n"})
    write(source / ".git/hooks", dict.fromkeys(HOOKS, f"#!/bin/sh\ntouch {world.tmp}/hooked\n"))
    before = snapshot(source)
    assert world.cli("accept", "sprint").code == 0
    differing = {path for path, _ in snapshot(source).items() ^ before.items()}
    assert all("/.git/objects/" in path or "refs/heads/lab" in path for path in differing)
    first, tree = world.git(source, "rev-parse", "lab/sprint", "lab/sprint:").split()
    assert tree == fleet.git("rev-parse", "lab/sprint:")
    assert (fleet.run().code, fleet.run("-show").code) == (3, 3)
    assert world.cli("accept", "sprint").code == 0
    assert [decision["kind"] for decision in fleet.decisions("a")] == ["consent", "accept"]

    write(fleet.folder, {"b.md": ticket("b", "after: [a]")})
    assert fleet.run("-yes").code == 5
    assert world.cli("accept", "sprint/").code == 0
    assert world.git(source, "show", "lab/sprint:b.txt") == "1"
    assert world.git(source, "rev-parse", "lab/sprint^") == first
    assert not (world.tmp / "hooked").exists()


def test_one_ticket_with_existing_tests_and_setup_goes_from_a_plain_folder_into_a_repository(world):
    setup = "setup: [sh, -c, 'mkdir deps && touch deps/ready']"
    script = {"a.review": """more=', "follow_ups": ["More"]'"""}
    fleet = Fleet(world, {"a": "tests: existing"}, script, settings=setup)
    write(world.root / "plain", {"tests/a.sh": "test -f deps/ready\n", ".gitignore": "deps/\n"})
    done = world.cli("fleet", "sprint/a.md", "-repo", world.root / "plain", "-yes", "-json")
    assert done.json["next"] == "sense-lab accept a", done
    assert fleet.launches("a") == ["implement", "adversary", "review"]
    assert done.json["follow_ups"] == ["follow-ups/a/a-more.md"]

    assert "-into DIR" in world.cli("accept", "a").err
    assert world.cli("accept", "a", "-into", fleet.source, "-as", "HEAD").code == 2
    me = {"EMAIL": "pat@example.invalid", "GIT_AUTHOR_NAME": "Pat", "GIT_COMMITTER_NAME": "Pat"}
    done = world.cli("accept", "a", "-into", fleet.source, "-as", "try/a", env=me)
    assert (done.code, "lacked the fleet's base" in done.out) == (0, True), done
    assert world.git(fleet.source, "show", "try/a:a.txt") == "1"
    assert world.git(fleet.source, "log", "-1", "--format=%ae", "try/a") == me["EMAIL"]
    assert 'no fleet "b"' in world.cli("accept", "b").err
