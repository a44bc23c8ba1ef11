from tests.fleet.rig import Fleet, sandboxed, ticket
from tests.world import write

CHECK = "sprint+umbrella"
EXISTING = {"a": "tests: existing", "b": "tests: existing"}
FILES = {f"tests/{name}.sh": f"test -f {name}.txt" for name in "abc"}
# Nobody reviews, so that a ticket takes one launch.
GRAPH = "GREEN: adversary", "GREEN: decide"
FINDS = """\
$(sed -n 's/^The whole change: `\\(.*\\)`/\\1/p' $OUT/$t.$p.$n.prompt) > $OUT/diff
v=FAIL; table='two parsers'; more=', "follow_ups": ["Join the parsers"]'
echo '{"cost_usd": 2}' > $LAB_USAGE
"""


def merged(world, script, **options):
    """Two tickets are merged, and `fleet` has not run yet."""
    fleet = Fleet(
        world, EXISTING, {f"{CHECK}.umbrella{n}": s for n, s in script.items()}, FILES, **options
    )
    assert world.cli("init", "-plans", "ticket").code == 0
    graph = world.lab / "plans/ticket/graph.yaml"
    graph.write_text(graph.read_text().replace(*GRAPH))
    fleet.consent()
    assert world.cli("repo", "-all", "-until").code == 3
    return fleet


def test_it_reads_the_whole_change_once_for_each_new_ticket_and_blocks_nothing(world):
    fleet = merged(world, {".1": "hang", ".2": FINDS, ".3": "v=unheard-of"})
    night = fleet.start()
    fleet.hanging()
    night.kill()
    night.wait()
    done = fleet.run("-budget", "1")

    check = done.json["umbrella"]
    assert (done.code, check["verdict"], check["standing"]) == (5, "FAIL", "finished")
    assert (done.json["cost_usd"], len(done.json["tickets"])) == (2, 2)
    assert done.json["follow_ups"] == ["sprint/follow-ups/umbrella-join-the-parsers.md"]
    for name in "ab":
        assert ticket(name, EXISTING[name]) in fleet.prompt(CHECK, "umbrella", 2)
        assert f"+++ b/{name}.txt" in (fleet.out / "diff").read_text()
    for words in (fleet.words[:-1], ("page", "-out", "-")):
        assert "FAIL, which blocks nothing: two parsers" in world.cli(*words).out
    assert len(fleet.launches(CHECK)) == 2

    write(fleet.folder, {"c.md": ticket("c", EXISTING["a"])})
    assert fleet.run("-yes").json["next"].endswith('-budget "..."')
    check = (done := fleet.run("-budget", "none")).json["umbrella"]
    assert (done.code, check["verdict"], check["tickets"]) == (5, None, ["a", "b", "c"])
    assert (world.cli("accept", "sprint").code, world.cli("audit").code) == (0, 0)
    assert len(fleet.launches(CHECK)) == 3


@sandboxed
def test_it_sees_no_ticket_s_tree_needs_nobody_and_is_not_owed_after_accept(world):
    script = {".1": f"ls {world.lab}/runs > $OUT/saw; hang", "": "exit 75"}
    settings = f"let_through: {{write: ['{world.root / 'out'}']}}"
    fleet = merged(world, script, settings=settings, agent="sandbox: required")
    night = fleet.start()
    fleet.hanging()
    assert (fleet.out / "saw").read_text().split() == [CHECK]
    assert world.cli("stop", "sprint").code == 0
    assert night.wait() == 5
    assert "0 waiting on a person" in world.cli("status").out

    assert world.cli("resume", CHECK, "-why", "go on").code == 0
    assert world.cli("repo", "-all", "-until").code == 3
    assert world.cli("accept", "sprint").code == 0
    assert (world.cli("repo", CHECK).code, len(fleet.launches(CHECK))) == (3, 2)
