import pytest

from lab.process import processes
from lab.process.command import Command
from lab.process.supervisor import supervise
from tests.world import is_alive


def shell(folder, line, wall=60):
    return Command(("sh", "-c", line), folder, {"PATH": "/usr/bin:/bin"}, wall, folder / "log")


def test_a_command_that_prints_and_exits_at_once_is_never_lost(tmp_path):
    endings = [supervise(shell(tmp_path, "echo x; exit 2")) for _ in range(50)]
    assert {(ending.how, ending.status) for ending in endings} == {("exited", 2)}
    assert (tmp_path / "log").read_text() == "x\n" * 50


def test_a_tick_can_dismiss_the_command(tmp_path):
    log = tmp_path / "log"
    ending = supervise(
        shell(tmp_path, "echo $$; exec sleep 300"), lambda _: log.exists() and bool(log.read_text())
    )
    assert ending.how == "dismissed"
    assert not is_alive(int(log.read_text()))


def test_a_tick_that_raises_leaves_nothing_running(tmp_path):
    log = tmp_path / "log"
    with pytest.raises(ZeroDivisionError):
        supervise(
            shell(tmp_path, "echo $$; exec sleep 300"),
            lambda _: log.exists() and log.read_text() and 1 / 0,
        )
    assert not is_alive(int(log.read_text()))


def test_without_a_subreaper_a_child_that_was_seen_is_still_ended(tmp_path, monkeypatch):
    monkeypatch.setattr(processes, "CAN_ADOPT", False)
    ending = supervise(shell(tmp_path, "bash -c 'set -m; sleep 300 & echo $!; sleep 2'"))
    assert ending.ok
    assert not is_alive(int((tmp_path / "log").read_text()))
