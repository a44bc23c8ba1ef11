"""Record fixtures/streams, and opencode's providers, from the pinned CLIs.

python -m tests.agents.record [CLI...]
"""

import json
import re
import sys
import tempfile

from lab.agents.kinds.opencode_logins import CATALOGUE
from tests.agents.rig import CLIS, INSTALLED, SCRIPTS, STREAMS, attempt, make_lab, served
from tests.world import ROOT, World, write


def record(cli, name):
    with tempfile.TemporaryDirectory() as root:
        world = World(root)
        args = make_lab(world, {"agent": cli}, wall="20s" if name == "silent" else "2m")
        print(cli, name, served(world, cli, SCRIPTS[name], *args).json["because"])
        for log in ("stdout", "stderr"):
            text = (attempt(world) / log).read_text()
            text = text.replace(root, "/world").replace(str(ROOT), "/project")
            text = re.sub(r"/[\w/.-]*/sense-lab-[0-9a-f]{16}", "/scratch", text)
            text = re.sub(r"/projects/[^/]+/", "/projects/demo/", text)
            write(STREAMS, {f"{cli}/{name}.{log}": text})


def providers():
    """From the catalogue that is built into opencode."""
    program = (INSTALLED / "opencode").read_bytes()
    rows = re.findall(rb'\{id:"([^"]+)",env:(\[[^\]]*\]),npm:', program)
    return {name.decode(): json.loads(variables) for name, variables in sorted(rows)}


def record_providers():
    lines = (f"{json.dumps(name)}: {json.dumps(names)}" for name, names in providers().items())
    CATALOGUE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record_providers()
    for cli in sys.argv[1:] or CLIS:
        for name in SCRIPTS:
            record(cli, name)
