"""Admitting a study's runs, and recording the consent to its design before any arm runs."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from lab.bench.study.changes import changes_in
from lab.bench.study.design import Design, Planned
from lab.bench.study.member import PLANS, SCENARIO_FILE, Provenance, home_of_study
from lab.bench.study.sources import clone_path
from lab.bench.study.terms import MINED
from lab.core.record import CONSENT, WITHDRAW
from lab.git.clone import bring, lacking, make_clone
from lab.git.command import Git
from lab.git.source import stored_source
from lab.process import signals
from lab.store import lock
from lab.store.admission import Admission
from lab.turn.admit import admit
from lab.turn.decisions import decide, holding
from lab.turn.request import Request
from lab.turn.setup import UNCACHED


def fill_clones(design: Design) -> list[str]:
    """Bring in its commits, and say what of them could not be had. Hold the study."""
    lab, lacks = design.lab, []
    # A kill may have cut short the bringing of any other.
    whole = _commits(run.scenario for run in design.runs)
    wanted = _commits(question.provenance for question in design.questions)
    for (repository, commit), stored in wanted.items():
        source, clone = stored_source(lab, stored), clone_path(lab, design.name, repository)
        if not clone.is_dir():
            lab.make_internal(home_of_study(design.name, repository))
            make_clone(lab, source, clone, commit)
        elif (repository, commit) not in whole or not Git(clone).commit_of(commit):
            bring(lab, source, clone, commit)
        lacks += lacking(clone, commit)
        signals.check()
    return list(dict.fromkeys(lacks))


def _commits(scenarios: Iterable[Provenance]) -> dict[tuple[str, str], str]:
    """The source of each, by its repository and its id."""
    return {
        (scenario.repository, commit): scenario.source
        for scenario in scenarios
        for commit in (scenario.pin, scenario.commit)
    }


def record_consent(design: Design, how: str) -> None:
    """Bring the ledgers into line with the design. Hold the study."""
    lab, changes = design.lab, changes_in(design)
    shared = design.terms | {
        "chosen_agent": design.chosen_agent,
        "amendment": 1 + max((run.amendment for run in design.runs), default=-1),
        "changes": changes,
        "finished": design.finished,
    }
    why = f"{how} ({'; '.join(changes)})." if changes else f"{how}."
    for planned in design.planned:
        run = design.by_key.get(planned.key)
        if run and run.is_live and run.terms["design"] == shared["design"]:
            continue
        repo = run.state.repo if run else _id_of(design.name, planned)
        with lock.hold(lab, repo), signals.deferred():
            if not run:
                asked = Request(repo, None, _admission(design, planned))
                admit(lab, asked, {SCENARIO_FILE: planned.question.text})
            with holding(lab, repo) as state:
                kept = {} if run else {"brief_sha256": sha256(planned.question.text).hexdigest()}
                decide(state, CONSENT, why, **shared, **planned.terms, **kept)
        signals.check()
    keys = {planned.key for planned in design.planned}
    for run in (run for run in design.live if run.key not in keys):
        with signals.deferred(), holding(lab, run.state.repo) as state:
            decide(state, WITHDRAW, "It is no longer part of its study.")
        signals.check()


def _id_of(study: str, planned: Planned) -> str:
    words = planned.question.provenance.name, planned.arm.subject
    plain = (re.sub(r"[^A-Za-z0-9_-]+", "-", word)[-30:] for word in words)
    return "+".join((study, *plain, planned.key[:8]))


def _admission(design: Design, planned: Planned) -> Admission:
    scenario = planned.question.provenance
    extra: dict[str, Any] = {"study": design.name, "key": planned.key}
    if scenario.origin == MINED:
        extra[UNCACHED] = True
    return Admission(
        scenario.source,
        scenario.commit,
        PLANS,
        planned.arm.agent,
        planned.arm.model,
        home_of_study(design.name, scenario.repository),
        SCENARIO_FILE,
        extra,
    )
