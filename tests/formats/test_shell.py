"""Which script a command starts."""

import pytest

from lab.formats.shell import scripts_in, scripts_of


@pytest.mark.parametrize(
    "line",
    [
        "./check.sh",
        "sh check.sh data.txt",
        "sh -e check.sh data.txt",
        "/bin/bash -eu -o pipefail ./check.sh",
        "dash -- check.sh",
        "A=1 B='x y' sh check.sh",
        "/usr/bin/env -i A=1 bash check.sh",
        "timeout -s KILL 10s ./check.sh data.txt",
        "nice -n 5 ./check.sh",
        "uv run ./check.sh",
        "some-wrapper --quiet sh -e check.sh",
        "exec sh check.sh",
        ". ./check.sh",
        "sh <check.sh",
        "cat check.sh | sh",
        "sh -ec 'true && sh check.sh'",
        "eval './check.sh now'",
        'sh -c "$(cat check.sh)"',
        'sh "$PWD/check.sh"',
        "sh $(pwd)/check.sh",
        'S=check.sh; sh "$S"',
        '"$SHELL" check.sh',
        "make build&&(sh check.sh 2>&1 | tail)",
        "if ! sh check.sh; then exit 1; fi",
        "cd sub && sh ../check.sh",
        "cd sub; cd ..; ./check.sh",
        "cd $(git rev-parse --show-toplevel) && sh check.sh",
        "(cd sub && true); sh check.sh",
        "flock x.lock ./check.sh",
        'test -z "$(sh check.sh 2>&1 || echo no)"',
        "test $# = 0 && sh check.sh # it's the one",
    ],
)
def test_a_script_is_found_however_it_is_started_and_its_data_is_not(line):
    found = set(scripts_in(line))
    assert "check.sh" in found and "data.txt" not in found


@pytest.mark.parametrize(
    ("line", "script"),
    [
        ("python3.12 -u -W error check.py lib.py", "check.py"),
        (".venv/bin/python -m checks.all lib.py", "checks/all.py"),
        ("node --env-file .env --require ./setup.js check.mjs lib.py", "check.mjs"),
        ("bundle exec ruby -I lib check.rb lib.py", "check.rb"),
        ("cd web && sh -e scripts/check.sh lib.py", "web/scripts/check.sh"),
        ('for each in checks/*.sh; do sh "$each"; done', "checks/*.sh"),
    ],
)
def test_each_interpreters_own_flags_are_passed_over(line, script):
    found = set(scripts_in(line))
    assert script in found and "lib.py" not in found


@pytest.mark.parametrize(
    "line",
    [
        "grep -q new check.sh",
        "shellcheck ./check.sh",
        "timeout 5 grep -c x check.sh",
        "sh -e lint.sh check.sh",
        "python -m json.tool check.sh",
        "./app < check.sh",
        "cat check.sh | wc -l",
        "sh -e bin/lint check.sh",
        "git grep -q bash check.sh",
        "python3 --version || grep -q new check.sh",
        "sh 'check.sh",
    ],
)
def test_a_file_that_is_only_given_is_no_script(line):
    assert "check.sh" not in set(scripts_in(line))


def test_an_argv_is_no_shell_line():
    assert list(scripts_of(["timeout", "60", "python3", "my script;.py", "out.txt"]))[1:] == [
        "my script;.py"
    ]
