import errno
import os

import pytest

from lab.store.files import publish


@pytest.mark.parametrize("links", [True, False])
def test_a_record_is_never_written_over(tmp_path, monkeypatch, links):
    def refuse(*_):
        raise OSError(errno.EPERM, "no links on this file system")

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    publish(tmp_path / "record", b"first", tmp_path / ".staging")
    with pytest.raises(FileExistsError):
        publish(tmp_path / "record", b"second", tmp_path / ".staging")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"record": b"first"}
