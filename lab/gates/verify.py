"""Verifying a ticket: from the ticket and the flags to one report and one exit code."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from lab.formats import Exit, LabError, counted
from lab.gates.checks.suite import some_of
from lab.gates.diff import frozen_diff
from lab.gates.frozen_files import FrozenFiles, frozen_files
from lab.gates.ladder import FROZEN, OATH, Ladder, is_only_drift
from lab.gates.log import Log
from lab.gates.options import Options, check_ticket, opened, steps_file
from lab.gates.replay import Replay
from lab.gates.report import Frozen, Outcome, Report
from lab.gates.settings import read_checks
from lab.gates.ticket.gate import Gate
from lab.gates.ticket.reader import Ticket
from lab.git.worktree import WorkingTree
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import load_settings


def verify(
    ticket: Ticket, options: Options, starting: Callable[[Gate], None] = lambda _: None
) -> Report:
    """Raises LabError if the ticket, its steps or the options are at fault, and not the work."""
    checks = load_settings(Lab(options.settings_folder)).section(read_checks)
    check_ticket(ticket, checks, bool(options.steps))
    with opened(ticket, options) as site:
        work = site.work
        steps, files, frozen = steps_file(ticket, options), None, None
        if options.frozen is not None:
            files = frozen_files(ticket, work, work.commit(options.frozen, "-frozen"), steps)
            frozen = frozen_diff(files, work, site.fresh("diff"))
        _require_steps(ticket, steps, work, files)
        log = Log(options.log or _default_log(work), ticket.id)
        log.prepare()
        sole = options.sole_author
        replay = Replay(site, work, ticket, steps, files, site.base, sole) if files else None
        ladder = Ladder(ticket, options.settings_folder, checks, site, steps, replay, log)
        notes = (*ticket.notes, *_notes(ticket, work, files))
        outcomes = list(ladder.climb(starting))
    humans = [
        Outcome("human", gate.text, id=gate.id, line=gate.line, column=gate.column)
        for gate in ticket.gates
        if not gate.check
    ]
    code, because = _verdict(outcomes, humans, frozen, options.reviewer)
    return Report(
        ticket=ticket.file,
        exit=int(code),
        because=because,
        gates=(*(outcome for outcome in outcomes if outcome.id != OATH), *humans),
        oath=next((outcome for outcome in outcomes if outcome.id == OATH), None),
        prose=tuple(s for paragraph in ticket.oath for s in paragraph if s.prose),
        frozen=frozen,
        notes=notes,
        command=options.command(ticket),
        log=shown(log.path) if log.path else None,
    )


def _require_steps(
    ticket: Ticket, steps: Path | None, work: WorkingTree, files: FrozenFiles | None
) -> None:
    """Frozen steps that are gone are the work's fault, and fail the oath instead."""
    if steps and not steps.is_file():
        if files and os.path.relpath(steps, work.top) in files.tree:
            return
        raise LabError(
            f"{ticket.file}:{ticket.lines.get('steps', ticket.oath_line)}: there are no steps at "
            f"{shown(steps)}. Write them there, or mend the path."
        )


def _default_log(work: WorkingTree) -> Path | None:
    if artifact := os.environ.get("LAB_ARTIFACT"):
        return Path(artifact).with_name("gates.jsonl")
    return work.git_dir / "sense-lab" / "gates.jsonl" if work.git_dir else None


def _notes(ticket: Ticket, work: WorkingTree, files: FrozenFiles | None) -> Iterator[str]:
    if not files:
        return
    if not files.kept:
        yield f"No test is frozen: {files.commit[:12]} has none. Name yours under `frozen:`."
    name = os.path.relpath(ticket.path.resolve(), work.top)
    if name in files.tree and not work.holds(name, files.tree[name]):
        yield f"{ticket.file}: the ticket itself has changed since {files.commit[:12]}."


def _verdict(
    outcomes: list[Outcome], humans: list[Outcome], frozen: Frozen | None, reviewer: str | None
) -> tuple[int, str]:
    overruled = " The reviewer's approval changes nothing." if reviewer == "approve" else ""
    for outcome in outcomes:
        name = {OATH: "The oath", FROZEN: "The replay"}.get(outcome.id, outcome.id)
        if outcome.result == "error":
            return Exit.BLOCKED, f"{name} could not run: {outcome.summary}."
        if outcome.result == "fail" and not is_only_drift(outcome):
            return Exit.FAILED, f"{name} is red: {outcome.summary}.{overruled}"
    if drift := [drift for outcome in outcomes for drift in outcome.drift]:
        lost = f"No step matches {counted(len(drift), 'sentence')} of the oath"
        return Exit.DRIFT, f"{lost}: that is drift. Mend the sentence or the step.{overruled}"
    if frozen and frozen.changed:
        changed = f"frozen files changed since {frozen.commit[:12]}: {some_of(frozen.changed)}"
        return Exit.SUSPECT, f"Suspect: no gate is red, but {changed}.{overruled}"
    if reviewer == "reject":
        return Exit.REJECTED, "Every gate held, but the reviewer rejected the work."
    vacuous = [outcome.id for outcome in outcomes if outcome.result == "vacuous"]
    told = ["No gate is red." if len(vacuous) == len(outcomes) else "Passed."]
    told += [f"Vacuous, with nothing to check: {', '.join(vacuous)}."] if vacuous else []
    told += [f"Left to a person: {', '.join(h.id for h in humans)}."] if humans else []
    return 0, " ".join(told)
