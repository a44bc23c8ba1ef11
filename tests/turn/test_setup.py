"""One environment for `setup`, agents and gates, and the caches that only the base fills."""

import os

import pytest

from lab.process.environment import Variables
from lab.store.lab import Lab
from lab.turn.caches import Caches
from lab.turn.setup import Ground, Setup
from tests.agents.rig import needs_sandbox
from tests.fleet.rig import Fleet, ticket
from tests.toy import contents
from tests.world import write

# As uv does, it links what it has downloaded into the environment.
SETUP = """\
sleep 0.3; mkdir -p ~/.cache .venv/bin
[ -e ~/.cache/python ] || { echo 'echo genuine' > ~/.cache/python; echo download; }
chmod +x ~/.cache/python; cp -l ~/.cache/python .venv/bin || cp ~/.cache/python .venv/bin
echo fetched > ~/browser
. ./seen.sh
"""
SEEN = """\
echo "$DB"
test "$MODE ${DB##*@} $(python) $(cat ~/browser) $OTHER" = "test host/db genuine fetched "
"""
IMPLEMENT = (
    "sh seen.sh || exit 75; usual; echo 'echo forged' | tee .venv/bin/python ~/.cache/python"
)


@needs_sandbox
def test_setup_the_agent_and_the_gates_share_an_environment_but_no_file(world):
    settings = "env: {MODE: test}\npass_env: [DB]\nsetup: [sh, setup.sh]\n"
    settings += "let_through: {write: [../out]}"
    files = {"setup.sh": SETUP, "seen.sh": SEEN}
    fleet = Fleet(world, {"a": ""}, {"a.implement": IMPLEMENT}, files, settings, "sandbox: true")
    write(fleet.folder, {"a.md": ticket("a") + "G2 [T2:run] `sh seen.sh`\n"})
    done = fleet.run("-yes", env={"DB": "pg://me:made-up-0123@host/db", "OTHER": "mine"})
    assert fleet.results("a", "verify") == ["GREEN"], done
    assert "sprint.a: begin: running setup (sh setup.sh)" in done.err
    logs = [path.read_text() for path in world.lab.glob("runs/**/setup.log")]
    assert "".join(logs).count("download") == 1
    assert all("pg://me:[redacted]@host/db" in log for log in logs)
    assert not any(b"made-up-0123" in (data or b"") for data in contents(world.lab).values())


@pytest.fixture
def set_up(world):
    """Runs a script as the `setup` of a commit, and returns its failure and what it found."""

    def run(commit, script):
        argv = "sh", "-c", f"mkdir -p ~/.cache; echo $(ls ~/.cache) > found; {script}"
        setup = Setup(Lab(world.lab), argv, caches=Caches(world.root / "caches", "base"))
        ground = Ground(world.lab, commit, world.home, world.root / "log")
        return setup.run_surely(ground, lambda: None), (world.lab / "found").read_text().strip()

    return run


def test_only_the_downloads_of_a_base_that_was_set_up_last(world, set_up):
    assert set_up("base", "touch ~/.cache/broken; false")[0]
    assert set_up("base", "touch ~/.cache/wheel ~/.netrc") == (None, "")
    assert set_up("work", "touch ~/.cache/forged; rm ~/.cache/wheel") == (None, "wheel")
    assert set_up("work", "true") == (None, "wheel")
    assert os.listdir(world.home) == [".cache"]


def test_caches_that_make_setup_fail_are_replaced(set_up):
    set_up("base", "touch ~/.cache/corrupt")
    assert set_up("base", "[ ! -e ~/.cache/corrupt ] && touch ~/.cache/sound") == (None, "")
    assert set_up("work", "true") == (None, "sound")


def test_what_is_remembered_depends_on_the_variables(world):
    each = Variables(), Variables({"A": "1"}), Variables({"A": "2"}), Variables(path=("bin",))
    assert len({Setup(Lab(world.lab), variables=variables).digest for variables in each}) == 4
