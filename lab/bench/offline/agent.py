"""The offline agent's side of the phase protocol."""

import sys

from lab.bench.offline.arm import ask_subject, search_text
from lab.bench.offline.author import author, expand
from lab.formats import TRY_LATER
from lab.store.protocol import read_assignment


def serve_offline() -> int:
    given = read_assignment()
    prompt = sys.stdin.buffer.read().decode(errors="surrogateescape")
    given.report(cost_usd=0)
    if given.arm:
        artifact = ask_subject(prompt) if given.arm == "tool" else search_text(prompt)
    else:
        rule = {"author": author, "expand": expand}.get(given.phase)
        if not (done := rule and rule(prompt)):
            print(
                f"The offline agent has no rules for this {given.phase} phase: it does only author "
                "and expand of the repo set. Choose another agent with -agent, or in lab.yaml.",
                file=sys.stderr,
            )
            return TRY_LATER
        verdict, artifact = done
        given.answer(verdict)
    given.artifact.write_bytes(artifact.encode(errors="surrogateescape"))
    return 0
