"""Keeping a credential's value out of whatever the lab stores."""

import json
import re
from collections.abc import Iterable

MASK = "[redacted]"
# Masking a value such as "1" or "true" would wreck every document that it passes through.
SHORTEST = 6
_URL_LOGIN = r"//([^/:@\s]*):([^/\s]+)@"


def url_secrets(value: str) -> list[str]:
    """What to mask of the URLs in `value`: each password in its place, and if it is rare, alone."""
    if not (logins := list(re.finditer(_URL_LOGIN, value))):
        return []
    from urllib.parse import unquote  # only now: `status` loads this file

    found, rest = [], re.sub(_URL_LOGIN, r"//\1@", value)
    for login in logins:
        found.append(login[0])
        forms = dict.fromkeys((login[2], unquote(login[2])))
        found += [form for form in forms if is_rare(form) and form not in rest]
    return found


def is_rare(text: str) -> bool:
    """Not a word such as `postgres` or `Password`, which would be met everywhere."""
    return len(text) >= 8 and not re.fullmatch(r"[A-Za-z][a-z]*", text)


def is_url_login(secret: str) -> bool:
    return bool(re.fullmatch(_URL_LOGIN, secret))


def _mask(form: str) -> str:
    login = re.fullmatch(_URL_LOGIN, form)
    return f"//{login[1]}:{MASK}@" if login else MASK


def spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret, also as JSON writes it, and each line of one that has several; longest first."""
    forms = set()
    for secret in secrets:
        forms |= {secret, json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]}
        forms |= {line.strip() for line in secret.splitlines()}
    return sorted((form for form in forms if len(form) >= SHORTEST), key=lambda f: (-len(f), f))


def redact(text: str, secrets: Iterable[str]) -> str:
    for form in spellings(secrets):
        text = text.replace(form, _mask(form))
    return text


class Redactor:
    """Redacts a stream, also where a secret is split between two chunks."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.forms = {_encoded(form): _encoded(_mask(form)) for form in spellings(secrets)}
        self.held = b""
        self.found = False

    def feed(self, chunk: bytes) -> bytes:
        data = self.held + chunk
        for form, mask in self.forms.items():
            if form in data:
                self.found = True
                data = data.replace(form, mask)
        cut = min((_unfinished(data, form) for form in self.forms), default=len(data))
        self.held = data[cut:]
        return data[:cut]

    def finish(self) -> bytes:
        return self.held


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _unfinished(data: bytes, form: bytes) -> int:
    """Where the end of `data` starts to spell `form`, or its length."""
    start = max(0, len(data) - len(form) + 1)
    while (start := data.find(form[:1], start)) != -1:
        if form.startswith(data[start:]):
            return start
        start += 1
    return len(data)
