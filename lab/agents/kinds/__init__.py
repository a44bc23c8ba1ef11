"""The table of agent kinds. A new kind is one module here, and one row."""

from lab.agents.kind import Kind
from lab.agents.kinds.acp import Acp
from lab.agents.kinds.claude import Claude
from lab.agents.kinds.codex import Codex
from lab.agents.kinds.custom import Custom
from lab.agents.kinds.offline import Offline
from lab.agents.kinds.opencode import Opencode

KINDS: dict[str, Kind] = {
    "claude": Claude(),
    "codex": Codex(),
    "opencode": Opencode(),
    "offline": Offline(),
    "custom": Custom(),
    "acp": Acp(),
}
BUILT_IN_AGENTS = [name for name, kind in KINDS.items() if kind.program]


def kind_of(agent: str | None) -> Kind:
    """As far as its name says. Only lab.yaml can say that an agent speaks ACP."""
    return KINDS[agent if agent and agent in BUILT_IN_AGENTS else "custom"]
