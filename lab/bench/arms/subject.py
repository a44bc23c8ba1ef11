"""The tool under study, and how it is put within one arm's reach."""

import json
import os
import shlex
import shutil
import sys
import zlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lab.bench.arms import relay
from lab.bench.arms.calls import keep_calls
from lab.bench.index import repo_map
from lab.bench.settings import Subject, read_subject, read_subjects
from lab.formats.shell import scripts_of
from lab.process.environment import resolve_argv, unrunnable
from lab.store.files import digest, read_tail
from lab.store.lab import Lab
from lab.store.settings import Settings

REPO_MAP = Subject(
    "repo-map",
    (),
    hint="The command repo-map answers from an index of this repository. "
    "`repo-map callers SYMBOL -depth 2` lists the callers of a symbol's callers; "
    "`repo-map help` shows how to ask for definitions, references and direct callers.",
)
# Not the virtual environment's interpreter, whose path may lie in the lab.
_PYTHON = (os.path.realpath(getattr(sys, "_base_executable", sys.executable)), "-I", "-S")
_TALLY_BYTES = 64 << 20


def subject_of(lab: Lab, settings: Settings) -> Subject:
    """The one that a bench measures."""
    subject = settings.section(read_subject)
    return _usable(lab, subject) if subject else REPO_MAP


def subjects_of(lab: Lab, settings: Settings) -> dict[str, Subject]:
    """All that a study may name."""
    own = {key: _usable(lab, each) for key, each in settings.section(read_subjects).items()}
    return {REPO_MAP.name: REPO_MAP} | own


def _usable(lab: Lab, subject: Subject) -> Subject:
    """With a hint, and with commands that work from any folder and on any PATH."""

    def located(argv: Sequence[str]) -> tuple[str, ...]:
        if not argv:
            return ()
        program, *arguments = resolve_argv(argv, lab.root)
        found = shutil.which(program)
        return os.path.abspath(found) if found else program, *arguments

    offer = f"The command `{subject.name}`" if subject.command else f"The MCP server {subject.name}"
    return subject._replace(
        command=located(subject.command),
        setup=located(subject.setup),
        mcp=located(subject.mcp),
        hint=subject.hint or f"{offer} answers questions about this repository's code.",
    )


def programs_of(subject: Subject) -> list[str]:
    """Each command's program, and the script that an interpreter is given.

    Any other file that a command names may be one that the subject writes.
    """
    if subject is REPO_MAP:
        return [repo_map.__file__]
    argvs = filter(None, (subject.command, subject.setup, subject.mcp))
    words = (word for argv in argvs for word in (argv[0], *scripts_of(argv)))
    return [word for word in dict.fromkeys(words) if os.path.isabs(word) and os.path.isfile(word)]


def digests_of(subject: Subject) -> dict[str, str | None]:
    """The SHA-256 of each of its programs, by file name. A name that recurs gets a number."""
    digests: dict[str, str | None] = {}
    for number, path in enumerate(programs_of(subject), 1):
        name = os.path.basename(path)
        if name in digests:
            name = f"{name} ({number})"
        digests[name] = digest(os.path.realpath(path))
    return digests


def absent_programs(lab: Lab, subject: Subject) -> list[str]:
    argvs = subject.command, subject.setup, subject.mcp
    return [problem for argv in argvs if (problem := unrunnable(subject.where, argv, lab.root))]


class Kit(NamedTuple):
    """A subject as one arm has it, in a folder that goes when the arm ends."""

    folder: Path
    subject: Subject

    @property
    def bin(self) -> Path:
        return self.folder / "bin"

    @property
    def state(self) -> Path:
        """What is written while the arm runs: the subject's HOME, and the relay's notes."""
        return self.folder / "state"

    @property
    def servers(self) -> dict[str, tuple[str, ...]]:
        return {self.subject.name: self._relay("mcp")} if self.subject.mcp else {}

    @property
    def readable(self) -> tuple[Path, ...]:
        words = (*self.subject.command, *self.subject.mcp)
        own = (Path(word) for word in words if os.path.isabs(word) and os.path.exists(word))
        return self.folder, Path(sys.base_prefix), *own

    def install(self, index: Path | None) -> None:
        """Only the built-in subject needs an `index`."""
        for folder in (self.bin, self.state / "home", self.state / "tmp"):
            folder.mkdir(parents=True)
        command = self.subject.command
        if self.subject is REPO_MAP and index:
            program = shutil.copyfile(repo_map.__file__, self.folder / "repo_map.py")
            data = shutil.copyfile(index, self.folder / "index.json")
            command = (*_PYTHON, str(program), str(data))
        plan = {"name": self.subject.name, "command": command, "mcp": self.subject.mcp}
        places = {"state": str(self.state), "home": str(self.state / "home")}
        (self.folder / relay.PLAN).write_bytes(zlib.compress(json.dumps(plan | places).encode()))
        shutil.copyfile(relay.__file__, self.folder / "relay.py")
        if command:
            shim = self.bin / self.subject.name
            shim.write_text(f'#!/bin/sh\nexec {shlex.join(self._relay("command"))} "$@"\n')
            shim.chmod(0o755)

    def calls(self) -> int:
        return self._events()[relay.CALL]

    def keep_calls(self, folder: Path, secrets: Sequence[str]) -> None:
        keep_calls(self.state / relay.JOURNAL, self.calls(), folder, secrets)

    def failure(self) -> str | None:
        """Why the arm did not really have the subject, if it did not."""
        events, name = self._events(), self.subject.name
        if events[relay.ANSWERED] and not events[relay.READY]:
            return f"the MCP server {name} did not start in time: the agent never got its tools"
        if events[relay.LAUNCHED] and not events[relay.ANSWERED]:
            return f"the MCP server {name} did not start"
        # An agent that does not speak MCP still has the subject, if that has a command.
        if self.subject.mcp and not self.subject.command and not events[relay.LAUNCHED]:
            return f"the MCP server {name} did not start, as the agent never launched it"
        return f"{name} could not be started" if events[relay.UNSTARTABLE] else None

    def _events(self) -> Counter[str]:
        tally = read_tail(self.state / relay.TALLY, _TALLY_BYTES)
        return Counter(tally.decode(errors="replace").split())

    def _relay(self, mode: str) -> tuple[str, ...]:
        return *_PYTHON, str(self.folder / "relay.py"), mode
