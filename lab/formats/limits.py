"""Bounds on what the lab reads and keeps. docs/promises.md states them for users."""

MIB = 1 << 20

PLAN_BYTES = 16 * MIB
VERDICT_BYTES = 8 * MIB
RECORD_BYTES = 64 * MIB  # JSON escapes can make a verdict's table six times longer
TABLE_CHARS = 24_000  # of a table, wherever it is quoted
USAGE_BYTES = 16 * MIB
JUNIT_BYTES = 32 * MIB  # all the files of one report together
JUNIT_ELEMENTS = 500_000  # in one file
YAML_CHARS = MIB // 4
YAML_VALUES = 50_000  # with every alias expanded
NESTING = 64
LOG_HEAD_BYTES = 16 * MIB
LOG_TAIL_BYTES = 4 * MIB
