"""A command of the user's own."""

import json

from lab.agents.kind import Call, Kind
from lab.process.command import Command


class Custom(Kind):
    def command(self, call: Call, plain: Command) -> Command:
        servers = {"LAB_MCP": json.dumps(call.mcp)} if call.mcp else {}
        return plain._replace(env=plain.env | servers)
