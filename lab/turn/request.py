"""What a name means in a lab, and what it would launch. For `-show` too, so nothing writes."""

from typing import NamedTuple

from lab.agents.access import require_price
from lab.agents.settings import agent_named
from lab.formats import LabError
from lab.git.source import Source, find_source, stored_source
from lab.store.admission import Admission, read_admission
from lab.store.files import shown
from lab.store.inflight import read_inflight
from lab.store.job import Job, next_job
from lab.store.lab import Lab, id_fault
from lab.store.ledger import spares
from lab.store.plansets import DEFAULT, set_folder, stored_form
from lab.store.settings import Settings
from lab.store.state import State, read_state


class Request(NamedTuple):
    """A repository by its id. `source` and `admission` are set if it is still to be admitted."""

    repo: str
    source: Source | None = None
    admission: Admission = Admission()

    def state(self, lab: Lab, settings: Settings) -> State:
        """Where it stands, or would stand once admitted."""
        return read_state(lab, self.repo, settings, as_if=self.admission if self.source else None)


def request(
    lab: Lab,
    name: str,
    repo: str | None = None,
    plans: str | None = None,
    agent: str | None = None,
    model: str | None = None,
) -> Request:
    plans = stored_form(lab, plans) if plans is not None else None
    if repo in (None, name) and lab.has(name):
        return _admitted(lab, name, plans)
    source = source_named(lab, name)
    repo = source.default_id if repo is None else repo
    if wrong := id_fault(repo):
        raise LabError(f"{repo!r} cannot be an id: {wrong}. Choose another with -id.")
    if lab.has(repo) and (taken := admission_of(lab, repo).source):
        if stored_source(lab, taken).identity != source.identity:
            raise LabError(
                f'the id "{repo}" is taken by {shown(taken)}. '
                f"Give {shown(source.public)} another with -id."
            )
        return _admitted(lab, repo, plans)
    from lab.git.clone import inspect  # only now: `-show` of a known repository needs no git

    inspect(source)
    return Request(
        repo, source, Admission(source.stored(lab), None, plans or DEFAULT, agent, model)
    )


def source_named(lab: Lab, name: str) -> Source:
    known = admission_of(lab, name).source if lab.has(name) else None
    return stored_source(lab, known) if known else find_source(lab, name)


def admission_of(lab: Lab, repo: str) -> Admission:
    return read_admission(spares(lab, repo) if read_inflight(lab, repo) else lab.tree(repo))


def _admitted(lab: Lab, repo: str, plans: str | None) -> Request:
    used = admission_of(lab, repo).plans if plans else ""
    if plans and set_folder(lab, used).resolve() != set_folder(lab, plans).resolve():
        raise LabError(
            f"{repo} was admitted with the plan set {used}, and its records follow that graph. "
            f"To use {plans}, admit it again under another -id."
        )
    return Request(repo)


def preview(state: State, agent: str | None = None, model: str | None = None) -> Job | None:
    """The launch that is owed, if there is one and no other crank is at it."""
    if state.running or not state.position.owes:
        return None
    job = next_job(state, agent, model)
    require_fit(job)
    return job


def require_fit(job: Job) -> None:
    agent = agent_named(job.state.settings, job.agent)
    if job.plan.uses_agent:
        require_price(agent, job.model, job.state.settings)
