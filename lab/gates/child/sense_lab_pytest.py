"""A pytest plugin that reports what was collected and how each test ended."""

import os
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from lab.gates.child.sense_lab_events import ORDERS, tell
else:
    from sense_lab_events import ORDERS, tell

_HERE = os.getcwd()
_root = [_HERE]


def _id(nodeid: str) -> str:
    """Relative to the folder, because a new configuration file can move pytest's root."""
    path, colons, name = nodeid.partition("::")
    return os.path.relpath(os.path.join(_root[0], path), _HERE) + colons + name


def pytest_configure(config: Any) -> None:
    _root[0] = str(getattr(config, "rootpath", None) or config.rootdir)
    names = (config.getini("python_functions"), config.getini("python_classes"))
    tell("configured", usual_names=names == (["test"], ["Test"]))


def pytest_collectreport(report: Any) -> None:
    tell("collector", id=_id(report.nodeid), outcome=report.outcome)


def pytest_deselected(items: Any) -> None:
    tell("deselected", ids=[_id(item.nodeid) for item in items])


@pytest.hookimpl(tryfirst=True)  # before xdist counts the items
def pytest_collection_finish(session: Any) -> None:
    tell("collected", ids=[_id(item.nodeid) for item in session.items])
    if ORDERS["only"] is not None:
        only = set(ORDERS["only"])
        session.items[:] = [item for item in session.items if _id(item.nodeid) in only]


def pytest_runtest_logreport(report: Any) -> None:
    is_subtest = hasattr(report, "context")
    if report.failed or (not is_subtest and (report.skipped or report.when == "call")):
        tell("test", id=_id(report.nodeid), outcome=report.outcome)
