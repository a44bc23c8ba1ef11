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
        self.untold: list[str] = []
        self.has_told_cost = False

    def tell(self, what: str, **facts: object) -> None:
        self.flush()
        self.aside(what, **facts)

    def aside(self, what: str, **facts: object) -> None:
        """For what may come in the middle of a message."""
        self.write({"type": f"acp.{what}", **facts})

    def flush(self) -> None:
        """Tell all that was held back."""
        for key in list(self.untold):
            self._announce(key)
        self._end_message()

    def update(self, update: Event) -> None:
        kind = update["sessionUpdate"]
        if kind in _CHUNKS:
            if (message := (_CHUNKS[kind], update.get("messageId"))) != self.message:
                self._end_message()
                self.message = message
            self.pieces.append(str(update["content"].get("text", "")))
            if self.has_told_cost:
                self.has_told_cost = False
                self.aside("went_on")
        elif kind in ("tool_call", "tool_call_update"):
            self.tool(update)
        elif kind == "usage_update" and (cost := update.get("cost")):
            self.has_told_cost = True
            self.aside("cost", amount=cost["amount"], currency=cost["currency"])

    def tool(self, update: Event) -> None:
        """An update holds only what has changed."""
        key = update["toolCallId"]
        if is_new := key not in self.tools:
            self._end_message()
            self.untold.append(key)
        call = self.tools.setdefault(key, {})
        call |= {name: value for name, value in update.items() if value is not None}
        status = call.get("status", "pending")
        # While the model is still writing a tool's input, the title is a placeholder.
        if key in self.untold and not (is_new and status == "pending" and "rawInput" in call):
            self._announce(key)
        if status in ("completed", "failed"):
            self.aside("output", text=_output(call), status=status)
            call.clear()

    def _announce(self, key: str) -> None:
        self.untold.remove(key)
        call = self.tools[key]
        self.aside("ran", text=call.get("title", "a tool"), input=call.get("rawInput"))

    def _end_message(self) -> None:
        text, self.pieces = "".join(self.pieces), []
        if text.strip():
            self.aside(self.message[0], text=text)


def _output(call: Event) -> Any:
    blocks = call.get("content") or ()
    texts = (block.get("content", {}).get("text") or block.get("path") for block in blocks)
    return "\n".join(filter(None, texts)) or call.get("rawOutput") or ""
