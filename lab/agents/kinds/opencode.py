"""opencode."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lab.agents.access import Env, Login
from lab.agents.kind import Call, Kind
from lab.agents.kinds.opencode_logins import (
    CONFIG,
    base_url,
    logins_for,
    own_config,
    own_secrets,
    provider_of,
    variables_for,
    way_in,
)
from lab.agents.stream import Action, Event, Stream, count, log_fields, spend, tool_action
from lab.agents.trouble import Cause, Trouble, cause_of, codes_of, error_in, retry_after
from lab.process.command import Command

_DISABLED = (
    *("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"),
    *("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS"),
)
_PROJECT_FILES = (".opencode", "opencode.json", "opencode.jsonc")
_CAUSES: dict[str, Cause] = {
    "ContentFilterError": "content",
    "ContextOverflowError": "content",
    "MessageOutputLengthError": "content",
    "ProviderAuthError": "login",
    "ProviderModelNotFoundError": "model",
}
_KEYLESS = " (It says the same when it lacks the key: list that variable under `credentials`)"
_DENIED = r"rule which prevents you|rejected permission|FileSystem\.(write|make)"


def _forgo_plugin_package(folder: Path) -> None:
    """In a new HOME it would fetch from npm a package that only plugins need."""
    (folder / "node_modules").mkdir(parents=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))


def _would_load_from(checkout: Path, prefix: str) -> bool:
    """No setting stops it running a project's plugins, or loading a subfolder's instructions."""
    for folder in (Path(prefix), *Path(prefix).parents):
        if any(os.path.lexists(checkout / folder / name) for name in _PROJECT_FILES):
            return True
    below = (names for folder, _, names in os.walk(checkout) if folder != str(checkout))
    return any(name.upper() in ("AGENTS.MD", "CONTEXT.MD") for names in below for name in names)


def _stand_aside(call: Call) -> tuple[Path, list[str], dict[str, str]]:
    """An empty project for opencode, whose shell commands still start in the checkout."""
    folder, note, startup = (call.scratch / name for name in ("project", "where.md", "enter.sh"))
    checkout = call.workplace
    folder.mkdir()
    words = (
        f"The repository is {checkout}. Shell commands start there. Give other tools full paths."
    )
    note.write_bytes(os.fsencode(words))
    empty, full = (shlex.quote(str(path)) for path in (folder, checkout))
    startup.write_bytes(os.fsencode(f"if [ . -ef {empty} ]; then cd {full}; fi\n"))
    return folder, [str(note)], {"SHELL": "bash", "BASH_ENV": str(startup)}


def _merged(theirs: Any, ours: Any) -> Any:
    if not (isinstance(theirs, dict) and isinstance(ours, dict)):
        return ours
    return theirs | {key: _merged(theirs.get(key), value) for key, value in ours.items()}


class OpencodeStream(Stream):
    """There is no result event: a step that stops for no tool is the last, unless it asks again."""

    # It names an error only after five retries, the last of which waits up to 40 s. A longer wait
    # is one that the provider asked for.
    patience = 45.0
    requests = 0
    retried = False
    concluded = False

    @staticmethod
    def recognises(event: Event) -> bool:
        kind = event.get("type")
        if kind in ("text", "tool_use", "error"):  # words that another agent's JSON may use too
            return "part" in event or isinstance(event.get("error"), dict)
        return "sessionID" in event or kind in ("step_start", "step_finish")

    def read(self, event: Event) -> Iterator[Action]:
        part = event.get("part", event)
        match event["type"]:
            case "step_start":
                self.finished = self.concluded = False
            case "text":
                self.concluded = True
                self.answer = str(part["text"])
                yield Action("said", self.answer)
            case "tool_use":
                self.finished = self.concluded = False
                state = part.get("state", {})
                yield tool_action(part["tool"], state.get("input"))
                yield Action("output", str(state.get("output") or state.get("error") or ""))
                if part["tool"] != "read" and re.search(_DENIED, state.get("error", "")):
                    self.denied.append(str(state["input"]["filePath"]))
            case "step_finish":
                self.failed = self.trouble = None  # it can recover, as from a full context
                tokens, cache = part.get("tokens", {}), part.get("tokens", {}).get("cache", {})
                fresh = count(tokens.get("input"), cache.get("write"))
                output = count(tokens.get("output"), tokens.get("reasoning"))
                usage = spend(
                    part.get("cost"), fresh, cache.get("read"), output, cache.get("write")
                )
                self.parts[len(self.parts)] = usage
                self.finished = part.get("reason") not in ("tool-calls", "unknown")
                # Where a step gives no reason, only closing words show that it was the last.
                self.concluded = self.concluded or "reason" in part
            case "error":
                yield from self._error(event["error"])

    def _error(self, error: Event) -> Iterator[Action]:
        self.finished = True
        data = error.get("data") or {}
        self.failed = str(data.get("message") or error.get("name"))
        codes = codes_of(error_in(data.get("responseBody")))
        cause = _CAUSES.get(error.get("name", "")) or cause_of(data.get("statusCode"), *codes)
        if cause in (None, "refused") and error.get("name") == "APIError":
            cause = "outage" if data.get("isRetryable") else "refused"
        if cause:
            reset = retry_after(data.get("responseHeaders") or {})
            self.trouble = Trouble(cause, self.failed, reset)
        yield Action("problem", self.failed)

    def unnamed_refusal(self) -> Cause | None:
        """An error inside a reply has no status. It tries again after a passing one."""
        return self.retrying and ("outage" if self.retried else "refused")

    def refusal_in(self, line: str) -> str | None:
        if line.startswith("opencode run [message"):  # all that it says of a flag that it lacks
            return "it printed its help, so it does not know one of the flags"
        return super().refusal_in(line)

    def settled(self) -> bool:
        idle = self.concluded and self.requests <= len(self.parts)
        return self.finished and (bool(self.failed) or idle)

    def read_stderr(self, line: str) -> bool:
        if not line.startswith("timestamp="):
            return False
        fields = log_fields(line)
        message, error = fields.get("message"), fields.get("error", "")
        if message == "server unavailable":
            self.mcp_failed.add(fields.get("key", ""))
        elif message == "failed" and error.partition(":")[0] in _CAUSES:
            name, _, detail = error.partition(": ")
            hint = _KEYLESS if name == "ProviderModelNotFoundError" else ""
            self.trouble = Trouble(_CAUSES[name], detail + hint)
        elif message == "stream" and fields.get("small") == "false":
            self.model = self.model or f"{fields.get('providerID')}/{fields.get('modelID')}"
            self.retried, self.retrying = bool(self.retrying), None
            self.requests += 1
        elif message == "stream error" and fields.get("small") == "false":
            self.requests -= 1
            detail = fields.get("error.error", "").removeprefix("AI_APICallError: ")
            self.retrying = Trouble("waiting", detail)
        return fields.get("level") == "INFO"


class Opencode(Kind):
    program = ("opencode",)
    package = "opencode-ai@1.19.5"
    own_settings = ("OPENCODE_CONFIG",)
    own_places = (".opencode", ".config/opencode", ".local/share/opencode", ".cache/opencode")
    stream = OpencodeStream

    def logins(self, env: Env, model: str | None) -> Iterator[Login]:
        return logins_for(env, provider_of(env, model))

    def how_to_log_in(self, env: Env, model: str | None) -> str | None:
        return way_in(env, provider_of(env, model))

    def provider_variables(self, env: Env, model: str | None) -> tuple[str, ...]:
        return variables_for(env, provider_of(env, model))

    def provider_secrets(self, env: Env, model: str | None) -> tuple[str, ...]:
        return own_secrets(env, provider_of(env, model))

    def command(self, call: Call, plain: Command) -> Command:
        staged = plain.env | {"XDG_DATA_HOME": str(call.home / ".local/share")}
        provider = provider_of(staged, call.model)
        arguments = ["run", "--format", "json", "--pure", "--title", "run"]
        # Only its log names the model, a retry, an unknown model and an MCP server that failed.
        arguments += ["--print-logs", "--log-level", "INFO"]
        if call.model:
            arguments += ["-m", call.model if "/" in call.model else f"{provider}/{call.model}"]
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in _DISABLED}
        config: dict[str, Any] = {
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
            "formatter": False,
            "lsp": False,
            "enabled_providers": [provider],  # or it may pick a free model of its makers'
            # Its stream leaves out what a sub-agent spends.
            "permission": {"external_directory": "allow", "read": "allow", "task": "deny"},
        }
        if url := plain.env.get(base_url(provider), "").rstrip("/"):
            versioned = url if provider != "anthropic" or url.endswith("/v1") else f"{url}/v1"
            config["provider"] = {provider: {"options": {"baseURL": versioned}}}
        config["mcp"] = {
            name: {"type": "local", "command": argv, "cwd": str(call.workplace)}
            for name, argv in call.mcp.items()
        }
        if _would_load_from(call.checkout, call.prefix):
            folder, config["instructions"], variables = _stand_aside(call)
            arguments += ["--dir", str(folder)]
            env |= variables
        env[CONFIG] = json.dumps(_merged(own_config(plain.env), config))
        _forgo_plugin_package(call.home / ".config/opencode")
        env = (
            {"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": call.shell_milliseconds}
            | plain.env
            | env
        )
        return plain._replace(argv=(*plain.argv, *arguments), env=env)
