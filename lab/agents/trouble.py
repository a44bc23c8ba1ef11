"""Why a provider would not serve a CLI, and what a person can do about it."""

import time
from collections.abc import Mapping
from typing import Literal, NamedTuple

from lab.core.cost import quantity
from lab.formats import brief

Cause = Literal["login", "limit", "credit", "model", "outage", "waiting", "budget"]

_WAIT = "Try again later, or add -until -wait."
_WORDS: dict[Cause, tuple[str, str]] = {
    "login": ("was refused its login", "Renew or replace {login}."),
    "limit": ("hit a rate limit or a usage limit", _WAIT),
    "credit": ("has no credit or quota left", "Add credit to the account of {login}."),
    "model": ("was given a model that is unknown", "Check -model, and the models in lab.yaml."),
    "outage": ("met a provider outage or a network failure", _WAIT),
    "waiting": ("was kept waiting by a rate limit or a provider outage", _WAIT),
    "budget": ("stopped at what was left of the budget", "Raise budget_usd in lab.yaml."),
}
_STATUSES: dict[int, Cause] = {
    401: "login",
    402: "credit",
    403: "login",
    404: "model",
    408: "outage",
    429: "limit",
}


class Trouble(NamedTuple):
    """`detail` is in the CLI's words. `reset` is a Unix time."""

    cause: Cause
    detail: str
    reset: float | None = None

    def explained(self, cli: str, login: str) -> str:
        fact, remedy = _WORDS[self.cause]
        text = f"{cli} {fact}: {brief(self.detail, 300).rstrip('.')}."
        if self.reset:
            text += time.strftime(" It resets at %Y-%m-%d %H:%M %Z.", time.localtime(self.reset))
        return f"{text} {remedy.format(login=login)}"


def cause_of(status: object) -> Cause | None:
    """What an HTTP status means. Any other refusal is of this request, so the attempt's own."""
    code = int(quantity(status) or 0)
    return "outage" if code >= 500 else _STATUSES.get(code)


def moment(value: object) -> float | None:
    """A Unix time, in seconds or in milliseconds."""
    number = quantity(value) or 0
    seconds = number / 1000 if number > 1e11 else number
    return seconds if 0 < seconds < 1e11 else None


def retry_after(headers: Mapping[str, object]) -> float | None:
    seconds = quantity(headers.get("retry-after"))
    return moment(time.time() + seconds) if seconds else None
