"""Locks that are waited for, however long that takes. The kernel frees those of a dead holder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from lab.process import signals
from lab.store.lock import flocked, outwait


@contextmanager
def locked(path: Path, shared: bool = False) -> Iterator[None]:
    with open(path, "a") as file:
        while not outwait(lambda: flocked(file.fileno(), shared), 0.2):
            signals.check()
        yield


class Floor:
    """A lock that many share, and that one can ask to have alone.

    Whoever waits to be alone keeps the door shut, or newcomers could keep it waiting for ever.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.door = path, path.with_suffix(".door")
        self.share: ExitStack | None = None
        self.is_alone = False

    def enter(self) -> None:
        if not (self.share or self.is_alone):
            with locked(self.door):
                self.share = ExitStack()
                self.share.enter_context(locked(self.path, shared=True))

    def leave(self) -> None:
        if self.share:
            self.share.close()
            self.share = None

    @contextmanager
    def alone(self) -> Iterator[None]:
        self.leave()
        with locked(self.door), locked(self.path):
            self.is_alone = True
            try:
                yield
            finally:
                self.is_alone = False
