"""`init`: the files that a new lab starts from. Nothing is ever written over."""

import os
from collections.abc import Iterator
from pathlib import Path

from lab.store.files import copy, publish, shown, staging_folder
from lab.store.lab import Lab
from lab.store.plansets import load_plans, set_files


def start_lab(lab: Lab, plans: Path | None) -> Iterator[str]:
    """Says what was written and what was kept."""
    target = plans and lab.root / "plans" / plans.name
    if plans and target and not os.path.lexists(target):
        load_plans(plans)
    lab.runs.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(lab.settings_file):
        yield f"Kept {shown(lab.settings_file)}: it already exists."
    else:
        template = Path(__file__).with_name("starter.yaml").read_bytes()
        publish(lab.settings_file, template, lab.root / ".lab.yaml.new")
        yield f"Wrote {shown(lab.settings_file)}."
    if plans and target:
        yield _copy_set(plans, target)


def _copy_set(source: Path, target: Path) -> str:
    if os.path.lexists(target):
        return f"Kept {shown(target)}: it already exists."
    with staging_folder(target.with_name(f".{target.name}.new")) as staging:
        for name in set_files(source):
            copy(source / name, staging / name)
        staging.rename(target)
    return f"Wrote {shown(target)}. In this lab, the plan set {target.name} is now that copy."
