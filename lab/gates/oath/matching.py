"""Which step each sentence of an oath calls."""

# cucumber-expressions ships no types.
# mypy: disable-error-code="import-untyped"

from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from cucumber_expressions.errors import CucumberExpressionError
from cucumber_expressions.expression import CucumberExpression
from cucumber_expressions.parameter_type_registry import ParameterTypeRegistry

from lab.formats import LabError, brief
from lab.gates.report import Drift
from lab.gates.ticket.reader import Ticket
from lab.gates.ticket.sentences import Sentence


class StepDefinition(NamedTuple):
    kind: str
    expression: str
    where: str


class StepCall(NamedTuple):
    sentence: Sentence
    step: StepDefinition
    values: tuple[Any, ...]


def match(
    ticket: Ticket, steps: Iterable[StepDefinition]
) -> tuple[list[list[StepCall]], tuple[Drift, ...]]:
    """The calls of each paragraph, and the drift. Raises LabError if two steps match a sentence."""
    compiled = [(step, _compile(step)) for step in steps]
    paragraphs: list[list[StepCall]] = []
    drift, problems = [], []
    for paragraph in ticket.oath:
        paragraphs.append([])
        for whole in paragraph:
            for sentence in _reading(whole, compiled):
                calls = _calls(sentence, compiled)
                paragraphs[-1] += calls
                if len(calls) > 1:
                    problems.append(_ambiguous(ticket, calls))
                elif not calls and not sentence.prose:
                    drift.append(Drift(sentence, _nearest(sentence, compiled)))
    if problems:
        raise LabError(*problems)
    return paragraphs, tuple(drift)


Compiled = Sequence[tuple[StepDefinition, CucumberExpression]]


def _compile(step: StepDefinition) -> CucumberExpression:
    try:
        return CucumberExpression(step.expression, ParameterTypeRegistry())
    except CucumberExpressionError as error:
        said = " ".join(str(error).strip().split("\n")[-2:])
        raise LabError(
            f'{step.where}: "{brief(step.expression)}" is not a Cucumber Expression: '
            f"{brief(said, 300).rstrip('.')}. A literal / ( or {{ needs a backslash."
        ) from None


def _reading(sentence: Sentence, compiled: Compiled) -> Sequence[Sentence]:
    """A line break is a space, unless every line is a sentence that only lacks its full stop."""
    lines = sentence.lines
    if lines and all(line.prose or _calls(line, compiled) for line in lines):
        return lines
    if sentence.prose and not _calls(sentence, compiled):
        # Or a remark on the next line would switch off the check above it.
        return [line for line in lines if _calls(line, compiled)] or [sentence]
    return [sentence]


def _calls(sentence: Sentence, compiled: Compiled) -> list[StepCall]:
    calls = []
    for step, expression in compiled:
        ends_in_stop = step.expression.endswith((".", "!", "?"))
        found = expression.match(sentence.text + (sentence.stop if ends_in_stop else ""))
        if found is not None:
            with suppress(ValueError):  # more digits than Python will read as an int
                calls.append(StepCall(sentence, step, tuple(argument.value for argument in found)))
    return calls


def _nearest(sentence: Sentence, compiled: Compiled) -> str | None:
    def likeness(expression: str) -> float:
        return SequenceMatcher(None, sentence.text[:300], expression).ratio()

    return max((step.expression for step, _ in compiled), key=likeness, default=None)


def _ambiguous(ticket: Ticket, calls: list[StepCall]) -> str:
    sentence = calls[0].sentence
    steps = " and ".join(f'"{call.step.expression}" ({call.step.where})' for call in calls)
    return (
        f'{ticket.file}:{sentence.place.line}:{sentence.place.column}: "{brief(sentence.text)}" '
        f"is ambiguous: it matches {steps}. Reword or remove one step."
    )
