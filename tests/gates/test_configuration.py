import json
import shlex

import pytest

from lab.gates.change.configuration import reconfigured
from lab.gates.checks.table import CHECKS
from lab.gates.rungs import Rung
from lab.gates.ticket.gate import Gate
from lab.git.command import Git
from lab.git.revision import Revision, commit_tree, stored

TASKS = {"test": "npm run unit", "unit": "sh ci/unit.sh", "start": "node app.js"}
BASE = {
    "pyproject.toml": '[build-system]\nrequires = ["a"]\nbuild-backend = "b"\n'
    '[project]\nversion = "1"\n[tool.ruff]\nline-length = 88\n[tool.pytest]\naddopts = "-q"\n',
    "setup.cfg": "[options]\ninstall_requires = a\n[mypy-shop.*]\nstrict = True\n",
    "tox.ini": "[testenv]\ndeps = a\ncommands = pytest\n",
    "setup.py": 'setup(name="shop", install_requires=["a"])\n',
    "Cargo.toml": '[package]\nversion = "1"\n[dependencies]\na = "1"\n',
    "package.json": json.dumps({"version": "1", "scripts": TASKS}),
    "Makefile": "include ci/more.mk\ntest: gen\n\t@./ci/all\n\nrun:\n\tpython app.py\n",
    "ci/more.mk": "gen:\n\tpython \\\n\t  ci/gen.py\n",
    "ci/all": "#!/bin/sh\n. ci/unit.sh\nmake test\n",
    "ci/unit.sh": "node --test a.test.js\n",
    **dict.fromkeys(("ci/gen.py", "ci/check.py", "app.py", "a.test.js"), "pass\n"),
}


@pytest.fixture
def counts(tmp_path):
    """Whether it counts when `old` becomes `new` in one file. A gate is as in lab.yaml."""
    git = Git(tmp_path)
    git("init", "-q")
    empty = Revision(git, commit_tree(git, git("write-tree"), "empty"))

    def ask(gate, name, old="", new="x\n", owner="project", setup="", prefix="", **more):
        files = {prefix + file: text for file, text in BASE.items()}
        before = empty.replaced({file: stored(git, text.encode()) for file, text in files.items()})
        assert old in files.get(name, "")
        edited = files.get(name, "").replace(old, new, 1)
        after = before.replaced({name: stored(git, edited.encode())})
        check, _, line = gate.partition(" ")
        arguments = (line,) if CHECKS[check].takes == "line" else tuple(shlex.split(line))
        rung = Rung(Gate("G1", 1, 1, "", "T1", check), CHECKS[check], arguments, owner)
        found = reconfigured(before, after, [rung], shlex.split(setup), prefix, **more)
        assert list(found) in ([], [name])
        return bool(found)

    return ask


