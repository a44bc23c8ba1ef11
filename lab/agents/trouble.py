"""Why a provider would not serve a CLI, whether that will pass, and what a person can do."""

import re
import time
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from lab.core.cost import quantity
from lab.formats import brief, json_lines

# Only `content` can be the agent's own doing: the size of the conversation, an image in it, or a
# filter. `refused` is any refusal that is not understood.
Cause = Literal[
    "login",
    "limit",
    "credit",
    "model",
    "outage",
    "waiting",
    "budget",
    "content",
    "refused",
    "unfit",
]

_PASSING = ("limit", "outage", "waiting")
_WAIT = "Try again later, or add -until -wait."
_WORDS: dict[Cause, tuple[str, str]] = {
    "login": ("was refused its login", "Renew or replace {login}."),
    "limit": ("hit a rate limit or a usage limit", _WAIT),
    "credit": ("has no credit or quota left", "Add credit to the account of {login}."),
    "model": ("was given a model that is unknown", "Check -model, and the models in lab.yaml."),
    "outage": ("met a provider outage or a network failure", _WAIT),
    "waiting": ("was kept waiting by a rate limit or a provider outage", _WAIT),
    "budget": ("stopped at what was left of the budget", "Raise budget_usd in lab.yaml."),
    "content": ("was refused its first request", "Change the prompt, or choose another model."),
    "refused": ("was refused by its provider", "See to that, or check the account of {login}."),
}
_STATUSES: dict[int, Cause] = {
    401: "login",
    402: "credit",
    403: "login",
    404: "model",
    408: "outage",
    413: "content",
    429: "limit",
}
# An error's type or code, never its message: the same sentence is sent for an empty account by
# one provider, and for a limit by the minute by another.
_CODES: dict[str, Cause] = {
    "insufficient_(quota|balance|credit)|budget_exceeded|billing|spend_limit": "credit",
    "model_not_found": "model",
    "context_length|context_window|too_large|image|content_(filter|policy)": "content",
}


class Trouble(NamedTuple):
    """`detail` is in the CLI's words, or for `unfit` the whole fact and remedy.

    `reset` is a Unix time.
    """

    cause: Cause
    detail: str
    reset: float | None = None

    @property
    def lasting(self) -> bool:
        return self.cause not in _PASSING

    @property
    def retry_at(self) -> float | None:
        return None if self.lasting else self.reset

    def explained(self, cli: str, login: str) -> str:
        if self.cause == "unfit":
            return f"{cli} {self.detail}"
        fact, remedy = _WORDS[self.cause]
        text = f"{cli} {fact}: {brief(self.detail, 300).rstrip('.')}."
        if self.retry_at:
            text += time.strftime(" It resets at %Y-%m-%d %H:%M %Z.", time.localtime(self.reset))
        return f"{text} {remedy.format(login=login)}"


def cause_of(status: object, *codes: object) -> Cause | None:
    """What an error's `codes` mean, else its HTTP status. None if neither is a refusal's."""
    named = " ".join(code for code in codes if isinstance(code, str))
    for pattern, cause in _CODES.items():
        if re.search(pattern, named):
            return cause
    number = int(quantity(status) or 0)
    if not 400 <= number < 600:
        return None
    return "outage" if number >= 500 else _STATUSES.get(number, "refused")


def error_in(body: object) -> dict[str, Any]:
    """The error object in the body of a provider's reply, if that is JSON."""
    whole = next(iter(json_lines(" ".join(str(body).splitlines()).encode(errors="replace"))), {})
    return error if isinstance(error := whole.get("error"), dict) else whole


def codes_of(error: Mapping[str, Any]) -> tuple[object, ...]:
    details = error.get("details")
    finer = details.get("error_code") if isinstance(details, dict) else None
    return error.get("type"), error.get("code"), finer


def moment(value: object) -> float | None:
    """A Unix time, in seconds or in milliseconds."""
    number = quantity(value) or 0
    seconds = number / 1000 if number > 1e11 else number
    return seconds if 0 < seconds < 1e11 else None


def retry_after(headers: Mapping[str, object]) -> float | None:
    seconds = quantity(headers.get("retry-after"))
    return moment(time.time() + seconds) if seconds else None
