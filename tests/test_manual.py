"""The manual's commands work, and its links lead somewhere."""

import re
import shutil

import pytest

from tests.sets import problems_in
from tests.world import BIN, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# Six modules call `load`, and six more call those: enough for the offline author's question.
DEMO = {
    "store.py": "def load(key):\n    return key\n",
    **{
        f"reader{n}.py": f"from store import load\n\ndef read{n}():\n    return load({n})\n"
        for n in range(6)
    },
    **{
        f"view{n}.py": f"import reader{n}\n\ndef view{n}():\n    return reader{n}.read{n}()\n"
        for n in range(6)
    },
}


def fences(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [p for p in PAGES if fences(p, "sh")], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(world, page):
    shutil.move(world.repository(DEMO), world.root / "demo")
    script = "\n".join(fences(page, "sh"))
    script = re.sub(
        r"(?m)^(.*?) +# exits (\d+)$", r"code=0; \1 || code=$?; test $code = \2", script
    )
    if page.name == "README.md":  # every process of this one starts as it does for a user
        done = world.run("sh", "-exc", script)
    else:
        done = world.shell(f"set -ex\n{script}")
    assert done.code == 0, done


def test_make_run_ends_on_the_next_command_and_twice_is_harmless(world):
    if not shutil.which("make"):
        pytest.skip("needs make")
    shutil.copy(ROOT / "Makefile", world.lab)
    source = world.repository(DEMO, "it's $5 a day")
    make = ("make", "-s", "run", f"REPO={source}", f"VENV={BIN.parent}", "-o", f"{BIN.parent}/.run")
    first = world.run(*make)
    records = world.records(source.name)
    second = world.run(*make)
    assert (first.code, second.code, world.records(source.name)) == (0, 0, records)
    assert second.out in first.out
    assert world.run("sh", "-c", second.out.splitlines()[-1].removeprefix("Next: ")).code == 3


def test_the_readmes_settings_are_valid():
    [settings] = fences(ROOT / "README.md", "yaml")
    assert problems_in(settings.encode(), "README.md") == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
