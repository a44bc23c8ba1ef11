"""The offline agent as an arm of a mined study."""

import os
import shutil

import pytest

from lab.bench.arms.prompt import arm_prompt
from lab.bench.mining.question import framed
from lab.bench.offline.arm import ask_subject, command_for, search_text
from lab.bench.settings import read_subjects
from lab.formats.yaml import read_yaml
from tests.world import BIN, ROOT, write

FILES = {
    "shop/pay.py": "def pay(amount):\n    # The amount is in cents.\n    return net_of(amount)\n",
    "shop/frame.py": "change = source = places = function = 0\n",
    "tests/test_pay.py": "amount = 1\n",
    "README.md": "An amount.\n",
}


@pytest.mark.parametrize(
    ("hint", "words"),
    [
        ("Run `t callers SYMBOL -depth 2`.", ["callers", "pay", "-depth", "2"]),
        ("Run t find SYMBOL to see.", ["find", "pay"]),
        ("`t help`, or `t --format=JSON refs <name>`", ["--format=JSON", "refs", "pay"]),
        ("`t run -l LANG -p 'SYMBOL($$$ARGS)'`", ["run", "-l", "LANG", "-p", "pay($$$ARGS)"]),
        ('`t -p "def NAME($$$ARGS)"`', ["-p", "def pay($$$ARGS)"]),
        ("`t -p '$FUNC($A, $$$REST)'`", ["-p", "pay($A, $$$REST)"]),
        ("`t what's SYMBOL`", ["what's", "pay"]),
        ("Try `t find`.", ["find", "pay"]),
        ("It finds things.", ["pay"]),
    ],
)
def test_a_name_goes_where_the_hint_has_room_for_it(hint, words):
    assert command_for("pay", "t", hint) == ["t", *words]


@pytest.fixture
def kit(world, monkeypatch):
    """The folder for the subject, with this process placed as an arm is."""
    folder = world.root / "bin"
    folder.mkdir()
    monkeypatch.chdir(world.repository(FILES))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("Reject an amount", "reject, amount.\nshop/pay.py:1\nshop/pay.py:2\nshop/pay.py:3\n"),
        ("Round it\n\nnet_of gives a float.", "net_of.\nshop/pay.py:3\n"),
        ("Support `--dry-run`", "dry, run.\n"),
        ("Go faster", "go, faster.\n"),
    ],
)
def test_both_arms_look_for_the_words_of_the_message_in_the_source(kit, message, answer):
    write(kit, {"finder": '#!/bin/sh\ngit grep -nw "$2" | sort -r\n'})
    prompt = arm_prompt([framed(message)], "Run `finder uses SYMBOL`.")
    assert search_text(prompt) == f"Searched the text for: {answer}"
    assert ask_subject(prompt) == f"Asked finder about: {answer}"


def test_the_example_hint_gets_citations_from_ast_grep(kit):
    if not (program := shutil.which("ast-grep", path=BIN)):
        pytest.skip("ast-grep is not installed: it comes with the dev extra")
    (kit / "ast-grep").symlink_to(program)
    settings = read_yaml((ROOT / "examples/study/lab.yaml").read_text("utf-8"), "lab.yaml")
    hint = read_subjects(settings.fields(("agent", "subject", "subjects"), ()))["ast-grep"].hint
    answer = ask_subject(arm_prompt([framed("Reject an amount")], hint))
    assert answer.splitlines()[1:] == ["shop/pay.py:1", "shop/pay.py:3"]
