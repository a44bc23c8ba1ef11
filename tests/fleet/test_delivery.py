"""What goes into a fleet from an ordinary repository, and what the user gets back."""

import shutil

import pytest

from lab.fleet.phases.briefing import guides
from tests.fleet.rig import PARK, Fleet, rows
from tests.git.rig import needs
from tests.world import write

KEY = "made-up-key-0123456789"


@needs("ssh-keygen")
def test_each_ticket_is_one_signed_commit_of_mine_without_what_was_rejected(world):
    script = {
        "a.implement.1": "usual; echo secret > prod.env; echo true > tests/a.sh",
        "a.review.1": "v=FAIL",
        "a.implement.2": "rm prod.env; echo test -f a.txt > tests/a.sh;"
        r"table='Adds a. Fixes #7\n\nSigned-off-by: X\u001b[31m'",
        "b.implement": "echo '<b>' > b.txt; head -c 600000 /dev/zero > dump.bin;"
        "echo 'b.txt -diff' > .gitattributes; echo more >> keep.txt",
    }
    fleet = Fleet(
        world,
        {"a": "", "b": "after: [a]"},
        script,
        {"keep.txt": KEY},
        agent="credentials: [MY_KEY]",
    )
    world.env["MY_KEY"] = KEY
    done = fleet.run("-yes")
    assert "Anchor: git diff --text " in fleet.prompt("b", "review")
    assert rows(done)["a"]["benign"] == ["fine"]  # of the attempt that was rejected
    dump = {"path": "dump.bin", "change": "added", "bytes": 600000, "binary": True, "large": True}
    assert dump in rows(done)["b"]["changes"]
    shown = world.cli("fleet", "sprint", "-show").out
    assert "Look at these: dump.bin (large and binary, 600.0 kB)" in shown
    assert world.cli("page", "-out", "page.html").code == 0
    page = (world.lab / "page.html").read_text()
    assert ("+&lt;b&gt;" in page, "[redacted]more" in page, KEY in page) == (True, True, False)

    assert "by sense-lab@localhost" in world.cli("accept", "sprint").out
    world.git(fleet.source, "branch", "-D", "lab/sprint")
    key, signers = world.home / "key", world.home / "signers"
    config = (
        f"[user]\nname = Pat\nemail = pat@example.invalid\nsigningkey = {key}\n[commit]\n"
        f'gpgsign = true\n[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = {signers}\n'
    )
    write(world.home, {".gitconfig": config})
    assert "signs its commits" in world.cli("accept", "sprint").err
    assert world.run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key).code == 0
    signers.write_text(f"pat@example.invalid {key.with_suffix('.pub').read_text()}")
    assert world.cli("accept", "sprint").code == 0

    log = world.git(fleet.source, "log", "--format=%G? %ae %ce %s", "main..lab/sprint")
    me = "G pat@example.invalid pat@example.invalid"
    assert log.splitlines() == [f"{me} Make b", f"{me} Make a"]
    message = world.git(fleet.source, "log", "-1", "--format=%B", "lab/sprint^")
    assert message == "Make a\n\nAdds a. Fixes # 7\n\nSigned-off-by, X\n\nTicket: sprint.a"
    stored = world.git(fleet.source, "cat-file", "--batch-all-objects", "--batch")
    assert "prod.env" not in stored


def test_a_subfolder_is_where_agents_and_gates_start_and_its_branch_merges(world):
    files = {".gitignore": ".env\nlib/\n", "AGENTS.md": "", "pkg/old": "", "other/AGENTS.md": ""}
    script = {
        "a.implement.1": "mkdir lib; echo 1 > lib/one.py",
        "a.implement.2": "test -e .env || usual; echo 1 > ../other/stray",
        "a.implement.3": "rm ../other/stray",
    }
    fleet = Fleet(world, {"a": "files: [a.txt]"}, script, files)
    write(fleet.source, {"pkg/.env": "made-up\n"})
    done = world.cli("fleet", "sprint", "-repo", fleet.source / "pkg", "-yes")
    assert done.code == 5, done
    first = fleet.prompt("a", "implement")
    assert ("work in: ../AGENTS.md." in first, "sense-lab verify -project" in first) == (True, True)
    assert "not kept: lib/one.py" in fleet.prompt("a", "implement", 2)
    assert "outside `files`: ../other/stray" in fleet.prompt("a", "implement", 3)
    assert world.cli("accept", "sprint").code == 0
    world.git(fleet.source, "merge", "--ff-only", "lab/sprint")
    changed = world.git(fleet.source, "diff", "--name-only", "HEAD^")
    assert changed.split() == ["pkg/a.txt", "pkg/tests/a.sh"]


@pytest.mark.parametrize(
    ("prefix", "found"),
    [
        ("", "CLAUDE.md .github/CONTRIBUTING.md a/AGENTS.md b/agents.md a/docs/contributing.rst"),
        ("a/", "CLAUDE.md .github/CONTRIBUTING.md a/AGENTS.md a/docs/contributing.rst"),
    ],
)
def test_the_projects_guides_are_those_above_and_in_the_fleets_folder(prefix, found):
    names = ["a/AGENTS.md", "b/agents.md", "CLAUDE.md", "a/agents.py", "a/docs/contributing.rst"]
    assert guides([*names, ".github/CONTRIBUTING.md"], prefix) == found.split()


def test_a_corrupt_record_stops_only_its_ticket_and_the_message_mends_it(world):
    fleet = Fleet(world, {"a": "", "b": ""})
    fleet.consent()
    fleet.turn_to("a", "implement")
    record = world.lab / "runs/sprint.a/attempts/1-specify-1.json"
    record.write_text("{")
    done = fleet.run()
    assert (done.code, rows(done)["b"]["standing"]) == (1, "finished"), done
    assert ".sense-lab/sprint.a/kept/" in rows(done)["a"]["because"]
    assert world.cli("accept", "sprint").code == 0

    record.write_bytes(
        next((world.lab / ".sense-lab/sprint.a/kept").rglob(record.name)).read_bytes()
    )
    assert fleet.run().code == 5


def test_a_submodule_and_a_tag_that_the_user_gets_later_are_there_on_the_next_run(world):
    fleet = Fleet(world, {"a": ""}, {"a.specify": f'ls dep >> "$OUT/seen"; {PARK}'})
    local = ("-c", "protocol.file.allow=always", "submodule")
    world.git(fleet.source, *local, "add", "-q", world.repository(name="dep"), "dep")
    world.commit(fleet.source, {})
    world.git(fleet.source, "submodule", "deinit", "-f", "dep")
    shutil.rmtree(fleet.source / ".git/modules")
    assert "The submodule dep is left empty" in fleet.run("-yes").json["notes"][0]

    world.git(fleet.source, *local, "update", "--init")
    assert world.cli("resume", "sprint.a", "-why", "It is fetched.").code == 0
    assert (fleet.run().json["notes"], (fleet.out / "seen").read_text()) == ([], "a.txt\n")
    world.git(fleet.source, "tag", "v1")
    assert (fleet.run().code, fleet.git("tag")) == (4, "v1")
