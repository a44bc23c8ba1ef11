"""Seven tickets and a scripted agent, in a temporary folder: `make fleet-demo`.

Give it a folder that does not exist yet, and the lab and the repository stay there to look at.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from lab.git.command import Git

HERE = Path(__file__).parent
SCRIPTED = "SCRIPTED: no model is called and the costs are made up. The edits and gates are real."


def build(lab: Path, project: Path) -> None:
    """A lab with the tickets in it, and the repository that they are about."""
    shutil.copytree(HERE / "sprint", lab / "sprint")
    for name in ("lab.yaml", "agent.py"):
        shutil.copy(HERE / name, lab)
    shutil.copytree(HERE / "project", project, ignore=shutil.ignore_patterns("__pycache__"))
    for words in (("init", "-b", "main"), ("add", "-A"), ("commit", "-m", "Start the store")):
        Git(project)(*words)


def play(folder: Path) -> bool:
    def ends_with(code: int, *words: str) -> bool:
        print(f"\n$ sense-lab {' '.join(words)}", flush=True)
        argv = (sys.executable, "-P", "-m", "lab", *words)
        return subprocess.run(argv, cwd=folder / "lab", check=False).returncode == code

    build(folder / "lab", folder / "kv")
    fleet = ("fleet", "sprint", "-repo", "../kv")
    return (
        ends_with(9, *fleet, "-show")
        and ends_with(5, *fleet, "-jobs", "5", "-yes")
        and ends_with(0, "accept", "sprint")
    )


def main() -> int:
    if sys.argv[1:] and Path(sys.argv[1]).exists():
        sys.exit(f"{sys.argv[1]} exists. Name a new folder.")
    print(SCRIPTED)
    with tempfile.TemporaryDirectory(prefix="fleet-demo-") as temporary:
        went_well = play(Path(sys.argv[1] if sys.argv[1:] else temporary))
    print(f"\n{SCRIPTED}")
    if not sys.argv[1:]:
        print(f"Its folder is removed. To keep one: {sys.executable} {sys.argv[0]} FOLDER")
    return int(not went_well)


if __name__ == "__main__":
    sys.exit(main())
