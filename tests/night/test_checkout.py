"""Whatever an agent does in its checkout, the next phase starts from the recorded commit."""

import os
import shutil

import pytest

from tests.toy import PRELUDE, Toy, contents, plan_files
from tests.world import BIN, World, write

SEEN = 'mark seen "$(git rev-parse HEAD; git status --porcelain --ignored; cat a.txt)"'
FILES = {"a.txt": "one\n", ".gitignore": "deps/\n*.log\n", ".gitattributes": "* filter=evil\n"}


def drafting(deed):
    return f"if in_phase draft; then {deed}; else {SEEN}; fi; behave"


@pytest.mark.parametrize(
    "deed",
    [
        "echo two > a.txt; mkdir -p x/y; echo new > x/y/z; echo x > build.log; git init -q sub",
        "echo two > a.txt; git commit -qam x; git push origin HEAD:main; git checkout -qb b",
        "git update-index --assume-unchanged a.txt; echo two > a.txt; touch .git/index.lock",
        "rm -rf .git a.txt; mkdir a.txt",
        'here=$PWD; cd /; rm -rf "$here"; ln -s "$MARKS" "$here"',
    ],
    ids=["dirties", "commits", "hides", "cleans", "replaces"],
)
def test_the_next_phase_starts_clean_and_the_source_is_untouched(world, deed):
    toy = Toy(world, drafting(deed), files=FILES)
    before = contents(toy.source)
    assert toy.turn("-until").code == 5
    assert toy.marked("seen") == f"{world.git(toy.source, 'rev-parse', 'HEAD')}\none"
    assert contents(toy.source) == before


def test_no_hook_or_filter_runs_from_the_source_the_user_or_the_agent(world):
    evil = world.root / "evil"
    hooks = (
        "post-checkout",
        "pre-commit",
        "post-commit",
        "reference-transaction",
        "post-index-change",
    )
    config = f'[core]\nhooksPath = {evil}\nfsmonitor = {evil}/pre-commit\n[filter "evil"]\n'
    config += f"clean = {evil}/pre-commit\nsmudge = {evil}/pre-commit\n"
    script = f"in_phase draft && echo two > a.txt; cat {evil}/config >> .git/config; behave"
    toy = Toy(world, script, files=FILES, draft="edits: true")
    write(
        evil, {"config": config, **dict.fromkeys(hooks, f"#!/bin/sh\ntouch {toy.marks}/ran; cat")}
    )
    write(world.home, {".gitconfig": config})
    with (toy.source / ".git/config").open("a") as file:
        file.write(config)
    assert toy.turn("-until").code == 5
    assert not (toy.marks / "ran").exists()


def test_edits_become_the_next_phases_commit_only_under_a_verdict(world):
    toy = Toy(
        world,
        drafting("echo two >> a.txt; echo x > b.log; once && exit"),
        files=FILES,
        draft="edits: true",
    )
    toy.turn()
    toy.resume()
    toy.turn("-until")
    refused, draft, judge = world.records()
    assert refused["commit"] == draft["base_commit"] != draft["commit"] == judge["commit"]
    assert toy.marked("seen") == f"{draft['commit']}\none\ntwo"
    reachable = world.git(toy.lab / ".sense-lab/demo/repo.git", "rev-list", "--all")
    assert {refused["discarded_commit"], draft["commit"]} <= set(reachable.split())


@pytest.mark.parametrize(("deed", "runs"), [("echo x > junk.log", 1), ("git clean -qfdx", 2)])
def test_what_setup_leaves_in_ignored_paths_survives_and_nothing_else(world, deed, runs):
    toy = Toy(world, drafting(deed), "setup: [./setup.sh]", files=FILES)
    setup = f"echo run >> {toy.marks}/setup; mkdir deps; touch deps/x stray; echo two > a.txt"
    write(toy.lab, {"setup.sh": f"#!/bin/sh\n{setup}"})
    assert toy.turn("-until").code == 5
    assert toy.marked("seen").splitlines()[1:] == ["!! deps/", "one"]
    assert toy.marked("setup").count("run") == runs


def test_a_failed_setup_is_blocked(world):
    toy = Toy(world, "mark ran", "setup: [sh, -c, 'echo no compiler; exit 2']")
    done = toy.turn()
    assert (done.code, "no compiler" in done.json["because"]) == (11, True)
    assert not (toy.marks / "ran").exists()


def test_inherited_git_variables_reach_neither_the_lab_nor_the_agent(world):
    toy = Toy(world, drafting("echo two > a.txt"), draft="edits: true")
    decoy = world.repository({"decoy": "x"}, "decoy")
    before = contents(decoy)
    places = {
        "DIR": ".git",
        "WORK_TREE": "",
        "INDEX_FILE": ".git/index",
        "OBJECT_DIRECTORY": ".git/objects",
    }
    env = {f"GIT_{name}": str(decoy / path) for name, path in places.items()}
    assert toy.turn("-until", env=env).code == 5
    assert toy.marked("seen").endswith("\ntwo")
    assert contents(decoy) == before


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_awkward_paths_work_and_a_lab_can_be_moved_or_copied(tmp_path, carry):
    world = World(tmp_path / 'it\'s a "$HOME" café')
    source = world.repository({"naïve $x.txt": "one\n"}, "my 'répo' $1")
    settings = "agent: mine\nagents: {mine: {command: ./my agent.sh}}\n"
    script = f"{PRELUDE}git log -1 >&2 && echo more >> na*.txt && behave"
    write(world.lab, {"lab.yaml": settings, "my agent.sh": script})
    write(world.lab / "my plans", plan_files(draft="edits: true"))
    first = world.cli("repo", source, "-plans", "my plans", "-json")
    assert first.code == 0, first
    assert not any(str(tmp_path) in str(record) for record in world.records(source.name))
    moved = tmp_path / "élsewhere"
    carry(world.lab, moved)
    left = contents(world.lab)
    waiting = world.shell(first.json["next"] + " -json", cwd=moved)
    assert world.shell(waiting.json["next"], cwd=moved).code == 3
    assert world.cli("audit", cwd=moved).code == 0
    assert contents(world.lab) == left


def test_what_git_does_not_list_is_cleared_too(world):
    deed = "git init -q src; touch vendored/x"
    toy = Toy(
        world,
        f'in_phase draft && {{ {deed}; }} || mark seen "$(ls -A src vendored)"; behave',
        files={"src/a": "a"},
    )
    world.git(toy.source, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendored")
    world.git(toy.source, "commit", "-qm", "a submodule")
    assert toy.turn("-until").code == 5
    assert toy.marked("seen").split() == ["src:", "a", "vendored:"]


def test_folders_nested_past_every_limit_are_cleared(world):
    toy = Toy(world, f'in_phase draft && {BIN}/python "$LAB/dig.py" . "$TMPDIR"; {SEEN}; behave')
    dig = "for top in sys.argv[1:]:\n os.chdir(top)\n"
    dig += " for _ in range(2500): os.mkdir('d'); os.chdir('d')"
    write(toy.lab, {"dig.py": f"import os, sys\n{dig}"})
    assert toy.turn("-until").code == 5
    assert os.listdir(world.tmp) == []
    assert not (toy.lab / ".sense-lab/demo/checkout/d").exists()
