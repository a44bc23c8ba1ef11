from pathlib import Path

import pytest

from lab.agents.settings import read_let_through
from lab.formats import LabError
from lab.gates.project import own_suites, project_gates
from lab.process.private import users_home
from lab.store.settings import parse_settings


def read(text, reader):
    return parse_settings(text.encode(), "lab.yaml").section(reader)


def gates(text):
    return read(text, lambda keys: project_gates(keys, {"go": "go test ./..."}))


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ('pytest -m "not slow"', ("T1", "pytest", "-m", "not slow")),
        ("pytest\u00a0-k\u00a0'a > b'", ("T1", "pytest", "-k", "a > b")),
        ("Pytest", ("T1", "pytest")),
        ("ruff check .", ("T0", "ruff", ".")),
        ("ruff format", ("T0", "ruff", "format")),
        ("junit npx vitest --out={junit}", ("T1", "junit", "npx vitest --out={junit}")),
        ("run make e2e && echo 'a b'", ("T2", "run", "make e2e && echo 'a b'")),
        ("mine --fast", ("T0", "mine", "--fast")),
    ],
)
def test_a_gate_is_a_check_and_its_arguments(text, understood):
    (found,) = gates(f"checks: {{mine: {{command: [./m], tier: T0}}}}\ngates:\n  one: {text}\n")
    assert (found.gate.tier, found.gate.check, *found.gate.arguments) == understood
    assert (found.told.split(), found.is_default) == (["one:", *text.split()], False)


def test_a_gate_may_have_a_wall():
    (found,) = gates("gates:\n  tests: {check: pytest, wall: 20m}")
    assert (found.gate.check, found.wall) == ("pytest", 1200)


def test_the_projects_own_suite_is_the_default_unless_its_name_means_something_else():
    assert [(each.told, each.is_default) for each in gates("")] == [("go: go test ./...", True)]
    assert gates("gates: {}") == gates("gates: []") == gates("checks: {go: [./go]}") == []


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("pytest", "must name each gate, like `tests: pytest`"),
        ("[pytest, ruff]", "must name each gate"),
        ("{a: }", "a must be a check and its arguments"),
        ("{a: [make, test]}", "a must be a check and its arguments"),
        ("{a: pytets}", 'Did you mean "pytest"?'),
        ("{a: make test}", "write `a: run make test`"),
        ("{a: go vet ./...}", "write `a: run go vet ./...`"),
        ("{a: cargo nextest run}", "only runs `cargo test`"),
        ("{a: pytest && ruff}", "no shell reads the `&&`"),
        ('{a: "run false\\ntrue"}', "on one line"),
        ("{a: pytest -m \u201cnot slow\u201d}", "Type a plain quote"),
        ("{'': pytest}", "has no name"),
        ("{a: run}", "a has no command"),
        ("{a: pytest -k 'x}", "never closes"),
        ("{G1: pytest}", "Choose another name"),
        ("{a: {wall: 5m}}", 'has no "check"'),
    ],
)
def test_a_mistake_is_told_with_its_line_and_remedy(text, said):
    with pytest.raises(LabError) as raised:
        gates(f"\ngates: {text}")
    assert str(raised.value).startswith("lab.yaml:2: ") and said in str(raised.value)


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        ({"README.md": ""}, []),
        ({"pyproject.toml": ""}, ["pytest"]),
        ({"pkg/a_test.py": ""}, ["pytest"]),
        ({"go.mod": "", "tests/test_cli.py": ""}, ["go test ./...", "pytest"]),
        ({"Cargo.toml": "", "pyproject.toml": ""}, ["cargo test"]),
        ({"package.json": '{"scripts": {"test": "jest"}}'}, ["run npm test"]),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, ["run npm test"]),
        ({"package.json": '{"scripts": {"test": "echo no test specified && exit 1"}}'}, []),
        ({"package.json": '{"scripts": null}'}, []),
        ({"package.json": "{"}, []),
    ],
)
def test_a_projects_own_suites_are_told_by_its_files(files, suites):
    assert list(own_suites(files, lambda name: files.get(name, "").encode()).values()) == suites


def test_paths_are_let_through_for_reading_unless_they_are_under_write():
    home = Path(users_home())
    plain = read("let_through: [~/a, $HOME/b, ../my data]", read_let_through)
    assert (plain.readable, plain.writable) == ((home / "a", home / "b", Path("../my data")), ())
    both = read("let_through: {read: /a, write: [/b]}", read_let_through)
    assert (both.readable, both.writable) == ((Path("/a"),), (Path("/b"),))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("$XDG_RUNTIME_DIR/db", "in full"),
        ("~ann/data", "in full"),
        ("unix:///tmp/db.sock", "an address"),
        ("~/a, ~/b", "as a list"),
        ("/a /b", "as a list"),
        ("/data/*", "Name the folder"),
        ("/data:ro", "takes no mode"),
        ("true", "takes paths"),
        ("[{read: /a}]", "{read: [...], write: [...]}"),
    ],
)
def test_what_is_no_path_is_not_let_through_in_silence(text, said):
    with pytest.raises(LabError) as raised:
        read(f"let_through: {text}", read_let_through)
    assert str(raised.value).startswith("lab.yaml:1: ") and said in str(raised.value)
