"""The project's own gates: `gates` in lab.yaml, or else its test suite."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from lab.formats import brief, nearest
from lab.formats.document import Node
from lab.gates.checks.table import CHECKS
from lab.gates.settings import NamedCheck, read_checks
from lab.gates.ticket.gate import Gate
from lab.git.revision import Revision
from lab.store.settings import Keys

_TAKEN = re.compile(r"G\d+|oath|frozen|setup")
_NOT_TESTS = re.compile(
    r"(?i)(go +(vet|build|fmt|run|generate|mod|tool|install)"
    r"|cargo +(clippy|build|fmt|check|run|doc|bench|audit|deny|nextest|\+\S+))( |$)"
)
_OPERATOR = re.compile(r"&&|\|\|?|;|<|\d?>.*")
_TYPESET = re.compile(r"(?:^| )([\u2018\u201c\u201e\u2013\u2014])")
_PYTEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "pytest.ini")


class ProjectGate(NamedTuple):
    """`is_default` says that the lab chose it, and so may drop it."""

    gate: Gate
    text: str
    wall: float = 0
    is_default: bool = False

    @property
    def told(self) -> str:
        return f"{self.gate.id}: {self.text}"


def read_gates(settings: Keys) -> list[ProjectGate] | None:
    """None where lab.yaml does not say."""
    node, named = settings["gates"], read_checks(settings)
    if not node.given:
        return None
    if node.value == []:
        return []
    if not isinstance(node.value, dict):
        node.complain(
            "gates must name each gate, like `tests: pytest`, with no dash before it. "
            "For none, write `{}`."
        )
        return []
    return list(filter(None, (_read(name, entry, named) for name, entry in node.value.items())))


def _read(name: str, node: Node, named: Mapping[str, NamedCheck]) -> ProjectGate | None:
    wall = 0.0
    if isinstance(node.value, dict):
        keys = node.fields(("check", "wall"), ("check",))
        node, wall = keys["check"], keys["wall"].duration()
        if not node.given:
            return None
    if not isinstance(node.value, str) or len(node.value.strip().splitlines()) != 1:
        node.complain(f"{name} must be a check and its arguments on one line, like `run make e2e`.")
        return None
    text = node.text().replace("\u00a0", " ")
    if not text:
        return None
    gate = _gate(name, text, named)
    if problem := _problem(gate, text, named):
        node.complain(problem)
        return None
    return ProjectGate(gate, text, wall)


def _gate(name: str, text: str, named: Mapping[str, NamedCheck]) -> Gate:
    check, *rest = text.split(None, 1)
    check = check.lower() if check not in named and check.lower() in CHECKS else check
    if check == "ruff" and rest:
        rest = [f"ruff {rest[0]}"]  # so that `ruff check .` reads as it does in a ticket
    tier = named[check].tier if check in named else CHECKS.get(check, CHECKS["run"]).tier
    return Gate(name, 0, 0, text, tier or "T2", check, tuple(rest))


def _problem(gate: Gate, text: str, named: Mapping[str, NamedCheck]) -> str | None:
    as_command = f"To run a command, write `{gate.id}: run {brief(text, 60)}`."
    if not gate.id.strip():
        return "a gate has no name. Give it one, like `tests: pytest`."
    if _TAKEN.fullmatch(gate.id):
        return f'"{gate.id}" already names a gate. Choose another name.'
    if gate.check not in (*CHECKS, *named):
        match = nearest(gate.check, [*CHECKS, *named], 0.8)
        remedy = f'Did you mean "{match}"?' if match else as_command
        return f'there is no check "{brief(gate.check, 60)}". {remedy}'
    if gate.check not in named and _NOT_TESTS.match(text):
        return f"the {gate.check} check only runs `{gate.check} test`. {as_command}"
    if gate.check not in named and CHECKS[gate.check].takes == "line":
        return None if gate.given else f"{gate.id} has no command. Write it after `{gate.check}`."
    try:
        words = gate.arguments
    except ValueError:
        return f"a quote in the arguments of {gate.id} never closes. Close it."
    if operators := [w for w in text.split() if w in words and _OPERATOR.fullmatch(w)]:
        return f"no shell reads the `{operators[0]}` in {gate.id}. {as_command}"
    if typeset := _TYPESET.search(text):
        return f"{gate.id} has a typographic {typeset[1]}. Type a plain quote or hyphen."
    return None


def suites_at(commit: Revision, prefix: str) -> dict[str, str]:
    names = [name.removeprefix(prefix) for name in commit.blobs if name.startswith(prefix)]
    return own_suites(names, lambda name: commit.content(prefix + name))


def own_suites(names: Collection[str], read: Callable[[str], bytes]) -> dict[str, str]:
    """What a project with these files tests itself with, as `gates` would say it."""
    suites = {}
    if "go.mod" in names:
        suites["go"] = "go test ./..."
    if "Cargo.toml" in names:
        suites["cargo"] = "cargo test"
    with suppress(ValueError, KeyError, TypeError):
        script = json.loads(read("package.json"))["scripts"]["test"]
        if script and "no test specified" not in script:  # which is what `npm init` writes
            suites["npm"] = "run npm test"
    is_python = not suites and any(name in names for name in _PYTHON_PROJECT)
    if is_python or any(map(_PYTEST_FILE.search, names)):
        suites["pytest"] = "pytest"
    return suites


def project_gates(settings: Keys, suites: Mapping[str, str]) -> list[ProjectGate]:
    """Those of lab.yaml, or else `suites`."""
    if (given := read_gates(settings)) is not None:
        return given
    named = read_checks(settings)
    gates = (_gate(name, text, {}) for name, text in suites.items())
    return [
        ProjectGate(gate, gate.text, is_default=True) for gate in gates if gate.check not in named
    ]
