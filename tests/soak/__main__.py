"""`make soak`: kill cranks and fleets at random moments, then check what they left.

Usage: python -m tests.soak [CRANK_KILLS [FLEET_KILLS [SEED]]]
"""

import os
import random
import shutil
import sys
import tempfile
from collections import Counter

from tests.soak import crank, fleet
from tests.world import World


def run(part, kills, dice):
    """Each round has a lab of its own, which is kept if it shows a fault."""
    done, faults = Counter(), []
    while done["kills"] < kills and not faults:
        world = World(os.path.realpath(tempfile.mkdtemp()))
        try:
            counts, faults = part.soak(world, kills - done["kills"], dice)
        finally:
            world.close()
        done.update(counts)
        if faults:
            print(f"The lab is in {world.lab}", *faults, sep="\n")
        else:
            shutil.rmtree(world.root)
    figures = ", ".join(f"{count} {what}" for what, count in done.items())
    print(f"{part.__name__}: {figures}; {len(faults)} faults", flush=True)
    return faults


def main(crank_kills=1000, fleet_kills=200, seed=None):
    seed = random.randrange(2**32) if seed is None else seed
    print(f"seed {seed}", flush=True)
    dice = random.Random(seed)
    return 1 if run(crank, crank_kills, dice) + run(fleet, fleet_kills, dice) else 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
