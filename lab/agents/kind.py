"""What every kind of agent provides, and what it is given. The kinds are in kinds/."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from lab.agents.access import Env, Login
from lab.agents.stream import Stream
from lab.process.command import Command, Reach
from lab.store.protocol import Assignment


class Kind(Protocol):
    """How one kind of agent is found, logged in, started and read.

    The defaults are those of a plain command that speaks the phase protocol.
    """

    # What starts it, unless lab.yaml gives a `command`.
    program: tuple[str, ...] = ()
    # A CLI that its user installs: the npm package and the version that was tested.
    package: str = ""
    has_model: bool = True
    reports_cost: bool = True
    speaks_mcp: bool = True
    # How the variables start that would configure it. Only lab.yaml may set those.
    own_settings: tuple[str, ...] = ()
    # Where in HOME it finds its login and settings. What `setup` wrote there does not reach it.
    own_places: tuple[str, ...] = ()
    # The empty folders that it leaves beside its artifact, or in its checkout.
    litter: tuple[str, ...] = ()
    # The reader of its events, if it prints any.
    stream: type[Stream] | None = None

    @property
    def remedy(self) -> str:
        """For a program that would not start."""
        return (
            f"Install the tested version (npm install -g {self.package}), "
            "and check its entry in lab.yaml."
        )

    @property
    def confined(self) -> bool:
        """Whether the lab's `sandbox` covers it without its asking."""
        return bool(self.package)

    def lacks(self) -> str | None:
        """What this installation of the lab needs in order to run it, with the remedy."""
        return None

    def logins(self, env: Env, model: str | None) -> Iterator[Login]:
        """Every login that it could use for `model`."""
        return iter(())

    def how_to_log_in(self, env: Env, model: str | None) -> str | None:
        """The remedy for having no login, or None if it needs none."""
        return None

    def provider_variables(self, env: Env, model: str | None) -> tuple[str, ...]:
        """The user's variables that say where its provider is, and how to reach it."""
        return ()

    def provider_secrets(self, env: Env, model: str | None) -> tuple[str, ...]:
        """The values of those that are credentials, though their names may not say so."""
        return ()

    def command(self, call: "Call", plain: Command) -> Command:
        """`plain` starts its program alone. This adds the arguments and the settings."""


class Agent(NamedTuple):
    """An agent as lab.yaml has it: a name, a kind, and the user's settings for it."""

    name: str
    kind: Kind
    command: tuple[str, ...]
    credentials: tuple[str, ...]
    env: dict[str, str]
    sandbox: str
    login: str
    where: str


class Call(NamedTuple):
    """One launch of an agent, for a phase or for an arm.

    `logs` receives `stdout` and `stderr`. `scratch` is made for the launch, and removed after it.
    `reach` is what a sandbox shows besides the checkout and the artifact's folder. `path` stands
    in for PATH, and `mcp` maps a server's name to its argv. It starts in the checkout's `prefix`.
    `programs` go in front of PATH, and its HOME starts as a copy of the `prepared` one.
    """

    agent: Agent
    assignment: Assignment
    prompt: Path
    checkout: Path
    logs: Path
    wall: float
    scratch: Path
    reach: Reach
    budget_usd: float | None = None
    path: str | None = None
    mcp: Mapping[str, tuple[str, ...]] = {}
    prefix: str = ""
    programs: tuple[Path, ...] = ()
    prepared: Path | None = None
    env: Mapping[str, str] = {}

    @property
    def workplace(self) -> Path:
        return self.checkout / self.prefix

    @property
    def model(self) -> str | None:
        return self.assignment.model

    @property
    def home(self) -> Path:
        return self.scratch / "home"

    @property
    def shell_milliseconds(self) -> str:
        """For a CLI's limit on one shell command: the wall, or the most that a timer can hold."""
        return str(int(min(self.wall * 1000, 2**31 - 1)))

    @property
    def folders(self) -> list[str]:
        """Those that it may write outside the one that it starts in."""
        folders = [self.assignment.folder, *self.reach.writable]
        if self.prefix:
            folders.append(self.checkout)
        return [str(path) for path in folders if path.is_dir()]

    def granted(self, flag: str) -> list[str]:
        return [word for folder in self.folders for word in (flag, folder)]
