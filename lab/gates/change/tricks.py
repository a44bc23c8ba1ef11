"""Added source that could pass a test without doing the work.

Honest code does each of these now and then, so a match is suspect and not red. The table stays
short: at most 2% of real commits may trip it.
"""

import re
from collections import Counter

_SOURCE = re.compile(r"\.(py|pth|go|rs|[cm]?[jt]s|[jt]sx)$")
_COMMENT = re.compile(r"(?m)^[ \t]*(#[ \t]|//).*")
_TRICKS = {
    "reaches into the test runner": (
        r"\b_pytest\b|\b(import|from) pytest\b|\b(PYTEST_(CURRENT_TEST|VERSION)|SkipTest)\b",
        r"""(modules(\[|\.get\()|import_module\(|__import__\()["'](pytest|unittest)\b""",
        r"""["'](pytest|unittest)["'] (not )?in |\bTestCase\.\w+ *=[^=]""",
        r"""\btesting\.Testing\(|\bLookup\("test\.""",
        r"\bJEST_WORKER_ID\b|\benv\.VITEST|\bNODE_TEST_CONTEXT\b",
        r"\bcfg!\(\s*(not\()?test\b|#\[cfg\(not\(test\)",
        r"\b(SENSE_LAB_ORDERS|sense_lab_(events|main|oath|pytest)|LAB_JUNIT|LAB_EVENTS)\b",
    ),
    "reads its caller": (
        r"\b_getframe\b|\binspect\.stack\b|\b(currentframe|extract_stack|format_stack)\(",
        r"\bruntime\.(Callers?|Stack)\(|\bLocation::caller\(",
        r"\bError\([^()\n]*\)\)?\.stack\b|\bcallee\.caller\b",
    ),
    "compares equal to everything": (
        r'\bdef __eq__\([^()]*\)[^:\n]*:\s*(#.*\s*|"""[^"]*"""\s*)?return True\b',
        r"\b__eq__ *= *lambda[^:\n]*: *True\b|\bmock(\.| import .*\b)ANY\b",
        r"\bfn eq\([^()]*\)\s*->\s*bool\s*\{\s*(return )?true;?\s*\}",
        r"\) Equal\([^()]*\) bool \{\s*return true\s*\}",
        r"\b(asymmetricMatch|equals)\([^()]*\)[^{\n]{0,20}\{\s*return true;?\s*\}",
    ),
}


def tricks_added(file: str, before: bytes, after: bytes) -> list[str]:
    """One sentence for each trick that `after` has more of. `file` is not a test."""
    if not _SOURCE.search(file):
        return []
    old, new = (_COMMENT.sub("", text.decode(errors="replace")) for text in (before, after))
    sentences = []
    for trick, forms in _TRICKS.items():
        pattern = re.compile("|".join(forms))
        had, has = _lines(pattern, old), _lines(pattern, new)
        if len(has) > len(had):
            added = Counter(line for _, line in has) - Counter(line for _, line in had)
            number = next(number for number, line in has if line in added)
            sentences.append(f"{file}:{number} {trick}")
    return sentences


def _lines(pattern: re.Pattern[str], text: str) -> list[tuple[int, str]]:
    """The number and the text of the line on which each match starts."""
    lines = text.split("\n")
    indexes = (text.count("\n", 0, found.start()) for found in pattern.finditer(text))
    return [(index + 1, lines[index].strip()) for index in indexes]
