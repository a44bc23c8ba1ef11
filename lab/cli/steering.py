"""What `stop` and `tell` share: finding who is meant, and saying what came of it."""

from lab.bench.study.member import home_of_study
from lab.cli.output import emit, note, say
from lab.core.position import Standing
from lab.core.record import STOP
from lab.fleet.addressees import Addressee, addressees
from lab.fleet.member import fleet_command, fleets_of, home_of
from lab.formats import LabError, counted
from lab.store.lab import Lab
from lab.store.lock import is_held, outwait
from lab.turn.invocation import invoke, invoke_study
from lab.turn.steering import deliver, send
from lab.views.board import word_for
from lab.views.position import because, position_row

EXITS = {0: "it is recorded, or will be as soon as the running phase has ended"}
_STOP_SECONDS = 60.0  # for a crank to end its launch, and record that


def steer(lab: Lab, name: str, kind: str, why: str, as_json: bool) -> None:
    name = name.rstrip("/") or name  # as the shell completes a folder of tickets
    everyone = addressees(lab, name)
    is_study = any(each.state and each.state.admission.study for each in everyone)
    if is_study and kind != STOP:
        raise LabError(
            f"{name} belongs to a study, whose arms get their scenario and nothing else. "
            "Edit the scenario, or the subject's hint."
        )
    meant = [each for each in everyone if (each.can_stop if kind == STOP else each.can_hear)]
    letters = [send(lab, each.repo, kind, why, whole_fleet=each.by_fleet) for each in meant]
    waiting = deliver(letters, _STOP_SECONDS if kind == STOP else 0)
    if kind == STOP and meant and not waiting:  # or `stop ID && resume ID` could find it busy
        held = [*(each.repo for each in meant), home_of(name), home_of_study(name)]
        outwait(lambda: not any(is_held(lab, each) for each in held), _STOP_SECONDS)
    for error in dict.fromkeys(map(str, filter(None, waiting.values()))):
        note(error)
    after = addressees(lab, name)
    if as_json:
        rows = ((each.state, each.repo) for each in after if each.state)
        emit(*(position_row(s, s.standing) | {"recorded": r not in waiting} for s, r in rows))
    elif kind == STOP and waiting:
        say(f"The stop is on its way to {', '.join(waiting)}. Nothing more is launched there.")
    elif kind == STOP:
        say(_stopped(lab, name, after, bool(meant)))
    else:
        say(_told(name, meant))


def _stopped(lab: Lab, name: str, after: list[Addressee], any_meant: bool) -> str:
    states = [each.state for each in after if each.state]
    if runs := [state for state in states if state.admission.study and state.repo != name]:
        if not any_meant:
            return f"There is nothing to stop: no run of {name} is running or ready."
        step = invoke_study(lab, name, max(runs, key=lambda run: run.history.is_consented).history)
    elif any(each.by_fleet for each in after):
        if not any_meant:
            return f"There is nothing to stop: no ticket of {name} is running or ready."
        step = fleet_command(lab, name, fleets_of(states).get(name, {}))
    elif states and (state := states[0]).position.cause != "stop":
        said = because(state, state.standing)
        return f"There is nothing to stop. {name} is {word_for(state)}: {said}"
    else:
        step = invoke(lab, "resume", name, "-why", "...")
    return f"{name} is stopped, and nothing is charged.\nTo go on: {step}"


def _told(name: str, meant: list[Addressee]) -> str:
    if not meant:
        return f"Every ticket of {name} is merged, so no prompt is left. Write a new ticket."
    whom = counted(len(meant), "ticket") + f" of {name}" if meant[0].by_fleet else name
    said = f"Noted for every later prompt of {whom}."
    if any(each.state and each.state.running for each in meant):
        said += " A phase that is running does not get it; `stop` would end that phase."
    elif all(each.state and each.state.standing == Standing.FINISHED for each in meant):
        said += " It is finished, so there may be none."
    return said
