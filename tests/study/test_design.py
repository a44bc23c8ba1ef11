"""From a study's file to its runs. Nothing is launched."""

import pytest

from lab.bench.study.changes import changes_in
from lab.bench.study.consent import fill_clones, record_consent
from lab.bench.study.design import design_of
from lab.bench.study.forecast import leaks
from lab.bench.study.member import StudyRun, latest, read_runs
from lab.bench.study.report import study_row
from lab.bench.study.terms import CHOSEN, WRITTEN, Analysis
from lab.formats import LabError
from lab.store.files import remove
from lab.store.lab import Lab
from lab.store.settings import load_settings
from tests.study.rig import GOLD, SOURCE, Study, scenario
from tests.world import write

START = "repo: ../sources/demo\nscenarios: scenarios\n"


def design(world, file="study.yaml"):
    lab = Lab(world.lab)
    return design_of(lab, load_settings(lab), str(world.lab / file), None, None)


def consent(world):
    made = design(world)
    fill_clones(made)
    record_consent(made, "in a test")


def provenances(world):
    return {each.provenance.name: each.provenance for each in design(world).questions}


@pytest.mark.parametrize(
    "text",
    [
        START,
        "repo: ../sources/demo/\nscenarios: ['*.yaml', scenarios/*, ./scenarios/s0.yaml]\n",
        f"{START}subjects: None, finder\nmetric: F1\nrepeats: '1'\nmargin: .05\nmine: 0\n",
        "\ufeff" + f"{START}subjects:\n- none\n- finder\n".replace("\n", "\r\n"),
    ],
)
def test_a_file_as_people_type_it_is_the_same_study(world, text):
    Study(world)
    write(world.lab, {"study.yaml": text.replace("'*.yaml'", "'**/*.yaml'")})
    made = design(world)
    assert (made.file.analysis, len(made.planned)) == (Analysis(("none", "finder")), 2)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "study.yaml:1: the study has no scenario"),
        (scenario(0), "is a scenario"),
        (f"{START}subject: finder", 'study.yaml:3: unknown key "subject". Did you mean "subjects"'),
        (f"{START}subjects: [none, fnder]", 'no subject "fnder". Did you mean "finder"?'),
        (f"{START}subjects: [finder]", "two subjects or more"),
        (f"{START}subjects: [none, finder, finder]", "has finder twice"),
        (f"{START}subjects: {{finder: {{command: [x]}}}}", "Define them in lab.yaml"),
        (f"{START}models: [a, a]", "has a twice"),
        (f"{START}metric: accuracy", "Use one of: f1, recall, precision"),
        (f"{START}margin: 5%", "Write a number below 1"),
        (f"{START}margin: 5", "Write a number below 1"),
        (f"{START}margin: -0.1", 'margin cannot be "-0.1"'),
        (f"{START}repeats: 0", "1 or more"),
        (f"{START}repeats: 99999", "at most 10,000"),
        (f"{START}commit: v9", 'has no commit "v9"'),
        ("repo: ../sources/demo\nscenarios: [scenario/*.yaml]", "2: no scenario matches"),
        ("repo: ../sources/dmeo\nscenarios: scenarios", '1: "../sources/dmeo" is no folder'),
        ("scenarios: scenarios", "it names no repository"),
        ("mine: 3", "`mine` needs a repository"),
        ("repo: ../sources/demo\nmine: 3", "gives 0 scenarios, not 3"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(world, text, said):
    Study(world)
    write(world.lab, {"study.yaml": text})
    with pytest.raises(LabError) as raised:
        design(world)
    assert said in str(raised.value)


def test_every_faulty_scenario_is_named_before_consent(world):
    Study(world, 0)
    leaky = scenario(1, steps=[{"prompt": "Look in m3.py."}])
    write(world.lab / "scenarios", {"a.yaml": scenario(0, gold=["pkg/m0.py:99"]), "b.yaml": leaky})
    with pytest.raises(LabError, match=r"(?s)a\.yaml.*not a line.*b\.yaml.*names the gold file"):
        design(world)


def test_a_scenario_may_name_its_repository_and_a_copy_counts_once(world):
    study = Study(world)
    other = world.repository(SOURCE, "elsewhere/demo")
    first = world.git(other, "rev-parse", "HEAD")
    world.commit(other, {"more.py": ""})
    far = scenario(0, repo="../../sources/elsewhere/demo", commit=first[:9])
    write(world.lab / "scenarios", {"t.yaml": far, "u.yaml": scenario(0, gold=GOLD[::-1])})
    head = world.git(study.source, "rev-parse", "HEAD")
    found = {name: (each.repository, each.commit) for name, each in provenances(world).items()}
    assert found == {"scenarios/s0.yaml": ("demo", head), "scenarios/t.yaml": ("demo-2", first)}
    assert "scenarios/u.yaml is the same scenario" in design(world).notes[0]


def test_one_from_the_loop_is_labelled_so_and_has_its_trees_commit(world):
    study = Study(world, 2)
    pin = world.git(study.source, "rev-parse", "HEAD")
    world.commit(study.source, {"more.py": ""})
    tree = {f"{n}/expand/scenario.yaml": scenario(n, anchor="v2") for n in (1, 2)}
    tree["repo.json"] = f'{{"source": "{study.source}", "commit": "{pin}"}}'
    write(world.lab / "runs/demo", tree)
    study.design(scenarios=["scenarios", "runs/demo/2/expand/scenario.yaml"])
    found = provenances(world)
    assert [each.origin for each in found.values()] == [WRITTEN, CHOSEN, CHOSEN]
    assert [each.commit == pin for each in found.values()] == [False, False, True]


def test_the_arms_of_a_pair_are_neighbours_in_an_order_that_is_mixed_and_repeats(world):
    Study(world, 30)
    planned = design(world).planned
    names = [each.question.provenance.name for each in planned]
    assert names[::2] == names[1::2] != sorted(names[::2])
    assert {each.arm.subject for each in planned[::2]} == {"none", "finder"}
    assert [each.key for each in planned] == [each.key for each in design(world).planned]


def test_before_any_result_a_scenario_can_be_edited_or_removed(world):
    Study(world, 3)
    consent(world)
    assert not design(world).needs_consent
    (world.lab / "scenarios/s0.yaml").unlink()
    write(world.lab, {"scenarios/s1.yaml": scenario(9), "scenarios/s2.yaml": f"{scenario(2)}\n"})
    assert changes_in(design(world)) == [
        "1 scenario edited (s9)",
        "1 scenario removed with no result (s0)",
    ]
    consent(world)
    made = design(world)
    assert (made.needs_consent, len(made.live), len(made.runs)) == (False, 4, 8)
    assert study_row(made.lab, made.runs, latest(made.runs)).notes == []


def pretend_results(monkeypatch, world):
    """For the runs that there are by now."""
    keys = {run.key for run in design(world).runs}
    verdicts = property(lambda run: ["SCORED"] if run.key in keys else [])
    monkeypatch.setattr(StudyRun, "verdicts", verdicts)


@pytest.mark.parametrize(
    ("edits", "names"),
    [
        ([{"s0": scenario(1), "s1": None}], ["s1", "s0"]),
        ([{"s0": scenario(1)}], ["s1", "s0"]),
        ([{"s0": None, "s1": scenario(1, name="s0")}], ["scenarios/s1.yaml", "s0"]),
        ([{"s0": scenario(9, name="s0")}, {"s0": None}], ["s1", "s0"]),
    ],
)
def test_no_edit_drops_a_scenario_that_has_had_a_result(world, monkeypatch, edits, names):
    Study(world, 2)
    consent(world)
    pretend_results(monkeypatch, world)
    for files in edits:
        for name, text in files.items():
            path = world.lab / f"scenarios/{name}.yaml"
            path.unlink()
            if text:
                path.write_text(text)
        consent(world)
    made = design(world)
    found = [(each.provenance.name, each.provenance.has_left) for each in made.questions]
    assert (found, made.needs_consent) == (list(zip(names, (False, True), strict=True)), False)


def test_a_repository_that_moved_keeps_its_runs_and_a_namesake_does_not_get_them(world):
    study = Study(world)
    consent(world)
    other = world.repository(SOURCE | {"more.py": ""}, "other/demo")
    write(world.lab, {"scenarios/a.yaml": scenario(1, repo=str(other))})
    (world.root / "moved").mkdir()
    study.design(repo=str(study.source.rename(world.root / "moved/demo")))
    assert changes_in(design(world)) == ["1 scenario added (s1)"]
    assert provenances(world)["s1"].commit == world.git(other, "rev-parse", "HEAD")


def test_gold_that_is_in_the_arms_checkout_is_pointed_out(world):
    study = Study(world, scenarios=["../sources/demo/s.yaml"])
    world.commit(study.source, {"s.yaml": scenario(0)})
    assert ["every arm can read its gold" in note for note in design(world).notes] == [True]


def test_a_study_that_lacks_a_ledger_is_not_whole(world):
    Study(world)
    consent(world)
    remove(min((world.lab / "runs").glob("study+*")))
    lab = Lab(world.lab)
    runs = read_runs(lab, "study", load_settings(lab))
    assert study_row(lab, runs, latest(runs)).standing == "waiting"
    assert design(world).needs_consent
    assert changes_in(design(world)) == ["no ledger was found for 1 run"]


def test_another_file_of_the_same_name_is_not_taken_for_an_edit(world):
    Study(world)
    consent(world)
    write(world.lab, {"other/study.yaml": START.replace(": ", ": ../")})
    with pytest.raises(LabError, match="is taken by the study"):
        design(world, "other/study.yaml")


def test_a_subjects_script_is_hashed_and_a_program_that_every_arm_has_is_pointed_out(world):
    study = Study(world, subjects=["none", "finder", "other"])
    subjects = {"finder": ["sh", "./bin/finder", "./lab.yaml"], "other": ["cat"]}
    study.configure(subjects={key: {"command": argv} for key, argv in subjects.items()})
    made = design(world)
    programs = {each.arm.subject: list(each.arm.programs) for each in made.planned}
    assert programs == {"none": [], "finder": ["sh", "finder"], "other": ["cat"]}
    assert ["`name: cat`" in leak for leak in leaks(made)] == [True]
