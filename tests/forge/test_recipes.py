"""actionlint accepts each workflow in the manual."""

import re

import pytest

from tests.forge.hosting import PROGRAMS
from tests.test_manual import PAGES, fences

ACTIONLINT = PROGRAMS / "actionlint"
RECIPES = [
    pytest.param(text, id=page.name)
    for page in PAGES
    for text in fences(page, "yaml")
    if re.search(r"(?m)^jobs:", text)
]
pytestmark = pytest.mark.forge


def test_the_manual_has_a_workflow():
    assert RECIPES


@pytest.mark.skipif(not ACTIONLINT.exists(), reason="needs actionlint: run `make test-forge`")
@pytest.mark.parametrize("recipe", RECIPES)
def test_actionlint_accepts_a_workflow(world, recipe):
    done = world.run(ACTIONLINT, "-", input=recipe)
    assert done.code == 0, done
