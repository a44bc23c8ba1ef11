"""What it takes to start an agent, and what comes back."""

from collections.abc import Callable
from pathlib import Path

from attrs import Factory, frozen

from lab.core.cost import Usage
from lab.core.ending import Ending


@frozen
class Call:
    """One launch of an agent, for a phase or for an arm.

    `out` is the folder that it may write its results to. `logs` receives `stdout` and `stderr`,
    and need not be within its reach. `variables` are the LAB_* ones, LAB_USAGE among them.
    `path` goes in front of PATH. `mcp` maps a server's name to its argv. In a sandbox it can also
    read `readable` and write `writable`, and sees nothing else of `hidden`.
    """

    agent: str
    model: str | None
    prompt: Path
    checkout: Path
    out: Path
    logs: Path
    wall: float
    variables: dict[str, str]
    budget_usd: float | None = None
    path: tuple[Path, ...] = ()
    mcp: dict[str, tuple[str, ...]] = Factory(dict)
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    scratch: Path | None = None


@frozen
class Run:
    """`blocked` is why the work could not be tried, with the remedy; `retry_at` is a Unix time.

    `answer` is a CLI's final message, or None for an agent whose stdout is plain text.
    `failed` is a CLI's own word that it broke off, whatever its exit status.
    """

    ending: Ending
    usage: Usage = Factory(Usage)
    model: str | None = None
    blocked: str | None = None
    retry_at: float | None = None
    failed: str | None = None
    answer: str | None = None
    sandboxed: bool = False
    secrets: tuple[str, ...] = ()
    mcp_failed: tuple[str, ...] = ()


@frozen
class Progress:
    seconds: float
    usage: Usage = Factory(Usage)
    actions: tuple[str, ...] = ()


Watch = Callable[[Progress], None]
