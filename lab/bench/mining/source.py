"""Which files are a project's own source."""

import re

from pathspec import GitIgnoreSpec

from lab.bench.index.languages import language_of
from lab.formats.testnames import MAYBE_FOLDERS, TEST_FOLDERS, TEST_NAMES

_NO_SOURCE = GitIgnoreSpec.from_lines(
    (
        *TEST_NAMES,
        *TEST_FOLDERS,
        *(f"/{name}/" for name in MAYBE_FOLDERS),
        *(
            "conftest.py",
            "/setup.py",
            "*Test.php",
            "*Tests.cs",
            "*.Tests/",
            "*.Test/",
            "**/spec/**/*.rb",
        ),
        *("fixtures/", "docs/", "/doc/", "/examples/", "/example/", "/samples/"),
        *("/benchmarks/", "/benchmark/", "/bench/", "benches/"),
        *("vendor/", "_vendor/", "vendored/", "third_party/", "node_modules/"),
        *("/dist/", "generated/", "__generated__/", "*.min.js", "*_pb2.py", "*.pb.go"),
    )
)
_GENERATED = re.compile(
    rb"(?im)^\W*(?:@generated|<?auto-?generated|.*\bgenerated\b.*\bdo not (?:edit|modify)"
    rb"|(?:this (?:file|code) (?:is|was|has been)|code) (?:auto\w*[- ]?)?generated)"
)
_HEAD_BYTES = 1000


def is_source(path: str) -> bool:
    return language_of(path) is not None and not _NO_SOURCE.match_file(path)


def is_generated(data: bytes) -> bool:
    return bool(_GENERATED.search(data[:_HEAD_BYTES]))
