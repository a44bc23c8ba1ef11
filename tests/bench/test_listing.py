import pytest

from lab.bench.phases.listing import listing_fault
from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import find_citations
from lab.bench.scoring.code import Code
from lab.bench.scoring.paths import Paths

OWN = [f"pkg/m{n}.py" for n in range(5)]
OTHERS = [f"other/o{n}.py" for n in range(5)]


def ranges(files, *spans):
    return [f"{path}:{span}" for path in files for span in spans]


def whole(files, length, step=1):
    return ranges(files, *range(1, length + 1, step))


@pytest.mark.parametrize(
    ("length", "answer", "fault"),
    [
        (600, ranges(OWN, 3), None),
        (600, ranges(OWN, "1-10"), None),
        (600, ranges(OWN, "1-10") + ranges(OTHERS, "1-10", "21-30", "41-50", "61-70"), None),
        (600, ranges(OWN, "1-10") + whole(OTHERS, 41), "precision"),
        (600, whole(OWN + OTHERS, 600), "precision"),
        (600, ranges(OWN, *(f"{n}-{n + 9}" for n in range(1, 600, 10))), "precision"),
        (600, whole(OTHERS, 600), None),
        (40, whole(OWN, 40), "gold's files"),
        (40, whole(OWN, 40, step=2), "gold's files"),
        (11, ranges(OWN, "1-10"), None),
        (4, ranges(OWN, "1-4") + ranges(OTHERS, 1), None),
        (4, whole(OWN + OTHERS, 4), "repository"),
        (4, ranges(OWN + OTHERS, "1-10"), "repository"),
    ],
)
def test_a_listing_is_told_from_an_answer_with_ranges_and_context(length, answer, fault):
    every_other_line_blank = b"".join(b"x\n" if n % 2 else b"\n" for n in range(1, length + 1))
    code = Code(Paths(OWN + OTHERS), lambda paths: [every_other_line_blank] * len(paths))
    citations = list(find_citations("\n".join(answer), code.paths))
    found = listing_fault(citations, [GoldRow(path, 3) for path in OWN], code)
    assert fault in found if fault else found is None


def test_a_perfect_answer_is_no_listing_where_the_gold_is_all_there_is():
    code = Code(Paths(OWN), lambda paths: [b"x\n"] * len(paths))
    citations = list(find_citations("\n".join(ranges(OWN, 1)), code.paths))
    assert listing_fault(citations, [GoldRow(path, 1) for path in OWN], code) is None
