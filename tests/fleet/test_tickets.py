"""How a fleet reads its tickets: lab.yaml's steps, notes, and a text that has its consent."""

import pytest

from lab.fleet import consent, intake
from lab.gates.ticket.reader import parse_ticket
from tests.fleet.rig import Fleet, counts, ticket
from tests.world import write

STEP = """
from os.path import exists
from lab.steps import sensor
@sensor("{name} is made")
def made(state):
    return exists("{name}.txt")
"""
TABLE = "| id | check |\n|---|---|\n| G1 | [T2:run] `{}` |\n"


def test_lab_yamls_steps_serve_every_oath_that_names_none(world):
    script = {
        f"{name}.specify": f"mkdir -p tests; cat >> tests/steps.py <<'E'{STEP.format(name=name)}E\n"
        for name in "ab"
    }
    fleet = Fleet(world, {}, script, settings="steps: tests/steps.py\ngates: {}\n")
    oath = "```var\n{} is made.\n```\n"
    after = "---\nafter: #a\n---\nDepends on #7\n"
    write(fleet.folder, {"a.md": oath.format("a"), "b.md": after + oath.format("b")})
    asked = fleet.run()
    assert asked.json["understood"]["b"]["oath"] == {"sentences": 1, "steps": "tests/steps.py"}
    assert "sprint/b.md:4: the text depends on #7" in asked.err

    assert counts(fleet.run("-yes")) == {"a": ("finished", 1, 0), "b": ("finished", 1, 0)}
    assert "through the steps in tests/steps.py" in fleet.prompt("b", "specify")

    write(fleet.folder, {"a.md": "---\nstatus: done\n---\n" + oath.format("a")})
    again = fleet.run("-yes")
    assert (again.code, "sprint/a.md: it was merged as it read before" in again.err) == (5, True)


@pytest.fixture
def first_release(monkeypatch):
    """Consents as that took them: to a literal reading, with neither `suites` nor `issue`."""
    terms, admission = consent._terms, consent.Admission

    def literal(file, steps):
        return parse_ticket(file.read_bytes(), file, literal=True)

    monkeypatch.setattr(intake, "read_ticket", literal)
    monkeypatch.setattr(
        consent, "_terms", lambda *a: {k: v for k, v in terms(*a).items() if k != "issue"}
    )
    monkeypatch.setattr(
        consent, "Admission", lambda *a: admission(*a)._replace(extra={"fleet": "sprint"})
    )


def test_a_text_keeps_the_meaning_that_it_had_at_the_consent(world, first_release):
    script = {"a.review": """more=', "follow_ups": ["More"]'"""}
    fleet = Fleet(world, {"c": "tests: existing\nafter: [b]"}, script)
    texts = {
        "a.md": "---\ntests: existing\n---\n" + TABLE.format(r"echo a \| grep -q b"),
        "b.md": ticket("b", "tests: existing\nafter: [a]", "[T2:run] `test -f b.txt` and `false`"),
    }
    write(fleet.folder, texts)
    fleet.consent()
    write(fleet.folder, {"c.md": "---\nafter: b\ntests: existing\n---\n" + TABLE.format(r"a \| b")})
    edited = fleet.run("-show")
    assert edited.json["understood"]["c"]["gates"] == ["G1 [T2:run] `a | b`"]
    assert "sprint/b.md:7:1: G1 joins code spans" in edited.err
    assert edited.err.count("it goes on as an earlier release read it") == 2

    passes = TABLE.format(r"cat c.txt \| grep -q 1")  # and would not, were it read literally
    write(fleet.folder, {"c.md": "---\nafter: b\ntests: existing\n---\n" + passes})
    assert counts(fleet.run("-yes", "-model", "other")) == dict.fromkeys("abc", ("finished", 1, 0))
    assert (
        r"G1 [T2:run] `echo a \| grep -q b`" in (fleet.folder / "follow-ups/a-more.md").read_text()
    )
    assert world.cli("accept", "sprint").code == 0


def test_after_finds_a_file_whose_name_has_the_hash(world):
    fleet = Fleet(world, {"#12": "", "x": "after: ['#12']"})
    assert fleet.run("-show").json["waves"] == [["#12"], ["x"]]
