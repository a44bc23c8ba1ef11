"""What a person names as a repository: a path, a URL or `owner/name`."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from lab.formats import LabError, brief, nearest
from lab.git.command import Git
from lab.store.lab import Lab

_URL = r"[A-Za-z][\w+.-]*://.+|[\w.-]+@[\w.-]+:.+|[\w-]+(\.[\w-]+)+:.+"
_ON_GITHUB = r"[A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+"


class Source(NamedTuple):
    """`location` is a URL or an absolute path, as git is given it."""

    location: str

    @property
    def path(self) -> Path | None:
        return Path(self.location) if self.location.startswith("/") else None

    @property
    def is_plain_folder(self) -> bool:
        path = self.path
        if path is None or os.path.lexists(path / ".git"):
            return False
        return not ((path / "HEAD").is_file() and (path / "objects").is_dir())

    @property
    def default_id(self) -> str:
        return re.split("[/:]" if not self.path else "/", self.identity)[-1].removesuffix(".git")

    @property
    def public(self) -> str:
        """Without a password or token."""
        location = re.sub(r"^(https?://)[^/]*@", r"\1", self.location)
        return re.sub(r"^(\w+://[^/:@]*):[^/]*@", r"\1@", location)

    @property
    def identity(self) -> str:
        """The same for two spellings of one source."""
        if self.location.startswith("file:///"):
            return Source(os.path.realpath(unquote(self.location[7:]))).identity
        location = self.public.rstrip("/").removesuffix("/.git")
        return location if self.path else location.removesuffix(".git")

    def stored(self, lab: Lab) -> str:
        """A source within the lab moves with it."""
        if self.path and self.path.is_relative_to(lab.root):
            return f"./{self.path.relative_to(lab.root)}"
        return self.public


def enclosing(source: Source) -> tuple[Source, str]:
    """The repository that has committed files in the folder `source`, and the folder's prefix."""
    if source.path and source.is_plain_folder:
        git = Git(source.path, user_config=True)
        if git.ask("ls-tree", "HEAD"):
            top, prefix = git("rev-parse", "--show-toplevel", "--show-prefix").split("\n")
            return Source(top), prefix
    return source, ""


def stored_source(lab: Lab, stored: str) -> Source:
    return Source(os.path.normpath(lab.root / stored) if stored.startswith("./") else stored)


def find_source(lab: Lab, name: str) -> Source:
    path = os.path.expanduser(name)
    if os.path.isdir(path):
        return Source(os.path.realpath(path))
    if os.path.lexists(path):
        raise LabError(f"{name} is not a folder. Name a repository's folder or its URL.")
    if re.fullmatch(_URL, name):
        return Source(name)
    if re.fullmatch(_ON_GITHUB, name) and not os.path.isdir(name.partition("/")[0]):
        return Source(f"https://github.com/{name.removesuffix('.git')}.git")
    match = nearest(name, lab.repos())
    remedy = f'Did you mean "{match}"?' if match else "Name a path, a URL or owner/name."
    raise LabError(f'"{brief(name)}" is no repository in this lab, and no folder. {remedy}')
