"""The entry point. It imports little before its signal handlers are in place."""

import gc
import sys
from typing import NoReturn

from lab.process import signals


def main() -> NoReturn:
    # The shell loop starts this program for every turn, and much of a short run would be the
    # collector walking what was just imported: now and then on the way in, and again at exit.
    gc.set_threshold(100_000)
    try:
        with signals.deferred():
            signals.install()
            from lab.cli.dispatch import run
        signals.check()
        try:
            code = run(sys.argv[1:])
        except Exception:
            signals.check()  # a signal that cuts an import short can come out as another error
            raise
        signals.ignore()
    except signals.Interrupted as stop:
        from lab.cli.output import note

        note(f"Interrupted by {stop}. Nothing is charged; the same command goes on.")
        code = stop.code
    gc.freeze()
    sys.exit(code)
