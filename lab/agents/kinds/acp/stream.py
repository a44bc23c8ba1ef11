"""Reading the events that client.py prints."""

import json
import re
from collections.abc import Iterator

from lab.agents.stream import Action, Event, Stream, count, spend
from lab.agents.trouble import Cause, Trouble, cause_of, codes_of, error_in
from lab.core.cost import Price, Usage, quantity
from lab.formats import brief, plain

PROMPT = "session/prompt"
LOGIN_NEEDED = -32000
# The protocol's own codes, then the classes of the bridge to Claude Code, and opencode's.
_CAUSES: dict[str, Cause] = {
    "-32003": "limit",
    "-32004": "outage",
    "authentication_failed": "login",
    "billing_error": "credit",
    "overloaded": "outage",
    "rate_limit": "limit",
    "server_error": "outage",
    "APIError": "refused",
    "ContextOverflowError": "content",
}
_STOPS = {
    "refusal": "the model refused to go on",
    "max_tokens": "the model reached its limit of tokens",
    "max_turn_requests": "the agent reached its limit of requests",
    "cancelled": "the agent cancelled its own turn",
}
_NOT_ACP = "Check that its `acp` in lab.yaml starts it in the Agent Client Protocol's mode."
_CHECK = "Check its account, and its `acp`, `credentials` and `env` in lab.yaml."
_LOG_IN = (
    "It starts in an empty HOME, so export a valid API key, and name that variable under its "
    "`credentials` in lab.yaml."
)


