"""The rules of `env` and `pass_env`, and of what is masked."""

import os

import pytest

from lab.core.redact import redact, url_secrets
from lab.formats import LabError
from lab.process.environment import Variables, bound_to, child_environment, variables_of
from lab.store.settings import parse_settings
from tests.world import write


def variables(yaml):
    settings = parse_settings(yaml.encode(), "lab.yaml")
    settings.root.done()
    return variables_of(settings)


def test_values_are_as_typed_and_a_passed_one_wins_if_it_is_set(monkeypatch):
    monkeypatch.setenv("DB", "theirs")
    monkeypatch.delenv("UNSET", raising=False)
    env = "{DB: usual, UNSET: usual, N: 1.10, ON: yes, EMPTY: , PATH: 'bin:$PATH'}"
    found = variables(f"env: {env}\npass_env: [DB, UNSET]")
    assert found.values == {"DB": "theirs", "UNSET": "usual", "N": "1.10", "ON": "yes", "EMPTY": ""}
    assert found.path == ("bin",)


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("pass_env: [GH_TOKEN]", "forge's token"),
        ("pass_env: [GITHUB_TOKEN]", "forge's token"),
        ("pass_env: [GITEA_TOKEN]", "forge's token"),
        ("pass_env: [GH_ENTERPRISE_TOKEN]", "forge's token"),
        ("pass_env: [PIP_*]", "whole names"),
        ("pass_env: [DB=hunter2]", "whole names"),
        ("pass_env: [HOME]", "the lab's own"),
        ("env: {LAB_VERDICT: x}", "the lab's own"),
        ("env: {sk-hunter2: x}", "not a variable's name"),
        ("env: {DB: '${DB}'}", "not be expanded"),
        ("env: {PATH: '$PWD/bin:$PATH'}", "PWD would not be expanded"),
        ("env: {PATH: '$PATH:/opt/last'}", "only go in front"),
        ("env: {A: [1, 2]}", "one value"),
    ],
)
def test_what_cannot_be_set_is_refused_at_its_line(yaml, cause):
    with pytest.raises(LabError, match=f"lab.yaml:1:.*{cause}") as raised:
        variables(yaml)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        ("postgres://app:pw@db/app", "at postgres://app:pw@db/app", "at postgres://app:*@db/app"),
        ("pg://postgres:postgres@db", "postgres is down", "postgres is down"),
        ("https://me:s3cret%2Fword@host", "password=s3cret/word", "password=*"),
        ("http://a:x@one http://b:y@two", "//a:x@one //b:y@two", "//a:*@one //b:*@two"),
        ("http://localhost:8080/a@b", "http://localhost:8080/a@b", "http://localhost:8080/a@b"),
        ("app.settings.test-0123", "app.settings.test-0123", "app.settings.test-0123"),
    ],
)
def test_only_a_urls_password_is_masked(value, text, shown):
    assert redact(text, url_secrets(value)) == shown.replace("*", "[redacted]")


def test_the_nearest_installed_programs_come_first_and_committed_ones_never(tmp_path):
    def found(prefix, committed):
        folders = Variables(path=("bin",)).programs(tmp_path, prefix, committed)
        return " ".join(str(folder.relative_to(tmp_path)) for folder in folders)

    assert found("a/", ()) == "a/.venv/bin .venv/bin a/node_modules/.bin node_modules/.bin a/bin"
    (tmp_path / ".venv").symlink_to("tools")
    assert found("", {".venv", "node_modules", "node_modules/.bin"}) == "bin"


def test_an_agents_script_keeps_the_interpreter_that_the_user_has(tmp_path):
    write(tmp_path, {"agent": "#!/usr/bin/env -S python -u\n", "python": "#!/bin/sh\n"})
    python, agent = (os.fspath(tmp_path / name) for name in ("python", "agent"))
    assert bound_to(str(tmp_path), ["agent", "-x"]) == (python, "-u", agent, "-x")
    assert bound_to(str(tmp_path), ["./in-the-checkout"]) == ("./in-the-checkout",)


def test_rustup_is_found_from_a_phase_whose_home_is_thrown_away(tmp_path, monkeypatch):
    (tmp_path / ".rustup").mkdir()
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr(os, "environ", child_environment(tmp_path / "phase", Variables()))
    gates = child_environment(tmp_path / "room", Variables())
    assert gates["RUSTUP_HOME"] == str(tmp_path / ".rustup")
