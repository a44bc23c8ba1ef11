"""How a supervised process ended."""

from typing import Literal

from attrs import frozen

How = Literal["exited", "signalled", "stalled", "unstartable", "interrupted", "dismissed"]


@frozen
class Ending:
    """`dismissed` means that its supervisor had what it needed and ended it.

    `status` is the exit status, or minus the signal. `detail` says why it could not be started,
    or why its log could not be written.
    """

    how: How
    status: int | None = None
    seconds: float = 0.0
    detail: str = ""

    @property
    def ok(self) -> bool:
        return self.how == "exited" and self.status == 0
