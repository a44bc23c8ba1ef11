"""Claude Code's hook for what it would ask a person: claude_hook.py FOLDER...

Even in the checkout it asks before it writes a file such as .npmrc, and no rule or mode allows
those alone. This allows what stays in the FOLDERs. The rest is left unanswered, and so denied.
It is a guard against slips, not a sandbox. It runs without site-packages.
"""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

_ALLOW = {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}


def stays_inside(request: dict[str, Any], folders: list[str]) -> bool:
    given = request["tool_input"]
    if request["tool_name"] == "Bash":
        words = shlex.shlex(given["command"], posix=True, punctuation_chars=True)
        words.whitespace_split, words.commenters = True, ""
        try:  # any word may be a path, also after an = sign
            paths = [os.path.expandvars(part) for word in words for part in word.split("=")]
        except ValueError:
            return False
    elif request["tool_name"] in ("Write", "Edit"):
        paths = [given["file_path"]]
    else:
        return False
    allowed = [Path(os.path.realpath(folder)) for folder in (*folders, os.devnull)]
    places = (Path(os.path.realpath(Path(request["cwd"], os.path.expanduser(p)))) for p in paths)
    return all(any(map(place.is_relative_to, allowed)) for place in places)


if __name__ == "__main__" and stays_inside(json.loads(sys.stdin.buffer.read()), sys.argv[1:]):
    print(json.dumps({"hookSpecificOutput": _ALLOW}))
