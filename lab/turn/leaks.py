"""Finding the credentials that a launch wrote into its checkout, before git stores any of it."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from lab.agents.traces import all_under, is_labelled_with
from lab.core.redact import UNMISTAKABLE, is_rare, is_url_login, redact, spellings
from lab.git.checkout import Checkout
from lab.git.objects import SUBMODULE
from lab.git.revision import Revision
from lab.store.files import CHUNK, fault, remove, scrub_file


def purge(checkout: Checkout, parent: str, secrets: Sequence[str], since: float) -> list[str]:
    """Undo each change to `parent` that adds one of `secrets`, and name its path.

    What git ignores is in no change, so there they are masked, in files written after `since`.
    """
    values = list(filter(_is_telling, spellings(secrets)))
    if not values or checkout.folder.is_symlink() or not checkout.folder.is_dir():
        return []
    before, top = Revision(checkout.git, parent), checkout.folder
    everything = list(all_under(top))  # which also opens the folders that the agent has shut
    changed = {name: _held(top, name, values) for name in _changed(checkout, before)}
    leaked = {name for value in values for name in _gainers(before, changed, value)}
    for name in leaked:
        remove(top / name)
    if tracked := leaked & before.blobs.keys():
        paths = os.fsencode("\0".join(tracked))
        checkout.git("checkout-index", "--force", "-z", "--stdin", stdin=paths)
    if leaked:
        remove(top / ".git")  # the agent's own commits may hold it
    spared = {top / name for name in (*before.blobs, *changed)}
    _mask(before, (path for path in everything if path not in spared), values, since)
    return sorted(redact(name, secrets) for name in leaked)


def _is_telling(form: str) -> bool:
    """A key's `-----BEGIN` line or a throw-away password says nothing of where it came from."""
    if is_url_login(form) or form.startswith(("-----", '"')):
        return False
    return len(form) >= UNMISTAKABLE or is_rare(form)


def _changed(checkout: Checkout, before: Revision) -> Iterator[str]:
    """The files that a commit would add, change or delete."""
    for name in checkout.untracked("--modified", "--exclude-standard"):
        if name.endswith("/"):  # git does not look into another repository
            inside = (
                path.relative_to(checkout.folder) for path in all_under(checkout.folder / name)
            )
            yield from (str(path) for path in inside if ".git" not in path.parts)
        elif name not in before.blobs or before.blobs[name].mode != SUBMODULE:
            yield name


def _held(top: Path, name: str, values: Sequence[str]) -> set[str]:
    """Those in the file's path, its link or its content."""
    path = top / name
    if not os.path.lexists(path) or path.parent.resolve() != top.resolve() / Path(name).parent:
        return set()
    label = f"{name}\0{os.readlink(path)}" if path.is_symlink() else name
    return {value for value in values if value in label} | _within(path, values)


def _within(path: Path, values: Sequence[str]) -> set[str]:
    if fault(path):
        return set()
    found, tail, overlap = set(), b"", max(len(os.fsencode(value)) for value in values)
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            data = tail + chunk
            found |= {value for value in values if os.fsencode(value) in data}
            tail = data[-overlap:]
    return found


def _gainers(before: Revision, changed: dict[str, set[str]], value: str) -> set[str]:
    """The files that newly hold `value`, unless it has only moved to them."""
    if not (now := {name for name, held in changed.items() if value in held}):
        return set()
    had = _holders(before, value)
    if had and len(value) < UNMISTAKABLE:  # such as a region's name
        return set()
    gained, lost = now - had, (had & changed.keys()) - now
    return gained if len(gained) > len(lost) else set()


def _holders(commit: Revision, value: str) -> set[str]:
    # On stdin, where no other process can see it. git takes each line for a pattern.
    line = os.fsencode(max(value.splitlines(), key=len))
    listing = commit.git.run("grep", "-lzF", "-f", "-", commit.commit, stdin=line).stdout
    names = {name.partition(":")[2] for name in os.fsdecode(listing).split("\0")[:-1]}
    return names | {name for name in commit.blobs if value in name}


def _mask(before: Revision, paths: Iterable[Path], values: Sequence[str], since: float) -> None:
    unknown = None
    for path in paths:
        with suppress(OSError):
            found = path.lstat()
            if found.st_ctime < since:
                continue
            if not (is_labelled_with(path, values) or _within(path, values)):
                continue
            if unknown is None:  # what was built from a file that held one would break if masked
                unknown = [value for value in values if not _holders(before, value)]
            if is_labelled_with(path, unknown):
                remove(path)
            elif stat.S_ISREG(found.st_mode):
                scrub_file(path, unknown)
