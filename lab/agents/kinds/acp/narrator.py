"""A session's updates, retold as whole events of one line each.

The wire is not logged as it is. It carries a message in pieces, and a credential that is split
between two of them would not be masked. It also repeats a tool's output each time that grows.
"""

from collections.abc import Callable
from typing import Any

from lab.agents.stream import Event

_CHUNKS = {"agent_message_chunk": "said", "agent_thought_chunk": "thought"}


class Narrator:
    def __init__(self, write: Callable[[Event], None]) -> None:
        self.write = write
        self.message: tuple[str, object] = ("", None)
        self.pieces: list[str] = []
        self.tools: dict[str, Event] = {}
        self.told: set[str] = set()

    def tell(self, what: str, **facts: object) -> None:
        self.flush()
        self.aside(what, **facts)

    def aside(self, what: str, **facts: object) -> None:
        """For what may come in the middle of a message."""
        self.write({"type": f"acp.{what}", **facts})

    def flush(self) -> None:
        text, self.pieces = "".join(self.pieces), []
        if text.strip():
            self.aside(self.message[0], text=text)

    def update(self, update: Event) -> None:
        kind = update["sessionUpdate"]
        if kind in _CHUNKS:
            if (message := (_CHUNKS[kind], update.get("messageId"))) != self.message:
                self.flush()
                self.message = message
            self.pieces.append(str(update["content"].get("text", "")))
        elif kind in ("tool_call", "tool_call_update"):
            self.tool(update)
        elif kind == "usage_update" and (cost := update.get("cost")):
            self.aside("cost", amount=cost["amount"], currency=cost["currency"])

    def tool(self, update: Event) -> None:
        """An update holds only what has changed, and the first title may be a placeholder."""
        key = update["toolCallId"]
        if key not in self.tools:
            self.flush()
        call = self.tools.setdefault(key, {})
        call |= {name: value for name, value in update.items() if value is not None}
        title, is_over = call.get("title", "a tool"), call.get("status") in ("completed", "failed")
        is_known = call.get("status", "pending") != "pending" or call.get("options")
        if is_known and key not in self.told:
            self.told.add(key)
            self.aside("ran", text=title, input=call.get("rawInput"))
        if is_over:
            self.aside("output", text=_output(call), status=call["status"])
            self.tools[key] = {}


def _output(call: Event) -> Any:
    blocks = call.get("content") or ()
    texts = (block.get("content", {}).get("text") or block.get("path") for block in blocks)
    return "\n".join(filter(None, texts)) or call.get("rawOutput") or ""
