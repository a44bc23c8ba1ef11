import shutil
import venv

from lab.bench.arms.searchpath import arm_path
from tests.world import write


def test_a_virtual_environment_that_holds_the_subject_still_works_without_it(world):
    home = world.root / "venv"
    venv.create(home, symlinks=True)
    write(home, {"bin/my-tool": "#!/bin/sh\n"})
    write(next(home.glob("lib/*/site-packages")), {"only_here.py": "print('found')\n"})
    path = arm_path(f"{home}/bin:/usr/bin", ["my-tool"], world.lab, world.tmp)
    assert shutil.which("my-tool", path=path) is None
    assert path.endswith(":/usr/bin")
    assert world.run("python", "-m", "only_here", env={"PATH": path}).out == "found\n"
