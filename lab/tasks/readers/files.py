"""Reading the files of other tools: their text, and the objects in their JSON."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lab.formats import LabError, brief, decode, limits
from lab.store.files import read_bytes, shown

_MOST_BYTES = 256 * limits.MIB
_START = re.compile(r"\S")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}


class JsonRow(NamedTuple):
    """An object, with where it is. An absent key and null are empty, and a wrong type raises."""

    fields: dict[str, Any]
    where: str

    def text(self, key: str) -> str:
        return self._text(key, self.fields.get(key))

    def required(self, key: str, remedy: str = "Give it one.") -> str:
        if not (text := self.text(key).strip()):
            raise LabError(f'{self.where}: this has no "{key}". {remedy}')
        return text

    def flag(self, key: str) -> bool:
        word = self.text(key).strip().lower()
        if word not in _FLAGS:
            raise self.wrong(key, "true or false")
        return _FLAGS[word]

    def values(self, key: str) -> list[Any]:
        """A lone value stands for a list of one. GraphQL keeps a list under `nodes`."""
        value = self.fields.get(key)
        if isinstance(value, dict) and "nodes" in value:
            value = value["nodes"]
        values = value if isinstance(value, list) else [value]
        return [each for each in values if each not in (None, "")]

    def texts(self, key: str, inner: str = "") -> tuple[str, ...]:
        """An object among them stands for its key `inner`."""
        values = (v.get(inner, v) if isinstance(v, dict) else v for v in self.values(key))
        return tuple(text for value in values if (text := self._text(key, value).strip()))

    def rows(self, key: str) -> "list[JsonRow]":
        values = enumerate(self.values(key), 1)
        return [_row(value, f"{self.where}, item {n} of {key}") for n, value in values]

    def wrong(self, key: str, wanted: str) -> LabError:
        value = brief(json.dumps(self.fields[key]), 60)
        return LabError(f'{self.where}: "{key}" cannot be {value}. Write {wanted}.')

    def _text(self, key: str, value: object) -> str:
        if isinstance(value, dict | list):
            raise self.wrong(key, "text")
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return "" if value is None else str(value)


def text_of(path: Path) -> str:
    return decode(read_bytes(path, _MOST_BYTES), shown(path))


def files_in(folder: Path, *places: str) -> list[Path]:
    return [folder / place for place in places if os.path.isfile(folder / place)]


def json_rows(path: Path) -> Iterator[JsonRow]:
    """Of one object, of an array, or of several of either, as in JSON Lines or pages of an API."""
    text, file, decoder = text_of(path), shown(path), json.JSONDecoder(strict=False)
    start, end, line = 0, 0, 1
    while found := _START.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "it is too large or too deep")
            there = brief(text[getattr(error, "pos", start) :], 30) or "the end"
            raise LabError(
                f"{file}:{getattr(error, 'lineno', line)}: this is not valid JSON: {problem}, at "
                f"`{there}`. Mend it, or export it again."
            ) from None
        if isinstance(value, list):
            yield from (_row(each, f"{file}, item {n}") for n, each in enumerate(value, 1))
        else:
            yield _row(value, f"{file}:{line}")


def first_keys(path: Path) -> set[str] | None:
    """Those of a file's first object, which tell its format. None if it is no file of JSON."""
    if not os.path.isfile(path) or path.suffix.lower() == ".md":
        return None
    if path.suffix.lower() not in (".json", ".jsonl") and text_of(path).lstrip()[:1] not in "[{":
        return None
    return next((set(row.fields) for row in json_rows(path)), set())


def _row(value: object, where: str) -> JsonRow:
    if not isinstance(value, dict):
        raise LabError(
            f"{where}: {brief(json.dumps(value), 60)} is no object. Mend it, or export it again."
        )
    return JsonRow(value, where)
