"""The oldest git that the lab supports, for real."""

import os

import pytest

from tests.fleet.rig import Fleet
from tests.gates.project import NO_GATES, Project
from tests.toy import Toy
from tests.world import ROOT

OLD_GIT = ROOT / ".old-git/bin/git"
pytestmark = pytest.mark.skipif(not OLD_GIT.exists(), reason="needs git 2.34: see .ci/run")


@pytest.fixture(autouse=True)
def old_git(world):
    (world.root / "bin").mkdir()
    (world.root / "bin/git").symlink_to(OLD_GIT)
    world.env["PATH"] = f"{world.root}/bin{os.pathsep}{world.env['PATH']}"
    assert world.git(world.root, "version").startswith("git version 2.34")


def test_repo_works_on_a_partial_clone_with_a_tag_and_a_submodule(world):
    script = 'mark seen "$(git describe --tags) $(cat dep/a.txt)"; echo more >> a.txt; behave'
    toy = Toy(world, f"if in_phase draft; then {script}; else behave; fi", draft="edits: true")
    world.git(toy.source, "submodule", "add", "-q", world.repository(name="dep"), "dep")
    world.commit(toy.source, {"a.txt": "two\n"})
    world.git(toy.source, "tag", "v1")
    world.git(toy.source, "config", "uploadpack.allowFilter", "true")
    flags = ("-q", "--filter=blob:none", "--recursive")
    world.git(world.root, "clone", *flags, f"file://{toy.source}", "demo")
    toy.source = world.root / "demo"
    assert (toy.turn("-until").code, toy.marked("seen")) == (5, "v1 one")


def test_verify_judges_a_partial_clone_against_a_base_whose_files_it_lacks(world):
    files = {"lab.yaml": "gates: {word: run grep one a.txt}", "a.txt": "one"}
    project = Project(world, files)
    world.commit(project.folder, {"a.txt": "two"})
    world.git(project.folder, "config", "uploadpack.allowFilter", "true")
    world.git(world.root, "clone", "-q", "--filter=blob:none", f"file://{project.folder}", "demo")
    report = project.verify(NO_GATES, "-project", "-base", "HEAD^", cwd=world.root / "demo")
    assert (report["exit"], report["regressions"]) == (12, ["word"])


def test_a_fleet_is_refused_before_any_launch_and_check_says_why(world):
    fleet, why = Fleet(world, {"a": ""}), "git 2.34.1 is too old: a fleet needs 2.38 or later"
    done, checked = fleet.run("-yes"), world.cli("check")
    assert (done.code, why in done.text, fleet.launches()) == (1, True, []), done
    assert (checked.code, why in checked.out) == (0, True), checked
