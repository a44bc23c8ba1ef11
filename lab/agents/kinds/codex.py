"""Codex."""

import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from lab.agents.access import Env, Login, from_variable, saved, text_at
from lab.agents.kind import Call, Kind
from lab.agents.stream import Action, Event, Stream, count, log_fields, spend, text_of, tool_action
from lab.agents.trouble import Cause, Trouble, cause_of, codes_of, error_in, moment
from lab.core.cost import quantity
from lab.process.command import Command

_SETTINGS: dict[str, object] = {
    "project_doc_max_bytes": 0,  # no AGENTS.md
    "skills.include_instructions": False,
    "approval_policy": "never",
    "allow_login_shell": False,  # a login shell resets PATH, and the subject is on it
    "cli_auth_credentials_store": "file",  # never the keychain
    "check_for_update_on_startup": False,
    "web_search": "disabled",
    "agents.enabled": False,  # a sub-agent may have another model, at another price
    "analytics.enabled": False,
    "feedback.enabled": False,
    "features.apps": False,
    "features.daemon_updates": False,
    "features.hooks": False,
    "features.plugins": False,
    "features.unbounded_connection_retries": False,
    "sandbox_workspace_write.exclude_slash_tmp": True,
    "sandbox_workspace_write.network_access": True,
    "shell_environment_policy.exclude": ["CODEX_API_KEY", "RUST_LOG"],
}
# Its own sandbox keeps these read-only in a folder that it may write, unless they are named too.
_GUARDED = (".codex", ".agents", ".aws")
# Only its log names the model, each reply's tokens and the length of a wait.
_LOG = "error,codex_otel.trace_safe=info,codex_core::responses_retry=warn"
# It reports a failure as text alone, and these are its own words for the errors that it knows.
_PHRASES: tuple[tuple[str, Cause], ...] = (
    (r"hit your usage limit|^rate limit|usage_limit_reached", "limit"),
    (r"^quota exceeded|out of credits|upgrade to plus|insufficient_quota", "credit"),
    (r"^you.{0,50} spend (limit|cap)", "credit"),
    (r"^codex ran out of room|^invalid image|reason: (content_filter|max_output)", "content"),
    (r"token (could not be refreshed|has expired)|(log|sign) in again", "login"),
    (r"model_not_found|model\b.{0,100}\b(does not exist|is not supported|not found)", "model"),
    (r"^stream disconnected|^connection failed|error sending request|timed out", "outage"),
    (r"high demand|at capacity|overloaded", "outage"),
)


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class CodexStream(Stream):
    reset: float | None = None
    was_refused = False  # its latest request

    def __init__(self) -> None:
        super().__init__()
        self.begun: set[object] = set()

    @staticmethod
    def recognises(event: Event) -> bool:
        return str(event.get("type")).startswith(("thread.", "turn.", "item."))

    def read(self, event: Event) -> Iterator[Action]:
        kind, self.retrying = event["type"], None
        if kind == "error":  # a retry, or the word before `turn.failed`
            retry = re.fullmatch(r"Reconnecting.*?\((.*)\)", event["message"], re.DOTALL)
            trouble = _trouble(retry[1] if retry else event["message"])
            self.retrying = trouble and trouble._replace(reset=trouble.reset or self.reset)
            if retry:
                yield Action("problem", event["message"])
        elif kind == "turn.failed":
            self.finished, self.failed = True, "the turn failed"
            error = event["error"]
            self.failed = str(error["message"] if isinstance(error, dict) else error)
            self.trouble = _trouble(self.failed)
            yield Action("problem", self.failed)
        elif kind == "turn.completed":
            self.finished = True
            usage = event["usage"]
            cached = count(usage.get("cached_input_tokens"))
            fresh = count(usage["input_tokens"]) - cached
            output, written = usage.get("output_tokens"), usage.get("cache_write_input_tokens")
            self.parts = {"turn": spend(None, fresh, cached, output, written)}
        elif kind in ("item.started", "item.completed"):
            yield from self._item(event["item"], kind == "item.completed")

    def unnamed_refusal(self) -> Cause | None:
        return "refused" if self.was_refused else None

    def _item(self, item: Event, completed: bool) -> Iterator[Action]:
        if not completed:
            self.begun.add(item.get("id"))
        # A call is shown once, when it is first heard of.
        if not completed or item.get("id") not in self.begun:
            if item["type"] == "command_execution":
                yield Action("ran", str(item["command"]))
            elif item["type"] == "mcp_tool_call":
                yield tool_action(f"{item['server']}.{item['tool']}", item.get("arguments"))
        match item["type"], completed:
            case "agent_message", True:
                self.answer = str(item["text"])
                yield Action("said", self.answer)
            case "command_execution", True:
                yield Action("output", text_of(item.get("aggregated_output")))
            case "file_change", True:
                yield Action("ran", ", ".join(f"{c['kind']} {c['path']}" for c in item["changes"]))
                if item.get("status") in ("failed", "declined"):
                    self.denied += [str(change["path"]) for change in item["changes"]]
            case "mcp_tool_call", True:
                yield Action("output", text_of(item.get("error") or item["result"]["content"]))
            case "error", True:
                yield Action("note", str(item["message"]))

    def read_stderr(self, line: str) -> bool:
        if not self.started and (failed := re.search(r"MCP servers failed to \w+: ([\w-]+)", line)):
            self.mcp_failed.add(failed[1])
        if re.match(r"\S+ ERROR \S+router: error=patch rejected: writing", line):
            self.denied.append("a file outside its checkout")  # it does not say which
        source = re.match(r"\S+ +(?:INFO|WARN) (codex_otel.trace_safe|\S+responses_retry): ", line)
        if not source:
            return False
        fields = log_fields(line)
        self.model = self.model or fields.get("model")
        if status := fields.get("http.response.status_code"):
            self.was_refused = bool(cause_of(status))
        elif delay := fields.get("delay"):
            seconds = quantity(delay.removesuffix("s")) or 0
            self.reset = moment(time.time() + seconds) if seconds > 60 else None
            self.retrying = self.retrying and self.retrying._replace(reset=self.reset)
        elif "input_token_count" in fields and "turn" not in self.parts:
            cached = count(fields.get("cached_token_count"))
            fresh = count(fields["input_token_count"]) - cached
            output, written = (fields.get(f"{k}_token_count") for k in ("output", "cache_write"))
            reply = spend(None, fresh, cached, output, written)
            self.parts[len(self.parts)] = reply._replace(partial=True)
        return True


