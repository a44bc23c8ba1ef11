"""The default agent: a few rules that ship with the lab."""

from lab.agents.kinds.custom import Custom


class Offline(Custom):
    program = ("sense-lab", "offline-agent")
    has_model = False
    speaks_mcp = False
