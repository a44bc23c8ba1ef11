"""Walking a history for the commits that make fair questions."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lab.bench.index.build import HUGE_BYTES
from lab.bench.mining.gold import FileGold, gold_of
from lab.bench.mining.question import cleaned, framed, is_revert, is_vague, names_a_file
from lab.bench.mining.source import is_generated, is_source
from lab.bench.scenario import Scenario, ScenarioStep
from lab.formats import LabError, brief, folded
from lab.git.command import Git
from lab.git.log import FileChange, Logged, read_changes, read_log
from lab.git.objects import read_blobs

MOST_COMMITS = 5000
MOST_FILES, MOST_SOURCE_FILES, MOST_ROWS = 30, 10, 20
LONGEST_MESSAGE = 10_000
_BATCH = 100

MERGE = "a merge"
NO_PARENT = "no parent (the first commit, or the end of a shallow clone)"
REVERT = "a revert"
NO_MESSAGE = "the message is empty, or only points elsewhere"
TOO_LONG = "the message is too long"
ABSENT = "its files are absent from a partial clone"
BULK = "a bulk change"
NO_SOURCE = "no source in a supported language changed"
NO_GOLD = "only comments, layout, imports or new code"
NAMES_A_FILE = "the message names a changed file"
DUPLICATE = "the same change as a newer commit"
TOO_OLD = f"older than the newest {MOST_COMMITS} commits"


class Mined(NamedTuple):
    """`left_out` counts the commits that were passed on the way, by the reason."""

    scenarios: list[Scenario]
    left_out: Counter[str]


class _LeftOut(Exception):
    """Its argument is the reason."""


def mine(git: Git, tip: str, count: int) -> Mined:
    """The newest `count` scenarios in the history of `tip`, or all that it has.

    Those whose message is vague come after all the others.
    """
    mined = Mined([], Counter())
    vague: list[Scenario] = []
    seen: set[object] = set()
    commits = read_log(git, tip, MOST_COMMITS)
    for commit, changes in _with_changes(git, commits):
        if len(mined.scenarios) >= count:
            return mined
        try:
            message = _message(commit)
            files = _gold(git, _edited_source(git, commit, changes))
            scenario = _scenario(commit, message, files, seen)
        except _LeftOut as reason:
            mined.left_out[str(reason)] += 1
            continue
        if is_vague(message):
            vague.append(scenario)
        else:
            mined.scenarios.append(scenario)
    mined.scenarios.extend(vague[: count - len(mined.scenarios)])
    if len(mined.scenarios) < count and len(commits) == MOST_COMMITS:
        older = int(git("rev-list", "--count", tip, "--")) - MOST_COMMITS
        mined.left_out.update([TOO_OLD] * older)
    return mined


def _with_changes(
    git: Git, commits: list[Logged]
) -> Iterator[tuple[Logged, list[FileChange] | None]]:
    for start in range(0, len(commits), _BATCH):
        batch = commits[start : start + _BATCH]
        changes = read_changes(git, [commit.id for commit in batch if len(commit.parents) == 1])
        for commit in batch:
            yield commit, changes.get(commit.id)


def _scenario(commit: Logged, message: str, files: list[FileGold], seen: set[object]) -> Scenario:
    rows = tuple(row for file in files for row in file.rows)
    if not rows:
        raise _LeftOut(NO_GOLD)
    if len(rows) > MOST_ROWS:
        raise _LeftOut(BULK)
    if any(names_a_file(message, row.path) for row in rows):
        raise _LeftOut(NAMES_A_FILE)
    # A cherry-pick that had to be adapted still has the message and the places.
    marks = {
        tuple(file.edit for file in files),
        (folded(message), *(file.places for file in files)),
    }
    if marks & seen:
        raise _LeftOut(DUPLICATE)
    seen |= marks
    subject = brief(commit.message.strip().partition("\n")[0], 200)
    return Scenario(
        name=commit.id[:12],
        anchor=brief(message.partition("\n")[0], 200),
        description=f"Mined from commit {commit.id} of {commit.date}: {subject}",
        steps=(ScenarioStep("change", framed(message)),),
        gold=rows,
        commit=commit.parents[0],
    )


def _message(commit: Logged) -> str:
    if len(commit.parents) != 1:
        raise _LeftOut(MERGE if commit.parents else NO_PARENT)
    if len(commit.message) > LONGEST_MESSAGE:
        raise _LeftOut(TOO_LONG)
    if is_revert(commit.message):
        raise _LeftOut(REVERT)
    message = cleaned(commit.message)
    if not any(map(str.isalnum, message)):
        raise _LeftOut(NO_MESSAGE)
    return message


def _edited_source(git: Git, commit: Logged, changes: list[FileChange] | None) -> list[FileChange]:
    """The source files that were there before the commit, and that it changed."""
    if changes is None:
        raise _LeftOut(ABSENT)
    source = [change for change in changes if is_source(change.path)]
    if not source:
        raise _LeftOut(NO_SOURCE)
    if len(changes) > MOST_FILES or len(source) > MOST_SOURCE_FILES:
        raise _LeftOut(BULK)
    if not all(change.new.is_file for change in source):  # what seems deleted may be renamed
        renamed = read_changes(git, [commit.id], renames=True)
        if not renamed:
            raise _LeftOut(ABSENT)
        source = [change for change in renamed[commit.id] if is_source(change.path)]
    return [change for change in source if change.old.is_file and change.old.id != change.new.id]


def _gold(git: Git, changes: list[FileChange]) -> list[FileGold]:
    blobs = [blob for change in changes for blob in (change.old, change.new) if blob.is_file]
    try:
        contents = read_blobs(git, blobs)
    except LabError:
        raise _LeftOut(ABSENT) from None
    files = []
    for change in changes:
        old, new = contents[change.old.id], contents.get(change.new.id, b"")
        if max(len(old), len(new)) <= HUGE_BYTES and not is_generated(old):
            files.append(gold_of(change.path, old, new))
    return [file for file in files if file.rows]
