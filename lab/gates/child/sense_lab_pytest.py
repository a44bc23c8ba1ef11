"""A pytest plugin that reports what was collected and how each test ended."""

import os
from typing import TYPE_CHECKING, Any
from unittest import TestCase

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


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: Any) -> None:
    """A `cache_dir` of the project's own would be in the work. No public call overrides it."""
    config._inicache["cache_dir"] = ORDERS["cache"]


def pytest_configure(config: Any) -> None:
    _root[0] = str(getattr(config, "rootpath", None) or config.rootdir)
    names = (config.getini("python_functions"), config.getini("python_classes"))
    tell("configured", usual_names=names == (["test"], ["Test"]))


def pytest_make_parametrize_id(val: Any) -> "str | None":
    """The base runs at another path, and pytest words an id otherwise once a value is long."""
    if isinstance(val, str) and val.startswith(_HERE + os.sep):
        return val[len(_HERE) + 1 :].encode("unicode_escape").decode()
    return None


def pytest_collectreport(report: Any) -> None:
    tell("collector", id=_id(report.nodeid), outcome=report.outcome)


def pytest_deselected(items: Any) -> None:
    tell("deselected", ids=[_id(item.nodeid) for item in items])


@pytest.hookimpl(tryfirst=True)  # before xdist counts the items
def pytest_collection_finish(session: Any) -> None:
    tell("collected", ids=[_id(item.nodeid) for item in session.items])
    if ORDERS["only"] is not None:
        only = set(ORDERS["only"])
        ids = {item: _id(item.nodeid) for item in session.items}
        session.items[:] = [item for item, id in ids.items() if {id, id.split("::")[0]} & only]
    _add_canary(session.items)


def _add_canary(items: "list[Any]") -> None:
    """A test that must fail. It joins a real module, so that the project's hooks find all usual."""
    for at in reversed(range(len(items) if hasattr(pytest.Function, "from_parent") else 0)):
        module = items[at].getparent(pytest.Module)
        if module:
            canary = pytest.Function.from_parent(module, name=ORDERS["canary"], callobj=_must_fail)
            # Nobody reads its report, and the usual style would parse unittest's source for it.
            vars(canary)["repr_failure"] = lambda failure: failure.getrepr(style="native")
            items.insert(at + 1, canary)
            return


def _must_fail() -> None:
    TestCase().assertEqual(1, 2)


def _is_canary(nodeid: str) -> bool:
    return ORDERS["canary"] in nodeid


def pytest_runtest_logstart(nodeid: str) -> None:
    if not _is_canary(nodeid):
        tell("begun", id=_id(nodeid))


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # before the canary's failure is counted
def pytest_runtest_logreport(report: Any) -> Any:
    is_subtest = hasattr(report, "context")
    if _is_canary(report.nodeid):
        # Under xdist a report comes by twice.
        if report.when == "call" and not hasattr(report, "heard"):
            tell("canary", outcome=report.outcome)
        report.outcome, report.longrepr, report.heard = "passed", None, True
    elif report.failed or (not is_subtest and (report.skipped or report.when == "call")):
        tell("test", id=_id(report.nodeid), outcome=report.outcome)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_report_teststatus(report: Any) -> Any:
    return ("", "", "") if _is_canary(report.nodeid) else None
