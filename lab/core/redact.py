"""Keeping a credential's value out of whatever the lab stores."""

import json
from collections.abc import Iterable

MASK = "[redacted]"
# Masking a value such as "1" or "true" would wreck every document that it passes through.
SHORTEST = 6


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret, also as JSON writes it, and each line of one that has several; longest first."""
    forms = set()
    for secret in secrets:
        forms |= {secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
        forms |= {line.strip() for line in secret.splitlines()}
    return sorted((form for form in forms if len(form) >= SHORTEST), key=lambda f: (-len(f), f))


def redact(text: str, secrets: Iterable[str]) -> str:
    for form in spellings(secrets):
        text = text.replace(form, MASK)
    return text


class Redactor:
    """Redacts a stream, also where a secret is split between two chunks."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.forms = [form.encode(errors="surrogateescape") for form in spellings(secrets)]
        self.held = b""
        self.found = False

    def feed(self, chunk: bytes) -> bytes:
        data = self.held + chunk
        for form in self.forms:
            if form in data:
                self.found = True
                data = data.replace(form, MASK.encode())
        cut = min((_unfinished(data, form) for form in self.forms), default=len(data))
        self.held = data[cut:]
        return data[:cut]

    def finish(self) -> bytes:
        return self.held


def _unfinished(data: bytes, form: bytes) -> int:
    """Where the end of `data` starts to spell `form`, or its length."""
    start = max(0, len(data) - len(form) + 1)
    while (start := data.find(form[:1], start)) != -1:
        if form.startswith(data[start:]):
            return start
        start += 1
    return len(data)
