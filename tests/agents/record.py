"""Record fixtures/streams from the pinned CLIs: python -m tests.agents.record [CLI...]"""

import re
import sys
import tempfile

from tests.agents.rig import CLIS, SCRIPTS, STREAMS, attempt, make_lab, served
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


if __name__ == "__main__":
    for cli in sys.argv[1:] or CLIS:
        for name in SCRIPTS:
            record(cli, name)
