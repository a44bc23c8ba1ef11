"""Usage: python -m benchmarks [crank] [growth] [index] [fleet] [study]"""

import compileall
import importlib
import os
import platform
import sys
from pathlib import Path

import lab

# An installed package has its bytecode, and so has the floor.
compileall.compile_dir(Path(lab.__file__).parent, quiet=1)
print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
rows = [
    row
    for name in sys.argv[1:] or ("crank", "growth", "index", "fleet", "study")
    for row in importlib.import_module(f"benchmarks.{name}").measure()
]
print(f"\n{'':72} {'measured':>8} {'at most':>8}")
for what, measured, most in rows:
    print(f"{what:72} {measured:8.2f} {most:8g}{'  OVER' if measured > most else ''}")
sys.exit(any(measured > most for _, measured, most in rows))
