"""The offline agent as the author of a question, and of the task around it."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from attrs import evolve

from lab.bench.index.repo_map import RepoMap
from lab.bench.scenario import FEWEST_FILES, GoldRow, Scenario, ScenarioStep, as_yaml, load_scenario
from lab.formats import counted
from lab.store.protocol import Verdict

_GOOD_ROWS, _MOST_ROWS = 40, 1000
_TESTS = re.compile(r"(?i)(^|[/_.])(tests?|specs?|examples?|fixtures|vendor)[/_.]")
# A plain word such as "get" is also the name of many a library's method.
_COMPOUND = re.compile(r"_|[a-z0-9][A-Z]|^[A-Z]")


# A verdict, and the text of its artifact.
Done = tuple[Verdict, str]


def author(prompt: str) -> Done | None:
    if not (index := _given(prompt, "index.json")):
        return None
    repo = RepoMap(json.loads(index.read_bytes()))
    rejected = set(re.findall(r"^Anchor: (.+)$", prompt, re.MULTILINE))
    ranked = [(rank, name) for rank, name in _candidates(repo) if name not in rejected]
    if not ranked:
        table = (
            f"None of the {counted(len(repo.homes), 'name')} in the index"
            f"{', less those already rejected,' if rejected else ''} has callers that are "
            f"themselves called from {FEWEST_FILES} or more files."
        )
        return Verdict("NO-ANCHOR", table), f"# {table}\n"
    anchor = min(ranked)[1]
    gold = {
        call[:2]: GoldRow(call.path, call.line, f"calls {call.callee}, which calls {anchor}")
        for call in repo.calls_at(anchor, 2)[0]
    }
    question = (
        f"Some functions and classes call `{anchor}` directly. List every line that calls one of "
        "those, as path:line. Go by name alone, and leave out a caller whose name is defined in "
        "more than one file."
    )
    scenario = Scenario(
        f"indirect-dependants-of-{anchor}",
        anchor,
        f"What a change to {anchor} would reach at one remove: the callers of its callers.",
        (ScenarioStep("dependants", question),),
        tuple(gold.values()),
    )
    table = (
        f"The callers of the callers of {anchor}: {counted(len(gold), 'line')} in "
        f"{len(scenario.gold_files)} files, by the index. "
        f"It ranks first of {counted(len(ranked), 'untried anchor')}."
    )
    return Verdict("DRAFT", table, anchor), as_yaml(scenario)


def expand(prompt: str) -> Done | None:
    if not (path := _given(prompt, "scenario.draft.yaml")):
        return None
    draft = load_scenario(path)
    steps = (
        ScenarioStep(
            "orient", f"We plan to change what `{draft.anchor}` does. Say what it does today."
        ),
        *draft.steps,
        ScenarioStep(
            "plan", "Say which of those places you would test first after the change, and why."
        ),
    )
    table = "Added orient before the question, and plan after it."
    return Verdict("AUTO", table, draft.anchor), as_yaml(evolve(draft, steps=steps))


def _given(prompt: str, artifact: str) -> Path | None:
    match = re.search(rf"^- {re.escape(artifact)}: (/.+)$", prompt, re.MULTILINE)
    return Path(match[1]) if match else None


def _candidates(repo: RepoMap) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each anchor with enough reach, after its rank: the surest gold first, then the widest."""

    @cache
    def calls(name: str) -> set[tuple[str, int]]:
        return {(call.path, call.line) for call in repo.calls(name)}

    for name, homes in repo.homes.items():
        callers = repo.callers({name}) if len(homes) == 1 else set()
        followed = list(filter(repo.is_unique, callers))
        if sum(len(calls(caller)) for caller in followed) > _MOST_ROWS:
            continue
        places = {place for caller in followed for place in calls(caller)}
        files = {path for path, _ in places}
        if len(files) >= FEWEST_FILES:
            doubts = (
                any(map(_TESTS.search, homes)),
                not all(map(_COMPOUND.search, (name, *followed))),
                len(places) > _GOOD_ROWS,
                len(followed) < len(callers),
            )
            yield (*doubts, -sum(not _TESTS.search(path) for path in files)), name
