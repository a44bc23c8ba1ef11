"""Plans, graph.yaml and lab.yaml as people save them."""

import pytest

from lab.agents.settings import agent_named
from lab.cli.verb import settings_of
from lab.formats import LabError, limits
from lab.store.lab import Lab
from lab.store.plansets import load_plans
from tests.toy import plan_files
from tests.world import write

SETTINGS = """\
agent: mine
model: 4.10
budget_usd: 40
agents:
  mine:
    command: [./agent]
    credentials: [MY_KEY]
    env: {ANSWER: NO}
"""
FILES = {**plan_files(wall="30m"), "lab.yaml": SETTINGS}
LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)


def meaning(folder, files):
    write(folder, files)
    plans, settings = load_plans(folder), settings_of(Lab(folder))
    values = [v._replace(sha256="", places={}) for v in (plans.graph, *plans.plans.values())]
    agent = agent_named(settings, None)._replace(where="")
    return values, agent, settings.model, settings.budget_usd


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: "\n  \n" + text,
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: text.replace("30m", "30 min"),
        lambda text: text.replace("30m", "0.5 Hours"),
        lambda text: (
            text.replace("[ship]", "ship")
            .replace("[DONE]", "DONE")
            .replace("[MY_KEY]", "MY_KEY")
            .replace("[./agent]", "./agent")
        ),
        lambda text: text.replace("ceiling: 2", "ceiling: '2'").replace(": 40", ": $40"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, save):
    saved = {name: save(text) for name, text in FILES.items()}
    assert meaning(tmp_path / "saved", saved) == meaning(tmp_path / "clean", FILES)


def test_scalars_stay_as_typed(tmp_path):
    _, agent, model, _ = meaning(tmp_path, FILES)
    assert (model, agent.env) == ("4.10", {"ANSWER": "NO"})


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("draft.md", "wall:", "wal:", 'draft.md:5: unknown key "wal". Did you mean "wall"?'),
        ("draft.md", "wall: 30m", "", 'draft.md:2: the header has no "wall"'),
        ("draft.md", "30m", "0s", 'draft.md:5: wall "0s" leaves no time'),
        ("draft.md", "30m", "30m\nwall: 1h", 'draft.md:6: "wall" is also on line 5'),
        ("draft.md", "30m", "30m\nrejects: [FAIL]", 'draft.md:6: "FAIL" is not in emits'),
        ("draft.md", "30m", "30m\nrun: make all", "draft.md:6: run is an argv"),
        ("draft.md", "draft.md", "../x.md", 'draft.md:3: "../x.md" is not a plain file name'),
        ("draft.md", "draft.md", "stdout", 'draft.md:3: the lab keeps its own "stdout"'),
        ("draft.md", "\n---\n", "\n", "draft.md:1: the header never ends"),
        ("draft.md", "[DONE]", "[DONE, STUCK]", "graph.yaml:5: draft emits STUCK"),
        ("judge.md", "reads: draft.md", "reads: ship.md", "judge.md:6: no earlier phase writes"),
        ("graph.yaml", "DONE: judge", "DONE: juge", 'graph.yaml:5: DONE names "juge"'),
        ("graph.yaml", "DONE: judge", "DONE: judge, X: park", "graph.yaml:5: draft never emits X"),
        ("graph.yaml", "PASS: ship", "PASS: finish", "graph.yaml:7: ship is unreachable"),
        ("graph.yaml", "ceiling: 2", "ceiling: true", "graph.yaml:2: ceiling cannot be"),
        ("graph.yaml", "start: draft", "", 'graph.yaml:2: the file has no "start"'),
        ("graph.yaml", "  ship", "\tship", "graph.yaml:7: this is not valid YAML"),
        ("lab.yaml", "agent: mine", "agent: mien", 'lab.yaml:1: there is no agent "mien"'),
        ("lab.yaml", "40", "-1", "lab.yaml:3: budget_usd cannot be"),
        ("lab.yaml", "40", ".nan", "lab.yaml:3: budget_usd cannot be"),
        ("lab.yaml", "MY_KEY", "sk-pasted-value", "lab.yaml:7: this is not a variable's name"),
        ("lab.yaml", "agent: mine", LAUGHS, "once aliases are expanded"),
        ("lab.yaml", "4.10", "&a [*a]", "lab.yaml:2: *a names no anchor"),
        ("lab.yaml", "4.10", "[" * 100_000, "lab.yaml:2: nested past the limit"),
        ("lab.yaml", "4.10", "\n" + "- " * 100, "lab.yaml:3: nested past the limit"),
        ("draft.md", "Do", "x" * limits.PLAN_BYTES, "over the limit"),
    ],
    ids=range(26),
)
def test_a_mistake_is_refused_once_with_its_file_and_line(tmp_path, file, old, new, says):
    with pytest.raises(LabError) as refusal:
        meaning(tmp_path, FILES | {file: FILES[file].replace(old, new)})
    [problem] = refusal.value.problems
    assert says in problem
    assert "sk-pasted" not in problem


def test_text_in_another_encoding_is_refused_with_its_line(tmp_path):
    with pytest.raises(LabError, match=r"lab\.yaml:9: this is not UTF-8"):
        meaning(tmp_path, FILES | {"lab.yaml": (SETTINGS + "# café\n").encode("cp1252")})
