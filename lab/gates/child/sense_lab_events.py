"""A child's orders and its reports. Reports go to a file, apart from what the project prints."""

import json
import os
from typing import Any

with open(os.environ["SENSE_LAB_ORDERS"]) as _file:
    ORDERS: "dict[str, Any]" = json.load(_file)

# Taken now, because a test may patch these.
_open, _write, _close, _encode = os.open, os.write, os.close, json.JSONEncoder().encode


def tell(event: str, **facts: object) -> None:
    fd = _open(ORDERS["events"], os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    _write(fd, (_encode(dict(facts, event=event)) + "\n").encode())
    _close(fd)
