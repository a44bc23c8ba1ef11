"""Making and copying folders that others' code has had in its hands."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from lab.formats import LabError, brief
from lab.process import signals
from lab.store.files import open_up, remove

_PLAIN = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


@contextmanager
def temporary(at: Path | None = None) -> Iterator[Path]:
    """A new folder, by default in TMPDIR. A signal as it comes or goes does not leave it there."""
    folder = None
    try:
        with signals.deferred():
            if at:
                at.mkdir(mode=0o700)
            folder = at or Path(mkdtemp())
        signals.check_unless_deferred()
        yield folder
    finally:
        if folder:
            with signals.deferred():
                remove(folder)
    signals.check_unless_deferred()


def real_folder(top: Path, path: str | Path) -> Path:
    """Make `path` a folder under `top`, in the place of any file or link that is in the way."""
    folder = top
    for name in Path(path).parts:
        folder /= name
        if folder.is_symlink() or not folder.is_dir():
            remove(folder)
            folder.mkdir()
    return folder


def make_portable(root: Path) -> None:
    """So that all of it can be copied, and no link in the copy leads back to `root`."""
    open_up(root)
    for parent, folders, files in os.walk(root):
        for link in filter(os.path.islink, (f"{parent}/{name}" for name in (*folders, *files))):
            if (target := os.readlink(link)).startswith(f"{root}/"):
                os.unlink(link)
                os.symlink(os.path.relpath(target, parent), link)


def copy_contents(source: Path, target: Path) -> None:
    """No file is shared with the copy. `cp` clones them where the file system can."""
    argv = ["cp", "-pPR", f"{source}/.", str(target)]
    done = subprocess.run(argv, env=_PLAIN, capture_output=True)
    signals.check()
    if done.returncode:
        said = brief(done.stderr.decode(errors="replace").partition("\n")[0], 400)
        raise LabError(f"{source} could not be copied: {said}")
