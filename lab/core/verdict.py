"""Reading a verdict document: lenient about how it is spelt, strict about what it could mean."""

import json
import re
from typing import Any

from lab.formats import brief, decode, folded, limits


class UnreadableError(ValueError):
    """Its text completes "the verdict ..."."""


def read_verdict(data: bytes) -> dict[str, Any]:
    """The one JSON object in `data`, with its keys in lower case."""
    if len(data) > limits.VERDICT_BYTES:
        raise UnreadableError(f"is too large: over the limit of {limits.VERDICT_BYTES:,} bytes")
    text = decode(data, "verdict.json", errors="replace").strip()
    fence = None if text.startswith("{") else re.search(r"(```|~~~)[`~]*[ \t]*\w*\s*", text)
    before, text = (text[: fence.start()], text[fence.end() :]) if fence else ("", text)
    try:
        pairs, end = json.JSONDecoder(object_pairs_hook=tuple, strict=False).raw_decode(text)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise UnreadableError(f"is not JSON ({brief(str(error), 100)})") from None
    after = text[end:].strip()
    if "{" in before or "{" in after:
        raise UnreadableError("holds two documents, so it is ambiguous")
    if after and not fence:
        raise UnreadableError("has text after its JSON document")
    if not isinstance(pairs, tuple):
        raise UnreadableError("is not a JSON object")
    document: dict[str, Any] = {}
    for key, value in pairs:
        name = folded(key)
        if name in document:
            raise UnreadableError(f'repeats the key "{brief(key, 60)}", so it is ambiguous')
        document[name] = _plain(value, 1)
    return document


def _plain(value: Any, depth: int) -> Any:
    if depth > limits.NESTING:
        raise _too_deep()
    if isinstance(value, tuple):
        return {key: _plain(item, depth + 1) for key, item in value}
    if isinstance(value, list):
        value[:] = (_plain(item, depth + 1) for item in value)
    return value


def _too_deep() -> UnreadableError:
    return UnreadableError(f"is nested past the limit of {limits.NESTING} levels")
