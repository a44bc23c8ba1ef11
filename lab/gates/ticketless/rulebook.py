"""Which lab.yaml holds a change. One that the repository tracks counts as it is at REV."""

import os
import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError, listed
from lab.formats.shell import scripts_of
from lab.gates.project import ProjectGate, project_gates
from lab.gates.settings import read_checks
from lab.gates.ticketless.lowering import asks_as_much
from lab.git.objects import LINK
from lab.git.revision import Revision
from lab.git.worktree import WorkingTree
from lab.store.files import shown
from lab.store.lab import Lab
from lab.store.settings import Settings, parse_settings, read_settings

_FILE = "lab.yaml"
_MANIFESTS = (
    _FILE,
    "pyproject.toml",
    "setup.py",
    "pytest.ini",
    "go.mod",
    "Cargo.toml",
    "package.json",
)


class Rulebook(NamedTuple):
    """`folder` is where its lab.yaml is, or would be. `source` says that to a person."""

    settings: Settings
    folder: Path
    source: str = ""
    is_on_disk: bool = False


def project_folder(work: WorkingTree, at: Revision) -> Path:
    """The nearest folder, from here up, that is a project of its own."""
    for folder in Path(work.prefix, "x").parents:
        if any(str(folder / name) in at.blobs for name in _MANIFESTS):
            return work.top / folder
    return work.top


def rulebook(work: WorkingTree, tip: Revision, named: Path | None, usual: Path) -> Rulebook:
    """`tip` is REV, under that name. -lab is `named`, and `usual` is the lab without that flag."""
    if named:
        if book := _at(tip, work, named) or _on_disk(named):
            return book
        Lab(named).require_folder()
    for folder in (work.folder, usual):
        if book := _at(tip, work, folder):
            return book
    for folder in (usual, work.folder):
        if _name_in(work, folder) not in work.tracked() and (book := _on_disk(folder)):
            return book
    return Rulebook(parse_settings(b"", _FILE), work.folder)


def unheeded(book: Rulebook, work: WorkingTree) -> str:
    """The lab.yaml in the repository whose working copy has no say, from its top."""
    if not (name := _name_in(work, book.folder)):
        return work.prefix + _FILE
    return "" if book.is_on_disk else name


def _name_in(work: WorkingTree, folder: Path) -> str:
    """That of the folder's lab.yaml, from the repository's top. Empty if it is outside."""
    if not folder.is_relative_to(work.top):
        return ""
    return str(folder.relative_to(work.top) / _FILE)


def lab_for(book: Rulebook, work: WorkingTree, tip: Revision, root: Path) -> Lab:
    """Where the scripts that it names are looked for, made in the new folder `root` if need be.

    The work's own are each commit's to supply: the base must not run the change's.
    """
    if not _name_in(work, book.folder):
        return Lab(book.folder)
    root.mkdir()
    if book.folder == work.folder:
        return Lab(root)
    checks = book.settings.section(read_checks).values()
    commands = (book.settings.setup, *(check.command for check in checks))
    for name in (os.path.normpath(name) for argv in commands for name in scripts_of(argv)):
        tracked = os.path.relpath(book.folder / name, work.top)
        if tracked in tip.blobs and not name.startswith(("/", "../")):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(tip.content(tracked))
            (root / name).chmod(0o755)
    return Lab(root)


def loosening(name: str, base: Revision, work: Revision, suites: Mapping[str, str]) -> str | None:
    """How the change's own lab.yaml would ask less of later changes, if it would."""
    try:
        now = _asked(name, work, suites)
    except LabError as error:
        return f"the new {name} cannot be read: {error.problems[0].rstrip('.')}"
    try:
        before = _asked(name, base, suites)
    except LabError:
        return None
    gone = [
        each.gate.id
        for each, old in before
        if not any(asks_as_much(old, new, each.is_default) for _, new in now)
    ]
    if gone:
        return f"the new {name} drops or alters a gate: {listed(gone, 3)}"
    return None


def _asked(
    name: str, at: Revision, suites: Mapping[str, str]
) -> list[tuple[ProjectGate, list[str]]]:
    """Each gate, and the words that it runs."""
    settings = parse_settings(_content(at, name), name)
    checks = settings.section(read_checks)
    asked = []
    for each in settings.section(lambda keys: project_gates(keys, suites)):
        check, arguments = each.gate.check, " ".join(each.gate.arguments).split()
        command = checks[check].command if check in checks else (check,)
        asked.append((each, [*command, *arguments]))
    return asked


def _at(tip: Revision, work: WorkingTree, folder: Path) -> Rulebook | None:
    if (name := _name_in(work, folder)) not in tip.blobs:
        return None
    settings = parse_settings(_content(tip, name), f"{tip.name}:{name}")
    return Rulebook(settings, folder, f"{name} as at {tip.name}")


def _on_disk(folder: Path) -> Rulebook | None:
    lab = Lab(folder)
    if not os.path.lexists(lab.settings_file):
        return None
    source = f"{shown(lab.settings_file)} as it is on disk"
    return Rulebook(read_settings(lab), folder, source, is_on_disk=True)


def _content(at: Revision, name: str) -> bytes:
    if name in at.blobs and at.blobs[name].mode == LINK:
        target = posixpath.join(posixpath.dirname(name), os.fsdecode(at.content(name)))
        if (target := posixpath.normpath(target)) not in at.blobs:
            raise LabError(f"{name} is a link that leads out of the repository. Commit the file.")
        name = target
    return at.content(name)
