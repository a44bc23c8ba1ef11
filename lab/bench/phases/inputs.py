"""What a phase reads."""

from pathlib import Path

from lab.bench.phases import SCENARIO
from lab.bench.scenario import Scenario, load_scenario
from lab.formats import LabError
from lab.git.checkout import checkout_of
from lab.git.pin import Pin
from lab.turn.phase import Phase


def artifact(phase: Phase, name: str) -> Path:
    if not (path := phase.state.find(name)):
        raise LabError(
            f"{phase.name} reads {name}, which no phase of cycle {phase.cycle} has written. "
            "Go back to the phase that writes it, with `resume -from`."
        )
    return path


def scenario_of(phase: Phase, name: str = SCENARIO) -> Scenario:
    return load_scenario(artifact(phase, name), name)


def pin_of(phase: Phase) -> Pin:
    if not phase.state.admission.commit:
        raise LabError(f"{phase.repo} has no pinned commit. Admit it: `sense-lab repo PATH`.")
    return Pin(checkout_of(phase.state).clone, phase.state.admission.commit)
