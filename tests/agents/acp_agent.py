"""An agent built on the protocol's SDK, which runs a shell line and notes what it saw.

    acp_agent.py LINE FOLDER WORD...

login      wants `authenticate`, and MADE_UP_KEY    fallback   changes its model as it works
refuse     ends its turn with `refusal`             hang       works until it is cancelled
die        exits, and leaves a child behind         noisy      prints junk on stdout
"""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import acp
from acp import schema

LINE, FOLDER, *WORDS = sys.argv[1:]
KEY = os.environ.get("MADE_UP_KEY", "")


def text(words):
    return schema.TextContentBlock(type="text", text=words)


def models(current):
    options = [{"value": f"maker/{name}", "name": name} for name in ("small", "large")]
    about = {"id": "brain", "name": "Model", "category": "model", "type": "select"}
    return [schema.SessionConfigOptionSelect(**about, current_value=current, options=options)]


class Made:
    model, logged_in = "maker/small", "login" not in WORDS

    def on_connect(self, client):
        self.client, self.cancelled = client, asyncio.Event()

    async def initialize(self, protocol_version, **_):
        ways = [schema.AuthMethodAgent(id=name, name=name) for name in ("browser", "api-key")]
        return acp.InitializeResponse(protocol_version=protocol_version, auth_methods=ways)

    async def authenticate(self, method_id, **_):
        self.logged_in = method_id == "api-key" and bool(KEY)

    async def new_session(self, cwd, **_):
        if not self.logged_in:
            raise acp.RequestError.auth_required()
        return acp.NewSessionResponse(session_id="one", config_options=models(self.model))

    async def set_config_option(self, config_id, session_id, value, **_):
        self.model = value if config_id == "brain" else self.model
        return acp.SetSessionConfigOptionResponse(config_options=models(self.model))

    async def cancel(self, session_id, **_):
        self.cancelled.set()

    async def say(self, update):
        await self.client.session_update(session_id="one", update=update)

    async def prompt(self, prompt, session_id, **_):
        if "noisy" in WORDS:
            os.write(1, b"Welcome!\n\xff\xfe\n[1]\nno newline")
        if "fallback" in WORDS:
            change = {"session_update": "config_option_update"}
            await self.say(
                schema.ConfigOptionUpdate(**change, config_options=models("maker/small"))
            )
        await self.work(prompt[0].text)
        if "die" in WORDS:
            os._exit(3)
        if "hang" in WORDS:
            await self.cancelled.wait()
        for piece in ("The key is ", KEY[:5], KEY[5:], "."):
            await self.say(
                schema.AgentMessageChunk(session_update="agent_message_chunk", content=text(piece))
            )
        spent = {"used": 9, "size": 99, "cost": {"amount": 0.25, "currency": "USD"}}
        await self.say(schema.UsageUpdate(session_update="usage_update", **spent))
        reasons = {"refuse": "refusal", "hang": "cancelled"}
        reason = next((reasons[word] for word in WORDS if word in reasons), "end_turn")
        return acp.PromptResponse(stop_reason=reason)

    async def work(self, prompt):
        await self.say(
            schema.ToolCallStart(
                session_update="tool_call", tool_call_id="call", title="take notes"
            )
        )
        kinds = {"allow": "reject_once", "b": "allow_always", "c": "allow_once"}
        options = [schema.PermissionOption(option_id=i, name=i, kind=k) for i, k in kinds.items()]
        call = schema.ToolCallUpdate(tool_call_id="call")
        answer = await self.client.request_permission(
            options=options, session_id="one", tool_call=call
        )
        subprocess.run(["sh", "-c", LINE], check=True)
        notes = Path(FOLDER, "seen")
        notes.write_text(f"{self.model} {kinds[answer.outcome.option_id]} {KEY}\n{prompt}")
        stray = subprocess.Popen(["sleep", "600"], start_new_session=True)
        notes.with_name("pids").write_text(f"{os.getpid()} {stray.pid}")
        output = [schema.ContentToolCallContent(type="content", content=text("y" * 200_000))]
        done = {"tool_call_id": "call", "status": "completed", "content": output}
        await self.say(schema.ToolCallProgress(session_update="tool_call_update", **done))


asyncio.run(acp.run_agent(Made()))
