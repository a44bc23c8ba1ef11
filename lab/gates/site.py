"""Where a gate runs: a folder, the project's interpreter and an environment without credentials."""

import json
import os
import shutil
import sys
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from shlex import join
from tempfile import mkdtemp
from typing import Any

from attrs import evolve, field, frozen

from lab.core.ending import Ending
from lab.core.redact import Redactor, redact
from lab.formats import json_lines
from lab.gates.report import GateResult, Outcome
from lab.git.worktree import WorkingTree
from lab.process import signals
from lab.process.command import Command, Reach
from lab.process.environment import Variables, child_environment
from lab.process.space import complaints, require_space
from lab.process.supervisor import supervise
from lab.store.files import fault

CHILDREN = Path(__file__).with_name("child")
_OTHER_PYTHON = (
    "Make the project's .venv anew, or mend the `setup` that makes it. "
    "`verify` can also take another interpreter, with -python"
)


@frozen
class Ran:
    """`events` is what one of our own children reported, apart from its output."""

    ending: Ending
    output: bytes
    command: str
    wall: float
    events: tuple[dict[str, Any], ...] = ()

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def ended(self) -> str:
        return self.ending.told(self.wall)

    def of(self, event: str) -> list[dict[str, Any]]:
        return [row for row in self.events if row.get("event") == event]

    def outcome(self, result: GateResult, summary: str) -> Outcome:
        return Outcome(result, summary, self.output, self.command, self.ending.seconds)

    def cut_short(self) -> Outcome | None:
        """The outcome, unless the process started and exited by itself."""
        if self.ending.how == "unstartable":
            return self.outcome("error", self.ending.detail)
        if unfit := self.of("unfit"):
            return self.outcome("error", unfit[0]["why"])
        return None if self.ending.how == "exited" else self.outcome("fail", self.ended)


@frozen
class Site:
    """Where a gate runs: in `folder`, which is the `work`'s own or a copy of it.

    `base` is what -base names. `imports` come before whatever the interpreter has installed.
    With `reach` it runs in the sandbox, and clean rooms that are made from it with `room_reach`.
    A `thorough` runner goes on after any failure, and one that can runs `only` those ids and files,
    though it collects all. What is `committed` never counts among the project's installed programs.
    """

    folder: Path
    python: str
    scratch: Path
    wall: float
    work: WorkingTree
    base: str | None
    lab: Path
    imports: tuple[Path, ...] = ()
    env: Mapping[str, str] = {}
    reach: Reach | None = None
    room_reach: Reach | None = None
    thorough: bool = False
    only: tuple[str, ...] | None = None
    variables: Variables = field(factory=Variables)
    committed: Container[str] = ()

    def masked(self, outcome: Outcome) -> Outcome:
        redactor = Redactor(secrets := self.variables.secrets)
        output = redactor.feed(outcome.output) + redactor.finish()
        return evolve(outcome, output=output, summary=redact(outcome.summary, secrets))

    def read(self, name: str) -> bytes:
        return content_of(self.folder / name)

    def fresh(self, name: str) -> Path:
        """A path at which nothing can have been left."""
        return Path(mkdtemp(dir=self.scratch), name)

    def run(
        self, argv: Sequence[str], command: str = "", env: Mapping[str, str] | None = None
    ) -> Ran:
        log, command = self.fresh("output"), command or join(argv)
        if not shutil.which(self.python):
            why = f"there is no interpreter at {self.python}. {_OTHER_PYTHON}"
            return Ran(Ending("unstartable", detail=why), b"", command, self.wall)
        whole = self._environment(env or {})
        plain = Command(tuple(argv), self.folder, whole, self.wall, log)
        ending = supervise(plain._replace(scratch=self.scratch, reach=self.reach))
        signals.check()
        require_space(self.folder, said=complaints(ending, log))
        return Ran(ending, content_of(log), command, self.wall)

    def child(self, job: str, command: str, **orders: Any) -> Ran:
        """Do one of the jobs of child/sense_lab_main.py in the project's interpreter."""
        path, events = self.fresh("orders.json"), self.fresh("events.jsonl")
        path.write_text(json.dumps(orders | {"job": job, "events": str(events)}))
        argv = (self.python, str(CHILDREN / "sense_lab_main.py"))
        ran = self.run(argv, env={"SENSE_LAB_ORDERS": str(path)})
        ending, rows = ran.ending, tuple(json_lines(content_of(events)))
        if ending.how == "exited" and not rows:
            why = f"{self.python} does not work as Python 3.6 or later. {_OTHER_PYTHON}"
            ending = Ending("unstartable", detail=why)
        return Ran(ending, ran.output, command, self.wall, rows)

    def _environment(self, own: Mapping[str, str]) -> dict[str, str]:
        cache = self.scratch / "cache"
        settings = {
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            # pytest's cache follows it. `-o cache_dir` is refused where that plugin is off.
            "TOX_ENV_DIR": str(cache),
            "RUFF_CACHE_DIR": f"{cache}/ruff",
            "MYPY_CACHE_DIR": f"{cache}/mypy",
            "HYPOTHESIS_STORAGE_DIRECTORY": f"{cache}/hypothesis",
            "COVERAGE_FILE": f"{self.scratch}/coverage",
            "GIT_OPTIONAL_LOCKS": "0",
            "NO_COLOR": "1",
        }
        settings |= {**self.env, **self.variables.values}
        if imports := [*source_folder(self.folder), *self.imports]:
            theirs = filter(None, [settings.get("PYTHONPATH")])
            settings["PYTHONPATH"] = os.pathsep.join((*map(str, imports), *theirs))
        programs = self._programs()
        return child_environment(self.scratch, self.variables, settings, own, programs=programs)

    def _programs(self) -> list[Path]:
        prefix, beside = self.work.prefix, Path(self.python).parent
        top = (self.folder, *self.folder.parents)[len(Path(prefix).parts)]
        programs = self.variables.programs(top, prefix, self.committed)
        # A system folder that is moved forward would hide the user's other tools.
        if not is_venv(beside.parent) and str(beside) in os.get_exec_path():
            return programs
        return [*programs, beside] if self.python == sys.executable else [beside, *programs]


def content_of(path: Path) -> bytes:
    return b"" if fault(path) else path.read_bytes()


def is_venv(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def source_folder(folder: Path) -> list[Path]:
    """A `src` layout's, so that it is this source that runs and no installed copy of it."""
    src = folder / "src"
    is_layout = not (src / "__init__.py").exists() and any(src.rglob("*.py"))
    return [src] if is_layout else []


def interpreter(asked: str | None, folder: Path, top: Path) -> str:
    """Links are not followed: a virtual environment's python is one."""
    if asked:
        path = os.path.expanduser(asked)
        if "/" not in path:
            return os.path.abspath(shutil.which(path) or path)
        inside = folder / path
        return os.path.abspath(path if os.path.lexists(path) or not inside.exists() else inside)
    for parent in (folder, *folder.parents):
        if parent.is_relative_to(top) and os.path.lexists(python := parent / ".venv/bin/python"):
            return str(python)
    return sys.executable
