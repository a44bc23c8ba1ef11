import json

import pytest

from lab.core.ending import Ending, Run
from lab.core.guard import Left, judge
from tests.sets import REPO_SET

AUTHOR, INDEX = REPO_SET.plans["author"], REPO_SET.plans["index"]
GOOD = {"phase": "author", "repo": "demo", "cycle": 2, "verdict": "DRAFT", "table": "why é"}
TEXT = json.dumps(GOOD, indent=2, ensure_ascii=False)
CLEAN_EXIT = Ending("exited", 0)
NOTHING = Left(verdict_fault="absent", artifact_fault="absent")


def judged(document):
    data = json.dumps(GOOD | document) if isinstance(document, dict) else document
    return judge(
        AUTHOR, "demo", 2, Run(CLEAN_EXIT), Left(data.encode() if isinstance(data, str) else data)
    )


@pytest.mark.parametrize(
    "document",
    [
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        TEXT.replace("\n", "\r\n"),
        f"\n```json\n{TEXT}\n```\n",
        f"Here it is:\n```\n{TEXT}```\nDone.",
        json.dumps({f" {key.title()}": value for key, value in GOOD.items()}),
        {"cycle": " 2"},
        {"cycle": 2.0},
        {"verdict": " draft ", "phase": "Author"},
        {"confidence": 0.9, "notes": {"a": [1]}},
    ],
    ids=range(12),
)
def test_a_verdict_as_models_write_it_reads_as_a_clean_one(document):
    assert judged(document) == judged(TEXT)
    assert (judged(document).verdict, judged(document).table) == ("DRAFT", "why é")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"phase": "expand"}, 'for phase "expand"'),
        ({"repo": "other"}, 'for repository "other"'),
        ({"cycle": 1}, 'for cycle "1"'),
        ({"cycle": 2.5}, 'for cycle "2.5"'),
        ({"cycle": True}, "a boolean"),
        ({"verdict": "PAY"}, "does not emit"),
        ({"verdict": "DRAFT | NO-ANCHOR"}, "does not emit"),
        ({"verdict": ["DRAFT"]}, "ambiguous"),
        ({"verdict": None}, 'no "verdict"'),
        ({"Verdict": "NO-ANCHOR"}, "repeats the key"),
        (TEXT.replace("{", '{"cycle": 2,'), "repeats the key"),
        (TEXT + TEXT, "two documents"),
        (f"```json\n{TEXT}\n```\n```json\n{TEXT}\n```", "two documents"),
        (f"[{TEXT}]", "not a JSON object"),
        (TEXT[:-5], "not JSON"),
    ],
    ids=range(15),
)
def test_a_verdict_that_is_not_this_attempts_or_is_ambiguous_is_unusable(document, cause):
    judgment = judged(document)
    assert (judgment.verdict, judgment.outcome) == (None, "unusable")
    assert cause in judgment.table


@pytest.mark.parametrize(
    ("plan", "ending", "left", "expected"),
    [
        (AUTHOR, Ending("exited", 9), Left(TEXT.encode()), "DRAFT"),
        (AUTHOR, Ending("dismissed", -15), Left(TEXT.encode()), "DRAFT"),
        (AUTHOR, CLEAN_EXIT, NOTHING, "unusable"),
        (AUTHOR, Ending("exited", 1), Left(b"{}"), "unusable"),
        (AUTHOR, CLEAN_EXIT, Left(TEXT.encode(), artifact_fault="absent"), "missing"),
        (AUTHOR, Ending("exited", 1), NOTHING, "missing"),
        (AUTHOR, Ending("signalled", -9), Left(TEXT.encode()), "missing"),
        (AUTHOR, Ending("stalled", 0), Left(TEXT.encode()), "stalled"),
        (AUTHOR, Ending("unstartable"), NOTHING, "blocked"),
        (AUTHOR, Ending("exited", 75), NOTHING, "blocked"),
        (AUTHOR, Ending("exited", 1, detail="stdout could not be written"), NOTHING, "blocked"),
        (INDEX, Ending("exited", 1), NOTHING, "blocked"),
        (INDEX, CLEAN_EXIT, NOTHING, "unusable"),
    ],
)
def test_the_outcome_follows_from_the_process_and_what_it_left(plan, ending, left, expected):
    judgment = judge(plan, "demo", 2, Run(ending), left)
    assert (judgment.verdict or judgment.outcome) == expected
