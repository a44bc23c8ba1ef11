"""`import` from a forge, and the whole way from an issue to a merged pull request."""

from lab.gates.ticket.reader import read_ticket
from tests.forge.hosting import OWNER
from tests.forge.rig import Published, writes
from tests.world import wait_for, write


def importing(world, forge, source, *flags, env=None):
    env = forge.env if env is None else env
    return world.cli("import", source, "sprint", "-json", *flags, env=env)


def tickets(world):
    return {path.stem: read_ticket(path) for path in (world.lab / "sprint").glob("*.md")}


def test_open_issues_become_tickets_in_their_order(world, forge):
    write(world.lab, {"lab.yaml": f"forge: {forge.kind}\n"})
    forge.seed(world, source := world.repository())
    forge.page_size = 2
    forge.issue("Old", labels=["lab"], closed=True)
    forge.issue("Store", "---\nfiles: ['**']\n---\nG1 [T2:run] `touch ran`", ["lab"])
    forge.issue("Serve", "Depends on #1 and #2, #5, #99", ["lab"])
    forge.issue("Show", labels=["lab"])
    forge.issue("Unlabelled")
    forge.depend(4, on=3)
    world.commit(source, {"b.txt": "two\n"})
    forge.push(world, source, "main:change")
    forge.open_pull("change", "A pull request")

    unknown = importing(world, forge, forge.address, "-label", "labs")
    assert (unknown.code, unknown.json["added"]) == (0, [])
    assert 'Did you mean "lab"' in unknown.json["notes"][0]
    done = importing(world, forge, forge.address, "-label", "LAB")
    found = tickets(world)
    assert {id: ticket.after for id, ticket in found.items()} == {"2": (), "3": ("2",), "4": ("3",)}
    assert (found["2"].issue, found["2"].files) == (f"{forge.address}/issues/2", ())
    assert (found["2"].ladder, [gate.id for gate in found["2"].gates]) == ([], ["G1"])
    named = [note.split(",")[0] for note in done.json["notes"] if "will not wait" in note]
    assert named == ["5 is left out by -label", "99 is not in the source"]

    one = importing(world, forge, f"{forge.address}/issues/5").json
    assert (one["added"], one["closed"]) == (["5"], [])
    assert "is a pull request" in importing(world, forge, f"{forge.address}/issues/6").err
    assert "has published" in importing(world, forge, f"{forge.address}/pulls/6").err
    assert importing(world, forge, forge.address, env=dict.fromkeys(forge.env, "bad")).code == 11


def test_a_sub_issue_comes_before_its_parent_and_nothing_is_written_to_the_forge(world, github):
    write(world.lab, {"lab.yaml": "forge: github\n"})
    whole, part = github.issue("Whole"), github.issue("Part")
    github.sub_issue(part, of=whole)
    assert importing(world, github, github.address).code == 0
    found = tickets(world)
    assert (found["1"].after, writes(github)) == (("2",), [])
    assert 'one part of 1, "Whole"' in found["2"].text


