"""What the lab's git folders hold, and the one that an agent finds in its checkout.

No filter is configured in any of them but the lab's own for LFS, so no other can run.
"""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from lab.git.command import Config
from lab.git.objects import object_format
from lab.store.files import copy

# A repository's habits: what it ignores, and how it converts files.
EXCLUDES, ATTRIBUTES = "info/exclude", "info/attributes"
GLOBAL_ATTRIBUTES, CONVERSIONS = "info/global-attributes", "info/conversions"
HABITS = (EXCLUDES, ATTRIBUTES, GLOBAL_ATTRIBUTES, CONVERSIONS)
_INERT = b"* -text -ident -working-tree-encoding\n"
_LFS_FILTER = Path(__file__).with_name("lfs.py")


def make_inert(git_dir: Path) -> None:
    """Have all but LFS files go in and out byte for byte, whatever .gitattributes asks for."""
    (git_dir / "info").mkdir(exist_ok=True)
    (git_dir / ATTRIBUTES).write_bytes(_INERT)


def read_habit(path: Path) -> bytes:
    """Like git, this passes over a file that is absent or unreadable."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return b""
    return path.read_bytes()


def global_file(cwd: Path, config: Config, key: str, name: str) -> Path:
    """The user's file of excludes or attributes: where `key` says, else in git's usual place."""
    folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    named = dict(config).get(key.lower())
    return cwd / os.path.expanduser(f"{folder}/git/{name}" if named is None else named)


def conversions_of(git_dir: Path) -> bytes:
    """All in its habits that may convert a file. Empty if only a tree's attributes can."""
    names = (ATTRIBUTES, GLOBAL_ATTRIBUTES, CONVERSIONS)
    return b"".join(read_habit(git_dir / name) for name in names).removeprefix(_INERT)


def settings_of(git_dir: Path) -> dict[str, str]:
    """They hold absolute paths, so the clone, which may be moved, does not keep them."""
    return {
        "core.attributesFile": f"{git_dir}/{GLOBAL_ATTRIBUTES}",
        "include.path": f"{git_dir}/{CONVERSIONS}",
        "filter.lfs.process": shlex.join([sys.executable, "-IS", str(_LFS_FILTER), str(git_dir)]),
        "filter.lfs.required": "true",
    }


def as_variables(settings: dict[str, str]) -> dict[str, str]:
    env = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def copy_habits(source: Path, target: Path) -> None:
    for name in (*HABITS, "shallow"):
        if os.path.exists(f"{source}/{name}"):
            copy(source / name, target / name)


def write_git_dir(git_dir: Path, commit: str, branch: str) -> None:
    """An empty repository for `commit`, on a `branch` that does not exist yet."""
    for folder in ("", "objects", "objects/info", "refs", "refs/heads"):
        os.mkdir(f"{git_dir}/{folder}")
    settings = {
        "core.repositoryformatversion": "0",
        "core.bare": "false",
        "user.name": "sense-lab",
        "user.email": "sense-lab@localhost",
        "submodule.active": ".",
        **settings_of(git_dir),
    }
    if object_format(commit) == "sha256":
        settings |= {"core.repositoryformatversion": "1", "extensions.objectformat": "sha256"}
    _write(git_dir, "config", "".join(_config_entry(*setting) for setting in settings.items()))
    _write(git_dir, "HEAD", f"ref: refs/heads/{branch}\n")


def lend(clone: Path, git_dir: Path, commit: str, index: Path) -> None:
    """Make `git_dir` a repository at `commit`, with the clone's objects and habits."""
    write_git_dir(git_dir, commit, "work")
    _write(git_dir, "refs/heads/work", f"{commit}\n")
    objects = os.path.relpath(clone / "objects", git_dir / "objects")
    lenders = os.fsdecode(read_habit(clone / "objects/info/alternates")).splitlines()
    if lenders or os.path.exists(f"{clone}/lfs"):  # git-lfs follows no chain, and no relative path
        objects = "\n".join((f"{clone}/objects", *lenders))
    _write(git_dir, "objects/info/alternates", objects)
    copy_habits(clone, git_dir)
    # With its time, by which git tells whether a file may have changed since it was indexed.
    copy(index, git_dir / "index")
    written = index.stat()
    os.utime(git_dir / "index", ns=(written.st_atime_ns, written.st_mtime_ns))


def copy_tags(clone: Path, git_dir: Path) -> None:
    """Many projects take their version from the last tag."""
    with suppress(FileNotFoundError), open(clone / "packed-refs", "rb") as refs:
        (git_dir / "packed-refs").write_bytes(b"".join(r for r in refs if b" refs/tags/" in r))


def _config_entry(key: str, value: str) -> str:
    section, _, name = key.rpartition(".")
    section, _, subsection = section.partition(".")
    if subsection:
        section += f' "{subsection}"'
    quoted = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'[{section}]\n\t{name} = "{quoted}"\n'


def _write(git_dir: Path, name: str, text: str) -> None:
    with open(f"{git_dir}/{name}", "wb") as file:
        file.write(os.fsencode(text))
