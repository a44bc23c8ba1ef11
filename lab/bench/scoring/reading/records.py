"""Tables and JSON objects that keep a file apart from its lines, put as prose would put them."""

import re
from collections.abc import Callable, Iterable, Iterator

_BAR = re.compile(r"[|\u2502]")
_SEPARATORS = (_BAR, re.compile(r"\t| {2,}"), re.compile(","))
_RULE = re.compile(r"[\s|:+=\u2500-\u257f-]+")
_FILE_HEADER = re.compile(r"(?i)\b(?:file(?:name)?|path)s?\b")
_LINE_HEADER = re.compile(
    r"(?i)(?!total|no\b|num|new|added|changed|#)(?:[a-z]+[ _-]){0,2}(?:lines?|ln)(?:\(s\))?"
    r"(?:[ _]?(?:#|no\.?|nos\.?|num|numbers?|ranges?|refs?|cited)(?:\(s\))?)?"
    r"|line (?:of|in) (?!code).+"
)
_DITTO = re.compile(r"(?i)[\s\"'`*_().^\u2026\u2033\u201c\u201d\u3003\u2191\u21b3]*")
_SAME = re.compile(r"(?i)\b(?:ditto|same(?: file| as above)?|idem)\b")
_NOTE = re.compile(r"\([^()]*\)")
_PIECE = re.compile(r"(?:^|<br ?/?>|[,;/&]|\band\b|(?<=[0-9]) (?=[0-9]))[ `*~:]{0,6}(?=L?[0-9])")

_OBJECT = re.compile(r"\{[^{}]*\}")
_FILE_KEY = re.compile(r'"(?:file|path|file_?name|file_?path)"\s*:\s*"([^"\n]+)"', re.IGNORECASE)
_LINE_KEY = re.compile(
    r'"(?:start_?)?line(?:s|_?no|_?numbers?|_?range|_?start)?"\s*:\s*'
    r'([0-9]+|"[^"\n]*"|\[[-0-9,"\s]*\])',
    re.IGNORECASE,
)


def objects_as_prose(text: str) -> str:
    def rewritten(found: re.Match[str]) -> str:
        if not (file := _FILE_KEY.search(found[0])):
            return found[0]

        def cited(key: re.Match[str]) -> str:
            lines = " ".join(key[1].replace('"', "").strip("[]").split())
            return f'"{file[1]}" {_cued(lines)}'

        return _LINE_KEY.sub(cited, found[0], count=1)

    return _OBJECT.sub(rewritten, text)


def tables_as_prose(lines: Iterable[str], names_a_file: Callable[[str], bool]) -> Iterator[str]:
    """Each row of a table that has a column of lines starts with its file and those lines."""
    header: list[str] = []
    separator, column, file = _BAR, None, ""
    for line in lines:
        if header and _RULE.fullmatch(line):
            continue
        if not header:
            separator = _separator(line)
        if not separator.search(line):
            header = []
            yield line
            continue
        cells = _cells(line, separator)
        if not header:
            header, file = _titles(cells), ""
            column = _line_column(header)
        elif column is not None and column < len(cells):
            place = _file_column(header, cells, names_a_file)
            if place is not None and not (place < len(cells) and _is_ditto(cells[place])):
                file = "".join(cells[place : place + 1])
            has_file = place is None or names_a_file(file)
            if has_file and not names_a_file(cells[column]):
                rest = [cell for at, cell in enumerate(cells) if at not in (column, place)]
                indent = line[: len(line) - len(line.lstrip())]
                line = f"{indent}| {file} {_cued(cells[column])} | {' | '.join(rest)}"
        yield line


def _separator(header: str) -> re.Pattern[str]:
    """Prose has commas and spaces too, so they part cells only under titles such as `file,line`."""
    for separator in _SEPARATORS:
        titles = _titles(_cells(header, separator))
        if any(map(_FILE_HEADER.fullmatch, titles)) and _line_column(titles) is not None:
            return separator
    return _BAR


def _cells(line: str, separator: re.Pattern[str]) -> list[str]:
    cells = [cell.strip() for cell in separator.split(line)]
    return cells[1:] if not cells[0] else cells


def _titles(cells: list[str]) -> list[str]:
    return [cell.strip("*`_ ") for cell in cells]


def _line_column(header: list[str]) -> int | None:
    """Beside "Line", a column "Lines" is a count."""
    columns = [at for at, title in enumerate(header) if _LINE_HEADER.fullmatch(title)]
    return min(columns, key=lambda at: header[at].lower().endswith("lines"), default=None)


def _file_column(
    header: list[str], cells: list[str], names_a_file: Callable[[str], bool]
) -> int | None:
    for at, title in enumerate(header):
        if _FILE_HEADER.search(title):
            return at
    for at, cell in enumerate(cells[: len(header)]):
        if " " not in cell and names_a_file(cell):
            header[at] = "file"  # so that a later row may leave it empty
            return at
    return None


def _is_ditto(cell: str) -> bool:
    return bool(_DITTO.fullmatch(_SAME.sub("", cell)))


def _cued(cell: str) -> str:
    """Each number of a cell such as "12 (twice), 31" after a cue of its own."""
    return _PIECE.sub("; line: ", _NOTE.sub("", cell).strip())
