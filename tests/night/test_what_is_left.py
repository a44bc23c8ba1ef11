"""Artifacts, verdicts and output as agents really leave them."""

import resource

import pytest

from lab.formats import limits
from tests.toy import Toy, contents
from tests.world import BIN, write

SECRET = 'made-up/"key"-0123456789'


def capped(which, amount):
    return {"preexec_fn": lambda: resource.setrlimit(which, (amount, amount))}


@pytest.mark.parametrize(
    ("script", "code", "cause"),
    [
        ('verdict DONE; : > "$LAB_ARTIFACT"', 7, "is empty"),
        ('verdict DONE; mkdir "$LAB_ARTIFACT"', 7, "is a folder"),
        ('verdict DONE; ln -s "$PWD/a.txt" "$LAB_ARTIFACT"', 7, "is a link"),
        ('verdict DONE; mkfifo "$LAB_ARTIFACT" "$LAB_USAGE"', 7, "is a pipe"),
        ('echo x > "$LAB_ARTIFACT"; mkfifo "$LAB_VERDICT"', 6, "is a pipe"),
        ('behave; mv "$OUT" "$MARKS/out"; ln -s "$MARKS/out" "$OUT"', 6, "is absent"),
        ("behave; kill -SEGV $$", 7, "signal 11"),
        ("echo out of ideas >&2; exit 3", 7, "status 3 and no verdict: out of ideas"),
        ("""echo '{"type": "system"}'; exit 3""", 7, "status 3 and no verdict."),
        ("LAB_CYCLE=2; behave", 6, 'cycle "2"'),
        ("behave; exit 3", 0, "DONE"),
    ],
)
def test_the_outcome_follows_from_the_disk(world, script, code, cause):
    done = Toy(world, script).turn()
    assert (done.code, cause in done.json["because"]) == (code, True), done


def test_a_verdict_from_an_earlier_try_does_not_count(world):
    toy = Toy(world, 'if once; then verdict DONE; else echo x > "$LAB_ARTIFACT"; fi')
    assert toy.turn().code == 7
    toy.resume()
    assert toy.turn().code == 6


@pytest.mark.parametrize(
    "make",
    [
        'open(path, "w").truncate(2**31)',
        'open(path, "w").write("[" * 4_000_000)',
        """open(path, "w").write('{"a":' * 100 + "1" + "}" * 100)""",
    ],
)
def test_a_verdict_past_a_limit_is_refused_under_a_cap_on_memory(world, make):
    toy = Toy(world, f'behave; {BIN}/python "$LAB/make.py" "$LAB_VERDICT"')
    write(toy.lab, {"make.py": f"import sys\npath = sys.argv[1]\n{make}"})
    done = toy.turn(**capped(resource.RLIMIT_AS, 400 * limits.MIB))
    assert (done.code, "the limit of" in done.json["because"]) == (6, True), done


def test_endless_output_fills_neither_memory_nor_the_disk_and_keeps_its_end(world):
    toy = Toy(world, "echo first; yes | head -c 500000000; echo last; behave")
    assert toy.turn(**capped(resource.RLIMIT_AS, 400 * limits.MIB)).code == 0
    log = (toy.tree / "1/draft/stdout").read_bytes()
    assert len(log) < limits.LOG_HEAD_BYTES + limits.LOG_TAIL_BYTES + 100
    assert (log[:6], log[-5:], b"truncated" in log) == (b"first\n", b"last\n", True)


def test_a_prompt_of_megabytes_arrives_whole_and_need_not_be_read(world):
    toy = Toy(world, 'in_phase judge && mark size "$(wc -c)"; behave')
    for phase in ("draft", "judge"):
        with (toy.lab / f"plans/toy/{phase}.md").open("a") as file:
            file.write("Keep {{ this }} and $THAT.\n" * 200_000)
    assert toy.turn("-until").code == 5
    assert int(toy.marked("size")) == (toy.tree / "1/judge/prompt").stat().st_size > 5_000_000


def test_a_credential_is_stored_nowhere_even_if_the_agent_prints_it(world):
    leak = (
        "import json, os, sys, time\n"
        "key, env = os.environ['MY_KEY'], os.environ\n"
        "print(key[:9], end='', flush=True); time.sleep(0.1); print(key[9:])\n"
        "print(key, file=sys.stderr)\n"
        "open(env['LAB_ARTIFACT'], 'w').write(key)\n"
        "open(env['HOME'] + '/login', 'w').write(key)\n"
        "said = dict(phase='judge', repo='demo', cycle=1, verdict='FAIL', table=key, anchor=key)\n"
        "open(env['LAB_VERDICT'], 'w').write(json.dumps(said))\n"
    )
    toy = Toy(
        world,
        f'if in_phase judge && once; then {BIN}/python "$LAB/leak.py"; else behave; fi',
        agent="credentials: [MY_KEY]",
    )
    write(toy.lab, {"leak.py": leak})
    done = toy.turn("-until", env={"MY_KEY": SECRET})
    assert (done.code, "0123456789" in done.text) == (5, False)
    assert [
        path
        for path, data in contents(world.root).items()
        if b"0123456789" in (data or b"") and ".git" not in path
    ] == []
    assert toy.read("1/judge/stdout") == "[redacted]\n"
    assert "[redacted]" in toy.read("2/draft/prompt")
    assert world.cli("audit").code == 0


def test_an_agent_cannot_send_escape_sequences_to_the_terminal(world):
    table = r"a\\u001b]0;title\\u0007 \\u009b2J\\r\\ud800 b"
    toy = Toy(
        world,
        f"""in_phase draft && say DONE "{table}" || {{ printf '\\033[2Jboo' >&2; exit 1; }}""",
    )
    outputs = [world.cli("repo", "-until", toy.source, "-plans", "toy")]
    outputs += [world.cli(*args) for args in (("why", "demo"), ("status",), ("logs", "demo"))]
    assert "title" in outputs[0].out
    assert "boo" in outputs[1].out
    assert not set("".join(done.text for done in outputs)) & set("\x1b\x07\x9b\r")
