"""The commands of the `ticket` and `umbrella` sets. Each is a module with a function `run`."""

from importlib import import_module

from lab.core.plan import AUTO
from lab.fleet.phases.phase import TicketPhase
from lab.formats import LabError
from lab.store.protocol import Verdict
from lab.turn.needs import Needs
from lab.turn.phase import Blocked

TICKET_PHASES = {
    "begin": Needs(("NEW", "EXISTING"), edits=True),
    "freeze": Needs(("FROZEN", "GREEN", "UNFIT"), edits=True),
    "verify": Needs(
        ("GREEN", "SUSPECT", "RED", "NO-OP", "OUTSIDE"),
        edits=True,
        hears={"freeze": "FROZEN", "implement": None},
    ),
    "decide": Needs(("PASS", "FAIL"), hears={"verify": "GREEN", "decide": "PASS"}),
    "merge": Needs(
        ("MERGED", "CONFLICT", "RESPECIFY", "RED"),
        edits=True,
        hears={"freeze": "FROZEN", "decide": "PASS", "merge": "MERGED"},
    ),
    "escalate": Needs((AUTO,)),
    "follow-ups": Needs((AUTO,)),
}
_MODULES = {"freeze": "pin", "follow-ups": "follow_up"}


def serve_ticket_phase(name: str) -> int:
    run, phase = import_module(f"{__name__}.{_MODULES.get(name, name)}").run, TicketPhase()

    def work() -> Verdict | Blocked:
        try:
            if not (phase.state.admission.advisory or phase.member.consented):
                return Blocked("nobody has consented to it. `sense-lab fleet` asks for that.")
            said: Verdict | Blocked = run(phase)
        except LabError as error:
            return Blocked(str(error))
        return said

    return phase.serve(work)
