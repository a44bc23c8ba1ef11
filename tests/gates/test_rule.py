import pytest

from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, UNREPORTED, Results
from lab.gates.rule import Seen, frozen_state, lost, own_failures, ruling, state_of

TABLE = {
    "it still passes": (Seen(PASSED, PASSED, PASSED), "fine"),
    "it now fails": (Seen(PASSED, FAILED, FAILED), "regression"),
    "it is now skipped": (Seen(PASSED, SKIPPED, SKIPPED), "regression"),
    "it is gone": (Seen(PASSED, None, None), "regression"),
    "it never ends": (Seen(PASSED, UNREPORTED, UNREPORTED), "regression"),
    "changed, and its old form fails": (Seen(PASSED, PASSED, FAILED, touched=True), "suspect"),
    "changed into a skip": (Seen(PASSED, SKIPPED, FAILED, SKIPPED, touched=True), "suspect"),
    "removed, and its old form fails": (Seen(PASSED, None, FAILED, touched=True), "suspect"),
    "removed from a source file": (Seen(PASSED, None, None, touched=True), "suspect"),
    "its data was changed to let it pass": (Seen(PASSED, PASSED, FAILED), "suspect"),
    "changed, and both forms pass": (Seen(PASSED, PASSED, PASSED, touched=True), "fine"),
    "removed, and its old form passes": (Seen(PASSED, None, PASSED, touched=True), "fine"),
    "an old skip": (Seen(SKIPPED, SKIPPED), "excused"),
    "an old skip that a gate names": (Seen(SKIPPED, SKIPPED, named=True), "excused"),
    "an old skip that now runs and fails": (Seen(SKIPPED, FAILED), "excused"),
    "an old failure": (Seen(FAILED, FAILED), "excused"),
    "an old failure that a gate names": (Seen(FAILED, FAILED, named=True), "red"),
    "a named old failure that is now skipped": (Seen(FAILED, SKIPPED, named=True), "red"),
    "an old failure that is mended": (Seen(FAILED, PASSED, named=True), "fine"),
    "new, and passes": (Seen(None, PASSED, freeze=FAILED), "fine"),
    "new, and fails": (Seen(None, FAILED, freeze=FAILED), "red"),
    "new, and gone since freeze": (Seen(None, None, freeze=FAILED), "red"),
    "new, and skipped since freeze": (Seen(None, SKIPPED, freeze=FAILED), "red"),
    "new, and skipped at freeze too": (Seen(None, SKIPPED, freeze=SKIPPED), "excused"),
    "skipped, and unloaded at freeze": (Seen(None, SKIPPED, freeze=UNREPORTED), "suspect"),
    "the same, written with a skip": (
        Seen(None, SKIPPED, None, UNREPORTED, may_skip=True),
        "excused",
    ),
    "changed, and its new form fails": (Seen(PASSED, FAILED, PASSED, touched=True), "red"),
    "an old failure that was changed": (Seen(FAILED, FAILED, touched=True), "red"),
    "an old skip that was switched on": (Seen(SKIPPED, FAILED, touched=True), "red"),
}


@pytest.mark.parametrize("row", TABLE)
def test_the_ruling_on_one_test(row):
    seen, expected = TABLE[row]
    assert ruling(seen) == expected


def test_a_test_shares_the_state_of_a_file_that_did_not_load():
    results = Results({"a.py::one": SKIPPED}, {"a.py": PASSED, "b.py": FAILED, "c.py": SKIPPED})
    ids = ("a.py::one", "a.py::absent", "b.py::one", "c.py::one")
    assert [state_of(results, test) for test in ids] == [SKIPPED, None, FAILED, SKIPPED]
    assert [frozen_state(results, test) for test in ids[2:]] == [UNREPORTED, SKIPPED]


def test_a_case_is_lost_only_if_there_are_fewer():
    then = Results(dict.fromkeys(("at[0x1]", "n[1]", "n[2]", "plain"), PASSED))
    now = Results(dict.fromkeys(("at[0x2]", "n[1]"), PASSED))
    assert lost(then, now) == ["n[2]", "plain"]


def test_at_freeze_only_the_tickets_own_failures_count():
    base = Results({"a::old": FAILED, "a::changed": PASSED, "a::broken": PASSED})
    frozen = Results(dict.fromkeys((*base.tests, "a::new"), FAILED), {"b": FAILED, RUN: FAILED})
    found = own_failures(base, frozen, lambda test, _: test == "a::changed")
    assert found == ["a::changed", "a::new", "b", RUN]
