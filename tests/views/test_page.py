import html
import json
import os
import re
import shutil

import pytest

from lab.bench.phases.wording import CAVEAT
from lab.store.lab import Lab
from lab.views.page.render import render
from tests.views.studies import pairs, run, study
from tests.world import World, write

HOSTILE = (
    "</title></style></svg><script>document.title='ran'</script>\"' onmouseover=alert(1) x=\""
    "<img src=x onerror=alert(1)>{{ 7*7 }}&amp;"
)
HOSTILE_ID = '"><img src=x onerror=alert(1)>' + "w" * 150
GOLD = ["src/a.py:1", "src/b.py:2", "src/c.py:3", "src/d.py:4"]
ELEMENTS = (
    "html head meta title style body header nav main footer section article div p span b bdi a "
    "h1 h2 h3 h4 code details summary ol li table tbody tr th td svg g rect path text line circle"
)
# The page allows no script, so this one measures it from outside, in frames.
HARNESS = """<!DOCTYPE html>
<iframe src="sense-lab.html" style="width: 1200px; color-scheme: light"></iframe>
<iframe src="sense-lab.html" style="width: 780px; color-scheme: light"></iframe>
<iframe src="sense-lab.html" style="width: 340px; color-scheme: dark"></iframe>
<iframe src="studies.html" style="width: 920px"></iframe>
<iframe src="studies.html" style="width: 340px"></iframe>
<pre id="seen"></pre>
<script>
onload = () => seen.textContent = JSON.stringify([...Array(frames.length).keys()].map(at => {
  const frame = frames[at], page = frame.document, all = [...page.querySelectorAll("*")];
  page.querySelectorAll("details").forEach(details => details.open = true);
  const width = page.documentElement.clientWidth;
  const script = page.createElement("script");
  script.textContent = "window.ran = true";
  page.body.append(script);
  return {
    title: page.title,
    ran: Boolean(frame.ran),
    text: page.body.innerText,
    elements: [...new Set(all.map(e => e.localName))],
    attributes: [...new Set(all.flatMap(e => e.getAttributeNames()))],
    dead_links: [...page.links].map(a => a.getAttribute("href"))
      .filter(href => href[0] != "#" || !page.getElementById(href.slice(1))),
    background: frame.getComputedStyle(page.body).backgroundColor,
    overflow: page.documentElement.scrollWidth - width,
    cut_off: all.filter(e => e.getBoundingClientRect().right > width)
      .filter(e => !e.closest("svg, .scroll")).map(e => e.outerHTML.slice(0, 80)),
  };
}));
</script>"""


def keep(world, repo, *records):
    """A tree kept by hand. Each record is its cycle, phase and further keys."""
    for step, (cycle, phase, keys) in enumerate(records, 1):
        record = {"cycle": cycle, "phase": phase, "try": 1, "step": step, **keys}
        name = f"{repo}/attempts/{cycle}-{phase}-{record['try']}.json"
        write(world.lab / "runs", {name: json.dumps(record)})


def arm(name, hits, **keys):
    figures = {"recall": len(hits) / 4, "cited": len(hits), "total": 4, "places": 31}
    return json.dumps({"arm": name, "pair": 1, "gold": GOLD, "hits": hits, **figures, **keys})


def trial(world, repo, arms, agent="mine"):
    keep(world, repo, (1, "minibench", {"verdict": "PROCEED", "agent": agent}))
    folder = world.lab / "runs" / repo / "1/minibench/arms"
    write(folder, {f"{name}/result.json": result for name, result in arms.items()})


def ticket(world, name, needs, *records, fleet="sprint"):
    repo = f"{fleet}.{name}"
    keep(world, repo, *records)
    consent = {"number": 1, "kind": "consent", "needs": needs}
    write(
        world.lab / "runs" / repo,
        {
            "repo.json": json.dumps({"plans": "ticket", "fleet": fleet}),
            "decisions/1.json": json.dumps(consent),
        },
    )


def merged(reason):
    return (
        (1, "implement", {"verdict": "DONE", "cost_usd": 0.5}),
        (1, "adjudicate", {"verdict": "BENIGN", "table": reason, "cost_usd": 0.25}),
        (1, "decide", {"verdict": "PASS", "commit": "abcdef0123", "cost_usd": 0}),
        (1, "merge", {"verdict": "MERGED", "cost_usd": 0}),
    )


