"""Bytes and text into values, and values into words. The small helpers are imported from here."""

from lab.formats.errors import TRY_LATER, Exit, LabError
from lab.formats.text import decode, folded, json_lines, plain
from lab.formats.wording import brief, counted, format_duration, listed, nearest, suggest
