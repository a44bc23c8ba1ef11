"""One prompt to one agent, over the protocol. This is a program of its own, under the supervisor.

It uses the SDK's connection and not its typed client, which has dropped the way in which Gemini CLI
and other agents still select a model.
"""

import asyncio
import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from acp import PROTOCOL_VERSION, RequestError
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES, Connection

from lab.agents.kinds.acp.choices import UnfitError, login_methods, menu_of, permission
from lab.agents.kinds.acp.narrator import Narrator
from lab.agents.kinds.acp.stream import LOGIN_NEEDED, PROMPT
from lab.agents.stream import Event
from lab.core.ending import Ending
from lab.formats import json_lines

_MISSHAPEN = AttributeError, LookupError, TypeError, ValueError
_LINGER = 1.0  # how long an agent's last words are waited for


class Errand(NamedTuple):
    """`folders` are those to write besides the checkout, and `last_call` is a Unix time."""

    model: str | None
    model_in_argv: bool
    folders: list[str]
    servers: dict[str, list[str]]
    marks: str
    last_call: float


class Pipes:
    """The SDK's transport over an agent's stdio. Its own would drop what is no message unseen."""

    def __init__(self, agent: asyncio.subprocess.Process, narrator: Narrator) -> None:
        assert agent.stdin and agent.stdout
        self.writer, self.reader, self.narrator = agent.stdin, agent.stdout, narrator

    async def send(self, message: Event) -> None:
        self.writer.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Event | None:
        try:
            while line := await self.reader.readline():
                junk, message = _sorted_out(line)
                if text := junk.decode(errors="replace").strip():
                    self.narrator.aside("printed", text=text)
                if message:
                    return message
        except ValueError:
            size = DEFAULT_STDIO_BUFFER_LIMIT_BYTES >> 20
            _leave(self.narrator, "lost", how=f"printed a line of more than {size} MiB")
        return None

    async def close(self) -> None:
        self.writer.close()


def _sorted_out(line: bytes) -> tuple[bytes, Event | None]:
    """Junk that ends in no newline, such as a terminal's title, has a message stuck to it."""
    start = max(line.find(b'{"'), 0)
    found = json_lines(line[start:])
    return (line[:start], found[0]) if found and "jsonrpc" in found[0] else (line, None)


