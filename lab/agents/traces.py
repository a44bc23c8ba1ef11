"""Clearing away what an agent left in its folder that must not be kept."""

from collections.abc import Sequence
from contextlib import suppress

from lab.agents.kind import Call
from lab.store.files import scrub


def clear_traces(call: Call, secrets: Sequence[str]) -> None:
    scrub(call.assignment.folder, secrets)
    for folder in (call.assignment.folder, call.checkout, call.workplace):
        for name in call.agent.kind.litter:
            with suppress(OSError):
                (folder / name).rmdir()
