"""A scripted stand-in for a coding agent. No model is called, and its costs are made up.

Its edits are real and so are the gates that judge them. Its verdicts are read from SCRIPT.
"""

import json
import os
import sys
from pathlib import Path


def check(name, call, expected):
    """A test that is a plain script, for a `run` gate."""
    return {
        f"tests/check_{name}.py": "import tempfile\nfrom pathlib import Path\n\n"
        f"import kv.{name}\nfrom kv import store\n\n"
        'path = Path(tempfile.mkdtemp(), "kv.json")\n'
        'store.save(path, {"b": "2", "a": "1"})\n'
        f"assert {call} == {expected}\n"
    }


def command(name, parameters, body):
    return {f"kv/{name}.py": f"from kv import store\n\n\ndef run({parameters}):\n    {body}\n"}


def store(load):
    return {
        "kv/store.py": "import json\n\n\ndef save(path, data):\n"
        f"    path.write_text(json.dumps(data))\n\n\ndef load(path):\n    return {load}\n"
    }


def cli(guard):
    return {
        "kv/cli.py": "from importlib import import_module\n\n\n"
        f"def main(path, verb, *words):\n{guard}"
        '    return import_module(f"kv.{verb}").run(path, *words)\n'
    }


HELPER = """\
from kv import store


def keys(path):
    return sorted(store.load(path))
"""
STEPS = """\
import tempfile
from pathlib import Path

from kv.cli import main
from lab.steps import sensor, stimulus


@stimulus("I set {string} to {string}")
def put(state, key, value):
    state["path"] = Path(tempfile.mkdtemp(), "kv.json")
    main(state["path"], "set", key, value)


@sensor("getting {string} gives {string}")
def get(state, key):
    return main(state["path"], "get", key)
"""
GUARD = """\
    if verb not in ("set", "get", "list", "export", "delete"):
        raise ValueError(f"there is no verb {verb}")
"""
TESTS = {
    "foundation": {
        "tests/test_foundation.py": "from kv import store\n\n\ndef test_round_trip(tmp_path):\n"
        '    store.save(tmp_path / "kv.json", {"a": "1"})\n'
        '    assert store.load(tmp_path / "kv.json") == {"a": "1"}\n'
    },
    "set": check(
        "set", '(kv.set.run(path, "a", "3"), store.load(path))[1]', '{"a": "3", "b": "2"}'
    ),
    "get": check("get", '[kv.get.run(path, key) for key in "az"]', '["1", None]'),
    "list": check("list", "kv.list.run(path)", '["a", "b"]'),
    "export": check("export", "kv.export.run(path)", '["a=1", "b=2"]'),
    "delete": {
        "tests/delete_helpers.py": HELPER,
        "tests/test_delete.py": "from delete_helpers import keys\n\nimport kv.delete\n"
        "from kv import store\n\n\ndef test_delete(tmp_path):\n"
        '    store.save(path := tmp_path / "kv.json", {"a": "1", "b": "2"})\n'
        '    kv.delete.run(path, "a")\n    assert keys(path) == ["b"]\n',
    },
    "integration": {
        "tests/steps.py": STEPS,
        "tests/test_integration.py": "from kv.cli import main\n\n\ndef test_list(tmp_path):\n"
        '    main(path := tmp_path / "kv.json", "set", "a", "1")\n'
        '    assert main(path, "list") == ["a"]\n',
    },
}

# What `implement` writes in each cycle. An empty one is a no-op that still says DONE.
WORK = {
    "foundation": [
        store("json.loads(path.read_text())"),
        {},
        store("json.loads(path.read_text()) if path.exists() else {}"),
    ],
    "set": [
        {},
        command("set", "path, key, value", "store.save(path, store.load(path) | {key: value})"),
    ],
    "get": [command("get", "path, key", "return store.load(path).get(key)")],
    "list": [command("list", "path", "return sorted(store.load(path))")],
    "export": [command("export", "path", 'return sorted(map("=".join, store.load(path).items()))')],
    "delete": [
        command(
            "delete",
            "path, key",
            "store.save(path, {k: v for k, v in store.load(path).items() if k != key})",
        )
        | {"tests/delete_helpers.py": f'"""Helpers for the tests of delete."""\n\n{HELPER}'}
    ],
    "integration": [cli(""), cli(GUARD)],
}
# Every other review passes.
SCRIPT = {
    ("foundation", "adversary", 1): ("FAIL", "load(Path('absent')) raises. G3 expects {}."),
    ("foundation", "review", 1): ("FAIL", "kv/store.py:9 reads a file that may not exist."),
    ("foundation", "diagnose", 3): ("CAPABILITY", "G3 is clear, and the attempts overlooked it."),
    ("delete", "adjudicate", 1): ("BENIGN", "The helper gained a docstring, and does the same."),
    ("", "umbrella", 1): ("PASS", "The five verbs share one store, and kv/cli.py reaches each."),
    ("integration", "review", 1): ("FAIL", "kv/cli.py:5 imports any verb. G3 wants a ValueError."),
}


def main():
    repo, phase, cycle = (os.environ[f"LAB_{key}"] for key in ("REPO", "PHASE", "CYCLE"))
    ticket, cycle, artifact = repo.partition(".")[2], int(cycle), Path(os.environ["LAB_ARTIFACT"])
    if (ticket, cycle, artifact.parent.name) == ("foundation", 1, "implement"):
        print("scripted: rate limit reached", file=sys.stderr)
        return 75
    files = {}
    if phase == "specify":
        files, verdict, table = TESTS[ticket], "RED", "The tests fail: the module does not exist."
    elif phase == "implement":
        files, verdict, table = WORK[ticket][cycle - 1], "DONE", "All done, and the tests pass."
    else:
        verdict, table = SCRIPT.get((ticket, phase, cycle), ("PASS", "Nothing to object to."))
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    cost = 0.25 if os.environ["LAB_MODEL"] == "large" else 0.02
    Path(os.environ["LAB_USAGE"]).write_text(json.dumps({"cost_usd": cost}) + "\n")
    artifact.write_text(f"Scripted. {table}\n")
    said = {"phase": phase, "repo": repo, "cycle": cycle, "verdict": verdict, "table": table}
    Path(os.environ["LAB_VERDICT"]).write_text(json.dumps(said))
    return 0


if __name__ == "__main__":
    sys.exit(main())
