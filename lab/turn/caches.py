"""The download caches that outlast a run. Every `setup` gets a copy, and only the base's is kept.

A reader takes no lock, since in a sandbox it can write nothing here. Each state of the caches is
a folder of its own, and one link names the present one.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from lab.formats import LabError
from lab.git.checkout import is_real_folder
from lab.process.folders import copy_contents, make_portable
from lab.process.locks import locked
from lab.store.files import names_in, remove
from lab.store.lab import INTERNAL
from lab.store.state import State

# Names them to an agent, whose `verify -project` then starts from them too.
VARIABLE = "LAB_CACHES"
# The rest of a HOME may hold a login, or a program that knows the path where it was installed.
_LASTING = (
    *(".cache", "Library/Caches", ".npm/_cacache", ".yarn/berry/cache", ".bun/install/cache"),
    *(".local/share/pnpm/store", ".cargo/registry", ".cargo/git", "go/pkg/mod"),
    *(".m2/repository", ".gradle/caches/modules-2", ".gradle/wrapper", ".nuget/packages"),
)
_PRESENT, _LOCK = "present", "lock"


class Caches(NamedTuple):
    """`base` is the commit whose `setup` may fill them. No agent's work may be in it."""

    folder: Path
    base: str | None = None

    def are_filled(self) -> bool:
        return bool(names_in(self.folder / _PRESENT))

    def lend(self, home: Path) -> None:
        """Copy them into an empty `home`, whole or not at all."""
        if not (state := self._present()):
            return
        with suppress(LabError):
            copy_contents(self.folder / state, home)
            if state == self._present():  # else it was being removed
                return
        for name in names_in(home):
            remove(home / name)

    @contextmanager
    def filling(self, stamp: str, anew: bool = False) -> Iterator[bool]:
        """Whether to `keep` what the setup that `stamp` stands for downloads.

        Meanwhile others wait, so that with -jobs only the first of them downloads.
        """
        if anew or not self._present().startswith(stamp):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with locked(self.folder / _LOCK):
                if anew or not self._present().startswith(stamp):
                    yield True
                    return
        yield False

    def keep(self, home: Path, stamp: str) -> None:
        """Hold `filling`. With no room for them, the caches stay as they were."""
        self._tidy()
        state = f"{stamp}.{os.urandom(4).hex()}"
        link = self.folder / f"{state}.link"
        try:
            with suppress(LabError, OSError):
                make_portable(home)
                (self.folder / state).mkdir()
                for name in _LASTING:
                    if is_real_folder(home, name):
                        (self.folder / state / name).mkdir(parents=True)
                        copy_contents(home / name, self.folder / state / name)
                link.symlink_to(state)
                link.replace(self.folder / _PRESENT)
        finally:
            self._tidy()

    def _present(self) -> str:
        with suppress(OSError):
            return (self.folder / _PRESENT).resolve(strict=True).name
        return ""

    def _tidy(self) -> None:
        for name in set(names_in(self.folder)) - {_PRESENT, _LOCK, self._present()}:
            remove(self.folder / name)


def caches_of(state: State, base: str | None) -> Caches:
    """Shared by all that this lab does with one source."""
    source = os.fsencode(f"{state.admission.source}\0{state.admission.prefix}")
    return Caches(state.lab.root / INTERNAL / ".caches" / sha256(source).hexdigest()[:16], base)
