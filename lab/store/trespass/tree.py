"""Noticing a trespass, and undoing it.

Theory of operation

An agent runs as the user, so nothing stops it from writing where it may not. Instead the lab
looks before a launch and again after it. The first look notes each file's size and times, and
makes sure that every record and artifact has a spare. In the second, a file that is new, gone or
of another size is a trespass. One whose times alone have moved is compared by its hash, where
the ledger has one. New and changed files go to `trespass/` in the attempt's folder, so nothing
is lost, and the spares are put back. rules.py does the same for lab.yaml and the plans.

Where one attempt follows another at once, the second look at the one is the first look at the
other. So a change in between is a trespass too, and the records in memory are those in the tree.

After a killed crank, only the sizes in the in-flight note are left of the first look. Times would
be no use then, since the lab may have been copied in between.
"""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lab.core.plan import TRESPASS
from lab.core.redact import redact
from lab.formats import limits
from lab.store import files, ledger
from lab.store.admission import FILE as ADMISSION
from lab.store.inflight import Rules
from lab.store.lab import Lab
from lab.store.state import State
from lab.store.trespass.rules import undo_edits
from lab.store.trespass.survey import Fingerprint, Survey, scan, sizes

_SPARE_BYTES = 256 * limits.MIB


class Sight(NamedTuple):
    """How things were. After a killed crank only the first two are known."""

    sizes: dict[str, int | None]
    rules: Rules
    survey: Survey | None = None
    admitted: dict[str, bytes] | None = None


class Found(NamedTuple):
    """Each trespass as "<verb> <path from the lab>", and whether any is an edit of the rules."""

    trespasses: list[str]
    in_rules: bool


def look(state: State, rules: Rules, folder: str, survey: Survey | None = None) -> Sight:
    """Before the launch that will write `folder`. `survey` is that of the attempt just ended."""
    (state.tree / folder).mkdir(parents=True, exist_ok=True)
    files.remove(state.tree / ledger.STAGING)
    ledger.keep(state.lab, state.repo, state.history)
    names = filter(None, (ADMISSION, state.admission.brief))
    admitted = {name: files.read_bytes(state.tree / name, limits.RECORD_BYTES) for name in names}
    _keep_admitted(state, admitted)
    if survey:
        survey.move_on(state.history.attempts[-1].file, folder)
    else:
        survey = Survey(state.tree, folder)
    return Sight(sizes(survey.entries), rules, survey, admitted)


def keep_spare(lab: Lab, repo: str, path: str) -> None:
    source = lab.tree(repo) / path
    if not files.fault(source) and source.stat().st_size <= _SPARE_BYTES:
        files.copy(source, ledger.spares(lab, repo) / path)


def undo_trespass(state: State, before: Sight, folder: str, secrets: tuple[str, ...]) -> Found:
    """Afterwards `folder` is a real folder."""
    lab, repo, tree = state.lab, state.repo, state.tree
    aside = lab.internal(repo) / TRESPASS
    if not tree.is_dir():
        files.remove(tree)
        tree.mkdir(parents=True)
    changes = list(_changes(state, before, folder))
    if changes:
        # The spares may have gone with the rest; the records are still in memory.
        ledger.keep(lab, repo, state.history)
        _keep_admitted(state, before.admitted or {})
    for verb, path in changes:
        _undo(state, path, verb, aside, was_folder=before.sizes.get(path, 0) is None)
    # A deleted tree is hundreds of paths, of which the records matter most.
    changes.sort(key=lambda change: not change[1].endswith(".json"))
    found = [f"{verb} runs/{repo}/{path}" for verb, path in changes]
    edits = undo_edits(lab, repo, before.rules, aside, killed=before.survey is None)
    home = tree / folder
    if home.is_symlink() or not home.is_dir():
        files.remove(home)
        home.mkdir(parents=True)
    for needed in (tree, tree / ledger.ATTEMPTS, home.parent, home):
        files.unlock(needed)
    if aside.exists():
        files.remove(home / TRESPASS)
        files.move(aside, home / TRESPASS)
        files.scrub(home / TRESPASS, secrets)
    return Found([redact(trespass, secrets) for trespass in (*found, *edits)], bool(edits))


def _keep_admitted(state: State, admitted: dict[str, bytes]) -> None:
    spare = ledger.spares(state.lab, state.repo)
    for name, data in admitted.items():
        if not os.path.lexists(spare / name):
            files.replace(spare / name, data)


def _changes(state: State, before: Sight, folder: str) -> Iterator[tuple[str, str]]:
    survey = before.survey
    if survey and survey.holds():
        return
    files.open_up(state.tree)
    entries, earlier = scan(state.tree, folder), {}
    if survey:  # renewed, so that what was merely touched is not looked into again
        earlier, survey.entries = survey.entries, entries
    now = sizes(entries)
    known = {record.file: record.sha256 for record in state.history.events}
    for attempt in state.history.attempts:
        if attempt.artifact and attempt.artifact_sha256:
            known[attempt.artifact] = attempt.artifact_sha256
    if spare := files.digest(ledger.spares(state.lab, state.repo) / ADMISSION):
        known[ADMISSION] = spare
    ours = (os.path.dirname(folder), *ledger.FOLDERS)
    for path in sorted({*now, *before.sizes}):
        if path not in before.sizes:
            if not (path in ours and now[path] is None):
                yield "created", path
        elif path not in now:
            yield "deleted", path
        elif now[path] != before.sizes[path] or _differs(
            state.tree / path, entries[path], earlier.get(path), known.get(path)
        ):
            yield "changed", path


def _differs(file: Path, now: Fingerprint, earlier: Fingerprint | None, digest: str | None) -> bool:
    """Of a path that has kept its size."""
    if now == earlier or stat.S_ISDIR(now[0]):
        return False
    if digest:  # a backup or a hard link moves the times too, and changes nothing
        return files.digest(file) != digest
    if earlier is None:
        return False
    return stat.S_IFMT(now[0]) != stat.S_IFMT(earlier[0]) or now[2] != earlier[2]


def _undo(state: State, path: str, verb: str, aside: Path, was_folder: bool) -> None:
    here, spare = state.tree / path, ledger.spares(state.lab, state.repo) / path
    restorable = verb != "created" and (was_folder or spare.is_file())
    if os.path.lexists(here) and (verb == "created" or restorable):
        files.move(here, aside / path)
    if restorable and was_folder:
        here.mkdir(parents=True, exist_ok=True)
    elif restorable:
        files.copy(spare, here)
