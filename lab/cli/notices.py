"""Telling a person who is not at the terminal, through `notify` in lab.yaml."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lab.cli.output import note
from lab.cli.turns import Printer
from lab.core.position import Standing
from lab.crank import Turn
from lab.formats import Exit, LabError
from lab.process.environment import unrunnable
from lab.store.lab import Lab
from lab.store.settings import Settings
from lab.store.state import State
from lab.views.position import error_row, position_row


def send_notice(lab: Lab, settings: Settings, row: dict[str, Any]) -> None:
    if not settings.notify:
        return
    from lab.turn.notify import notify  # only now: `-show` starts no process

    try:
        problem = notify(lab, settings, json.dumps(row))
    except OSError as error:
        problem = f"could not be started: {error.strerror}"
    if problem:
        note(
            f"{settings.keys['notify'].where}: notify {problem.rstrip('.')}. That changes nothing."
        )


class Herald(Printer):
    """Also sends a notice of each repository that finishes, or comes to need a person.

    `in_passing` is for a fleet, whose own last line tells of its merges and of any stop.
    `listeners` get the state after each turn.
    """

    def __init__(
        self, lab: Lab, settings: Settings, as_json: bool, in_passing: bool = False
    ) -> None:
        super().__init__(lab, as_json, in_passing)
        self.settings, self.has_turned = settings, False
        self.listeners: list[Callable[[State], None]] = []
        self.limits: set[str] = set()
        # Now, while somebody is there to read it.
        if problem := unrunnable(settings.keys["notify"].where, settings.notify, lab.root):
            note(f"{problem} Until then no notice reaches you.")

    def turn(self, turn: Turn) -> None:
        self.settings, self.has_turned = turn.state.settings, True
        super().turn(turn)
        for listener in self.listeners:
            listener(turn.state)

    def stands(self, turn: Turn) -> None:
        state, stop = turn.state, turn.state.history.stop
        if state.admission.advisory:
            return
        if self.in_passing and (stop or turn.standing == Standing.FINISHED):
            return
        if stop and stop.limit:  # it parks many, and one notice will do
            if stop.limit in self.limits:
                return
            self.limits.add(stop.limit)
        if turn.error:
            error = LabError(turn.error, code=Exit(turn.standing.exit))
            self.send(error_row(self.lab, state.repo, error))
        else:
            self.send(position_row(state, turn.standing))

    def send(self, row: dict[str, Any]) -> None:
        send_notice(self.lab, self.settings, row)

    @contextmanager
    def through_the_night(self, **whose: str) -> Iterator[None]:
        """An error that ends a night needs a person. One at its start has one at the terminal."""
        try:
            yield
        except (LabError, OSError) as error:
            if self.has_turned:
                code = error.code if isinstance(error, LabError) else Exit.ERROR
                standing = Standing[code.name]
                self.send(
                    {**whose, "standing": standing, "exit": standing.exit, "because": str(error)}
                )
            raise
