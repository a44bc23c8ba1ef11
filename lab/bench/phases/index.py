"""index."""

import json

from lab.bench.index.build import build_index, summary
from lab.bench.phases.inputs import pin_of
from lab.store.protocol import Verdict
from lab.turn.phase import Phase


def index(phase: Phase) -> Verdict:
    built = build_index(pin_of(phase))
    phase.artifact.write_text(json.dumps(built, separators=(",", ":")) + "\n")
    return Verdict("AUTO", summary(built))