def page(world):
    done = world.cli("page")
    assert done.code == 0, done
    return (world.lab / "sense-lab.html").read_text("utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def section(markup, name):
    return re.search(f'<section id="{name}">(.*?)</section>', markup, re.DOTALL)[1]


def test_what_needs_a_person_comes_first_with_its_reason_cost_and_command(world):
    keep(world, "a-done", (1, "board", {"verdict": "AUTO", "cost_usd": 1}))
    keep(world, "slow", (1, "author", {"outcome": "stalled", "table": "Slow.", "cost_usd": 2}))
    keep(world, "due", (1, "validate", {"verdict": "PAY", "cost_usd": 0.5}))
    write(world.lab, {"runs/torn/attempts/1-author-1.json": "{"})
    made = page(world)
    needy = section(made, "needs-you")
    assert re.findall("<h3>(.*?)</h3>", needy) == ["torn", "slow", "due"]
    assert "3 repositories need you cost $3.50+" in words(made)
    assert "1-author-1.json: this record is corrupt" in words(needy)
    assert '$2.00 author was stalled: Slow. sense-lab resume slow -why "..."' in words(needy)
    assert "sense-lab pay -until due" in needy
    assert "finished a-done" in words(section(made, "others"))


def test_the_timeline_has_time_against_wall_decisions_and_plan_edits_in_order(world):
    ran = {"wall": "10m", "seconds": 150, "plan_sha256": "old", "model": "small"}
    keep(world, "demo", (1, "author", {"outcome": "unusable", **ran}))
    assert world.cli("resume", "demo", "-why", "mended the prompt").code == 0
    made = page(world)
    assert re.search(
        "author unusable 2m30s of 10m unknown model small A person resumed it: mended the prompt"
        ".* The plan of author was edited since it last ran: its wall went from 10m to 30m",
        words(made),
    )
    assert '<rect width="25.0%"' in made


def test_the_graph_marks_the_path_taken_and_no_other(world):
    again = [(cycle, "author", {"verdict": "NO-ANCHOR"}) for cycle in (1, 2)]
    keep(world, "demo", *again, (3, "author", {"verdict": "DRAFT"}))
    made = page(world)
    assert re.findall(r'<g class="[^"]*(taken|current)".*\n<title>(\w+)', made) == [
        ("taken", "author"),
        ("current", "minibench"),
    ]
    assert re.findall('"route taken".*</title>(.*)</text>', made) == [
        "NO-ANCHOR → again \N{MULTIPLICATION SIGN}2",
        "DRAFT",
    ]
    assert made.count('<path class="taken"') == 2


def test_recall_is_charted_with_places_and_the_gold_rows_each_arm_found(world):
    arms = {"baseline": arm("baseline", GOLD[:1]), "tool": arm("tool", GOLD[:3], places=5)}
    trial(world, "demo", arms)
    recall = section(page(world), "recall")
    assert re.findall('<rect width="(.*?)%"', recall) == ["25.0", "75.0"]
    assert "baseline 0.25 1 of 4 · 31 places tool 0.75 3 of 4 · 5 places" in words(recall)
    rows = "a.py:1 found found src/b.py:2 - found src/c.py:3 - found src/d.py:4 - -"
    assert rows.replace("-", "\N{EN DASH}") in words(recall)
    assert CAVEAT not in recall


def test_a_chart_has_precision_and_the_unresolved_rate_and_the_baseline_first(world):
    arms = {
        "a": arm("tool", GOLD, precision=0.8, citations=5, unresolved=1),
        "b": arm("baseline", GOLD, precision=0, citations=4, unresolved=0),
    }
    trial(world, "demo", arms)
    assert re.search(
        "b 1.00 .* precision 0.00 · 0% unresolved a 1.00 .* precision 0.80 · 20% unresolved",
        words(section(page(world), "recall")),
    )


def test_the_offline_agents_figures_say_that_they_measure_no_model(world):
    trial(world, "demo", {"tool": arm("tool", GOLD)}, agent="offline")
    assert CAVEAT in section(page(world), "recall")


def test_a_void_or_damaged_arm_is_void_and_never_a_recall_of_zero(world):
    arms = {
        "crashed": arm("tool", [], void=True, because="it exited 3"),
        "torn": '{"recall": 0.',
        "deep": "[" * 100_000,
        "list": "[]",
        "odd": json.dumps({"recall": float("nan"), "gold": [{}], "hits": 3, "pair": []}),
    }
    trial(world, "demo", arms)
    (world.lab / "runs/demo/1/minibench/arms/killed").mkdir()
    recall = section(page(world), "recall")
    assert recall.count("<b>void</b>") == 6
    assert "it exited 3" in recall
    assert "0.00" not in recall
    assert "<rect" not in recall


def test_results_that_an_agent_left_in_its_own_folder_are_not_charted(world):
    keep(world, "demo", (1, "author", {"verdict": "DRAFT"}))
    write(world.lab, {"runs/demo/1/author/arms/tool/result.json": arm("tool", GOLD)})
    assert 'id="recall"' not in page(world)


def test_cost_is_summed_by_phase_and_by_model_and_unknown_is_never_zero(world):
    write(world.lab, {"lab.yaml": "prices: {large: {input: 2, output: 10}}\n"})
    keep(
        world,
        "demo",
        (1, "index", {"verdict": "AUTO", "agent": "offline", "model": "small", "cost_usd": 0}),
        (1, "author", {"verdict": "NO-ANCHOR", "model": "small", "cost_usd": 0.25}),
        (2, "author", {"verdict": "DRAFT", "model": "large", "input_tokens": 1_000_000}),
        (2, "minibench", {"verdict": "PROCEED", "model": "small"}),
    )
    cost = words(section(page(world), "cost")).replace(" \N{EN DASH}", "")
    assert "author $2.25 2 1,000,000 minibench unknown 1 index $0.00 1 by model" in cost
    assert "large $2.00 1 1,000,000 small $0.25+ 2 (1 unknown) offline agent $0.00 1" in cost


def test_a_fleet_shows_its_waves_ledger_and_benign_edits_and_asks_to_be_accepted(world):
    ticket(world, "top", ["base"], *merged("A helper was renamed."))
    ticket(world, "base", [], *(record for record in merged("") if record[1] != "adjudicate"))
    made = page(world)
    assert "1 fleet needs you" in words(made)
    assert "sense-lab accept sprint" in section(made, "needs-you")
    fleets = words(section(made, "fleets"))
    assert "sprint $1.25 wave 1 base wave 2 top" in fleets
    assert "base finished 1 0 PASS PASS abcdef0 $0.50" in fleets
    assert "A suspect change in top was let through: A helper was" in fleets


def test_a_fleet_that_cannot_be_read_is_an_error_beside_the_others(world):
    ticket(world, "base", [], *merged("Fine."))
    ticket(world, "base", [], fleet="torn")
    write(world.lab, {"runs/torn.base/attempts/1-implement-1.json": "{"})
    fleets = words(section(page(world), "fleets"))
    assert "waiting sprint" in fleets
    assert re.search("error torn .* this record is corrupt", fleets)


def test_huge_tables_and_long_histories_are_clipped_and_say_so(world):
    tries = [(1, "author", {"outcome": "blocked", "try": n}) for n in range(1, 205)]
    keep(world, "demo", *tries, (2, "author", {"verdict": "DRAFT", "table": "x" * 1_002_000}))
    made = page(world)
    assert len(made) < 200_000
    assert "(1,000,000 more characters)" in made
    assert "Earlier records left out: 5." in made


def test_evidence_of_any_shape_is_shown_or_passed_over(world):
    keys = ("table", "anchor", "agent", "model", "wall", "seconds", "wall_seconds", "ended")
    keys += ("folder", "artifact", "run", "input_tokens", "plan_sha256", "model_why", "commit")
    shapes = ([1], {"a": None}, -1, 1e308, True, "a\0b", "\ud800", "z" * 5000, "1e-320")
    for at, shape in enumerate(shapes):
        evidence = {"verdict": "PROCEED", **dict.fromkeys(keys, shape)}
        keep(world, f"r{at}", (1, "no-such-phase", evidence), (1, "minibench", evidence))
    assert f"{len(shapes)} ready" in words(page(world))


def test_an_empty_lab_gets_a_page_that_says_how_to_start(world):
    assert "no repository yet Admit one with sense-lab repo PATH" in words(page(world))
    assert os.listdir(world.lab) == ["sense-lab.html"]


def test_out_names_a_file_that_may_be_written_again_or_stdout(world):
    for _ in range(2):
        assert world.cli("page", "-out", "new/report", "-json").json["bytes"] > 0
    assert os.listdir(world.lab / "new") == ["report"]
    assert world.cli("page", "-out", "-").out.startswith("<!DOCTYPE html>")


@pytest.mark.parametrize(
    "out", ["runs/demo/p.html", "link/p.html", "../other/runs/x/p.html", "lab.yaml", "pipe", "."]
)
def test_the_page_never_lands_in_a_run_tree_or_on_what_is_no_page(world, out):
    keep(world, "demo", (1, "author", {"verdict": "DRAFT"}))
    write(world.root, {"lab/lab.yaml": "agent: offline\n", "other/runs/x/repo.json": "{}"})
    (world.lab / "link").symlink_to("runs/demo")
    os.mkfifo(world.lab / "pipe")
    done = world.cli("page", "-out", out)
    assert (done.code, list(world.root.rglob("p.html"))) == (2, [])
    assert "Choose another file with -out" in done.err
    assert (world.lab / "lab.yaml").read_text() == "agent: offline\n"


def test_a_write_that_fails_leaves_the_last_page_whole(world):
    before = page(world)
    done = world.shell("ulimit -f 2; exec sense-lab page")
    assert (done.code, os.listdir(world.lab)) == (1, ["sense-lab.html"])
    assert done.err.startswith("sense-lab.html: File too large")
    assert (world.lab / "sense-lab.html").read_text("utf-8") == before


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What Chromium makes of a lab full of hostile text: on a desk, a tablet and a phone."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("chromium is not on PATH")
    world = World(tmp_path_factory.mktemp("page"))
    said = dict.fromkeys(("table", "anchor", "model", "agent"), HOSTILE + "\u202e\x1b" + "W" * 300)
    write(
        world.lab,
        {
            "plans/odd/graph.yaml": json.dumps(
                {"start": "a", "ceiling": 1, "routes": {"a": {HOSTILE: "park"}}}
            ),
            "plans/odd/a.md": f"---\nphase: a\nwrites: a\nwall: 1m\nemits: {json.dumps([HOSTILE])}"
            "\n---\nGo.\n",
            "runs/odd/repo.json": json.dumps({"plans": "odd", "source": HOSTILE}),
            "harness.html": HARNESS,
        },
    )
    keep(world, "odd", (1, "a", {"verdict": HOSTILE, **said}))
    gold = {"gold": [HOSTILE + "w" * 200], "hits": [HOSTILE]}
    void = arm("tool", [], void=True, because=HOSTILE)
    trial(world, HOSTILE_ID, {"baseline": arm("baseline", **gold), HOSTILE_ID: void})
    assert world.cli("resume", "odd", "-why", HOSTILE).code == 0
    keep(world, "stuck" + HOSTILE_ID, (1, "author", {"outcome": "stalled", **said}))
    ticket(world, HOSTILE_ID, [], *merged(said["table"]), fleet="<i>")
    ticket(
        world, "next", [HOSTILE_ID], (1, "implement", {"outcome": "blocked", **said}), fleet="<i>"
    )
    assert "BENIGN" in section(page(world), "fleets")
    names = dict.fromkeys(("model", "repository"), said["table"])
    runs = pairs(*[0.2] * 6, subject=HOSTILE_ID, **names)
    runs += [run(HOSTILE_ID, name, None, because=HOSTILE, **names) for name in ("none", HOSTILE_ID)]
    row = study(runs, study=HOSTILE_ID, notes=[said["table"]])
    (world.lab / "studies.html").write_bytes(render(Lab(world.lab), [], [], studies=[row]))
    done = world.run(
        *(chromium, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        *(f"--user-data-dir={world.home}/chromium", "--allow-file-access-from-files"),
        *("--dump-dom", (world.lab / "harness.html").as_uri()),
        env={"TMPDIR": "/tmp"},  # its socket's path may not be as long as a test's folder is
    )
    found = re.search('<pre id="seen">(.+?)</pre>', done.out, re.DOTALL)
    assert found, done
    return json.loads(html.unescape(found[1]))


@pytest.mark.parametrize("frame", [0, 3], ids=["repositories", "studies"])
def test_in_chromium_hostile_text_stays_text_and_no_script_may_run(seen, frame):
    desk = seen[frame]
    assert HOSTILE in desk["text"]
    assert HOSTILE_ID in desk["text"]
    assert "\u202e" not in desk["text"]
    assert set(desk["elements"]) <= set(ELEMENTS.split())
    assert not [name for name in desk["attributes"] if re.match("on|src|style", name)]
    assert (desk["title"], desk["ran"], desk["dead_links"]) == ("lab · sense-lab", False, [])


def test_in_chromium_the_page_is_light_or_dark_as_its_reader_is(seen):
    light, _, dark, *_ = (sum(map(int, re.findall(r"\d+", frame["background"]))) for frame in seen)
    assert 0 < dark < 100 < 700 < light


def test_in_chromium_nothing_sticks_out_sideways_even_on_a_phone(seen):
    assert [(frame["overflow"], frame["cut_off"]) for frame in seen] == [(0, [])] * 5
