"""Which citations say something of the repository, and which of those it does not bear out."""

import re
from collections.abc import Iterable, Sequence
from posixpath import splitext

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import Citation
from lab.bench.scoring.code import Code

_ELSEWHERE = re.compile(r"^(\.\.)?/|(^|/)(node_modules|(site|dist)-packages)/|^path/to/")


def claims_in(
    citations: Iterable[Citation], gold: Sequence[GoldRow], code: Code | None
) -> list[Citation]:
    """The distinct ones, less those like `response.json (line 4)` or a dependency's file."""
    kinds = {splitext(row.path)[1] for row in gold}

    def is_claim(citation: Citation) -> bool:
        if citation.files:
            return True
        if _ELSEWHERE.search(citation.written):
            return False
        # With no repository to look in, any name may be that of a file in it.
        return code is None or "/" in citation.written or splitext(citation.written)[1] in kinds

    return list({c.at: c for c in citations if is_claim(c)}.values())


def unresolved_in(citations: Iterable[Citation], gold: Sequence[GoldRow], code: Code) -> list[str]:
    """Each distinct claim that starts at no line of the repository, or fits several files."""
    claims = claims_in(citations, gold, code)
    code.fetch(claim.path for claim in claims if claim.is_placed)
    return sorted(c.at for c in claims if not (c.is_placed and 0 < c.first <= code.length(c.path)))
