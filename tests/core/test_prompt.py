import json
import re

from lab.core.prompt import Facts, compose
from lab.core.record import Decision
from tests.sets import attempt, history, plan_set
from tests.toy import plan_files

PLANS = plan_set(plan_files())


def prompt_after(told):
    facts = Facts("demo", 2, 2, 2, "/tree", "/checkout", {}, "/artifact", "/verdict")
    return compose(PLANS, PLANS.plans["draft"], told, facts)


def rejected(*tables):
    attempts = (attempt(n, "judge", "FAIL", table=table) for n, table in enumerate(tables, 1))
    return history(*attempts, plans=PLANS)


def long(name, size=100_000):
    return f"{name} starts {'~' * size} {name} ends"


def test_the_newest_get_the_most_room_and_each_cut_names_a_file_with_the_rest():
    told = rejected(*(long(f"flaw {n}") for n in range(1, 61)))
    prompt = prompt_after(told)
    sizes = [entry.count("~") for entry in prompt.split("### ")[1:]]
    assert 15_900 < sizes[-1] < 16_000 and 5000 < sizes[-2] < 5400 and max(sizes[:-4]) < 200
    assert all(f"flaw {n} starts" in prompt and f"flaw {n} ends" in prompt for n in range(1, 61))
    assert re.findall(r'"table": /tree/(.*)', prompt) == [a.file for a in told.attempts]


def test_whoever_quotes_a_table_gets_it_cut_and_the_record_keeps_it_whole():
    (said,) = rejected(whole := long("review")).attempts
    assert len(said.table) <= 24_000 and f"all of it is in {said.file}" in said.table
    assert said.table.startswith("review starts") and said.table.endswith("review ends")
    assert said.whole_table == whole


def test_a_short_rejection_leaves_its_room_to_the_one_before():
    review = long("review", 15_000)
    prompt = prompt_after(rejected(review, "The review failed."))
    assert review in prompt and "The whole" not in prompt


def test_hundreds_are_counted_and_the_prompt_stops_growing():
    few, many = (prompt_after(rejected(*(f"flaw {n}." for n in range(n)))) for n in (200, 900))
    assert "judge: FAIL, 880 times, from attempts/1-judge-1.json to attempts/880-judge-1" in many
    assert re.findall(r"flaw (\d+)", many) == [str(n) for n in range(880, 900)]
    assert len(many) - len(few) < 10


def test_all_that_is_quoted_is_plain():
    red = "\x1b[31m{}\x1b[0m".format
    facts = {"briefing": {"draft": red("briefed")}}
    said = attempt(1, "judge", "FAIL", table=red("flawed"), anchor=red("moored"), facts=facts)
    note = Decision("decisions/1.json", json.dumps({"number": 1, "why": red("noted")}).encode())
    prompt = prompt_after(history(said, plans=PLANS).then(note))
    assert all(word in prompt for word in ("briefed", "flawed", "moored", "noted"))
    assert "\x1b" not in prompt and "[31m" not in prompt
