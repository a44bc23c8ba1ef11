import pytest

from lab.gates.ticket.mentions import mentioned_needs

URL = "https://example.com/pat/kv/issues"


@pytest.mark.parametrize(
    ("text", "needs"),
    [
        ("Show it.\r\n\r\nDepends on #12", "12"),
        ("This is blocked by #12, #13 and #14. See #15.", "12 13 14"),
        ("- **Depends on:** #012 (store, see #9), PR #13   **Blocks:** #30", "12 13"),
        ("> __Blocked by__: issue #12 & GH-13", "12 13"),
        ("Depends-On: pat/kv#12", "pat/kv#12"),
        (f"Requires {URL}/12#issuecomment-3, <{URL}/13>", "pat/kv#12 pat/kv#13"),
        (f"Depends upon [the store]({URL}/12) and [#13](../13)", "pat/kv#12 13"),
        ("| Depends on | #12/#13 |", "12 13"),
        ("Dependencies: [#12, #13]", "12 13"),
        ("**Parent:** #5 **Depends on:** #12", "12"),
        ("After: #12", "12"),
        ("Waiting for #12-#14", "12 13 14"),
        ("Part of #5, depends on the new parser in #12", "12"),
        ("It depends\non #12 and\n#13.", "12 13"),
        ("## Blocked by\n\n- #12 Store, like #9\n- [x] #13\n\n## Related\n- #14", "12 13"),
        ("It depends on the following issues:\n1. The store (#12)\n   so\n2. #13\nSee #9", "12 13"),
        ("### Dependencies\n- Needs #12\n- Blocks #13\n- #14 depends on this", "12"),
        ("Dependencies\n---\n#12\n\n**Blocks:**\n- #13", "12"),
        ("- Blocked by:\n  - #12\n- Blocks:\n  - #13", "12"),
        ("## Blocked by\n\nNone. It unblocks #13.", ""),
        ("`Depends on #12`\n```\nDepends on #13\n```\n<!--\nDepends on #14\n-->", ""),
        ("Not blocked by #12. It no longer depends on #13, and doesn't depend on #14.", ""),
        ("~~Depends on #12~~ Unblocked by #13. It was blocked by #14.", ""),
        ("#13 depends on #12.\n- [ ] #14 Serve it (blocked by #13)", ""),
        ("It depends on the platform, see #12. It broke after #13.", ""),
        ("Update dependencies #12. It is not\nblocked by #13, as it needs.\n- #14", ""),
        ("Depends on #step-1, #12ab and https://example.com/a#12", ""),
    ],
)
def test_the_issues_that_a_text_waits_for(text, needs):
    assert mentioned_needs(text) == needs.split()