def _trouble(message: str) -> Trouble | None:
    if error := error_in(message):  # the body of a 400 that it does not know
        cause = cause_of(400, *codes_of(error))
        return cause and Trouble(cause, str(error.get("message") or message))
    status = re.search(r"(?:unexpected status|last status:) (\d{3})", message)
    matched = (cause for phrase, cause in _PHRASES if re.search(phrase, message, re.IGNORECASE))
    cause = cause_of(status and status[1]) or next(matched, None)
    return cause and Trouble(cause, message, _stated_reset(message))


def _stated_reset(message: str) -> float | None:
    """In local time and to the minute: "Try again at Feb 24th, 2030 7:00 PM", or "at 7:00 PM"."""
    stated = re.search(r"ry again at (?:(\w+ \d+)\w\w, (\d+) )?(\d+:\d\d [AP]M)", message)
    if stated:
        day = f"{stated[1]} {stated[2]}" if stated[1] else f"{datetime.now():%b %d %Y}"
        with suppress(ValueError, OverflowError):
            return datetime.strptime(f"{day} {stated[3]}", "%b %d %Y %I:%M %p").timestamp() + 60
    return None


def _unguarded(call: Call) -> Iterator[str]:
    """It grants only a folder that exists. Those that stay empty go with its litter."""
    for path in (top / name for top in {call.checkout, call.workplace} for name in _GUARDED):
        with suppress(OSError):
            path.mkdir()
        if path.is_dir() and not path.is_symlink():  # a link may lead out of the checkout
            yield f"--add-dir={path}"


class Codex(Kind):
    program = ("codex",)
    package = "@openai/codex@0.177.3"
    reports_cost = False
    litter = (".git", *_GUARDED)  # of its own sandbox, when interrupted
    own_places = (".codex", ".agents")
    stream = CodexStream

    def logins(self, env: Env, model: str | None) -> Iterator[Login]:
        yield from from_variable(env, "CODEX_API_KEY")
        yield from from_variable(
            env, "OPENAI_API_KEY", given_as="CODEX_API_KEY"
        )  # which it ignores
        source, data = saved(env, "CODEX_HOME", ".codex", "auth.json")
        tokens = {key: text_at(data, "tokens", key) for key in ("access_token", "id_token")}
        if tokens["access_token"]:
            # A refresh token works once, so a copy that used it would log the user out.
            copy = tokens | {"refresh_token": "", "account_id": data["tokens"].get("account_id")}
            auth = {
                "auth_mode": "chatgpt",
                "tokens": copy,
                "last_refresh": data.get("last_refresh"),
            }
            yield Login(
                "subscription", source, tuple(tokens.values()), {}, {".codex/auth.json": auth}
            )
        if key := text_at(data, "OPENAI_API_KEY"):
            yield Login("key", source, (key,), {"CODEX_API_KEY": key})

    def how_to_log_in(self, env: Env, model: str | None) -> str | None:
        return "Export OPENAI_API_KEY or CODEX_API_KEY, or log in with `codex login`."

    def provider_variables(self, env: Env, model: str | None) -> tuple[str, ...]:
        return ("OPENAI_BASE_URL",)

    def command(self, call: Call, plain: Command) -> Command:
        from lab.process.sandbox import can_isolate  # every verb loads this file

        settings = dict(_SETTINGS)
        # An untrusted project's .codex folder, with its hooks and MCP servers, is not read.
        for folder in (call.checkout, call.workplace):
            settings[f"projects.{_toml(str(folder.resolve()))}.trust_level"] = "untrusted"
        if url := plain.env.get("OPENAI_BASE_URL"):
            settings |= {"openai_base_url": url, "features.enable_request_compression": False}
        passed = [*call.assignment.variables(), "PATH"]
        for name, argv in call.mcp.items():
            server = {"command": argv[0], "args": argv[1:], "env_vars": passed}
            terms = {"required": True, "default_tools_approval_mode": "approve"}
            key = re.sub(r"[^A-Za-z0-9_-]", "_", name)
            settings |= {f"mcp_servers.{key}.{field}": v for field, v in (server | terms).items()}
        home = call.home / ".codex"
        home.mkdir(exist_ok=True)
        lines = (f"{key} = {_toml(value)}\n" for key, value in settings.items())
        (home / "config.toml").write_text("".join(lines), "utf-8", "replace")

        arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"]
        # Its own sandbox fails every command, silently, inside ours and where ours could not work.
        if plain.reach or (sys.platform == "linux" and not can_isolate()):
            arguments += ["--dangerously-bypass-approvals-and-sandbox"]
        else:
            # uv, Cargo and Go fail where they cannot write their caches in HOME.
            arguments += ["-s", "workspace-write", "--add-dir", str(call.home)]
            arguments += call.granted("--add-dir")
            arguments += _unguarded(call)
        if call.model:
            arguments += ["-m", call.model]
        env = plain.env | {"CODEX_HOME": str(home), "RUST_LOG": _LOG}
        return plain._replace(argv=(*plain.argv, *arguments, "-"), env=env)
