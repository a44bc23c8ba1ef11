"""A commit's message as a question: what is taken out of it, and what it must not be."""

import posixpath
import re

from lab.bench.scoring.paths import Paths
from lab.formats import plain

_BEFORE = "This change has not been made yet:\n\n"
_AFTER = (
    "\n\nWhich places in the source would have to change to make it? Give one path:line for each "
    "function, method, class or constant that is there now. Leave out tests and documents."
)

_TRAILER = re.compile(
    r"(?i)\n[ \t]*(?:(?:\w+-)+(?:by|id|revid|on|url|position|queue)|cc|differential revision):.*"
    r"|\(?cherry[- ]picked from .*|\[(?:skip ci|ci skip)\]|\n-{9}(?!.)"
)
_POINTER = re.compile(
    r"(?i)<?\b[a-z]+://[^\s<>]*[^\s<>.,;:)\]\"']>?"
    r"|(?:(?<![\w./-])[\w./-]{2,}|\b(?:PR|GH|issue|pull request|ticket) |(?<![\w&]))#\d+\b"
    r"|\b(?:PR|GH|MR|pull request)[- ]!?\d+\b|(?<=\()!\d+(?=\))"
    r"|\bcommit [0-9a-f]{7,64}\b"
    r"|(?<![\w#-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?![\w-])"
)
_GAP = "\0"  # where a pointer was
_LEAD_IN = r"\b(?:(?:fix|close|resolve)(?:e?[sd])?|refs?|see|see also|related(?: to)?|link|bug):? +"
_GAPS = rf"(?:{_LEAD_IN}|\[\w+\]:? +)?{_GAP}(?:(?:,? and |[, ]+|\.\.)(?:{_LEAD_IN})?{_GAP})*"
# What only points elsewhere goes whole: a bracket, or a sentence such as "Fixes #12."
_ASIDE = re.compile(
    rf"(?im) ?[(\[]{_GAPS}[)\]]"
    rf"|^[ *-]*{_GAPS}(?:[.,;]? *$|[.:] +| +-+ +)"
    rf"|(?<=[.,;]) {_GAPS}(?:[.,;]? *$|\.(?= ))"
)
_REVERT = re.compile(r"(?i)\A(?:revert|reapply)(?: \"|[:(])|\bthis reverts commit\b")
_RELEASE = re.compile(
    r"(?i)(?:\S+: *)?(?:(?:bump|prepare|start|release)\b.*\d\.\d+\.\d"
    r"|(?:(?:bump|update|set) (?:the )?)?version\b.*\d\.\d)"
)
# Where a linter complained is for that linter to say, and not for a reader of the code.
_LINTER = re.compile(
    r"(?i).*\b(?:ruff|flake8|pylint|pyupgrade|isort|eslint|clippy|rustfmt|gofmt|golangci|rubocop)\b"
)
_FILLER = re.compile(
    r"(?i)wip|fix(?:e[sd]|up)?|bug(?:s|fix)?|updat(?:e[sd]?|ing)|changes?|tweaks?|minor|small|misc"
    r"|clean(?:ups?)?|up|typos?|lint(?:ing|er)?|style|format(?:ting)?|refactor(?:ing)?|nits?|oops"
    r"|address(?:ed)?|apply|review|feedback|comments?|suggestions?|code|tests?|ci|chore|stuff|more"
    r"|bump|version|release|v\d*|rc\d*|dev\d*|te?mp|a|an|the|and|some|from|for|to|in|of|it|this|again"
    r"|work|edits?|after|reviewing|latest|typing|dependencies|deps|initial|commit|progress|merge|fork"
    r"|issues?"
)
# A file's name without its extension is often a plain word too, so it counts only as a name.
_STEM_AS_A_NAME = (
    r"\A(?:\w+\()?STEM\)?!?:",
    r"[`'\"\[]STEM[`'\"\]]",
    r"(?<![\w.-])STEM(?:(?:\.|::)\w| (?:module|file)\b)",
    r"\b(?:(?:module|file) STEM\b|in STEM(?:[,.:;]|$))",
)


def framed(message: str) -> str:
    return _BEFORE + message + _AFTER


def message_in(steps: str) -> str | None:
    """The message that was framed, if these are a mined scenario's steps."""
    _, before, rest = steps.partition(_BEFORE)
    message, after, _ = rest.rpartition(_AFTER)
    return message if before and after else None


def cleaned(message: str) -> str:
    """Without what leads to the commit, or to the talk about it."""
    text = _TRAILER.sub("", plain(message))
    text = _ASIDE.sub("", _POINTER.sub(_GAP, text)).replace(_GAP, "[...]")
    lines = "\n".join(line.rstrip() for line in text.split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()


def is_revert(message: str) -> bool:
    return bool(_REVERT.search(message))


def telling_words(text: str) -> list[str]:
    """Less those that any message might have."""
    return [word for word in re.findall(r"[^\W\d]\w*", text) if not _FILLER.fullmatch(word)]


def is_vague(message: str) -> bool:
    return bool(_RELEASE.match(message) or _LINTER.match(message)) or not telling_words(message)


def names_a_file(message: str, path: str) -> bool:
    """By its name, with or without its folders, or as a module: `pkg.cart`, `cart: cap it`."""
    *folders, name = path.split("/")
    stem = re.escape(posixpath.splitext(name)[0])
    names = [re.escape(name), *(rf"{re.escape(each)}(?:[./\\]|::){stem}" for each in folders)]
    if re.search(rf"(?i)(?<!\w)(?:{'|'.join(names)})(?!\w)", message):
        return True
    # A file with a capital is named after its class, and a message may name a class.
    if stem.islower() and re.search("|".join(_STEM_AS_A_NAME).replace("STEM", stem), message, re.M):
        return True
    return bool(Paths([path]).named_in(message, [path]))
