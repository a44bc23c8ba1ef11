"""Finding the credentials that a launch wrote into its checkout, before git stores any of it.

No file is masked here, since a masked file is a broken one. A change is undone whole.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from lab.agents.access import access_of
from lab.agents.settings import read_agents
from lab.core.redact import is_rare, is_url_login, redact, spellings
from lab.git.checkout import Checkout, blank_checkout, is_real_folder
from lab.git.edits import edited
from lab.git.revision import Revision
from lab.process.environment import variables_of
from lab.store.files import CHUNK, fault, open_up, remove
from lab.store.state import State

# A shorter value that the project already holds, such as a region's name, is its own to use.
_UNMISTAKABLE = 16
_WIDE = ("utf-16-le", "utf-16-be")


def secrets_of(state: State, agent: str | None, model: str | None) -> tuple[str, ...]:
    """What a launch from this shell would have masked."""
    name = agent or state.chosen("agent") or state.settings.default_agent
    found = state.settings.section(read_agents).get(name)
    return (access_of(found, model).secrets if found else ()) + variables_of(state.settings).secrets


def purge(checkout: Checkout, parent: str, secrets: Sequence[str], since: int) -> list[str]:
    """Undo each change to `parent` that adds one of `secrets`, and name its path.

    A file that no commit would take is just removed, unless `setup` wrote it, before `since`.
    """
    values = list(filter(_is_telling, spellings(secrets)))
    top, before = checkout.folder, Revision(checkout.git, parent)
    if not values or top.is_symlink() or not top.is_dir():
        return []
    files = open_up(top)  # git would pass over a folder that the agent has shut
    changed = {name: _held(top, name, values) for name in _changed(checkout)}
    leaked = _leaked(checkout, before, changed)
    for name in leaked:
        remove(top / name)
    if leaked:
        checkout.write_out(leaked & before.blobs.keys())
        remove(top / ".git")  # the agent's own commits may hold it
    taken = {top / name for name in (*before.blobs, *changed)}
    for path in set(files) - taken:
        if not fault(path) and path.stat().st_mtime_ns > since and _within(path, values):
            remove(path)
    return sorted(redact(name, secrets) for name in leaked)


def gainers(had: set[str], has: set[str]) -> set[str]:
    """Of the changed files, those that newly hold a value, unless it has only moved to them."""
    return has - had if len(has) > len(had) else set()


def _is_telling(form: str) -> bool:
    """A key's `-----BEGIN` line or a throw-away password says nothing of where it came from."""
    if is_url_login(form) or form.startswith(("-----", '"')):
        return False
    return len(form) >= _UNMISTAKABLE or is_rare(form)


def _changed(checkout: Checkout) -> Iterator[str]:
    """The files that a commit would add, change or delete."""
    yield from edited(checkout)
    for name in checkout.untracked("--exclude-standard"):
        if name.endswith("/"):  # git does not look into another repository
            inside = (path.relative_to(checkout.folder) for path in open_up(checkout.folder / name))
            yield from (str(path) for path in inside if ".git" not in path.parts)
        else:
            yield name


def _leaked(checkout: Checkout, before: Revision, changed: dict[str, set[str]]) -> set[str]:
    if not (values := set().union(*changed.values())):
        return set()
    # As files and not as blobs, which git-crypt or LFS would have made unreadable.
    with blank_checkout(checkout.clone, before.commit) as old:
        old.write_out(changed.keys() & before.blobs.keys())
        earlier = {name: _held(old.folder, name, values) for name in changed}
    leaked: set[str] = set()
    for value in values:
        if len(value) >= _UNMISTAKABLE or not _is_in(before, value):
            leaked |= gainers(_holders(earlier, value), _holders(changed, value))
    return leaked


def _holders(held: dict[str, set[str]], value: str) -> set[str]:
    return {name for name, values in held.items() if value in values}


def _is_in(commit: Revision, value: str) -> bool:
    # On stdin, where no other process can see it.
    found = commit.git.run("grep", "-qF", "-f", "-", commit.commit, stdin=os.fsencode(value))
    return found.returncode == 0


def _held(top: Path, name: str, values: Collection[str]) -> set[str]:
    """Those in the file's path, its link or its content."""
    path = top / name
    is_under_link = "/" in name and not is_real_folder(top, os.path.dirname(name))
    if is_under_link or not os.path.lexists(path):
        return set()
    label = f"{name}\0{os.readlink(path)}" if path.is_symlink() else name
    return {value for value in values if value in label} | _within(path, values)


def _within(path: Path, values: Collection[str]) -> set[str]:
    if fault(path):
        return set()
    # git turns a file with a `working-tree-encoding` into UTF-8.
    forms = {v.encode(code, "surrogatepass"): v for v in values for code in _WIDE}
    forms |= {os.fsencode(value): value for value in values}
    found, tail, overlap = set(), b"", max(map(len, forms))
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            data = tail + chunk
            found |= {value for form, value in forms.items() if form in data}
            tail = data[-overlap:]
    return found
