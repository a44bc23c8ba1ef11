"""The old tests that a change deletes, skips or weakens, as against merely renames or moves."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from lab.gates.change.bodies import Body, bodies_in
from lab.gates.change.forms import Change
from lab.gates.change.intests import answers_to
from lab.gates.report import FAILED, PASSED, RUN, SKIPPED, Loss, Results
from lab.gates.rule import state_of
from lab.git.revision import Revision

_ALIKE = 0.7
SOURCE = re.compile(r"\.(py|go|rs|[cm]?[jt]sx?)$")


class Spot(NamedTuple):
    """Where a test is written. `file` is from the work's folder."""

    file: str
    name: str

    @property
    def id(self) -> str:
        return f"{self.file}::{self.name}"

    def answers(self, test: str) -> bool:
        if self.file.endswith((".py", ".go", ".rs")):
            return answers_to(test, self.file, self.name)
        return test.endswith(self.name)


class Rewriting(NamedTuple):
    """What became of the old tests, by their text. `moved` gives the new spot of each."""

    losses: dict[Spot, Loss]
    moved: dict[Spot, Spot]


def written_at(commit: Revision, change: Change) -> dict[Spot, Body]:
    """In the files that the change touches."""
    names = (name for name in change.written if name.startswith(change.prefix))
    return {
        Spot(file.removeprefix(change.prefix), name): body
        for file, text in commit.read(filter(SOURCE.search, names)).items()
        for name, body in bodies_in(file, text, change.is_test(file)).items()
    }


def rewriting(old: Mapping[Spot, Body], new: Mapping[Spot, Body]) -> Rewriting:
    """An assertion that turns up anywhere else in the change is not lost."""
    fresh = {spot: body for spot, body in new.items() if spot not in old}
    moved = {}
    for spot in (spot for spot in old if spot not in new):
        if successor := _successor(spot, old[spot], fresh):
            moved[spot] = successor
    gained = sum((_keys(body) - _keys(old.get(spot)) for spot, body in new.items()), Counter[str]())
    for spot, successor in moved.items():
        gained -= _keys(old[spot]) & _keys(new[successor])
    losses = {}
    for spot, body in old.items():
        now = new.get(moved.get(spot, spot))
        missing = _keys(body) - _keys(now)
        missing, gained = missing - gained, gained - missing
        was = tuple(dict.fromkeys(each.shown for each in body.assertions if each.key in missing))
        if not now and body.is_test:
            losses[spot] = Loss(spot.id, "deleted")
        elif now and now.is_skipped and not body.is_skipped:
            losses[spot] = Loss(spot.id, "skipped")
        elif was and now and len(now.assertions) < len(body.assertions):
            losses[spot] = Loss(spot.id, "weakened", was)
        elif was:
            losses[spot] = Loss(spot.id, "rewritten", was)
    return Rewriting(losses, moved)


def silenced(base: Results, now: Results, written: Rewriting) -> Iterator[Loss]:
    """The tests that ran on the base and no longer do, unless their text says why."""
    if RUN in now.files:
        return
    before, after = (Counter(map(_stem, each.tests)) for each in (base, now))
    explained = [*written.moved]
    explained += [s for s, loss in written.losses.items() if loss.how in ("deleted", "skipped")]
    for test in (*base.ids(PASSED), *base.ids(FAILED)):
        state, stem = state_of(now, test), _stem(test)
        is_gone = state is None and after[stem] < before[stem]
        if (is_gone or state == SKIPPED) and not any(spot.answers(test) for spot in explained):
            yield Loss(test, "skipped" if state else "not run")
    # A skip must not hide behind a new name.
    for old, new in written.moved.items():
        if any(map(new.answers, now.ids(SKIPPED))) and any(map(old.answers, base.ids(PASSED))):
            yield Loss(new.id, "skipped")


def added(base: Results, now: Results, written: Rewriting) -> list[str]:
    """The new tests that pass. One that only has another name or place is not new."""
    gone = {_leaf(test) for test in base.tests if test not in now.tests}
    return [
        test
        for test in now.ids(PASSED)
        if state_of(base, test) is None and _leaf(test) not in gone
        if not any(spot.answers(test) for spot in written.moved.values())
    ]


def _successor(spot: Spot, body: Body, fresh: Mapping[Spot, Body]) -> Spot | None:
    def likeness(other: Spot) -> float:
        ours, theirs = _pairs(body.text), _pairs(fresh[other].text)
        return len(ours & theirs) / len(ours | theirs)

    # A test that is renamed so that no runner finds it is as good as deleted.
    peers = [other for other in fresh if fresh[other].is_test == body.is_test]
    if namesakes := [other for other in peers if _leaf(other.name) == _leaf(spot.name)]:
        return max(namesakes, key=likeness)
    best = max(peers, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


@cache
def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(("", *re.findall(r"\w+|\S", text), "")))


def _keys(body: Body | None) -> Counter[str]:
    return Counter(each.key for each in body.assertions) if body else Counter()


def _leaf(test: str) -> str:
    """A test's own name, with its parameters and without its file, module or class."""
    name, bracket, parameters = test.partition("[")
    return name.rpartition("::")[2] + bracket + parameters


def _stem(test: str) -> str:
    """The same for all cases of one test, wherever it is."""
    return re.split(r"[\[/]", _leaf(test))[0]
