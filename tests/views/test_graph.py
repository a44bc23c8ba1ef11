import json
import re
import shlex

import pytest

from tests.world import ROOT, write

MARKER = re.compile(
    r"^<!-- sense-lab (graph\b.*?) -->\n\s*(?:```mermaid\n((?s:.*?))^```$)?", re.MULTILINE
)
AWKWARD = 'say "no" \\ <b>#1; a|b &amp; direction TB'


def plan(phase, emits, more=""):
    header = f"phase: {phase}\nwrites: {phase}.txt\nemits: {json.dumps(emits)}\nwall: 90s\n{more}"
    return f"---\n{header}---\nDo it.\n"


@pytest.fixture
def odd(world):
    graph = {
        "once": ["graph"],
        "start": "end",
        "ceiling": 2,
        "redos": 1,
        "by_hand": ["o-é"],
        "routes": {
            "graph": {"AUTO": "end"},
            "end": {"OK": "o-é", AWKWARD: "again", "stalled": "again", "missing": "again"},
            "o-é": {"DONE": "finish", "CLASH": "redo"},
        },
    }
    write(
        world.lab / "plans/odd",
        {
            "graph.yaml": json.dumps(graph),
            "graph.md": plan("graph", ["AUTO"], "run: [make]\n"),
            "end.md": plan("end", ["OK", AWKWARD]),
            "last.md": plan("o-é", ["DONE", "CLASH"]),
        },
    )
    return lambda *flags: world.cli("graph", "odd", *flags).out.splitlines()


def test_text_shows_every_kind_of_phase_and_route(odd):
    assert odd() == [
        "A cycle starts at end. At most 2 cycles, and 3 tries of a phase in each.",
        "",
        "graph (command, 1m30s, once)",
        "    AUTO -> end",
        "end (agent, 1m30s)",
        "    OK -> o-é",
        f"    {AWKWARD} -> again",
        "    stalled, missing (caught) -> again",
        "o-é (agent, 1m30s, by hand)",
        "    DONE -> finish",
        "    CLASH -> redo",
        "again",
        "    next cycle -> end",
        "    at the ceiling of 2 -> park",
        "redo",
        "    same cycle, uncharged -> end",
        "    after 1 redo -> park",
    ]


def test_mermaid_takes_no_name_for_a_keyword_and_no_verdict_for_markup(odd):
    lines = [line.strip() for line in odd("-mermaid")]
    assert 'p_graph -->|"AUTO"| p_end' in lines
    assert 'p2("o-é<br>agent, 1m30s, by hand")' in lines
    assert 'p_end -.->|"stalled, missing"| p_again' in lines
    assert "class p2 by_hand" in lines
    escaped = "say #34;no#34; #92; #60;b#62;#35;1#59; a#124;b #38;amp#59; direction#32;TB"
    assert f'p_end -->|"{escaped}"| p_again' in lines


def test_dot_quotes_every_name_and_verdict(odd):
    lines = [line.strip() for line in odd("--format", "dot")]
    assert '"graph" -> "end" [label="AUTO"];' in lines
    assert r'"end" -> "again" [label="say \"no\" \\ <b>#1; a|b &amp;amp; direction TB"];' in lines


def test_the_default_is_the_repo_set_and_its_ceiling_leads_to_the_handoff(world):
    assert "at the ceiling of 6 -> handoff" in world.cli("graph").out
    row = world.cli("graph", ROOT / "plans/repo", "-json").json
    assert row["routes"]["report"] == {"WIN": "harvest", "DIAGNOSIS": "handoff"}
    assert [p["phase"] for p in row["phases"] if p["by"] == "agent"] == ["author", "expand"]


@pytest.mark.parametrize(
    ("args", "code", "said"),
    [
        (["rpo"], 1, 'Did you mean "repo"?'),
        (["./nowhere"], 1, "has no graph.yaml"),
        (["-format", "png"], 2, "mermaid"),
        (["-dot", "-format", "mermaid"], 2, "choose one"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_drawn(world, args, code, said):
    done = world.cli("graph", *args)
    assert (done.code, done.out) == (code, "")
    assert said in done.err


def test_the_manuals_diagrams_are_what_the_command_draws(world):
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    found = [(page, m) for page in pages for m in MARKER.finditer(page.read_text("utf-8"))]
    assert found, "the manual has no diagram"
    for page, match in found:
        drawn = world.cli(*shlex.split(match[1]), cwd=ROOT)
        assert match[2] == drawn.out, f"{page.name}: paste in `sense-lab {match[1]}`"
