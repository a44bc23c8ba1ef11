"""Step definitions for a ticket's oath.

This file is loaded into the project's own interpreter, so it keeps to the standard library and
to what Python 3.6 can read.
"""

from typing import Any, Callable, TypeVar  # noqa: UP035

__all__ = ["sensor", "stimulus"]

F = TypeVar("F", bound=Callable[..., Any])
DEFINED: "list[tuple[str, str, Callable[..., Any]]]" = []


def stimulus(expression: str) -> Callable[[F], F]:
    """A step that acts. It is called with `state` and every parameter of `expression`."""
    return _definer("stimulus", expression)


def sensor(expression: str) -> Callable[[F], F]:
    """A step that observes. It is called with `state` and every parameter but the last.

    What it returns is compared with the last parameter, or with True where there is none.
    """
    return _definer("sensor", expression)


def _definer(kind: str, expression: object) -> Callable[[F], F]:
    if not isinstance(expression, str):
        raise TypeError(f'@{kind} needs an expression. Write @{kind}("the total is {{int}}").')

    def define(function: F) -> F:
        DEFINED.append((kind, expression, function))
        return function

    return define