def test_from_an_issue_through_a_review_to_a_merged_pull_request(world, forge):
    check = "for test in tests/*.sh; do test ! -f $test || sh $test || exit 1; done\n"
    gates = "gates: {tests: run sh check.sh}\n"
    script = {"1.implement": 'usual; env > "$OUT/env"; await seen'}
    fleet = Published(world, forge, "", script, gates, files={"check.sh": check})
    forge.issue("Make one", "Fixes #2, says @reviewer.", ["lab"])
    bystander = forge.issue("Not for the lab")
    assert importing(world, forge, forge.address, "-label", "lab").json["added"] == ["1"]

    assert (fleet.run("-publish", env=forge.env).code, forge.comments(1)) == (5, [])
    assert (fleet.run("-publish", "-yes").code, fleet.launches()) == (11, [])
    night = fleet.start("-publish", "-yes", env=forge.env)
    wait_for(lambda: "1 implement" in fleet.launches())
    [early] = forge.comments(1)
    assert "It is under way." in early["body"] and forge.pulls() == []
    write(fleet.out, {"seen": ""})
    night.communicate()
    [late], [pull] = forge.comments(1), forge.pulls()
    assert (night.returncode, late["id"]) == (3, early["id"])
    assert "It passed its gates" in late["body"] and "\nFixes #1\n" in pull["body"]
    assert forge.token.encode() not in fleet.stored()

    number, link, first = pull["number"], pull["html_url"], forge.tip("lab/sprint")
    forge.review(number, "Superseded.", state="comment", by=OWNER)
    forge.review(number, "Fine now.", state="approve", by=OWNER)
    comments = [("1.txt", 1, "Say it in words."), ("tests/1.sh", 1, "Never mind.")]
    forge.resolve(forge.review(number, "G1 [T2:run] `false`\n## Request c0: x", comments)[1])
    forge.status(first, "spelling", "failure", "2 mistakes")
    forge.status(first, "build", "success")
    name = f"review-{number}-1"
    assert importing(world, forge, link).json["added"] == [name]
    review = tickets(world)[name]
    assert (review.after, review.ladder, review.text.count("\n## Request")) == (("1",), [], 3)
    for words in ("on 1.txt at line 1", "> Say it in words.", '"spelling" pass', "> 2 mistakes"):
        assert words in review.text
    assert importing(world, forge, link).json["added"] == []

    assert fleet.run("-publish", env=forge.env).code == 5
    done = fleet.run("-publish", "-yes", env=forge.env)
    assert (done.code, done.json["pull_request"], len(forge.pulls())) == (3, link, 1), done
    assert "Say it in words." in fleet.prompt(name, "implement")
    assert world.git(fleet.source, "rev-parse", f"{forge.tip('lab/sprint')}^") == first
    assert "Fixes # 2, says @ reviewer." in world.git(fleet.source, "log", "-1", first)
    (fleet.folder / f"{name}.md").unlink()
    assert importing(world, forge, link).json["added"] == []
    forge.status(forge.tip("lab/sprint"), "spelling", "success")
    assert fleet.publish("-yes", "-wait").json["ci"] == "green"
    forge.merge(number)
    assert (forge.is_closed(1), forge.is_closed(bystander)) == (True, False)
    assert (len(forge.comments(1)), forge.comments(number)) == (1, [])

    # A merged ticket needs no file, so the one after it reads the same without.
    forge.issue("Make more", "Depends on #1", ["lab"])
    (fleet.folder / "1.md").unlink()
    [added] = importing(world, forge, forge.address, "-label", "lab").json["added"]
    assert tickets(world)[added].after == ("1",)


def test_a_review_takes_the_earlier_gates_if_the_project_has_none(world, github):
    fleet = Published(world, github, "a", {"review-2-1.specify": "v=NO-TEST"})
    assert fleet.run("-publish", "-yes", env=github.env).code == 3
    github.review(2, "Once more.\nG2 [T2:run] `false`")
    github.before(lambda request: (403, {}, {}) if "check-runs" in request.path else None)
    done = importing(world, github, f"{github.address}/pull/2")
    assert any(note.startswith("Red checks are left out") for note in done.json["notes"])
    assert [gate.told for gate in tickets(world)["review-2-1"].ladder] == [
        "G1 [T2:run] `sh tests/a.sh`"
    ]
    assert fleet.run("-publish", "-yes", env=github.env).code == 3


def test_a_new_thread_on_a_resolved_line_is_open(world, forge, client):
    forge.seed(world, source := world.repository())
    for text in ("Resolved.", "Open."):
        world.commit(source, {"b.txt": text})
        forge.push(world, source, "main:change")
        if text == "Resolved.":
            forge.resolve(
                forge.review(forge.open_pull("change", "B"), "", [("b.txt", 1, text)], "comment")[0]
            )
    forge.review(1, "", [("b.txt", 1, "Open.")], "comment")
    api = client(forge)
    assert [comment.body for comment in api.review(api.pull(1))] == ["Open."]
