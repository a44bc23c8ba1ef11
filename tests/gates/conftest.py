import pytest

from tests import warm
from tests.gates.project import RIGHT, STEPS, TESTS, Project, python_with_pytest


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    python_with_pytest(folder)
    warm.serve_gates(folder / "bin/python")
    return folder / "bin/python"


@pytest.fixture
def project(world, python):
    def make(files=None):
        usual = {"calc.py": RIGHT, "tests/test_add.py": TESTS, "tests/steps.py": STEPS}
        wanted = usual | (files or {})
        return Project(world, {name: text for name, text in wanted.items() if text}, python)

    return make
