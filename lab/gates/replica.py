"""Running gates in the user's working tree, and in copies of it that hold other files."""

import os
import shutil
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from attrs import evolve

from lab.formats.limits import MIB
from lab.gates.change.forms import Change
from lab.gates.report import Outcome
from lab.gates.room import Task, with_portable_ids
from lab.gates.site import Site, is_venv
from lab.git.checkout import Checkout
from lab.git.git_dir import copy_tags, lend
from lab.git.objects import SUBMODULE
from lab.git.revision import Revision
from lab.git.worktree import CACHES
from lab.store.files import remove

_COPIED_BYTES, _COPIED_FILES = 256 * MIB, 5000
_BUILT = ("target", "build", "dist", "out", ".tox", ".nox")


class Replicas:
    """The change's work is what `site` holds. Copies borrow its dependencies."""

    def __init__(self, site: Site, change: Change) -> None:
        self.site, self.change = site, change
        self.on_base: dict[tuple[str, ...], Outcome] = {}

    def run(self, task: Task) -> Outcome:
        if task.commit is not self.change.base or task.form or task.only is not None:
            return self._run(task)
        if (key := task.rung.identity) not in self.on_base:
            self.on_base[key] = self._run(task)
        return self.on_base[key]

    def forget(self, commit: Revision) -> None:
        """Only the base's results are remembered."""
        if commit is self.change.base:
            self.on_base.clear()

    def alone(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _run(self, task: Task) -> Outcome:
        site, rung = self.site, task.rung
        arguments = rung.arguments
        if task.form or task.commit is not self.change.work:
            site = self._copy(task.form or task.commit, is_work=task.form is not None)
            arguments = tuple(word.replace(f"{self.site.folder}/", "") for word in arguments)
            if rung.gate.check == "var" and not (site.folder / arguments[0]).exists():
                arguments = (str(self.site.folder / arguments[0]),)  # they are outside the work
        site = evolve(site, wall=rung.wall or site.wall, only=task.only)
        return with_portable_ids(site.masked(rung.check.run(site, arguments)), site)

    def _copy(self, files: Revision, is_work: bool) -> Site:
        # Compared afresh, because the code that has just run may have rewritten its tests.
        work, change = self.site.work, self.change
        blobs = files.blobs
        tracked = (name for name, blob in blobs.items() if blob.mode != SUBMODULE)
        written = [name for name in tracked if not work.holds(name, blobs[name])]
        made = (name for name in work.listing()[0] if not is_work or change.is_test(name))
        head = (is_work and work.git.commit_of("HEAD")) or files.commit
        left_out = {*change.work.blobs, *made}.difference(blobs)
        return _replicate(self.site, files, head, written, left_out)


def _replicate(
    site: Site, files: Revision, head: str, written: Collection[str], left_out: Collection[str]
) -> Site:
    """Always at the same path, because a test's id may hold its own."""
    work = site.work
    top = site.scratch / "copy" / (work.top.name or "work")
    remove(top.parent)
    (top / work.prefix).mkdir(parents=True)
    checkout = Checkout(files.git.cwd, top, top.with_name(f"{top.name}.index"))
    checkout.git("read-tree", files.commit)
    checkout.write_out(written)
    present, ignored = work.listing()
    # git also lists a folder as ignored when all that is in it is; its files are listed too.
    holders = {os.path.dirname(name) for name in ignored}
    for name in (*present, *(name for name in ignored if name not in holders)):
        source = work.top / name
        if name not in left_out and not site.scratch.is_relative_to(source) and _free(top, name):
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            _bring(source, top / name, work.top, top)
    # Tests that ask git about their own repository get an answer, and cannot harm the real one.
    checkout.git("read-tree", head)
    lend(checkout.clone, top / ".git", head, checkout.index)
    copy_tags(checkout.clone, top / ".git")
    imports = _imports(site, work.top, top)
    # An environment that a gate has made in the work is linked here, and uv would point it here.
    apart = {} if "UV_NO_SYNC" in site.env else {"UV_PROJECT_ENVIRONMENT": f"{site.scratch}/venv"}
    return evolve(site, folder=top / work.prefix, imports=imports, env={**site.env, **apart})


def _free(top: Path, name: str) -> bool:
    """Nothing is written over a restored file, or through a link."""
    parents = (top / parent for parent in Path(name).parents)
    blocked = any(parent.is_symlink() or parent.is_file() for parent in parents)
    return not blocked and not os.path.lexists(top / name)


def _bring(source: Path, target: Path, work: Path, top: Path) -> None:
    """Dependencies are linked. What a build may write to is copied, to keep the user's intact."""
    if source.name in CACHES or source.suffix == ".pyc":
        return
    if source.is_symlink():
        leads = Path(os.path.normpath(source.parent / os.readlink(source)))
        target.symlink_to(top / leads.relative_to(work) if leads.is_relative_to(work) else leads)
    elif source.is_file():
        shutil.copy2(source, target)
    elif not source.is_dir():
        return
    elif source.name == "node_modules" or _is_scope(source):
        # Entry by entry, so that a workspace's link to its own source leads to the copy.
        target.mkdir()
        for entry in source.iterdir():
            if entry.is_symlink() or _is_scope(entry):
                _bring(entry, target / entry.name, work, top)
            elif entry.name not in (".cache", ".vite", ".vite-temp"):
                (target / entry.name).symlink_to(entry)
    elif not is_venv(source) and _is_small(source):
        target.mkdir()
        for entry in source.iterdir():
            if entry.name != ".git" and os.access(entry, os.R_OK):
                _bring(entry, target / entry.name, work, top)
    elif source.name not in _BUILT:
        target.symlink_to(source)


def _is_scope(folder: Path) -> bool:
    return folder.name.startswith("@") and folder.parent.name == "node_modules"


def _is_small(folder: Path) -> bool:
    size = count = 0
    for parent, _, names in os.walk(folder):
        count += len(names)
        size += sum(os.lstat(os.path.join(parent, name)).st_size for name in names)
        if size > _COPIED_BYTES or count > _COPIED_FILES:
            return False
    return True


def _imports(site: Site, work: Path, top: Path) -> tuple[Path, ...]:
    """The copy's counterpart of every place in the work that an editable install points at."""

    def counterpart(place: str) -> Path | None:
        path = Path(place).resolve()
        inside = path.is_relative_to(work) and "site-packages" not in path.parts
        return top / path.relative_to(work) if inside else None

    folders, links = [], top.parent / ".packages"
    for found in site.child("imports", "").of("imports"):
        folders += [folder for place in found["path"] if place and (folder := counterpart(place))]
        for name, place in found["packages"].items():
            if package := counterpart(place.removesuffix("/__init__.py")):
                end = "" if package.is_dir() else ".py"
                link = links / (name.replace(".", "/") + end)
                if _free(links, str(link.relative_to(links))):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(package.with_suffix(end) if end else package)
    return (*folders, *([links] if links.exists() else []))
