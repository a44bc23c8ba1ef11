import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.formats import plain
from lab.formats.excerpt import CUT_MARK, excerpt, unstyled


@pytest.mark.parametrize(
    ("printed", "left"),
    [
        ("\x1b[1;31mred\x1b[0m \x1b[38:2::1:2:3mtoo\x1b(B\x1b[m", "red too"),
        ("\x1b[?25l\x1b[2K\x9b1mbusy\x1b7\x1b8\x07", "busy"),
        ("\x1b]0;title\x07a \x1b]8;;https://x.invalid\x1b\\link\x1b]8;;\x1b\\", "a link"),
        ("\x1bPq#0;2\x1b\\after", "after"),
        ("\x1b]never closed\nnext", "never closed\nnext"),
        ("10%\r50%\r100%\r\nnext\r\r\n", "100%\nnext\n"),
        ("1/3\x1b[2K\x1b[1G3/3\r   \r", "3/3"),
        ("at 10%\b\b\b99%", "at 99%"),
        (" \n+\tnaïve 字\x00", " \n+\tnaïve 字\ufffd"),
    ],
)
def test_only_the_words_are_left(printed, left):
    assert unstyled(printed) == left


def test_styling_takes_none_of_the_room():
    assert excerpt("\x1b[31mx\x1b[0m" * 100, 100) == "x" * 100


@pytest.mark.parametrize("filler", [200, 2_000_000])
def test_a_cut_keeps_the_start_and_the_end(filler):
    start, end = excerpt(f"first {'.' * filler} last", 100).split(CUT_MARK)
    assert start.startswith("first ...") and end.endswith("... last")


@given(st.text("\x1b[]P\\0;mG\x07\x9b\x9d\r\n\b a"), st.integers(25, 60))
def test_an_excerpt_is_plain_and_fits(text, most):
    quoted = excerpt(text, most)
    assert plain(quoted) == quoted and len(quoted) <= most