class Conversation:
    def __init__(
        self, agent: asyncio.subprocess.Process, errand: Errand, narrator: Narrator
    ) -> None:
        self.agent, self.errand, self.narrator = agent, errand, narrator
        self.pipes = Pipes(agent, narrator)
        self.connection = Connection(self.answer, self.pipes)
        self.logins: list[str] = []
        self.session = ""
        self.model: str | None = None
        self.is_cancelled = False

    async def hold(self) -> None:
        """From the greeting to the end of the turn. How that went is told, never raised."""
        narrator = self.narrator
        try:
            prompt = [{"type": "text", "text": sys.stdin.buffer.read().decode(errors="replace")}]
            await self.select_model(await self.open_session())
            timer = asyncio.create_task(self.cancel_at_the_wall())
            reply = await self.ask(PROMPT, sessionId=self.session, prompt=prompt)
            timer.cancel()
            narrator.tell("tokens", usage=reply.get("usage"))
            if self.is_cancelled:
                await self.await_the_wall()
            self.tell_of_servers()
            narrator.tell("stopped", reason=reply["stopReason"])
        except RequestError as error:
            if self.is_cancelled:
                await self.await_the_wall()
            narrator.tell("error", **error.to_error_obj())
        except UnfitError as error:
            narrator.tell("unfit", text=str(error))
        except ConnectionError:
            await self.mourn(2 * _LINGER)
        except _MISSHAPEN as error:
            narrator.tell("lost", how=f"gave an answer that is not the protocol's ({error!r})")

    async def ask(self, method: str, **params: object) -> Any:
        """An agent says that it needs a login by refusing a request, which is then made again."""
        while True:
            self.narrator.tell("asked", method=method)
            try:
                return await self.connection.send_request(method, params)
            except RequestError as error:
                if error.code != LOGIN_NEEDED or not self.logins or self.narrator.tools:
                    raise
            self.narrator.tell("asked", method="authenticate", way=(way := self.logins.pop(0)))
            with suppress(RequestError):  # the request's own refusal says what is missing
                await self.connection.send_request("authenticate", {"methodId": way})

    async def open_session(self) -> Any:
        hello = await self.ask(
            "initialize", protocolVersion=PROTOCOL_VERSION, clientCapabilities={}
        )
        if (version := hello["protocolVersion"]) != PROTOCOL_VERSION:
            raise UnfitError(
                f"speaks version {version} of the Agent Client Protocol. "
                f"Install a release of it that speaks version {PROTOCOL_VERSION}."
            )
        self.logins = login_methods(hello.get("authMethods") or [])
        about = hello.get("agentInfo") or {}
        self.narrator.tell("agent", name=about.get("name"), version=about.get("version"))
        able = (hello.get("agentCapabilities") or {}).get("sessionCapabilities") or {}
        takes_folders = able.get("additionalDirectories") is not None
        more = {"additionalDirectories": self.errand.folders} if takes_folders else {}
        # The protocol does not say whether a server was started, so each leaves a mark.
        servers = [
            {"name": name, "command": "/bin/sh", "env": []}
            | {"args": ["-c", ': > "$0"; exec "$@"', str(mark), *self.errand.servers[name]]}
            for name, mark in self.marks().items()
        ]
        session = await self.ask("session/new", cwd=os.getcwd(), mcpServers=servers, **more)
        self.session = session["sessionId"]
        return session

    async def select_model(self, session: Event) -> None:
        menu, asked = menu_of(session), self.errand.model
        wanted = menu.choice(asked, self.errand.model_in_argv) if asked else menu.current
        if wanted != menu.current and menu.option:
            choice = {"sessionId": self.session, "configId": menu.option, "value": wanted}
            now = menu_of(await self.ask("session/set_config_option", **choice)).current
            if now != wanted:
                raise UnfitError(f'was set to "{wanted}", but runs "{now}". Name another model.')
        elif wanted != menu.current:
            await self.ask("session/set_model", sessionId=self.session, modelId=wanted)
        self.model = wanted or asked
        self.narrator.tell("model", name=self.model)

    async def answer(self, method: str, params: Any, is_notification: bool) -> Event | None:
        if method == "session/request_permission":
            with suppress(*_MISSHAPEN):
                self.narrator.tool(params["toolCall"])
            return {"outcome": permission([] if self.is_cancelled else params["options"])}
        if not is_notification:
            raise RequestError.method_not_found(method)
        if method == "session/update":
            with suppress(*_MISSHAPEN):
                self.narrator.update(params["update"])
                self.hold_to_the_model(menu_of(params["update"]).current)
        return None

    def hold_to_the_model(self, now: str | None) -> None:
        if self.errand.model and self.model and now and now != self.model:
            fact = f'changed from the model "{self.model}" to "{now}" by itself, and was ended.'
            _leave(self.narrator, "unfit", text=f"{fact} Turn its fallback off, or name another.")

    async def cancel_at_the_wall(self) -> None:
        """Most agents say what they have spent only as a turn ends."""
        await asyncio.sleep(self.errand.last_call - time.time())
        self.is_cancelled = True
        self.tell_of_servers()
        await self.connection.send_notification("session/cancel", {"sessionId": self.session})

    async def await_the_wall(self) -> None:
        """It ran out of time, and the supervisor is the one to say so."""
        await asyncio.Event().wait()

    def marks(self) -> dict[str, Path]:
        names = enumerate(self.errand.servers)
        return {name: Path(self.errand.marks, f"server-{number}") for number, name in names}

    def tell_of_servers(self) -> None:
        if unstarted := [name for name, mark in self.marks().items() if not mark.exists()]:
            self.narrator.tell("unstarted", servers=unstarted)

    async def exit_status(self, patience: float) -> int | None:
        """Not `wait`, which also waits for a pipe that the agent's children may hold open."""
        deadline = time.monotonic() + patience
        while self.agent.returncode is None and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        return self.agent.returncode

    async def mourn(self, patience: float) -> None:
        status = await self.exit_status(patience)
        await asyncio.sleep(_LINGER / 4)
        if self.is_cancelled:
            await self.await_the_wall()
        ending = Ending("exited" if (status or 0) >= 0 else "signalled", status)
        self.narrator.tell("lost", how="closed its stdout" if status is None else ending.told(0))


async def _converse(argv: list[str], errand: Errand, narrator: Narrator) -> NoReturn:
    def end_by_signal() -> None:
        narrator.flush()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, end_by_signal)
    narrator.tell("asked", method="initialize")
    pipe, limit = asyncio.subprocess.PIPE, DEFAULT_STDIO_BUFFER_LIMIT_BYTES
    try:
        agent = await asyncio.create_subprocess_exec(*argv, stdin=pipe, stdout=pipe, limit=limit)
    except OSError as error:
        _leave(narrator, "lost", how=f"could not be started ({argv[0]}: {error.strerror})")
    talk = Conversation(agent, errand, narrator)
    held, died = asyncio.create_task(talk.hold()), asyncio.create_task(talk.mourn(float("inf")))
    await asyncio.wait((held, died), return_when=asyncio.FIRST_COMPLETED)
    for task in (held, died):
        task.cancel()
    await talk.pipes.close()
    await talk.exit_status(_LINGER)
    narrator.flush()
    os._exit(0)


def _leave(narrator: Narrator, what: str, **facts: object) -> NoReturn:
    """At once. The supervisor ends the agent, and all that it started."""
    narrator.tell(what, **facts)
    os._exit(0)


def main(argv: list[str], errand: dict[str, Any]) -> None:
    narrator = Narrator(lambda event: print(json.dumps(event), flush=True))
    asyncio.run(_converse(argv, Errand(**errand), narrator))
