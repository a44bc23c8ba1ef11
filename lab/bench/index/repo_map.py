"""repo-map: where a symbol is defined, used and called in this repository.

usage: repo-map defs SYMBOL                 where it is defined
       repo-map refs SYMBOL                 every line that uses it
       repo-map callers SYMBOL [-depth N]   every line that calls it; with -depth 2, every line
                                            that calls one of its callers; and so on
       repo-map outline PATH                what a file defines

Symbols are matched by name. A caller whose name is defined in several files is listed, but not
followed to the next depth.
"""

# This file is copied out of the lab and run alone, so it imports the standard library only.
import argparse
import json
import signal
import sys
from collections import defaultdict
from typing import Any, NamedTuple

# Nobody calls these by name: a call inside one belongs to its class.
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "constructor", "initialize", "__construct"}


class CallSite(NamedTuple):
    """`caller` is the definition that holds the line, if one does."""

    path: str
    line: int
    callee: str
    caller: str | None


class RepoMap:
    def __init__(self, index: dict[str, Any]) -> None:
        self.files: dict[str, Any] = index["files"]
        self.homes: dict[str, set[str]] = defaultdict(set)
        self._calling: dict[str, list[str]] = defaultdict(list)
        self._owners: dict[str, dict[int, str]] = {}
        for path, entry in self.files.items():
            for name, *_ in entry["definitions"]:
                self.homes[name].add(path)
            for name in entry["calls"]:
                self._calling[name].append(path)

    def is_unique(self, name: str) -> bool:
        return len(self.homes.get(name, ())) == 1

    def owner(self, path: str, line: int) -> str | None:
        if path not in self._owners:
            owners = self._owners[path] = {}
            widest_first = sorted(self.files[path]["definitions"], key=lambda row: row[3] - row[4])
            for name, kind, _, first, last in widest_first:
                if name not in _CONSTRUCTORS and kind != "module":
                    owners.update(dict.fromkeys(range(first, last + 1), name))
        return self._owners[path].get(line)

    def calls(self, name: str) -> list[CallSite]:
        return [
            CallSite(path, line, name, self.owner(path, line))
            for path in self._calling.get(name, ())
            for line in self.files[path]["calls"][name]
        ]

    def callers(self, names: set[str]) -> set[str]:
        """The definitions that call one of `names`, other than those themselves."""
        return {call.caller for name in names for call in self.calls(name) if call.caller} - names

    def calls_at(self, name: str, depth: int) -> tuple[list[CallSite], set[str]]:
        """The calls `depth` steps away from `name`, and the callers that were not followed."""
        names, unfollowed = {name}, set[str]()
        for _ in range(depth - 1):
            callers = self.callers(names)
            names = set(filter(self.is_unique, callers))
            unfollowed |= callers - names
        calls = [call for name in names for call in self.calls(name)]
        return sorted(calls, key=lambda call: call[:3]), unfollowed


def answer(repo: RepoMap, question: str, subject: str, depth: int) -> list[str]:
    def inside(path: str, line: int) -> str:
        return f"in {repo.owner(path, line) or 'no definition'}"

    if question == "outline":
        rows = repo.files[subject]["definitions"]
        return [f"{subject}:{line}  {kind} {name}" for name, kind, line, *_ in rows]
    if question == "defs":
        return [
            f"{path}:{line}  {kind} {name}"
            for path in sorted(repo.homes[subject])
            for name, kind, line, *_ in repo.files[path]["definitions"]
            if name == subject
        ]
    if question == "refs":
        return [
            f"{path}:{line}  {inside(path, line)}"
            for path, entry in repo.files.items()
            for line in entry["references"].get(subject, ())
        ]
    calls, unfollowed = repo.calls_at(subject, depth)
    lines = [f"{c.path}:{c.line}  calls {c.callee}, {inside(c.path, c.line)}" for c in calls]
    if unfollowed:
        lines.append(f"Not followed, as defined in several files: {', '.join(sorted(unfollowed))}")
    return lines


def main(index_file: str, args: list[str]) -> int:
    if not args or args[0].lstrip("-") in ("h", "help"):
        print(__doc__)
        return 0
    parser = argparse.ArgumentParser("repo-map", "see `repo-map help`", add_help=False)
    parser.add_argument("question", choices=("defs", "refs", "callers", "outline"))
    parser.add_argument("subject", metavar="SYMBOL")
    parser.add_argument("-depth", "--depth", type=int, default=1, choices=range(1, 10))
    asked = parser.parse_args(args)
    with open(index_file, "rb") as file:
        repo = RepoMap(json.load(file))
    if asked.question == "outline":
        subject, known = asked.subject.removeprefix("./"), set(repo.files)
    else:
        subject = asked.subject.removesuffix("()").replace("::", ".").rpartition(".")[2]
        known = set(repo.homes)
    if subject not in known:
        print(f'repo-map: the index has no "{subject}". Check its spelling.', file=sys.stderr)
        return 1
    lines = answer(repo, asked.question, subject, asked.depth) or ["None found."]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
