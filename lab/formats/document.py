"""Reading typed values out of YAML that people wrote, with the line of every mistake.

A reader that finds a mistake notes it and returns a stand-in, so that one pass finds them all.
`Node.done` then raises them together.
"""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from lab.formats.duration import parse_duration
from lab.formats.errors import LabError
from lab.formats.wording import brief, nearest, suggest

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(eq=False)
class Node:
    """A YAML value. Scalars stay text, so `NO` is no boolean and `4.10` is not 4.1."""

    value: "str | list[Node] | dict[str, Node] | None"
    name: str
    file: str
    line: int
    problems: list[str]
    quoted: bool = False

    @property
    def given(self) -> bool:
        return self.value is not None

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"

    def complain(self, message: str) -> None:
        self.problems.append(f"{self.where}: {message}")

    def done(self) -> None:
        if self.problems:
            raise LabError(*dict.fromkeys(self.problems))

    def mapping(self) -> "dict[str, Node]":
        if isinstance(self.value, dict):
            return self.value
        if self.given:
            self.complain(f"{self.name} must hold keys. Write lines of the form `key: value`.")
        return {}

    def fields(self, known: Collection[str], required: Collection[str] = ()) -> "dict[str, Node]":
        """A node for every known key; one that is absent has no value."""
        found = self.mapping()
        misspelt = set()
        for key, node in found.items():
            if key not in known:
                node.complain(f'unknown key "{brief(key, 60)}". {suggest(key, known)}')
                misspelt.add(nearest(key, known))
        fields = self.picked(known)
        if isinstance(self.value, dict | None):
            for key in required:
                if not fields[key].given and key not in misspelt:
                    fields[key].complain(f'{self.name} has no "{key}". Add `{key}: ...`.')
        return fields

    def picked(self, known: Collection[str]) -> "dict[str, Node]":
        """As `fields`, with no word about other keys."""
        found = self.mapping()
        absent = {key: Node(None, key, self.file, self.line, self.problems) for key in known}
        return {key: found.get(key, node) for key, node in absent.items()}

    def items(self) -> "list[Node]":
        """The items of a list. A lone value stands for a list of one."""
        if isinstance(self.value, list):
            return self.value
        return [self] if self.given else []

    def verbatim(self) -> str:
        if isinstance(self.value, str) and "\0" in self.value:
            self.complain(f"{self.name} holds a NUL character. Remove it.")
        elif isinstance(self.value, str):
            return self.value
        elif self.given:
            self.complain(f"{self.name} must be one value. Quote it if it holds brackets or ': '.")
        return ""

    def text(self, default: str = "") -> str:
        return self.verbatim().strip() or default

    def texts(self) -> tuple[str, ...]:
        for item in self.items():
            if not item.given or (isinstance(item.value, str) and not item.value.strip()):
                item.complain(f"{self.name} has an empty item. Fill it in or remove it.")
        return tuple(text for item in self.items() if (text := item.text()))

    def argv(self) -> tuple[str, ...]:
        words = tuple(item.verbatim() for item in self.items())
        if self.value == [] or words[:1] == ("",):
            self.complain(f"{self.name} names no program. Write it like [./program, argument].")
        elif isinstance(self.value, str) and " " in self.value and self.value[0] not in "./":
            listed = brief(", ".join(self.value.split()))
            self.complain(f"{self.name} is an argv, never a shell line. Write [{listed}].")
        return words

    def choice(self, known: Collection[str], default: str) -> str:
        text = self.text(default)
        if text.lower() in known or not self.given:
            return text.lower()
        self.complain(f'{self.name} cannot be "{brief(text, 60)}". {suggest(text, known)}')
        return default

    def flag(self, default: bool = False) -> bool:
        text = self.text()
        if text and text.lower() not in _FLAGS:
            self.complain(f'{self.name} cannot be "{brief(text, 60)}". Write true or false.')
        return _FLAGS.get(text.lower(), default)

    def integer(self, default: int, least: int = 1) -> int:
        text = self.text()
        if re.fullmatch(r"\+?[0-9]{1,9}(\.0+)?", text) and float(text) >= least:
            return int(float(text))
        if isinstance(self.value, str):
            self.complain(
                f'{self.name} cannot be "{brief(text, 60)}". Write a whole number, {least} or more.'
            )
        return default

    def amount(self) -> float | None:
        """A number that is not negative, such as a sum of dollars."""
        text = self.text()
        try:
            number = float(text.removeprefix("$"))
        except ValueError:
            number = math.nan
        if 0 <= number < math.inf:
            return number
        if isinstance(self.value, str):
            self.complain(f'{self.name} cannot be "{brief(text, 60)}". Write a number like 2.5.')
        return None

    def duration(self) -> float:
        if isinstance(self.value, str):
            try:
                return parse_duration(self.value[:100])
            except ValueError as error:
                self.complain(f'{self.name} "{brief(self.value, 60)}" {error}')
        elif self.given:
            self.complain(f"{self.name} must be one value. Write it like 90s, 30m or 1h30m.")
        return 0
