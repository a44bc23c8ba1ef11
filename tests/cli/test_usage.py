import subprocess

import pytest

from lab.cli.dispatch import VERBS, run
from tests.toy import Toy, contents
from tests.world import BIN, write


@pytest.mark.parametrize(
    ("args", "code", "says"),
    [
        (("repo", "-shw", "demo"), 2, "Did you mean -show?"),
        (("repo", "demo", "--untl"), 2, "Did you mean --until?"),
        (("stauts",), 2, 'Did you mean "status"?'),
        (("repo",), 2, "name a repository"),
        (("repo", "-x"), 2, "no flag -x"),
        (("repo", "demo", "-wait"), 2, "-until"),
        (("repo", "demo", "-jobs", "2"), 2, "-all"),
        (("repo", "dem"), 1, 'Did you mean "demo"?'),
        (("why", "dmeo"), 1, 'Did you mean "demo"?'),
        (("pay", ".."), 1, "no repository"),
        (("status", "-lab", "lab.yaml"), 2, "not a folder"),
        (("status", "-lab", "absent"), 1, "does not exist"),
    ],
)
def test_a_slip_gets_one_line_with_the_remedy(world, args, code, says):
    write(world.lab, {"runs/demo/notes": "", "lab.yaml": ""})
    done = world.cli(*args)
    assert (done.code, says in done.err, done.out) == (code, True, ""), done
    assert done.err.count("\n") == 1


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        (
            "plans/toy/draft.md",
            "2m",
            "30",
            'draft.md:5: wall "30" has no unit. Write 30s, 30m or 30h.',
        ),
        ("plans/toy/graph.yaml", "ceiling: 2", "ceiling: 0", "graph.yaml:2: ceiling"),
        (
            "lab.yaml",
            "agents:",
            "agnets:",
            'lab.yaml:2: unknown key "agnets". Did you mean "agents"',
        ),
        (
            "lab.yaml",
            "agents:",
            "models: {drafft: x}\nagents:",
            'lab.yaml:2: there is no phase "drafft"',
        ),
    ],
)
def test_a_bad_file_is_named_with_its_line_and_nothing_is_launched(world, file, old, new, says):
    toy = Toy(world)
    (toy.lab / file).write_text((toy.lab / file).read_text().replace(old, new))
    before = contents(toy.lab)
    done = toy.turn()
    assert (done.code, says in done.err, done.json["standing"]) == (1, True, "error"), done
    assert contents(toy.lab) == before


def test_every_verb_has_help_with_an_example_and_exit_codes(world, capsys):
    for verb in VERBS:
        assert run([verb, "--help"]) == 0
        example, _, codes = (
            capsys.readouterr().out.partition("Example:")[2].partition("Exit codes:")
        )
        assert f"sense-lab {verb}" in example
        assert "usage" in codes
    listing = world.cli("-h").out
    assert all(verb in listing for verb in VERBS)


def test_version_and_flags_before_the_verb(world):
    assert world.cli("--version").out == world.cli("-version").out
    assert world.cli("--version").out.startswith("sense-lab 0.")
    write(world.home, {"runs/elsewhere/notes": ""})
    assert world.cli("-lab", world.home, "-json", "status").json["repo"] == "elsewhere"


def test_the_shell_completes_verbs_and_ids(world):
    write(world.lab, {"runs/demo/notes": "", "runs/other/notes": ""})

    def complete(*words):
        line = f"COMP_WORDS=({' '.join(words)}); COMP_CWORD={len(words) - 1}"
        script = f'eval "$(sense-lab completion bash)"; {line}; _sense_lab_completion sense-lab'
        return world.run("bash", "-c", script + '; echo "${COMPREPLY[@]}"').out.split()

    assert complete("sense-lab", "re") == ["repo", "resume", "rehearse"]
    assert complete("sense-lab", "why", "d") == ["demo"]


@pytest.mark.parametrize("args", [("status",), ("status", "-watch"), ("why", "demo"), ("-h",)])
def test_a_closed_pipe_is_no_error(world, args):
    write(world.lab, {"runs/demo/notes": ""})
    process = world.start(*args)
    process.stdout.close()
    assert (process.wait(60), process.stderr.read()) == (0, "")


def test_a_closed_pipe_does_not_stop_the_night(world):
    toy = Toy(world)
    process = toy.start("-until")
    process.stdout.close()
    process.stderr.close()
    assert process.wait(60) == 5


def test_show_loads_only_the_light_libraries(world):
    toy = Toy(world)
    toy.turn()
    argv = [BIN / "python", "-X", "importtime", "-m", "lab", "repo", "-show", "demo"]
    done = subprocess.run(argv, cwd=toy.lab, env=world.env, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 9
    assert "click" in loaded
    assert not loaded & {"rich", "psutil", "jinja2", "tree_sitter", "markdown_it", "dask"}