@pytest.mark.parametrize(
    ("gate", "name", "old", "new", "expected"),
    [
        ("ruff", "ruff.toml", "", 'exclude = ["*.py"]', True),
        ("ruff", "shop/.ruff.toml", "", "", True),
        ("ruff", "tests/fixtures/ruff.toml", "", "", False),
        ("ruff --config ci/own.toml", "ci/own.toml", "", "a = 1", True),
        ("ruff", "pyproject.toml", "88", "200", True),
        ("ruff", "pyproject.toml", "= 88", "=  88  # wide", False),
        ("ruff", "pyproject.toml", "[project]", "[project", True),
        ("pytest", "pyproject.toml", "88", "200", False),
        ("pytest", "pyproject.toml", "-q", "-k none", True),
        ("pytest -c pyproject.toml", "pyproject.toml", '"1"', '"2"', False),
        ("pytest", "pytest.ini", "", "", True),
        ("pytest", "examples/pytest.ini", "", "", False),
        ("pytest tests/test_a.py", "tests/pytest.ini", "", "", True),
        ("pytest", "conftest.py", "", "x", False),
        ("pytest", "pyproject.toml", '"b"', '"c"', False),
        ("mypy", "setup.cfg", "True", "False", True),
        ("run true", "pyproject.toml", "88", "200", True),
        ("run true", "pyproject.toml", '"b"', '"c"', True),
        ("run true", "pyproject.toml", '["a"]', '["a", "b"]', False),
        ("run true", "setup.cfg", "= a", "= b", False),
        ("run tox", "tox.ini", "= a", "= b", False),
        ("run tox", "tox.ini", "= pytest", "= true", True),
        ("run python setup.py test", "setup.py", '["a"]', '["a", "b"], url="c"', False),
        ("run true", "setup.py", '["a"]', '["a"], cmdclass={"build": Own}', True),
        ("run true", "shop/setup.py", "", "x()", False),
        ("run uv run --with-requirements dev.txt pytest", "dev.txt", "", "a", False),
        ("cargo", "Cargo.toml", 'a = "1"', 'a = "2"\n[dev-dependencies]\nb = "1"', False),
        ("cargo", "Cargo.toml", "[dep", "[lib]\ndoctest = false\n[dep", True),
        ("cargo", "Cargo.toml", "[dep", '[[bin]]\nname = "a"\n[dep', False),
        ("cargo", "Cargo.toml", "[dep", '[[bin]]\nname = "a"\ntest = false\n[dep', True),
        ("cargo", "Cargo.toml", "[dep", "[profile.test]\noverflow-checks = false\n[dep", True),
        ("cargo", ".cargo/config.toml", "", "[build]", True),
        ("cargo", "crates/a/build.rs", "", "x", True),
        ("cargo", "src/build.rs", "", "x", False),
        ("go", "go.mod", "", "require a v1", False),
        ("junit npm test", "package.json", '"1"', '"2", "dependencies": {"a": "1"}', False),
        ("junit npm test", "package.json", '"1"', '"1", "jest": {"bail": 1}', True),
        ("junit npm test", "package.json", "node app.js", "node main.js", False),
        ("junit npm test", "package.json", "sh ci/unit.sh", "true", True),
        ("junit npm test", "package.json", '"start"', '"pretest"', True),
    ],
)
def test_only_the_settings_of_a_tool_in_play_count(counts, gate, name, old, new, expected):
    assert counts(gate, name, old, new) == expected


@pytest.mark.parametrize(
    ("line", "name", "for_project", "for_ticket"),
    [
        ("make test", "Makefile", True, True),
        ("make", "ci/more.mk", True, True),
        ("make test", "ci/all", True, True),
        ("make test", "ci/unit.sh", True, True),
        ("make test", "ci/gen.py", True, False),
        ("make test", "app.py", False, False),
        ("make run", "app.py", True, False),
        ("make -C web", "web/Makefile", True, False),
        ("npm test", "ci/unit.sh", True, True),
        ("npm test", "a.test.js", False, False),
        ("python ci/check.py", "ci/check.py", True, True),
        ("sh new.sh", "new.sh", True, False),
        ("cat ci/unit.sh", "ci/unit.sh", False, False),
    ],
)
def test_a_started_script_counts(counts, line, name, for_project, for_ticket):
    assert counts(f"run {line}", name) == for_project
    assert counts(f"run {line}", name, owner="ticket") == for_ticket


def test_a_ticket_may_mean_to_change_its_own_script_but_not_the_projects(counts):
    asked = ("run sh ci/unit.sh", "ci/unit.sh")
    assert not counts(*asked, owner="merged", is_meant=lambda name: True)
    assert counts(*asked, is_meant=lambda name: True)


def test_setup_brings_in_its_scripts_and_the_build(counts):
    assert counts("pytest", "ci/gen.py", setup="sh -c 'make gen'")
    assert counts("pytest", "pyproject.toml", '"b"', '"c"', setup="pip install -e .")
    assert counts("pytest", "package.json", '"start"', '"postinstall"', setup="npm ci")
    assert not counts("pytest", "requirements.txt", setup="pip install -r requirements.txt")


def test_work_in_a_subfolder_is_configured_from_above_but_not_from_beside(counts):
    assert counts("ruff", "ruff.toml", prefix="sub/")
    assert not counts("ruff", "other/ruff.toml", prefix="sub/")
    assert counts("run make test", "sub/ci/unit.sh", prefix="sub/")
