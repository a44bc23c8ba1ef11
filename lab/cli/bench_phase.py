"""`sense-lab bench-phase`: what the `run:` plans of the repo and study sets run."""

import click

from lab.bench.phases import BENCH_PHASES, WITH_ARMS, serve_bench_phase
from lab.cli.verb import as_seconds, flag, verb


@verb("run: [sense-lab, bench-phase, minibench, -arm-wall, 9m]", {0: "done", 75: "blocked"})
@click.argument("name", metavar="PHASE", type=click.Choice(list(BENCH_PHASES)))
@flag("arm-wall", metavar="TIME", callback=as_seconds, help="The longest that one arm may run.")
def command(name: str, arm_wall: float) -> int:
    """Do one phase of the repo or study set. A plan's `run:` starts this, and not a person."""
    if name in WITH_ARMS and arm_wall:
        return serve_bench_phase(name, arm_wall)
    if name in WITH_ARMS or arm_wall:
        raise click.UsageError(f"{', '.join(WITH_ARMS)} need -arm-wall, and no other takes it.")
    return serve_bench_phase(name)
