"""Plan sets and histories in memory, for the core's tests."""

from lab.cli.verb import READERS
from lab.core.graph import parse_graph
from lab.core.history import arrange
from lab.core.plan import parse_plan
from lab.core.planset import assemble
from lab.core.record import Attempt, attempt_file, encode
from lab.store.plansets import SHIPPED, load_plans
from lab.store.settings import parse_settings

REPO_SET = load_plans(SHIPPED / "repo")


def plan_set(files):
    graph, problems = parse_graph(files["graph.yaml"].encode(), "graph.yaml")
    read = [parse_plan(text.encode(), name) for name, text in files.items() if name.endswith(".md")]
    problems += [problem for _, found in read for problem in found]
    return assemble(graph, [plan for plan, _ in read], problems)


def attempt(cycle, phase, result, number=1, **more):
    kind = "verdict" if result[0].isupper() else "outcome"
    data = {"cycle": cycle, "phase": phase, "try": number, kind: result, **more}
    return Attempt(attempt_file(cycle, phase, number), encode(data))


def history(*attempts, plans=REPO_SET):
    return arrange(attempts, (), plans)


def problems_in(settings, file):
    """Every mistake in the bytes of a lab.yaml that can be parsed."""
    read = parse_settings(settings, file)
    for reader in READERS:
        reader(read.keys)
    return read.root.problems
