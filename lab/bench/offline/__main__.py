import json
import os
import sys
from pathlib import Path

from lab.formats.codes import TRY_LATER


def main() -> int:
    prompt = sys.stdin.buffer.read().decode(errors="surrogateescape")
    phase, arm = os.environ["LAB_PHASE"], os.environ.get("LAB_ARM")
    with open(os.environ["LAB_USAGE"], "a") as usage:
        usage.write('{"cost_usd": 0}\n')
    if arm:
        from lab.bench.offline.arm import ask_subject, search_text

        _write_artifact(ask_subject(prompt) if arm == "tool" else search_text(prompt))
        return 0
    from lab.bench.offline.author import author, expand

    work = {"author": author, "expand": expand}.get(phase)
    done = work(prompt) if work else None
    if done is None:
        print(
            f"The offline agent has no rules for this {phase} phase: it does only author and "
            "expand of the repo set. Choose another agent with -agent, or in lab.yaml.",
            file=sys.stderr,
        )
        return TRY_LATER
    _write_artifact(done.artifact)
    verdict = {
        "phase": phase,
        "repo": os.environ["LAB_REPO"],
        "cycle": int(os.environ["LAB_CYCLE"]),
    }
    verdict |= {"verdict": done.verdict, "table": done.table}
    verdict |= {"anchor": done.anchor} if done.anchor else {}
    Path(os.environ["LAB_VERDICT"]).write_text(json.dumps(verdict))
    return 0


def _write_artifact(text: str) -> None:
    Path(os.environ["LAB_ARTIFACT"]).write_bytes(text.encode(errors="surrogateescape"))


if __name__ == "__main__":
    sys.exit(main())
