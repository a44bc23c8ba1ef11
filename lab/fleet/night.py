"""A fleet's night: from a person's consent until no ticket can go on."""

from lab.core.position import Standing
from lab.fleet.consent import settle
from lab.fleet.intake import Intake
from lab.fleet.member import holding_fleet, read_fleet
from lab.fleet.order import startable
from lab.fleet.report import fleet_row
from lab.process import signals
from lab.turn.driver import ALL_NIGHT, BRIEFLY, Audience, Driver
from lab.turn.many import Pace, executor_on
from lab.views.fleet import FleetRow


def run_fleet(intake: Intake, how: str, pace: Pace, audience: Audience, again: str) -> FleetRow:
    """`how` says how the consent was given, and `again` is the command that goes on."""
    lab, name, settings = intake.lab, intake.name, intake.settings
    with executor_on(lab, pace.on, audience) as executor, holding_fleet(lab, name):
        # Another command may have come first. It is still the text that was shown that counts.
        current = intake._replace(members=read_fleet(lab, name, settings))
        for id in settle(current, intake.pending, how):
            audience.note(f"{id} has left the folder, so it is withdrawn. Its record stays.")
        states = [member.state for member in read_fleet(lab, name, settings).values()]
        driver = Driver(states, audience, ALL_NIGHT if pace.wait else BRIEFLY, startable)
        driver.run(executor, pace.jobs)
    row = fleet_row(lab, name, read_fleet(lab, name, settings), driver.given_up, again)
    if signals.received():
        said = "nothing is charged, and the same command goes on."
        return row._replace(standing=Standing.INTERRUPTED, because=said, next=again)
    return row
