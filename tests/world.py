"""A temporary lab, real repositories and the installed command, for tests of every layer."""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests import detour, forks, warm

ROOT = warm.ROOT
BIN = Path(sys.executable).parent


def write(folder, files):
    """Write `files`, a mapping of relative paths to text or bytes. Scripts become executable."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Done:
    def __init__(self, process):
        self.code, self.out, self.err = process.returncode, process.stdout, process.stderr
        self.text = self.out + self.err
        assert "Traceback (most recent call last)" not in self.err, self.err

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def json(self):
        return self.rows[-1]

    def __repr__(self):
        return f"<exit {self.code}>\n{self.text}"


class World:
    """Nothing of the machine's own HOME or variables reaches a process started here."""

    def __init__(self, root):
        self.root = Path(root)
        self.lab, self.home, self.tmp = (self.root / name for name in ("lab", "home", "tmp"))
        for folder in (self.lab, self.home, self.tmp):
            folder.mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.pathsep.join((str(BIN), "/usr/local/bin", "/usr/bin", "/bin")),
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            **detour.LAB_ENV,
        }
        self.started = []

    def run(self, *argv, cwd=None, env=None, **options):
        return Done(
            subprocess.run(
                [str(word) for word in argv],
                cwd=cwd or self.lab,
                env=self.env | (env or {}),
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                **{"input": "", "timeout": forks.SECONDS, **options},
            )
        )

    def cli(self, *args, cwd=None, env=None, **options):
        """`sense-lab` and its own phases in warm forks. `run` uses none."""
        argv = [str(word) for word in (BIN / "sense-lab", *args)]
        env = self.env | (env or {})
        if options or not warm.suits(env):
            return self.run(*argv, cwd=cwd, env=env, **options)
        return Done(warm.run(argv, cwd or self.lab, env))

    def shell(self, line, **options):
        """The phases of its `sense-lab` are warm forks, unless `env` may name another PATH."""
        if "env" not in options:
            line = f"alias sense-lab={shlex.quote(shlex.join(warm.program()))}\n{line}"
        return self.run("/bin/sh", "-c", line, **options)

    def start(self, *args, env=None, warm_phases=False):
        """`sense-lab` in the background. It is killed at the end of the test if it still runs."""
        program = warm.program() if warm_phases else [BIN / "sense-lab"]
        process = subprocess.Popen(
            [*program, *map(str, args)],
            cwd=self.lab,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def git(self, folder, *args):
        who = ("-c", "user.name=test", "-c", "user.email=test@localhost")
        done = self.run("git", *who, "-c", "maintenance.auto=false", *args, cwd=folder)
        assert done.code == 0, done
        return done.out.strip()

    def commit(self, folder, files, message="change"):
        write(folder, files)
        self.git(folder, "add", "-A")
        self.git(folder, "commit", "-qm", message)
        return self.git(folder, "rev-parse", "HEAD")

    def repository(self, files=None, name="demo"):
        folder = self.root / "sources" / name
        folder.mkdir(parents=True)
        self.git(folder, "init", "-qb", "main")
        self.commit(folder, files or {"a.txt": "one\n"}, "first")
        return folder

    def records(self, repo="demo"):
        paths = (self.lab / "runs" / repo / "attempts").glob("*.json")
        records = [json.loads(path.read_text()) for path in paths]
        return sorted(records, key=lambda r: (r.get("during", r["cycle"]), r.get("step", 0)))

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
            process.stdout.close()
            process.stderr.close()
