from tests.world import BIN, is_alive, write

# The signal arrives when git has been started, and before its caller has been told so.
INTERRUPTED_START = """
import os, pathlib, signal, subprocess
from lab.git.command import Git
from lab.process import signals

class Popen(subprocess.Popen):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        print(self.pid)
        os.kill(os.getpid(), signal.SIGTERM)

subprocess.Popen = Popen
signals.install()
try:
    Git(pathlib.Path())("status")
except signals.Interrupted as stop:
    raise SystemExit(stop.code)
"""


def test_a_signal_as_git_starts_leaves_no_git_running(world):
    write(world.root, {"bin/git": "#!/bin/sh\nexec /bin/sleep 20"})
    done = world.run(BIN / "python", "-c", INTERRUPTED_START, env={"PATH": f"{world.root}/bin"})
    assert done.code == 143
    assert not is_alive(int(done.out))
