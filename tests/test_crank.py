"""Properties of the crank, for any valid graph and any run of verdicts, outcomes and crashes."""

import json
import os
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from lab.core.position import Standing
from lab.core.record import REFUSALS, UNCHARGED
from lab.core.script import Cue
from lab.crank import Crank
from lab.store import lock
from lab.store.admission import Admission, write_admission
from lab.store.audit import audit
from lab.store.lab import Lab
from lab.turn.rehearsal import Actor
from tests.toy import plan
from tests.world import write


class Crash(BaseException):
    pass


@st.composite
def graphs(draw):
    phases = [f"p{n}" for n in range(draw(st.integers(1, 4)))]
    once = phases[: draw(st.integers(0, len(phases) - 1))]
    ends = st.sampled_from([*phases, *phases, "again", "again", "redo", "finish", "park"])
    routes = {}
    for phase, following in zip(phases, [*phases[1:], None], strict=True):
        routes[phase] = {"AUTO": following or draw(ends)}  # so that every phase is reachable
        for result in draw(st.lists(st.sampled_from(["YES", "NO", *REFUSALS]), unique=True)):
            routes[phase][result] = draw(ends)
    closing = draw(st.none() | st.sampled_from(phases[len(once) :]))
    advisers = [phase for phase in phases[len(once) + 1 :] if draw(st.booleans())]
    return {
        "once": once,
        "start": phases[len(once)],
        "ceiling": draw(st.integers(1, 3)),
        "tries": draw(st.integers(1, 2)),
        "redos": draw(st.integers(0, 2)),
        "at_ceiling": closing,
        "after_failures": {p: draw(st.integers(1, 2)) for p in advisers if p != closing},
        "by_hand": draw(st.lists(st.sampled_from(phases), max_size=1)),
        "routes": routes,
    }


class Unreliable(Actor):
    """Draws each result. It has only so many `mishaps`, which no graph bounds."""

    def __init__(self, data, mishaps=4):
        super().__init__()
        self.data, self.mishaps, self.launched = data, mishaps, []

    def launch(self, job, scratch):
        self.launched.append(job.plan.phase)
        routed = list(job.state.plans.graph.routes[job.plan.phase])
        mishaps = [*UNCHARGED, "crash", "crash after writing"] if self.mishaps else []
        result = self.data.draw(st.sampled_from([*routed * 6, *mishaps, *REFUSALS]))
        self.mishaps -= result in mishaps
        self.cue = Cue("AUTO" if "crash" in result else result, "")
        if result != "crash":
            done = super().launch(job, scratch)
        if "crash" in result:
            raise Crash
        return done


def lab_with(folder, graph):
    files = {"graph.yaml": json.dumps(graph)}
    for phase, routes in graph["routes"].items():
        files[f"{phase}.md"] = plan(phase, ", ".join(word for word in routes if word.isupper()))
    write(Path(folder, "plans/any"), files)
    lab = Lab(Path(folder))
    write_admission(lab, "demo", Admission(plans="any"))
    return lab


def summary(state):
    rejections = [rejection.file for rejection in state.position.rejections]
    records = [record.raw for record in state.history.events]
    return state.position._replace(rejections=rejections), records


@settings(max_examples=100)
@given(graphs(), st.booleans(), st.booleans(), st.data())
def test_any_night_stops_within_its_bound_and_keeps_a_true_ledger(
    graph, consent, is_one_command, data
):
    bound = graph["ceiling"] * (graph["redos"] + 1) * len(graph["routes"]) * graph["tries"]
    with tempfile.TemporaryDirectory() as folder, mock.patch("os.fsync"):
        lab, agent = lab_with(folder, graph), Unreliable(data)
        crank = Crank(lab, agent, consent=consent)
        goes_on = {
            Standing.ADVANCED,
            Standing.BLOCKED,
            Standing.INTERRUPTED,
            *[Standing.WAITING] * consent,
        }
        code, turn = Standing.ADVANCED, None
        while code in goes_on:
            launches = len(agent.launched)
            assert launches <= bound + 4
            try:
                with lock.hold(lab, "demo") if is_one_command else nullcontext():
                    turn = crank.advance("demo", turn)
            except Crash:
                turn = None
                continue
            code = turn.standing
            assert summary(turn.state) == summary(crank.read("demo"))
            assert not any(attempt.trespass for attempt in turn.state.history.attempts)
            assert len(agent.launched) == launches + 1 or code != Standing.ADVANCED
            assert len(list(lab.tree("demo").glob("attempts/*"))) == len(agent.launched)

        stopped = crank.advance("demo")
        assert (stopped.standing, stopped.attempt) == (code, None)
        assert [attempt.phase for attempt in stopped.state.history.attempts] == agent.launched
        assert consent or not set(agent.launched) & set(graph["by_hand"])
        assert audit(lab, "demo").problems == []

        expected, listdir = summary(stopped.state), os.listdir
        shuffle = data.draw(st.randoms(use_true_random=True))
        for path in lab.tree("demo").rglob("*"):
            os.utime(path, (0, shuffle.randrange(2**30)))
        with mock.patch("os.listdir", lambda p: shuffle.sample(n := listdir(p), len(n))):
            assert summary(crank.read("demo")) == expected
