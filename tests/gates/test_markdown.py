import re

import pytest
from markdown_it import MarkdownIt

from lab.gates.markdown import markdown
from lab.gates.report import Loss, Outcome, Report, Scope, Suspicion

HOSTILE = (
    "@pat fixes #12 GH-3 https://example.org www.example.org",
    "a | b \\| c `d | e` \\",
    "` @pat `` @pat ``` \n```\n@pat\n" + "`" * 300 + "\n@pat",
    "`a``b` @pat `c",
    "</details><img src=x> <!-- ![x](y) [x](y) **b** _i_ &commat;pat",
    "# title\r\n\n---\n``\x1b[0m`\n@pat \udc80",
)


def report_of(text, times=1):
    names = tuple(f"{text}{n}" for n in range(times))
    output = text.encode(errors="replace") * times
    gates = [Outcome("fail", text, output, id=id, regressions=names, excused=names) for id in names]
    return Report("", tuple(gates[:40]), None, (), names, 12, text, command=text)._replace(
        suspicions=tuple(Suspicion(name, text * times) for name in names),
        scope=Scope(text, "0" * 40, 1, 0, text),
        losses=tuple(Loss(name, "weakened", (text,)) for name in names),
        pass_on_base=names,
    )


def parsed(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


@pytest.mark.parametrize("text", HOSTILE)
def test_no_text_changes_the_structure_or_mentions_anyone(text):
    tokens = parsed(markdown(report_of(text)))
    assert [each.type for each in tokens] == [t.type for t in parsed(markdown(report_of("plain")))]
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline"}
    html = [token.content for token in tokens if token.type == "html_block"]
    prose = [child.content for child in inline if child.type == "text"]
    assert not re.search(r"[@#]\w|GH-\d|://|www\.", "\n".join((*prose, *html)))
    assert set(re.findall("<[^>]*>", "".join(html))) == {
        *("<details>", "</details>", "<summary>", "</summary>")
    }


def test_it_fits_in_a_comment_and_is_cut_between_blocks():
    text = markdown(report_of("\U0001f642<" * 40, 200))
    assert len(text.encode()) <= 60_000 and "and 170 more" in text
    assert text.count("<details>") == text.count("</details>")
    assert parsed(text)[-2].content.startswith("*The rest is left out")