class AcpStream(Stream):
    """Until it is prompted it has cost nothing, and whatever goes wrong is a block."""

    patience = 120.0  # for each answer before the prompt's: `npx` may first fetch the agent
    method = ""
    prompted = False
    worked = False
    cost: float | None = None
    cost_is_current = False
    delegated = False
    tokens = Usage()
    last_words = ""
    lost = ""
    is_refused = False

    @staticmethod
    def recognises(event: Event) -> bool:
        return str(event.get("type")).startswith("acp.")

    def read(self, event: Event) -> Iterator[Action]:
        what, text = event["type"].removeprefix("acp."), event.get("text", "")
        match what:
            case "asked":
                self.method, self.prompted = event["method"], event["method"] == PROMPT
                silent = self._unfit(f"gave no answer to {self.method}")
                self.retrying = None if self.prompted else silent
                if "way" in event:
                    yield Action("note", f"logging in by {event['way']}")
            case "agent" if event["name"]:
                yield Action("note", f"{event['name']} {event['version'] or ''}".strip())
            case "model" if event["name"]:
                self.model = str(event["name"])
                yield Action("note", f"model {self.model}")
            case "said":
                self.answer = str(text)
                yield Action("said", self.answer)
            case "thought":
                self.acted = True
            case "ran":
                self.worked, self.cost_is_current, self.answer = True, False, ""
                self.delegated |= "subagent_type" in str(event.get("input"))
                yield Action("ran", str(text))
            case "went_on":
                self.cost_is_current = False
            case "output":
                self.cost_is_current = False
                yield Action("output", text if isinstance(text, str) else json.dumps(text))
            case "printed":
                self.read_stderr(text)
                yield Action("note", f"stdout: {brief(text, 500)}")
            case "cost" if str(event["currency"]).upper() == "USD":
                self.cost, self.cost_is_current = quantity(event["amount"]), True
            case "tokens" if event["usage"]:
                self.tokens = _tokens(event["usage"])
            case "unstarted":
                self.mcp_failed = set(map(str, event["servers"]))
            case "stopped" | "error" | "lost" | "unfit":
                self._end(what, event)
                if problem := self.failed:
                    yield Action("problem", problem)

    def _end(self, what: str, event: Event) -> None:
        self.finished, self.retrying = True, None
        if what == "stopped" and (reason := str(event["reason"])) != "end_turn":
            self.failed = _STOPS.get(reason, f"it stopped for {reason}")
        elif what == "unfit":
            self.failed, self.cost_is_current = event["text"], False
            self.trouble = Trouble("unfit", event["text"])
        elif what == "lost":
            self.failed, self.cost_is_current = f"it {event['how']}", False
            self.lost = "" if self.prompted else event["how"]
            self._mourn()
        elif what == "error":
            self._error(event)

    def _error(self, error: Event) -> None:
        """An error that names no cause is the attempt's own only once a tool has run.

        If the provider was behind it after all, the next attempt meets it before any work.
        """
        data = error["data"] if isinstance(error["data"], dict) else {"details": error["data"]}
        words = error["message"], data.get("details") or data.get("message")
        self.failed = ": ".join(dict.fromkeys(map(str, filter(None, words))))
        said = brief(self.failed, 300).rstrip(".")
        if error["code"] == LOGIN_NEEDED:
            self.trouble = Trouble("unfit", f"has no login that works: {said}. {_LOG_IN}")
        elif cause := _cause(error["code"], error["message"], data):
            self.trouble = Trouble(cause, self.failed)
        elif not self.worked:
            self.trouble = self._unfit(f"refused {self.method}: {said}")
        self.is_refused = bool(self.trouble)

    def _unfit(self, fact: str) -> Trouble:
        return Trouble("unfit", f"{fact}. {_NOT_ACP if self.method == 'initialize' else _CHECK}")

    def _mourn(self) -> None:
        if self.lost:
            words = f', after it printed "{self.last_words}"' if self.last_words else ""
            self.trouble = self._unfit(f"{self.lost} at {self.method}{words}")

    def read_stderr(self, line: str) -> bool:
        """A program that refuses a flag goes on to print its help, which explains nothing."""
        if not super().refusal_in(self.last_words):
            self.last_words = brief(plain(line[:500]), 200) or self.last_words
        self._mourn()
        return False

    def refusal_in(self, line: str) -> str | None:
        """Before the client's first event, only Python can have printed anything."""
        return line if re.match(r"\w+Error: ", line) else None

    def usage(self, price: Price | None) -> Usage | None:
        """Only a cost that it states after all its work, in a turn that it ends, is whole.

        opencode's leaves out what a sub-agent spent, and its tokens are its last request's alone.
        """
        if self.cost:
            is_whole = self.finished and self.cost_is_current and not self.delegated
            return self.tokens._replace(cost_usd=self.cost, partial=not is_whole)
        # The bridge to Claude Code says a refusal aloud, but also that it cost nothing.
        is_idle = not self.acted or (self.cost == 0 and not self.worked)
        if not self.prompted or (self.is_refused and is_idle):
            return Usage(0, 0, 0, 0)
        return self.tokens.priced(price)._replace(partial=True)


def _cause(code: object, message: object, data: Event) -> Cause | None:
    """Gemini CLI gives the provider's HTTP status as the code, and its reply as the message.

    Claude Code's own words for a refusal start with the status.
    """
    stated = re.search(r"API Error: (\d{3})\b", str(message))
    status = data.get("status") or data.get("statusCode") or (stated[1] if stated else code)
    names = (str(name) for name in (code, data.get("errorKind"), data.get("errorName")))
    known = next(filter(None, map(_CAUSES.get, names)), None)
    return cause_of(status, *codes_of(error_in(message))) or known


def _tokens(usage: Event) -> Usage:
    """Agents differ on whether input includes the cache, and output the thoughts. The sum tells."""
    given = "input", "output", "cachedRead", "cachedWrite", "thought", "total"
    sent, out, cached, written, thought, whole = (count(usage.get(f"{n}Tokens")) for n in given)
    sent += min(cached + written, max(whole - sent - out, 0))
    out += min(thought, max(whole - sent - out, 0))
    return spend(None, max(sent - cached, 0), cached, out, written) if sent or out else Usage()
