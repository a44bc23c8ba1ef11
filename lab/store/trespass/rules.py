"""The rules that an agent may not edit: lab.yaml, the plans, and the scripts that plans run.

All of a lab's repositories share these files, and nobody can tell whose edit it was. So no crank
launches while an edit stands that another's attempt may have made. The first attempt to end undoes
it, and leaves a line in `.undone`, by which those that are still running are unusable too.
"""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lab.formats import Exit, LabError, limits
from lab.formats.shell import scripts_of
from lab.store import ledger, lock
from lab.store.files import copy, names_in, read_bytes, remove, replace
from lab.store.inflight import Rules, read_inflight
from lab.store.lab import INTERNAL, Lab
from lab.store.plansets import SHIPPED, set_files, set_folder, set_names
from lab.store.state import State


def note_rules(state: State) -> Rules:
    """The rules before a launch. Raises if they hold an edit that is about to be undone."""
    lab, name = state.lab, state.admission.plans
    # A set's name is looked up in the lab first, so a new folder there would take its place.
    folders = [name] if "/" in name else [f"plans/{name}", lab.stored(SHIPPED / name)]
    folders += [f"plans/{other}" for other in set_names(lab.root / "plans")]
    watched = Rules(
        sorted({*map(os.path.normpath, folders)}), ["lab.yaml", *_scripts(state)], {}, []
    )
    undone = names_in(_undone(lab))
    files, contents = _read(lab, watched)
    spares, listing = _spares(lab, state.repo), json.dumps(files).encode()
    if not os.path.exists(seen := spares / f"{sha256(listing).hexdigest()}.seen"):
        _require_no_edit_in_flight(state)
        for digest, data in contents.items():
            replace(spares / digest, data)
        replace(seen, b"")
    if state.plans.graph.sha256 not in contents or names_in(_undone(lab)) != undone:
        raise LabError("the plans are being changed just now. Try again.", code=Exit.BLOCKED)
    return watched._replace(files=files, undone=undone)


def undo_edits(lab: Lab, repo: str, before: Rules, aside: Path, killed: bool) -> list[str]:
    """Each edit as "<verb> <path>". The edited file is saved under `aside`."""
    others = sorted(set(names_in(_undone(lab))).difference(before.undone))
    found = [(_undone(lab) / name).read_text() for name in others if name[0] != "."]
    for verb, path in _edits(lab, repo, before, killed):
        found.append(f"{verb} {path}")
        if os.path.isabs(path) and Path(path).is_relative_to(SHIPPED):
            continue  # an upgrade looks the same, and must not be half undone
        replace(_undone(lab) / os.urandom(8).hex(), found[-1].encode(errors="replace"))
        _restore(lab.root / path, before.files.get(path), _spares(lab, repo), aside)
    return list(dict.fromkeys(found))


def _edits(lab: Lab, repo: str, before: Rules, killed: bool) -> Iterator[tuple[str, str]]:
    """After a killed crank, what was changed once its agent had been stopped is a person's edit."""
    now, _ = _read(lab, before)
    for path in sorted({*before.files, *now}):
        old, new = before.files.get(path), now.get(path)
        if old != new and not (killed and _changed_at(lab.root / path) > lock.stamp_of(lab, repo)):
            yield "created" if old is None else "deleted" if new is None else "changed", path


def _require_no_edit_in_flight(state: State) -> None:
    lab = state.lab
    for other in names_in(lab.root / INTERNAL):
        try:
            launch = read_inflight(lab, other) if other != state.repo else None
        except LabError:
            continue  # that repository's own error
        edits = _edits(lab, other, launch.rules, not lock.is_held(lab, other)) if launch else ()
        for verb, path in edits:
            raise LabError(
                f"{path} was {verb} during an attempt of {other}, so nothing is launched under it. "
                f"That repository's crank undoes the edit; then try {state.repo} again.",
                code=Exit.BLOCKED,
            )


def _scripts(state: State) -> Iterator[str]:
    """What each `run:` starts, in both places where it is looked for."""
    lab = state.lab
    folders = lab.root, set_folder(lab, state.admission.plans)
    for plan in state.plans.plans.values():
        for script in scripts_of(plan.run) if plan.run[:1] != ("sense-lab",) else ():
            places = [Path(os.path.normpath(folder / script)) for folder in folders]
            places = [place for place in places if any(map(place.is_relative_to, folders))]
            if any(map(os.path.isfile, places)):
                yield from map(lab.stored, places)
                break  # what follows a script is its own argument


def _read(lab: Lab, watched: Rules) -> tuple[dict[str, str], dict[str, bytes]]:
    """Each file as "<digest> <mode>", and the content of each digest."""
    paths = [f"{folder}/{name}" for folder in watched.folders for name in _listed(lab, folder)]
    files, contents = {}, {}
    for path in sorted({*paths, *watched.paths}):
        place = os.path.join(lab.root, path)
        if os.path.lexists(place):
            try:
                data = read_bytes(place, limits.PLAN_BYTES)
                contents[digest := sha256(data).hexdigest()] = data
                files[path] = f"{digest} {stat.S_IMODE(os.stat(place).st_mode)}"
            except (LabError, OSError):
                files[path] = "unreadable 0"
    return files, contents


def _listed(lab: Lab, folder: str) -> list[str]:
    try:
        return set_files(lab.root / folder)
    except PermissionError:
        return []


def _restore(file: Path, old: str | None, spares: Path, aside: Path) -> None:
    digest, _, mode = (old or "").partition(" ")
    if old and not (spares / digest).is_file():
        return
    with suppress(OSError):  # the attempt gets its record, whatever stands in the way of this
        if file.is_file() and os.access(file, os.R_OK):
            copy(file, aside / file.name)
        if not (old and file.is_file()):
            remove(file)
        if old:
            replace(file.resolve(), (spares / digest).read_bytes())
            file.chmod(int(mode))
        else:
            file.parent.rmdir()  # only if the agent made it


def _changed_at(path: Path) -> int:
    return os.lstat(next(filter(os.path.lexists, (path, *path.parents)))).st_ctime_ns


def _spares(lab: Lab, repo: str) -> Path:
    return ledger.spares(lab, repo) / ".rules"


def _undone(lab: Lab) -> Path:
    return lab.root / INTERNAL / ".undone"
