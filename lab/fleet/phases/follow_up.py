"""The command of the `umbrella` set: what its agent proposed becomes tickets."""

from itertools import takewhile

from lab.core.plan import AUTO
from lab.fleet.follow_ups import Proposer, write_follow_ups
from lab.fleet.member import UMBRELLA, read_fleet
from lab.fleet.umbrella import Umbrella
from lab.formats import LabError
from lab.git.checkout import checkout_of
from lab.store.protocol import Verdict
from lab.turn.phase import Phase
from lab.turn.setup import release


def run(phase: Phase) -> Verdict:
    state = phase.state
    fleet = read_fleet(phase.lab, str(state.admission.extra.get(UMBRELLA)), phase.settings)
    if not (member := next(iter(fleet.values()), None)):
        raise LabError(f"{phase.repo} has no fleet. The umbrella set is run by `sense-lab fleet`.")
    proposer = Proposer(state, UMBRELLA, Umbrella(state).terms.get("follow_ups", ""), member.suites)
    verdicts = (attempt for attempt in reversed(state.history.attempts) if attempt.verdict)
    unwritten = takewhile(lambda attempt: attempt.phase != phase.name, verdicts)
    written = [path for review in unwritten for path in write_follow_ups(proposer, review)]
    table = f"Follow-ups: {', '.join(written) or 'none'}."
    phase.artifact.write_text(f"{table}\n", errors="replace")
    release(checkout_of(state))
    return Verdict(AUTO, table)
