"""Lengths of time, as people write them: 90s, 30m, 1h30m, 30 min."""

import re

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
}
_PART = r"([0-9]{1,9}(?:\.[0-9]{1,9})?)\s*([a-z]+)\s*"


def parse_duration(text: str) -> float:
    """Seconds. Raises ValueError with the fact and the remedy."""
    text = text.strip().lower()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) and float(text):
        raise ValueError(f"has no unit. Write {text}s, {text}m or {text}h.")
    parts = re.findall(_PART, text) if re.fullmatch(f"(?:{_PART})+", text) else []
    if not parts or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("is not a length of time. Write it like 90s, 30m or 1h30m.")
    seconds = sum(float(amount) * _UNITS[unit] for amount, unit in parts)
    if seconds <= 0:
        raise ValueError("leaves no time. Write it like 90s, 30m or 1h30m.")
    return seconds
