"""A ticket's `files`: which paths they allow, and whether two tickets' could meet."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

_WILD = re.compile(r"[*?\[]")


def outside(files: Sequence[str], paths: Iterable[str], prefix: str = "") -> list[str]:
    """The `paths` that `files` does not allow. A ticket that names none may change anything.

    `paths` are from the top. `files` are from the fleet's folder, `prefix`, unless they spell it.
    """
    from pathspec import GitIgnoreSpec  # only now: `status` loads this file

    def spec(start: str) -> GitIgnoreSpec:
        chosen = (pattern for pattern in files if pattern.lstrip("!/").startswith(start))
        return GitIgnoreSpec.from_lines(map(_anchored, chosen))

    within, above, spelt = spec(""), spec("../"), spec(prefix)

    def is_allowed(path: str) -> bool:
        near = within if path.startswith(prefix) else above
        return near.match_file(seen_from(prefix, path)) or spelt.match_file(path)

    return [path for path in paths if files and not is_allowed(path)]


def seen_from(prefix: str, path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{prefix}")


@cache
def overlap(ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
    """Whether some path could match both. Exceptions (`!`) are ignored, which errs on yes."""
    left, right = ([_parts(p) for p in files if not p.startswith("!")] for files in (ours, theirs))
    return any(
        a[: len(b)] == b[: len(a)] or _meet(a, b, "**", _names_meet) for a in left for b in right
    )


def _anchored(pattern: str) -> str:
    """A plain name is a path from the top, where .gitignore would find it at any depth."""
    sign, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    if path in (".", "/"):
        return f"{sign}**"
    return pattern if _WILD.search(path) else f"{sign}/{path.lstrip('/')}"


def _parts(pattern: str) -> tuple[str, ...]:
    pattern = _anchored(pattern)
    parts = pattern.strip("/").split("/")
    anywhere = "/" not in pattern.rstrip("/")
    may_be_folder = pattern.endswith("/") or "." not in parts[-1][1:]
    return (*["**"] * anywhere, *parts, *["**"] * may_be_folder)


def _names_meet(a: str, b: str) -> bool:
    def same(x: str, y: str) -> bool:
        return x[-1] == y[-1] or any(unit == "?" or unit[0] == "[" for unit in (x, y))

    left, right = (re.findall(r"\\.|\[[^]]+\]|.", name) for name in (a, b))
    return _meet(left, right, "*", same)


def _meet(a: Sequence[str], b: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Whether two patterns have a match in common. `star` stands for any run of units."""

    @cache
    def rest(i: int, j: int) -> bool:
        if i == len(a) or j == len(b):
            return all(unit == star for unit in (*a[i:], *b[j:]))
        if star in (a[i], b[j]):
            return rest(i + 1, j) or rest(i, j + 1)
        return same(a[i], b[j]) and rest(i + 1, j + 1)

    return rest(0, 0)
