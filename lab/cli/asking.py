"""Asking for consent on a terminal."""

import sys

from lab.cli.output import note


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def agrees(plan: str, question: str) -> bool:
    note(f"{plan}\n\n{question} [y/N]")
    return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")
