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
    def on_disk(self) -> Path | None:
        """Its path, also if that is spelt as a URL."""
        if self.location.startswith("file:///"):
            return Path(unquote(self.location.removeprefix("file://")))
        return self.path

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
    def secrets(self) -> tuple[str, ...]:
        """The password or token, as it is written and as it is meant."""
        if self.public == self.location:
            return ()
        login = self.location.split("/")[2].rpartition("@")[0]
        secret = login.partition(":")[2] or login
        return secret, unquote(secret)

    @property
    def identity(self) -> str:
        """The same for two spellings of one source."""
        if self.on_disk and not self.path:
            return Source(os.path.realpath(self.on_disk)).identity
        location = self.public.rstrip("/").removesuffix("/.git")
        return location if self.path else location.removesuffix(".git")

    def seen_from(self, folder: Path) -> "Source":
        """A repository's config may name a remote by a path that starts at that repository."""
        if re.match("[^/]*:", self.location):
            return self
        return Source(os.path.normpath(folder / os.path.expanduser(self.location)))

    def above(self, prefix: str) -> "Source":
        """The repository in which this is the folder `prefix`."""
        if not self.path:
            return self
        return Source(os.path.normpath(self.path / ("../" * prefix.count("/"))))

    @property
    def local(self) -> Path | None:
        """Its folder, if it is a git repository on this machine."""
        place = Source(self.identity)
        return None if place.is_plain_folder else place.path

    def stored(self, lab: Lab) -> str:
        """A source within the lab moves with it."""
        if self.path and self.path.is_relative_to(lab.root):
            return f"./{self.path.relative_to(lab.root)}"
        return self.public


def enclosing(source: Source) -> tuple[Source, str]:
    """The repository that has committed files in the folder `source`, and the folder's prefix."""
    if source.path and source.path.is_dir() and source.is_plain_folder:
        git = Git(source.path, user_config=True)
        if git.ask("ls-tree", "HEAD"):
            return Source(git("rev-parse", "--show-toplevel")), git("rev-parse", "--show-prefix")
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
