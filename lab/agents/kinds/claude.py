"""Claude Code."""

import json
import re
import shlex
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from lab.agents import clouds
from lab.agents.access import Env, Login, from_variable, has_passed, saved, secrets_in, text_at
from lab.agents.kind import Call, Kind
from lab.agents.stream import Action, Event, Stream, count, spend, text_of, tool_action
from lab.agents.trouble import Cause, Trouble, cause_of, moment
from lab.core.cost import Usage
from lab.process.command import Command

_FILE = ".claude/.credentials.json"
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_CLOUDS = {"BEDROCK": clouds.bedrock, "VERTEX": clouds.vertex, "FOUNDRY": clouds.foundry}
# A cloud account has its own names for the models.
_MODEL_NAMES = ("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_")
_HOOK = Path(__file__).with_name("claude_hook.py")
_API = "api_error"
_CAUSES: dict[str, Cause] = {
    "authentication_failed": "login",
    "billing_error": "credit",
    "cloud_credential_error": "login",
    "max_output_tokens": "content",
    "model_not_found": "model",
    "overloaded": "outage",
    "rate_limit": "limit",
    "server_error": "outage",
}


class ClaudeStream(Stream):
    error = ""  # its class for the provider's latest answer, if that was a refusal
    cause: Cause | None = None
    reset: float | None = None

    @staticmethod
    def recognises(event: Event) -> bool:
        return event.get("type") in ("system", "assistant", "result", "rate_limit_event")

    def read(self, event: Event) -> Iterator[Action]:
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.model = str(event.get("model") or "") or None
                servers = event.get("mcp_servers") or ()
                # It goes on without the tools of one that is still `pending`.
                self.mcp_failed = {s["name"] for s in servers if s["status"] != "connected"}
                yield Action("note", f"Claude Code, model {self.model or 'unknown'}")
            case "system", "api_retry":
                status, delay = event.get("error_status"), count(event.get("retry_delay_ms")) / 1000
                cause = _CAUSES.get(event.get("error", "")) or cause_of(status) or "outage"
                reset = moment(time.time() + delay) if delay > 60 else None
                self.retrying = Trouble(cause, f"{event.get('error')}, status {status}", reset)
                yield Action("problem", f"{self.retrying.detail}; trying again")
            case "rate_limit_event", _:
                info = event.get("rate_limit_info", event)
                healthy = str(info.get("status")).startswith("allowed")
                self.reset = None if healthy else moment(info.get("resetsAt"))
                self.trouble = self.trouble and self._trouble(self.trouble.cause)
            case "assistant", _:
                yield from self._reply(event)
            case "user", _:
                for block in event["message"]["content"]:
                    yield Action("output", text_of(block.get("content")))
            case "result", _:
                yield from self._result(event)

    def _reply(self, event: Event) -> Iterator[Action]:
        retried, self.retrying, self.finished = self.retrying, None, False
        self.error = str(event.get("error") or "")
        message = event.get("message") or {}
        if self.error:
            self.failed = text_of(message.get("content")) or self.error
            self.cause = self._cause(event) or (retried.cause if retried else "refused")
            self.trouble = self._trouble(self.cause)
            return
        self.failed = self.trouble = self.cause = None
        if usage := message.get("usage"):
            # A reply's output is counted only at the result, so this is a lower bound.
            key = message.get("id") or len(self.parts)
            self.parts[key] = _usage(None, usage)._replace(partial=True)
        for block in message["content"]:
            if block["type"] == "text":
                self.answer = str(block["text"])
                yield Action("said", self.answer)
            elif block["type"] == "tool_use":
                yield tool_action(block["name"], block.get("input"))

    def _result(self, event: Event) -> Iterator[Action]:
        self.finished, self.retrying = True, None
        subtype = str(event.get("subtype", "success"))
        # An API failure says "success" too.
        if event.get("is_error") or subtype.startswith("error"):
            errors = "; ".join(map(str, event.get("errors") or ()))
            self.failed = str(event.get("result") or errors or subtype)
            cause = self._cause(event) or self.cause
            # It also calls a disabled account an invalid request, and then gives this reason.
            is_invalid = self.error == "invalid_request" and event.get("terminal_reason") != _API
            if subtype == "error_max_budget_usd":
                cause = "budget"
            elif cause == "refused" and (is_invalid or event.get("safety_stops")):
                cause = "content"
            self.trouble = self._trouble(cause or ("limit" if self.reset else None))
            yield Action("problem", self.failed)
        else:
            self.failed = self.trouble = None
            if event.get("result") and event["result"] != self.answer:
                self.answer = str(event["result"])
                yield Action("said", self.answer)
        for denial in event.get("permission_denials") or ():
            given = denial["tool_input"]
            self.denied.append(str(given.get("file_path") or f"by `{given.get('command')}`"))
        # For a model that it does not know, it guesses a price.
        models = (event.get("modelUsage") or {}).values()
        guessed = any(model.get("costBasis") == "unknown" for model in models)
        usage = _usage(None if guessed else event.get("total_cost_usd"), event.get("usage") or {})
        if usage.tokens or usage.cost_usd or not self.parts:
            self.parts = {"result": usage}

    def _cause(self, event: Event) -> Cause | None:
        named = cause_of(None, event.get("api_error_type"), event.get("api_error"))
        return named or _CAUSES.get(self.error) or cause_of(event.get("api_error_status"))

    def _trouble(self, cause: Cause | None) -> Trouble | None:
        if self.reset and cause in ("credit", "refused"):  # a subscription's usage comes back
            cause = "limit"
        reset = self.reset if cause == "limit" else None
        return Trouble(cause, self.failed or "", reset) if cause else None


