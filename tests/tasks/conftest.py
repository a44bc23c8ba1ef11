import pytest

from tests.tasks.rig import Desk


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
