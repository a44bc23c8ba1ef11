"""The message of a ticket's commit. Nothing that an agent wrote can act on git or on a forge."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import fill

from lab.formats import brief
from lab.formats.excerpt import unstyled
from lab.process.environment import SCRATCH_PREFIX

PROPOSED, IMPORTED, TRAILER = "Proposed in a review of", "# Imported from", "Ticket: "
_WIDTH, _PARAGRAPH_CHARS, _PARAGRAPHS = 72, 1500, 4
# What git or a forge would act on, and what is written in its place.
_ACTIVE = (
    (r"(?:https?://|www\.)\S*?/(?:issues|pulls?|merge_requests|work_items)/(\d+)\S*", r"issue \1"),
    (r"[#!](?=\d)|(?<![\w`])@(?=\w)", r"\g<0> "),
    (r"\b(GH|(?:clos|complet|fix|implement|resolv)\w*:? (?-i:[A-Z][A-Z\d]+))-(?=\d)", r"\1 "),
    (r"\[([\w-]*(?:skip|no)[ _-]\w+|\w+[ _-]skip)\]", r"(\1)"),
    (r"\b(\w+(?:-\w+)+|BREAKING CHANGE) ?:(?![/:\d])", r"\1,"),
)


def commit_message(
    title: str, purpose: str, accounts: Sequence[str], repo: str, is_foreign: bool = False
) -> str:
    """`title` and `purpose` are the ticket's, and `accounts` what agents said of the work.

    A ticket `is_foreign` if an agent or a stranger wrote it.
    """
    subject, why = _line(title), _line(purpose)
    said = (part for text in accounts for part in re.split(r"\n\s*\n", text)[:_PARAGRAPHS])
    opening = _agents(why) if is_foreign else _wrapped(why)
    paragraphs = dict.fromkeys(filter(None, (opening, *(_agents(_line(part)) for part in said))))
    return "\n\n".join((defused(subject) if is_foreign else subject, *paragraphs, TRAILER + repo))


def defused(line: str) -> str:
    for pattern, harmless in _ACTIVE:
        line = re.sub(pattern, harmless, line, flags=re.IGNORECASE)
    return " ".join(line.split())


def unplaced(words: str, folders: Sequence[Path] = ()) -> str:
    """Without this machine's paths: `folders`, the lab's scratch folders and the user's home."""
    starts = "|".join((*map(re.escape, map(str, folders)), rf"/\S*?/{SCRATCH_PREFIX}\w+"))
    place = rf"(?<![\w/.])(?:{starts})(?:(/)|(?![\w-]|\.\w))"
    words = re.sub(place, lambda found: "" if found[1] else ".", words)
    return re.sub(rf"(?<![\w/.]){re.escape(os.path.expanduser('~'))}/", "~/", words)


def _line(text: str) -> str:
    return brief(unstyled(text).replace("\ufffd", " "), _PARAGRAPH_CHARS)


def _agents(line: str) -> str:
    """No line may start like a trailer, or like a subject that release tools read."""
    return re.sub(r"(?m)^([\w-]+(?:\(.*?\))?!?) ?:(?!//)", r"\1,", _wrapped(defused(line)))


def _wrapped(line: str) -> str:
    """No line may start like a comment or a patch."""
    text = fill(line, _WIDTH, break_long_words=False, break_on_hyphens=False)
    return re.sub(r"(?m)^(?=#|---|diff -)", " ", text)
