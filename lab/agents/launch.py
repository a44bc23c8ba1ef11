"""What a CLI's adapter is given to build its command line, and what it gives back."""

from pathlib import Path

from attrs import Factory, frozen

from lab.agents.call import Call


@frozen
class Launch:
    """`env` is the environment so far. `scratch` is the launch's own, and holds its HOME."""

    call: Call
    env: dict[str, str]
    scratch: Path
    sandboxed: bool

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def granted(self) -> list[str]:
        """The flags that let Claude Code and Codex write outside the checkout."""
        folders = (self.call.out, *self.call.writable)
        return [word for path in folders if path.is_dir() for word in ("--add-dir", str(path))]


@frozen
class Invocation:
    """The user's `env` in lab.yaml may override `defaults`, but not `env`."""

    arguments: list[str]
    env: dict[str, str] = Factory(dict)
    defaults: dict[str, str] = Factory(dict)
