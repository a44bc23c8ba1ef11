"""A fleet's night: from a person's consent until no ticket can go on."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from lab.core.position import Standing
from lab.fleet.branch import branch_for
from lab.fleet.closing import close, umbrella_cost
from lab.fleet.consent import settle, withdraw
from lab.fleet.drift import drift_of
from lab.fleet.folder import Folder
from lab.fleet.intake import Intake
from lab.fleet.member import Member, holding_fleet, read_fleet
from lab.fleet.report import fleet_row
from lab.fleet.survey import surveyed
from lab.fleet.update import finish_update, update
from lab.formats import LabError
from lab.git.clone import bring, lacking
from lab.process import signals
from lab.turn.allowance import Allowance, cost_of
from lab.turn.driver import ALL_NIGHT, BRIEFLY, Audience, Driver
from lab.turn.limits import record_limits
from lab.turn.many import Pace, executor_on
from lab.views.fleet import FleetRow


def run_fleet(
    intake: Intake,
    how: str,
    pace: Pace,
    allowance: Allowance,
    audience: Audience,
    again: str,
    updates: bool = False,
) -> FleetRow:
    """`how` says how the consent was given, and `again` is the command that goes on."""
    lab, name = intake.lab, intake.name
    read = partial(read_fleet, lab, name, intake.settings)
    with executor_on(lab, pace.on, audience) as executor, holding_fleet(lab, name):
        # Another command may have come first. It is still the text that was shown that counts.
        if members := read():
            members = read() if finish_update(members) else members
            members = read() if _follow(intake, members, updates, audience, again) else members
        for id in settle(intake._replace(members=members), intake.pending, how):
            audience.note(f"{id} has left the folder, so it is withdrawn. Its record stays.")
        members = read()
        sound = (member.state for member in members.values() if not member.error)
        members = read() if record_limits(sound, allowance) else members
        lacks = _lacks(intake, members)
        for said in (*lacks, *(member.error for member in members.values() if member.error)):
            audience.note(said)
        states = [member.state for member in members.values() if member.merged or not member.error]
        damaged = (m.state for m in members.values() if m.error and not m.merged)
        besides = cost_of(damaged) + umbrella_cost(intake)
        allowance = allowance._replace(besides=besides, group="fleet")
        folder, patience = Folder(intake, again, audience.note), ALL_NIGHT if pace.wait else BRIEFLY
        driver = Driver(
            allowance.renewed(states), audience, patience, folder.schedule, allowance=allowance
        )
        driver.run(executor, pace.jobs)
        if states:  # lab.yaml or a plan may have been edited since
            pinned, settings = driver.states[states[0].repo].sound_rules()
            read = partial(read_fleet, pinned, name, settings)
            intake = intake._replace(settings=settings)
        for member in folder.dropped(read()) if folder.notes else ():
            withdraw(member)
    mishap = None if signals.received() else close(intake, pace.on, patience, allowance, audience)
    members = read()
    row = fleet_row(lab, name, members, driver.given_up, again)
    if signals.received():
        said = "nothing is charged, and the same command goes on."
        return row._replace(standing=Standing.INTERRUPTED, because=said, next=again)
    notes = [*lacks, *row.notes, *folder.remarks(members)]
    if mishap and not (row.umbrella and row.umbrella.because == mishap):
        notes.append(f"The umbrella check could not be made: {mishap}")
    return surveyed(row._replace(notes=notes), members)


def _follow(
    intake: Intake, members: Mapping[str, Member], updates: bool, audience: Audience, again: str
) -> bool:
    """Move to the source's HEAD if asked to, or if that undoes no merge. Says whether it did."""
    if not (updates or intake.unmerged):
        return False
    try:
        drift = drift_of(members, intake.repository)
    except LabError as error:
        if updates:
            raise
        audience.note(f"The fleet stays on its base: {error}")
        return False
    if not drift:
        return False
    if not (updates or drift.is_followed(members, bool(intake.unmerged))):
        audience.note(drift.warning(again))
        return False
    update(members, drift)
    audience.note(drift.following("follows"))
    return True


def _lacks(intake: Intake, members: Mapping[str, Member]) -> list[str]:
    """The submodules and LFS files that cannot be had. The user may have added them, or a tag."""
    branch = branch_for(next(iter(members.values())))
    if intake.members and (intake.repository.local or lacking(branch.clone, branch.pin)):
        with suppress(LabError):  # the clone stays as it was
            bring(intake.lab, intake.repository, branch.clone, branch.pin)
    return lacking(branch.clone, branch.pin)
