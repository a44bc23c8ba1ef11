import pytest

from lab.core.history import History
from lab.core.position import locate
from lab.core.record import Decision, encode
from lab.core.resume import reopen
from lab.fleet.diagnosis import differences
from lab.formats import LabError
from lab.gates.ticket.reader import read_ticket
from lab.store.plansets import SHIPPED, load_plans
from tests.fleet.rig import PARK, Fleet, counts, rows, ticket
from tests.sets import attempt, plan_set
from tests.toy import GRAPH, plan_files
from tests.world import write

PLANS = load_plans(SHIPPED / "ticket")
TWICE = [(1, "verify", "RED"), (2, "implement", "stalled")]
BLAMED = [*TWICE, (3, "diagnose", "TICKET"), (3, "escalate", "AUTO")]
ROOMY = {"kind": "consent", "ceiling": 9, "brief_sha256": "old"}
EDITED = {"kind": "consent", "cycle": 3, "opens": "begin", "cycles": 2, "brief_sha256": "new"}
REPAIRED = ROOMY | {"cycle": 2, "opens": "implement", "brief_sha256": "old"}


def told(*events):
    """A tuple is an attempt, and a dict a decision."""
    history = History()
    for event in events:
        is_decision = isinstance(event, dict)
        history = history.then(
            Decision("d", encode({"number": 1, **event})) if is_decision else attempt(*event)
        )
    return history


@pytest.mark.parametrize(
    ("events", "owed"),
    [
        (TWICE[:1], (2, "implement")),
        (TWICE, (3, "diagnose")),
        ([*TWICE, (3, "diagnose", "blocked")], (3, "diagnose")),
        ([*TWICE, (3, "diagnose", "CAPABILITY")], (3, "implement")),
        ([*TWICE, (3, "diagnose", "stalled")], (3, "implement")),
        (BLAMED, (3, None)),
        ([{"kind": "consent", "ceiling": 2}, *TWICE], (2, "escalate")),
        ([*TWICE, (3, "implement", "interrupted")], (3, "implement")),
        ([*TWICE, (3, "merge", "CONFLICT")], (3, "implement")),
        ([ROOMY, *TWICE, (3, "diagnose", "missing"), (3, "verify", "RED")], (4, "implement")),
        ([ROOMY, *TWICE, (3, "verify", "RED")], (4, "diagnose")),
        ([ROOMY, TWICE[0], REPAIRED, TWICE[1]], (3, "diagnose")),
        ([*BLAMED, EDITED, (3, "verify", "RED")], (4, "implement")),
        ([*BLAMED, EDITED, (3, "verify", "RED"), (4, "decide", "FAIL")], (5, "diagnose")),
    ],
)
def test_each_text_of_a_ticket_is_diagnosed_once_after_two_failures(events, owed):
    position = locate(PLANS, told(*events))
    assert (position.cycle, position.awaiting) == owed
    assert "diagnose" not in [rejection.phase for rejection in position.rejections]


def test_to_go_on_without_the_rewrite_takes_the_attempt_that_was_left():
    def opened(*events):
        return reopen(PLANS, told(*events), locate(PLANS, told(*events)), None, None)

    assert opened(*BLAMED) == {"cycle": 3, "opens": "implement", "cycles": 0}
    spent = [*BLAMED, (3, "implement", "missing"), (3, "escalate", "AUTO")]
    assert opened(*spent) == {"cycle": 4, "opens": "implement", "cycles": 1}


def test_resume_gives_all_its_cycles_after_the_ceiling_was_lowered_past_the_open_one():
    events = [*TWICE, {"kind": "consent", "ceiling": 1}, (3, "verify", "RED")]
    history = told(*events, (3, "escalate", "AUTO"))
    opened = reopen(PLANS, history, locate(PLANS, history), 2, None)
    position = locate(PLANS, told(*events, {"kind": "resume", **opened}))
    assert (position.cycle, position.ceiling) == (4, 5)


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("{juge: 2}", 'Did you mean "judge"'),
        ("{draft: 2}", "already has its place"),
        ("{judge: 0}", "1 or more"),
        ("{judge: }", "needs its number of failures"),
        ("judge", "must hold keys"),
    ],
)
def test_a_mistake_in_after_failures_is_named(value, said):
    with pytest.raises(LabError, match=said):
        plan_set(plan_files(f"after_failures: {value}\n{GRAPH}"))


WHOLE = """\
---
files: [a.py, b.py]
---
# Add

G1 [T1:pytest] `test_a.py`
G2 The help names it.

```var
I add 1 and 2. The sum is 3.
```
"""


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        ("# Add\n", "# Add two numbers\n\nBoth are whole.\n", []),
        ("G2 ", "G7 ", []),
        ("a.py, b.py", "b.py, a.py", []),
        (", b.py", "", ["changes `files` from [a.py, b.py] to [a.py]"]),
        ("files: [a.py, b.py]", "after: [x]", ["changes `after`", "b.py] to any file"]),
        ("]\n---", "]\ntests: existing\n---", ["changes `tests` from new to existing"]),
        ("G2 The help names it.", "", ['drops the gate G2 "The help names it."']),
        ("test_a.py", "test_a.py -k easy", ["drops the gate G1", "adds the gate G1"]),
        (" The sum is 3.", "", ['drops from the oath "The sum is 3"']),
        ("is 3.", "is 3. <!-- prose -->", ["drops from the oath"]),
        ("3.\n```", "3.", ["is no valid ticket: new.md:9: this fence is unclosed"]),
    ],
)
def test_the_lab_names_what_a_rewrite_does_to_the_header_gates_and_oath(tmp_path, old, new, found):
    write(tmp_path, {"old.md": WHOLE, "new.md": WHOLE.replace(old, new)})
    named = differences(read_ticket(tmp_path / "old.md"), tmp_path / "new.md")
    assert all(part in whole for part, whole in zip(found, named, strict=True))


def test_a_bad_ticket_parks_with_a_rewrite_that_only_a_person_adopts(world):
    script = {
        "a.implement": "v=unheard-of",
        "a.implement.3": PARK,
        "a.diagnose": "v=TICKET; table='G2 forbids G1'; grep ^G1 $OUT/a.diagnose.1.prompt "
        "> $LAB_ARTIFACT; echo >> $LAB_ARTIFACT",
    }
    fleet = Fleet(world, {}, script, settings="models: {implement: [small, small, large]}")
    write(fleet.folder, {"a.md": (text := ticket("a") + "G2 It makes no file.\n")})
    done = fleet.run("-yes")

    assert (done.code, counts(done)) == (4, {"a": ("parked", 2, 0)})
    row = rows(done)["a"]
    assert row["diagnosis"]["differences"] == ['drops the gate G2 "It makes no file."']
    assert "-G2 It makes no file." in (world.lab / row["report"]).read_text()
    assert (fleet.folder / "a.md").read_text() == text
    for words in (fleet.words[:-1], ("page", "-out", "-")):
        printed = world.cli(*words).out
        assert all(part in printed for part in ("G2 forbids G1", "drops the gate", "cp runs/"))

    assert world.shell(row["diagnosis"]["adopt"]).code == 5
    assert fleet.launches("a") == ["specify", "implement", "implement", "diagnose"]
    assert rows(fleet.run("-yes"))["a"]["diagnosis"]["rewrite"] is None
    assert fleet.launches("a")[4:] == ["specify", "implement"]
    assert "large" not in (fleet.out / "log").read_text()
    assert "G2 It makes" not in fleet.prompt("a", "implement", 3)
