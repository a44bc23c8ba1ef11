import json
import shutil

import pytest

from tests.toy import Toy, contents
from tests.world import write

LIST = 'mark files "$(git ls-files | xargs)"; behave'


def admit(world, name, *flags, **options):
    return world.cli("repo", name, "-plans", "toy", *flags, **options)


def test_the_pin_holds_when_the_source_moves_on_or_is_gone(world):
    toy = Toy(world, 'mark "$LAB_PHASE" "$(git rev-parse HEAD) $(cat a.txt)"; behave')
    pin = world.git(toy.source, "rev-parse", "HEAD")
    write(toy.source, {"a.txt": "not committed\n"})
    assert "not committed" in toy.turn().err
    shutil.rmtree(toy.source)
    assert world.cli("repo", "demo").code == 5
    assert toy.marked("draft") == toy.marked("judge") == f"{pin} one"
    assert json.loads(toy.read("repo.json"))["commit"] == pin


def test_a_url_and_owner_name_are_cloned(world):
    toy = Toy(world, LIST)
    world.git(world.root, "clone", "-q", "--bare", toy.source, "hub/acme/widget.git")
    write(
        world.home,
        {".gitconfig": f'[url "file://{world.root}/hub/"]\ninsteadOf = https://github.com/\n'},
    )
    assert admit(world, f"file://{world.root}/hub/acme/widget.git/", "-id", "by-url").code == 0
    assert admit(world, "acme/widget").code == 0
    assert admit(world, "https://github.com/acme/widget").code == 5
    assert sorted(path.name for path in (toy.lab / "runs").iterdir()) == ["by-url", "widget"]


def test_a_plain_folder_is_snapshotted_with_its_nested_repositories(world):
    toy = Toy(world, LIST)
    folder = world.root / "plain"
    write(folder, {"b.py": "x = 1\n", ".gitignore": "junk\n", "junk": "x"})
    shutil.copytree(toy.source, folder / "vendored")
    before = contents(folder)
    assert admit(world, folder).code == 0
    assert toy.marked("files") == ".gitignore b.py vendored/a.txt"
    assert contents(folder) == before


def test_a_lab_that_is_its_own_source_leaves_its_runs_out(world):
    toy = Toy(world, LIST)
    toy.turn()
    assert admit(world, ".").code == 0
    assert "lab.yaml" in toy.marked("files")
    assert "runs" not in toy.marked("files")


def test_a_shallow_source_on_a_detached_head_works(world):
    toy = Toy(world, 'mark log "$(git log --format=%s)"; behave')
    world.commit(toy.source, {"a.txt": "two\n"}, "second")
    world.git(world.root, "clone", "-q", "--depth=1", f"file://{toy.source}", "shallow")
    world.git(world.root / "shallow", "checkout", "-q", "--detach")
    assert admit(world, world.root / "shallow").code == 0
    assert toy.marked("log") == "second"


@pytest.mark.parametrize(
    ("name", "flags", "says"),
    [
        ("{root}/unborn", (), "is empty"),
        ("file://{root}/unborn", (), "is empty"),
        ("{root}/nothing", (), "is empty"),
        ("file://{root}/absent.git", (), "could not be cloned"),
        ("{root}/absent", (), "no folder"),
        ("{root}/sources/demo/a.txt", (), "not a folder"),
        ("{root}/sources/demo", ("-agent", "mien"), 'Did you mean "mine"'),
        *(
            ("{root}/sources/demo", ("-id", bad), "cannot be an id")
            for bad in ("..", "-x", "a/b", "")
        ),
    ],
)
def test_a_refused_admission_leaves_nothing_behind(world, name, flags, says):
    Toy(world)
    world.git(world.root, "init", "-q", "unborn")
    (world.root / "nothing").mkdir()
    before = contents(world.root)
    done = admit(world, name.format(root=world.root), *flags)
    assert (done.code, says in done.err) == (1, True), done
    assert contents(world.root) == before


def test_a_second_source_or_plan_set_under_a_taken_id_is_refused(world):
    toy = Toy(world)
    toy.turn()
    other = world.repository(name="elsewhere/demo")
    before = contents(toy.lab)
    assert "is taken" in admit(world, other).err
    assert "was admitted with the plan set toy" in world.cli("repo", "demo", "-plans", "repo").err
    assert contents(toy.lab) == before
    assert admit(world, other, "-id", "other").code == 0
    assert admit(world, "demo", "-id", "again").code == 0


def test_removing_the_run_tree_starts_afresh(world):
    toy = Toy(world)
    toy.turn("-until")
    shutil.rmtree(toy.tree)
    assert toy.turn().code == 0
    assert toy.results() == ["DONE"]


@pytest.mark.parametrize("plain", [False, True])
def test_a_lab_with_only_its_runs_clones_again(world, plain):
    toy = Toy(world, LIST)
    if plain:
        shutil.rmtree(toy.source / ".git")
    toy.turn()
    shutil.rmtree(toy.lab / ".sense-lab")
    if plain:
        write(toy.source, {"a.txt": "changed\n"})
        assert "does not hold commit" in toy.turn().json["because"]
        write(toy.source, {"a.txt": "one\n"})
    else:
        world.git(toy.source, "checkout", "-q", "--orphan", "unrelated")
        world.commit(toy.source, {"b.txt": "b"})
    assert toy.turn().code == 5
    assert world.cli("audit").code == 0


def test_a_tree_kept_by_hand_is_adopted_once_it_has_a_source(world):
    record = {"cycle": 2, "phase": "author", "try": 1, "verdict": "NO-ANCHOR"}
    write(world.lab, {"runs/demo/attempts/2-author-1.json": json.dumps(record)})
    refused = world.cli("repo", "demo")
    assert (refused.code, "repo PATH -id demo" in refused.err) == (1, True)
    assert world.cli("resume", "demo", "-why", "x", "-from", "index").code == 0
    done = world.cli("repo", world.repository(), "-json")
    assert (done.code, done.json["cycle"], done.json["awaiting"]) == (0, 3, "author")
