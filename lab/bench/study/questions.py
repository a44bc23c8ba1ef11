"""One scenario of a study, and where it comes from."""

from hashlib import sha256
from typing import Any, NamedTuple

from lab.bench.scenario import Scenario, parse_scenario
from lab.bench.study.member import Provenance, StudyRun, digest_of
from lab.formats import LabError, limits
from lab.store.files import read_bytes, shown


class Question(NamedTuple):
    """A scenario at its commit. `text` is its file."""

    provenance: Provenance
    scenario: Scenario
    text: bytes

    def having(self, **provenance: Any) -> "Question":
        return self._replace(provenance=self.provenance._replace(**provenance))


def read_question(text: bytes, name: str) -> Scenario:
    scenario = parse_scenario(text, name, ("steps", "gold"), strict=True)
    if not scenario.gold:
        raise LabError(f'{name}:1: the gold is empty. Add rows like {{at: "a.py:12"}}.')
    return scenario


def question_of(provenance: Provenance, scenario: Scenario, text: bytes) -> Question:
    prompts = [step.prompt for step in scenario.steps]
    gold = sorted((row.path, row.line, row.span or ()) for row in scenario.gold)
    essence = digest_of(provenance.repository, provenance.commit, prompts, gold)
    provenance = provenance._replace(sha256=sha256(text).hexdigest(), essence=essence)
    return Question(provenance, scenario, text)


def stored_question(run: StudyRun) -> Question:
    path = run.state.brief_file() or run.state.tree
    text = read_bytes(path, 4 * limits.YAML_CHARS)
    return Question(run.scenario, read_question(text, shown(path)), text)
