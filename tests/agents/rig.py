"""A lab of one phase, and ways to have it done by a real CLI or by a fake that replays a stream."""

import json
import shutil
import sys

import pytest

from lab.process.sandbox import unavailable
from tests.agents import stand_in
from tests.world import BIN, ROOT, write

CLIS = ("claude", "codex", "opencode")
INSTALLED = ROOT / ".agent-clis/node_modules/.bin"
STREAMS = ROOT / "fixtures/streams"
KEY = "sk-made-up-0123456789"
KEYS = {"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "opencode": "ANTHROPIC_API_KEY"}
DELIVER = (
    'echo findings > "$LAB_ARTIFACT"; '
    """echo '{"phase": "work", "repo": "demo", "cycle": 1, "verdict": "DONE"}' > "$LAB_VERDICT\""""
)

needs_sandbox = pytest.mark.skipif(bool(unavailable()), reason=unavailable() or "")
real_clis = [
    pytest.mark.agents,
    needs_sandbox,
    pytest.mark.skipif(not INSTALLED.is_dir(), reason="run tests/agents/install.sh first"),
]


def refusal(status, kind, message, headers=None, **more):
    error = {"type": kind, "message": message, **more}
    return {"status": status, "error": error, "headers": headers or {}}


SPEND_LIMIT = refusal(400, "invalid_request_error", "You have reached your API usage limits.")
FULL = refusal(400, "invalid_request_error", "prompt is too long", code="context_length_exceeded")
# The header only shortens the CLIs' own retries.
QUOTA = refusal(
    429, "insufficient_quota", "Check your plan.", {"retry-after-ms": 1}, code="insufficient_quota"
)
SCRIPTS = {
    "done": [{"shell": DELIVER}, {"text": "All done."}],
    "401": [refusal(401, "authentication_error", "invalid key")],
    "404": [refusal(404, "not_found_error", "no such model")],
    "429": [refusal(429, "rate_limit_error", "slow down", {"retry-after": 3600})],
    "silent": [{"shell": DELIVER}, {"silence": 600}],
    "400": [{"shell": DELIVER}, refusal(400, "invalid_request_error", "bad request")],
    "full": [{"shell": DELIVER}, FULL],
    "quota": [QUOTA],
}


def make_lab(world, settings, wall="2m", files=None):
    """Returns the arguments that admit the repository and run its phase."""
    header = f"phase: work\nwrites: notes.md\nemits: [DONE]\nwall: {wall}"
    plans = {
        "plans/one/graph.yaml": "start: work\nceiling: 1\nroutes: {work: {DONE: finish}}\n",
        "plans/one/work.md": f"---\n{header}\n---\nTake notes.\n",
    }
    write(world.lab, plans | {"lab.yaml": json.dumps(settings)})
    return "repo", world.repository(files), "-plans", "one", "-json"


def served(world, cli, script, *args, env=None):
    """Run sense-lab with the pinned CLIs, in a network that holds only the stand-in."""
    programs = world.root / "programs"
    if not programs.exists():
        programs.mkdir()
        for program in (*(INSTALLED / name for name in CLIS), shutil.which("node")):
            (programs / str(program).rpartition("/")[2]).symlink_to(program)
    write(world.root, {"script.json": json.dumps(script)})
    variables = {
        "PATH": f"{programs}:{world.env['PATH']}",
        "ANTHROPIC_BASE_URL": stand_in.URL,
        "OPENAI_BASE_URL": f"{stand_in.URL}/v1",
    }
    return world.run(
        *(shutil.which("bwrap"), "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"),
        *(sys.executable, stand_in.__file__, world.root / "script.json", world.root / "requests"),
        *(BIN / "sense-lab", *args),
        env=variables | ({KEYS[cli]: KEY} if env is None else env),
    )


def requests(world, every=False):
    """What the stand-in was asked of a model, or `every` request."""
    rows = map(json.loads, (world.root / "requests").read_text().splitlines())
    return [row for row in rows if every or row["body"]]


def replay(cli, name):
    return f"cat {STREAMS}/{cli}/{name}.stderr >&2; cat {STREAMS}/{cli}/{name}.stdout"


def fake(world, cli, body, folder=None):
    """Put a shell script named `cli` first on PATH, and a made-up key in the environment."""
    folder = folder or world.root / "fakes"
    write(folder, {cli: f"#!/bin/sh\n{body}\n"})
    world.env |= {"PATH": f"{folder}:{world.env['PATH']}", KEYS[cli]: KEY}


def attempt(world):
    return world.lab / "runs/demo" / world.records()[-1]["folder"]


def holders(world, secret, *but):
    """The files of this world that hold `secret`, outside the folders and files in `but`."""
    files = (path for path in world.root.rglob("*") if path.is_file() and not path.is_symlink())
    kept = (path for path in files if not any(path.is_relative_to(place) for place in but))
    return [path for path in kept if secret.encode() in path.read_bytes()]
