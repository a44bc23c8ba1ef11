"""The pinned CLIs with an MCP server that is slow. `make test-agents` runs these."""

import json
import sys

import pytest

from tests.agents.rig import real_clis
from tests.agents.test_acp_opencode import SETTINGS
from tests.agents.test_real_clis import arm, bench
from tests.world import ROOT, write

pytestmark = real_clis


# Each takes a minute. Claude Code says that it is pending, and an ACP agent does not.
@pytest.mark.parametrize("cli", ["claude", "acp"])
def test_an_mcp_server_that_never_lists_its_tools_makes_the_arm_void(world, cli):
    server = f"grep --line-buffered -v tools/list | '{sys.executable}' $0"
    mcp = ["sh", "-c", server, str(ROOT / "tests/agents/mcp_server.py")]
    turn = bench(world, cli.replace("acp", "opencode"), {"name": "my-tool", "mcp": mcp}, [])
    if cli == "acp":
        settings = json.loads((world.lab / "lab.yaml").read_text())
        write(world.lab, {"lab.yaml": json.dumps(settings | SETTINGS)})
    assert [turn().code for _ in range(3)] == [0, 0, 11]
    assert "my-tool did not start" in arm(world, "tool")["because"]
