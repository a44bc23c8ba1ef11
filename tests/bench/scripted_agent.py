"""An agent that does what a JSON script says, and notes what each of its arms was given.

An arm's acts are listed under its name, one for each launch; the last repeats.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

env = os.environ
desk = Path(sys.argv[1])
script = json.loads((desk / "script.json").read_text())
prompt = sys.stdin.read()
artifact = Path(env["LAB_ARTIFACT"])


def write_phase(phase):
    artifact.write_text(script.get(phase) or script["author"])
    verdict = {"phase": phase, "repo": env["LAB_REPO"], "cycle": int(env["LAB_CYCLE"])}
    verdict |= {"verdict": "DRAFT" if phase == "author" else "AUTO", "table": "scripted"}
    Path(env["LAB_VERDICT"]).write_text(json.dumps(verdict))


def ask_server(calls):
    (server,) = json.loads(env["LAB_MCP"]).values()
    methods = ["initialize", "tools/list", *["tools/call"] * calls]
    lines = "".join(json.dumps({"id": n, "method": m}) + "\n" for n, m in enumerate(methods))
    subprocess.run(server, input=lines, text=True)


def be_arm(arm):
    log = desk / "arms.jsonl"
    earlier = [json.loads(line)["arm"] for line in log.read_text().splitlines()]
    act = script[arm][min(earlier.count(arm), len(script[arm]) - 1)]
    shim = shutil.which(script["subject"])
    given = {
        "arm": arm,
        "prompt": prompt,
        "env": dict(env),
        "cwd": os.getcwd(),
        "stdin": os.path.realpath("/dev/stdin"),
        "shim": shim and Path(shim).read_text(),
        "neighbour": shutil.which("neighbour"),
        "files": sorted(os.listdir()),
        "near": [p.read_text(errors="replace") for p in Path("..").rglob("*") if p.is_file()],
    }
    with log.open("a") as file:
        file.write(json.dumps(given) + "\n")
    if "cost" in act:
        Path(env["LAB_USAGE"]).write_text(json.dumps({"cost_usd": act["cost"]}) + "\n")
    for line in act.get("shell", ()):
        subprocess.run(line, shell=True)
    if "mcp" in act:
        ask_server(act["mcp"])
    if "write" in act:
        artifact.write_text(act["write"].replace("$PWD", os.getcwd()))
    print(act.get("say", ""), flush=True)
    if act.get("hang"):
        (desk / "hanging").touch()
        time.sleep(200)
    sys.exit(act.get("exit", 0))


if "LAB_ARM" in env:
    be_arm(env["LAB_ARM"])
else:
    write_phase(env["LAB_PHASE"])
