"""Finding the user's token for a forge. It is kept in memory alone."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from lab.formats import Exit, LabError


@dataclass(frozen=True)
class Token:
    """`value` is empty if there is none. `origin` is its source, and `remedy` how to give one."""

    value: str = field(repr=False)
    origin: str
    remedy: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]*", self.value):  # or an error from httpx would quote it
            raise LabError(
                f"{self.origin} holds a character that no token has. {self.remedy}",
                code=Exit.BLOCKED,
            )


def token_in(variables: Sequence[str], remedy: str) -> Token:
    """From the first of them that is set."""
    for name in variables:
        if value := os.environ.get(name, "").strip():
            return Token(value, name, remedy)
    return Token("", "", remedy)
