"""The ledger_roundtrip check. It runs as a module of its own, so that it too has a wall."""

import sys
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from lab.formats import brief, counted
from lab.gates.report import Outcome
from lab.gates.site import Site
from lab.process.environment import own_argv
from lab.store.audit import audit_tree
from lab.store.files import names_in

_BROKEN, _EMPTY = 12, 3


def ledger_roundtrip(site: Site, _arguments: Sequence[str]) -> Outcome:
    folders = dict.fromkeys(root.resolve() / "runs" for root in (site.lab, site.folder))
    trees = [runs / name for runs in folders for name in sorted(names_in(runs))]
    trees = [tree for tree in trees if {"attempts", "decisions"} & set(names_in(tree))]
    vacuous = "nothing to check: no attempt record is in reach"
    if not trees:
        return Outcome("vacuous", vacuous)
    argv = (*own_argv(__name__), *map(str, trees))
    ran = evolve(site, folder=site.scratch, reach=None).run(argv, "sense-lab audit")
    if cut := ran.cut_short():
        return cut
    if ran.ending.status == _EMPTY:
        return ran.outcome("vacuous", vacuous)
    if ran.ending.status in (0, _BROKEN):
        return ran.outcome("pass" if ran.ending.ok else "fail", brief(ran.text.split("\n")[0], 400))
    return ran.outcome("error", f"the audit {ran.ended}")


def _main(trees: list[str]) -> int:
    findings = [audit_tree(Path(tree), artifacts=False) for tree in trees]
    problems = [problem for found in findings for problem in found.problems]
    records = sum(found.records for found in findings)
    held = f"{counted(records, 'record')} read and wrote back unchanged, and the chain holds"
    print("\n".join(problems) or held)
    return _BROKEN if problems else 0 if records else _EMPTY


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))
