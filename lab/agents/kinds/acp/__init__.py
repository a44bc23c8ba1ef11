"""Any agent that speaks the Agent Client Protocol.

The supervisor starts client.py, which starts the agent and prints the events that stream.py reads.
"""

import json
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from lab.agents.kind import Call, Kind
from lab.agents.kinds.acp.stream import AcpStream
from lab.process.command import Command, Reach

# Isolated, since the project's PYTHONPATH or PYTHONHOME is for the agent. It imports as we do.
_START = (
    "import json, pathlib, sys; errand = json.loads(pathlib.Path(sys.argv[1]).read_text()); "
    "sys.path[:] = errand.pop('imports'); "
    f"from {__name__}.client import main; main(sys.argv[2:], errand)"
)
_LAST_CALL = 2.0  # seconds before the wall, at which the agent is asked to stop


class Acp(Kind):
    confined = True
    stream = AcpStream
    remedy = "Install the protocol's SDK: `pip install '.[acp]'` in a clone of sense-lab."

    def lacks(self) -> str | None:
        return None if find_spec("acp") else f"the acp extra. {self.remedy}"

    def command(self, call: Call, plain: Command) -> Command:
        errand = {
            "imports": sys.path,
            "model": call.model,
            "model_in_argv": any("{model}" in word for word in call.agent.command),
            "folders": call.folders,
            "servers": call.mcp,
            "marks": str(call.scratch),
            "last_call": time.time() + call.wall - min(_LAST_CALL, call.wall / 20),
        }
        file = call.scratch / "acp.json"
        file.write_text(json.dumps(errand))
        argv = (word.replace("{folder}", str(call.assignment.folder)) for word in plain.argv)
        return plain._replace(
            argv=(sys.executable, "-I", "-c", _START, str(file), *argv),
            reach=plain.reach and plain.reach.plus(Reach(needed=tuple(map(Path, sys.path)))),
        )
