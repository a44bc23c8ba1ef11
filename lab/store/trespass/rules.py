"""The rules that an agent may not edit: lab.yaml, the plans, and the scripts that plans run.

All of a lab's repositories share these files, and nobody can tell whose edit it was. So what counts
is who could have made it. An attempt is *exposed* if it could write them.

No crank launches while an edit stands that an exposed attempt may have made. The first of those to
end undoes it, and leaves a line in `.undone`, by which the others are unusable too. An attempt that
is not exposed undoes nothing, and is unusable only if it was launched under that edit. So with none
exposed, an edit stands.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lab.formats import Exit, LabError, limits
from lab.formats.shell import scripts_of
from lab.store import ledger, lock
from lab.store.admission import read_admission
from lab.store.files import copy, digest, names_in, read_bytes, remove, replace, shown
from lab.store.inflight import NOTE, Rules, read_inflight
from lab.store.lab import INTERNAL, Lab
from lab.store.plansets import SHIPPED, parse_plans, set_files, set_folder, set_names
from lab.store.settings import Settings, load_settings, parse_settings
from lab.store.state import State


def note_rules(state: State, exposure_to: Callable[[list[Path]], str | None]) -> Rules:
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
    own = os.path.normpath(name if "/" in name else lab.stored(set_folder(lab, name)))
    in_use = [f"{own}/{file}" for file in _listed(lab, own)]
    _require_no_edit_in_flight(state)
    if state.is_outdated or names_in(_undone(lab)) != undone:
        raise LabError("lab.yaml or a plan is being changed. Try again.", code=Exit.BLOCKED)
    spares = _spares(lab, state.repo)
    for sha, data in contents.items():
        if digest(spares / sha) != sha:
            replace(spares / sha, data)
    # Whoever can write the in-flight note could make it say that it was not exposed.
    paths = {*files, *watched.paths, *watched.folders, f"{INTERNAL}/{state.repo}/{NOTE}"}
    exposure = exposure_to([lab.root / path for path in sorted(paths)])
    return Rules(watched.folders, watched.paths, files, undone, exposure, in_use)


def as_launched(lab: Lab, repo: str) -> tuple[Lab, Settings]:
    """For a phase that is a process of its own, to which no later edit may apply."""
    if not ((launch := read_inflight(lab, repo)) and launch.rules.in_use):
        return lab, load_settings(lab)
    rules, name = launch.rules, read_admission(ledger.spares(lab, repo)).plans

    def kept(path: str) -> bytes:
        sha = rules.files.get(path, "").partition(" ")[0]
        return read_bytes(_spares(lab, repo) / sha, limits.PLAN_BYTES) if sha else b""

    files = tuple((os.path.basename(path), kept(path)) for path in rules.in_use)
    plans = parse_plans(shown(lab.root / os.path.dirname(rules.in_use[0])), files)
    settings = parse_settings(kept("lab.yaml"), shown(lab.settings_file))
    return lab._replace(pinned=((name, plans),)), settings


def undo_edits(lab: Lab, repo: str, before: Rules, aside: Path, killed: bool) -> list[str]:
    """Each edit as "<verb> <path>". The edited file is saved under `aside`."""
    others = sorted(set(names_in(_undone(lab))).difference(before.undone))
    lines = [(_undone(lab) / name).read_text().partition("\0") for name in others if name[0] != "."]
    found = [edit for edit, _, left in lines if before.exposure or _holds(before, edit, left)]
    for verb, path, left in _edits(lab, repo, before, killed):
        found.append(f"{verb} {path}")
        if os.path.isabs(path) and Path(path).is_relative_to(SHIPPED):
            continue  # an upgrade looks the same, and must not be half undone
        line = f"{found[-1]}\0{left}"
        replace(_undone(lab) / os.urandom(8).hex(), line.encode(errors="replace"))
        _restore(lab.root / path, before.files.get(path), _spares(lab, repo), aside)
    return list(dict.fromkeys(found))


def _holds(rules: Rules, edit: str, left: str) -> bool:
    """Whether the edited file was in them as the edit `left` it."""
    path = edit.partition(" ")[2]
    is_watched = path in rules.paths or os.path.dirname(path) in rules.folders
    return is_watched and rules.files.get(path, "") == left


def _edits(lab: Lab, repo: str, before: Rules, killed: bool) -> Iterator[tuple[str, str, str]]:
    """Those that the attempt may have made, each as a verb, a path and what it left there.

    After a killed crank, what was changed once its agent had been stopped is a person's edit.
    """
    if not before.exposure:
        return
    now, _ = _read(lab, before)
    for path in sorted({*before.files, *now}):
        old, new = before.files.get(path), now.get(path)
        if old != new and not (killed and _changed_at(lab.root / path) > lock.stamp_of(lab, repo)):
            verb = "created" if old is None else "deleted" if new is None else "changed"
            yield verb, path, new or ""


def _require_no_edit_in_flight(state: State) -> None:
    lab = state.lab
    for other in names_in(lab.root / INTERNAL):
        try:
            launch = read_inflight(lab, other) if other != state.repo else None
        except LabError:
            continue  # that repository's own error
        edits = _edits(lab, other, launch.rules, not lock.is_held(lab, other)) if launch else ()
        for verb, path, _ in edits:
            raise LabError(
                f"{path} was {verb} during an attempt of {other}, which could have done it, so "
                "nothing is launched under it. That repository's crank undoes the edit; then try "
                f"{state.repo} again.",
                code=Exit.BLOCKED,
            )


def _scripts(state: State) -> Iterator[str]:
    """What each `run:` starts, in both places where it is looked for."""
    lab = state.lab
    folders = lab.root, set_folder(lab, state.admission.plans)
    for plan in state.plans.plans.values():
        for script in () if plan.is_the_labs else scripts_of(plan.run):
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
                contents[sha := sha256(data).hexdigest()] = data
                files[path] = f"{sha} {stat.S_IMODE(os.stat(place).st_mode)}"
            except (LabError, OSError):
                files[path] = "unreadable 0"
    return files, contents


def _listed(lab: Lab, folder: str) -> list[str]:
    try:
        return set_files(lab.root / folder)
    except PermissionError:
        return []


def _restore(file: Path, old: str | None, spares: Path, aside: Path) -> None:
    sha, _, mode = (old or "").partition(" ")
    if old and not (spares / sha).is_file():
        return
    with suppress(OSError):  # the attempt gets its record, whatever stands in the way of this
        if file.is_file() and os.access(file, os.R_OK):
            copy(file, aside / file.name)
        if not (old and file.is_file()):
            remove(file)
        if old:
            replace(file.resolve(), (spares / sha).read_bytes())
            file.chmod(int(mode))
        else:
            file.parent.rmdir()  # only if the agent made it


def _changed_at(path: Path) -> int:
    return os.lstat(next(filter(os.path.lexists, (path, *path.parents)))).st_ctime_ns


def _spares(lab: Lab, repo: str) -> Path:
    return ledger.spares(lab, repo) / ".rules"


def _undone(lab: Lab) -> Path:
    return lab.root / INTERNAL / ".undone"