def _usage(cost: object, tokens: Event) -> Usage:
    cached, written = (tokens.get(f"cache_{way}_input_tokens") for way in ("read", "creation"))
    fresh = count(tokens.get("input_tokens"), written)
    return spend(cost, fresh, cached, tokens.get("output_tokens"), written)


def _cloud_logins(env: Env) -> Iterator[Login]:
    for cloud, logins_from in _CLOUDS.items():
        switch = f"CLAUDE_CODE_USE_{cloud}"
        if env.get(switch, "").strip().lower() not in ("1", "true", "yes", "on"):
            continue
        own = clouds.starting(
            env, switch, f"ANTHROPIC_{cloud}_", f"CLAUDE_CODE_SKIP_{cloud}_", *_MODEL_NAMES
        )
        # A gateway in front of the cloud takes this token in place of the cloud's own.
        if f"CLAUDE_CODE_SKIP_{cloud}_AUTH" in own:
            own |= clouds.starting(env, "ANTHROPIC_AUTH_TOKEN")
        for login in logins_from(env):
            secrets = login.secrets + secrets_in(own)
            yield login._replace(secrets=secrets, env={**login.env, **own}, switch=switch)


def _settings(call: Call) -> str:
    argv = sys.executable, "-I", "-S", _HOOK, call.checkout, call.assignment.folder
    hook = {"type": "command", "command": shlex.join(map(str, argv))}
    return json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}})


class Claude(Kind):
    program = ("claude",)
    package = "@anthropic-ai/claude-code@2.1.358"
    own_places = (".claude", ".claude.json")
    stream = ClaudeStream

    def logins(self, env: Env, model: str | None) -> Iterator[Login]:
        yield from _cloud_logins(env)
        keys = [login for name in _KEYS for login in from_variable(env, name)]
        if len(keys) > 1:
            given = {**keys[0].env, **keys[1].env}
            both = Login("key", " and ".join(_KEYS), tuple(given.values()), given, variables=_KEYS)
            keys.insert(0 if env.get("ANTHROPIC_BASE_URL") else 2, both)  # a gateway is sent both
        yield from keys
        yield from from_variable(env, "CLAUDE_CODE_OAUTH_TOKEN", "subscription")
        source, data = saved(env, "CLAUDE_CONFIG_DIR", ".claude", ".credentials.json")
        if token := text_at(data, "claudeAiOauth", "accessToken"):
            kept = ("accessToken", "expiresAt", "scopes", "subscriptionType", "rateLimitTier")
            copy = {key: value for key, value in data["claudeAiOauth"].items() if key in kept}
            files = {_FILE: {"claudeAiOauth": copy}}
            yield Login(
                "subscription", source, (token,), {}, files, has_passed(copy.get("expiresAt"))
            )

    def how_to_log_in(self, env: Env, model: str | None) -> str | None:
        return (
            "Export ANTHROPIC_API_KEY, or log in with `claude`, or run `claude setup-token` "
            "and export its token as CLAUDE_CODE_OAUTH_TOKEN."
        )

    def provider_variables(self, env: Env, model: str | None) -> tuple[str, ...]:
        return "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"

    def command(self, call: Call, plain: Command) -> Command:
        servers_tools = (f"mcp__{re.sub('[^A-Za-z0-9-]', '_', name)}" for name in call.mcp)
        allowed = ["Bash", "Read", "Glob", "Grep", *servers_tools]
        arguments = [
            *("-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"),
            # Or it runs the repository's hooks and MCP servers, and loads CLAUDE.md.
            *("--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
            # For edits in the checkout and the added folders. The bypass modes refuse root.
            *("--permission-mode", "acceptEdits", *call.granted("--add-dir")),
            *("--settings", _settings(call)),
            *("--tools", "Bash,Read,Write,Edit,Glob,Grep", "--allowedTools", ",".join(allowed)),
        ]
        if call.model:
            arguments += ["--model", call.model]
        if call.budget_usd is not None:
            arguments += ["--max-budget-usd", str(max(round(call.budget_usd, 4), 0.0001))]
        if call.mcp:
            servers = {
                name: {"command": argv[0], "args": argv[1:]} for name, argv in call.mcp.items()
            }
            arguments += ["--mcp-config", json.dumps({"mcpServers": servers})]
        env = {
            "CLAUDE_CONFIG_DIR": str(call.home / ".claude"),  # also keeps it from the keychain
            "CLAUDE_CODE_TMPDIR": plain.env["TMPDIR"],
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or `@/path` in a prompt inlines that file
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # or it lives on after its result
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
            "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",  # or two arms could get different models
            "DISABLE_AUTOUPDATER": "1",
        }
        defaults = {
            "CLAUDE_CODE_MAX_RETRIES": "4",  # or it retries a refused login for three minutes
            "BASH_DEFAULT_TIMEOUT_MS": call.shell_milliseconds,
            "BASH_MAX_TIMEOUT_MS": call.shell_milliseconds,
        }
        env = defaults | plain.env | env
        # It prints its cost on INT, and nothing on TERM.
        return plain._replace(argv=(*plain.argv, *arguments), env=env, int_first=True)
