"""Precision, near misses, spans and unresolved citations, against a small repository."""

import pytest

from lab.bench.scenario import GoldRow
from lab.bench.scoring.citations import find_citations
from lab.bench.scoring.claims import unresolved_in
from lab.bench.scoring.code import Code
from lab.bench.scoring.paths import Paths
from lab.bench.scoring.score import score


def function(name, indent=""):
    """Twenty lines, and a blank one."""
    return f"{indent}def {name}():\n" + f"{indent}    work()\n" * 19 + "\n"


# f 1-20, g 22-41, h 43-62, and C 64-105 with m 65-84 and n 86-105.
SOURCE = "".join(map(function, "fgh")) + "class C:\n" + function("m", "  ") + function("n", "  ")
FILES = {"a.py": SOURCE, "b.py": SOURCE, "x/u.py": "1\n", "y/u.py": "1\n", "README.md": "1\n2"}
F, G, C, M = (GoldRow("a.py", a, span=(a, b)) for a, b in ((1, 20), (22, 41), (64, 105), (65, 84)))
LINES = [GoldRow("a.py", 5), GoldRow("a.py", 70)]
CODE = Code(Paths(FILES), lambda paths: [FILES[path].encode() for path in paths])


def scored(answer, gold):
    return score(find_citations(answer, CODE.paths), gold, CODE)


@pytest.mark.parametrize(
    ("answer", "precision", "f1"),
    [
        ("", 0, 0),
        ("a.py:5,70", 1, 1),
        ("a.py:5", 1, 2 / 3),
        ("a.py:4-6 gone.py:1", 1 / 4, 1 / 3),
        ("a.py:5,70 Core.load:4 https://x.test/a.py#L3 Node.js:18", 1, 1),
        ("a.py:5,70 gone.rb:4 /usr/lib/site-packages/z.py:1", 1 / 2, 2 / 3),
    ],
)
def test_precision_is_the_share_of_places_that_are_gold(answer, precision, f1):
    found = scored(answer, LINES)
    assert (found.precision, found.f1) == pytest.approx((precision, f1))


@pytest.mark.parametrize(
    ("answer", "near"),
    [
        ("a.py:1", ["a.py:5"]),
        ("a.py:6, 7, 65", ["a.py:5", "a.py:70"]),
        ("a.py:1-20", ["a.py:5"]),
        *(
            (answer, [])
            for answer in ("a.py:5,6", "a.py:21,22", "a.py:64,90", "b.py:6", "a.py:1-99")
        ),
    ],
)
def test_a_near_miss_is_another_line_of_the_innermost_definition(answer, near):
    found = scored(answer, LINES)
    assert (list(found.near_misses), found.near) == (near, len(near))
    assert not set(near) & set(found.hits)


@pytest.mark.parametrize(
    ("answer", "gold", "hits", "places"),
    [
        ("a.py:30", [G], [G], 1),
        ("a.py:22, 30, 41", [G], [G], 1),
        ("a.py:22-41", [G], [G], 1),
        ("a.py:21-42", [G], [G], 1),
        ("a.py:22-45", [G], [G], 2),
        ("a.py:1-41", [F, G], [F, G], 2),
        ("a.py:21, 42", [G], [], 2),
        ("a.py:30 b.py:1, 5, 1-20, 8-12", [G], [G], 2),
        ("b.py:85-90, 100", [G], [], 1),
        ("a.py:1-105", [G], [], 1),
        ("a.py:22-62", [G], [], 1),
        ("a.py:1-999999999", [G], [], 1),
        ("a.py:41-22", [G], [], 1),
        ("a.py:64-105", [M], [], 1),
        ("a.py:70", [C, M], [M], 1),
        ("a.py:64, 90", [C, M], [C], 1),
        ("a.py:1-9, 10-18, 22-30, 43-50, 65-70, 86-90", [G], [G], 5),
    ],
)
def test_where_the_gold_has_spans_a_place_is_a_definition(answer, gold, hits, places):
    found = scored(answer, gold)
    assert (found.hits, found.places) == (tuple(row.at for row in hits), places)


def test_citations_that_name_no_line_or_several_files_are_unresolved():
    answer = "a.py:5 ./a.py:5 a.py:0 a.py:107 README.md:2,3 u.py:1 gone.py:2 click/core.py:601"
    answer += " Core.load:3 ../x.py:1 node_modules/x/y.py:2 https://x.test/a.py#L3"
    names = ["README.md:3", "a.py:0", "a.py:107", "click/core.py:601", "gone.py:2", "u.py:1"]
    assert unresolved_in(find_citations(answer, CODE.paths), LINES, CODE) == names
    found = scored(answer, LINES)
    assert (found.citations, found.unresolved) == (8, 6)


def test_a_listing_reads_its_files_in_batches():
    batches = []

    def read_many(files):
        batches.append(files)
        return [b"x = 1\n"] * len(files)

    code = Code(Paths(f"m{n}.py" for n in range(250)), read_many)
    answer = "\n".join(f"m{n}.py:1" for n in range(250))
    found = score(find_citations(answer, code.paths), [GoldRow("m0.py", 1)], code)
    assert (found.citations, found.unresolved, len(batches)) == (250, 0, 3)
