import pytest

from lab.gates.checks import testcode

HELPERS = "def same(a, b):\n    assert a == b\ndef check_nothing():\n    check_nothing()\n"


@pytest.mark.parametrize(
    ("body", "asserts"),
    [
        ("assert f()", True),
        ("with pytest.raises(E): f()", True),
        ("mock.assert_called()", True),
        ("same(f(), 1)", True),
        ("f()", False),
        ("assert True", False),
        ("assert (f(), 'why')", False),
        ("return\n    assert f()", False),
        ("if False:\n        assert f()", False),
        ("check_nothing()", False),
    ],
)
def test_a_test_asserts_only_what_it_can_reach(body, asserts):
    files = {"t.py": f"{HELPERS}def test():\n    {body}\n".encode()}
    assert (not testcode.toothless(files.get, ["t.py::test[1]"])) == asserts


def test_only_names_that_pytest_is_sure_to_collect_are_read():
    text = (
        "@pytest.mark.slow\ndef test_a(): ...\n@pytest.fixture\ndef test_data(): ...\n"
        "class TestB:\n def test_b(self): ...\nclass Base:\n def test_c(self): ...\n"
        "class TestD:\n def __init__(self): ...\n def test_d(self): ...\n"
        "if WINDOWS:\n def test_e(): ...\n"
    )
    assert testcode.test_names(text.encode()) == ["test_a", "TestB::test_b"]
