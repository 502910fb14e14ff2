"""Saves beside the readers that only Windows has. tests/store/test_readers.py has the others."""

import contextlib
import errno
import os
import re
import threading
from pathlib import Path

import pytest

from leap_monitor.store import atomic
from leap_monitor.store.atomic import write_atomically

GENERIC_READ, FILE_SHARE_READ, OPEN_EXISTING = 0x80000000, 1, 3


@pytest.fixture
def settings(tmp_path):
    (folder := tmp_path / "agent").mkdir()
    (path := folder / "settings.json").write_bytes(b"old text")
    return path


@contextlib.contextmanager
def reader_that_forbids_writing(path):
    """Yields a function that makes it let go early."""
    import _winapi

    handle = _winapi.CreateFile(str(path), GENERIC_READ, FILE_SHARE_READ, 0, OPEN_EXISTING, 0, 0)
    with contextlib.ExitStack() as held:
        held.callback(_winapi.CloseHandle, handle)
        yield held.close


def test_a_save_outwaits_a_reader_that_forbids_writing(settings):
    with reader_that_forbids_writing(settings) as let_go:
        threading.Timer(2, let_go).start()
        write_atomically(settings, b"new")
    assert [each.read_bytes() for each in settings.parent.iterdir()] == [b"new"]


def test_if_it_never_lets_go_the_save_fails_and_changes_nothing(settings, monkeypatch):
    monkeypatch.setattr(atomic, "_WRITING_FORBIDDEN_S", 0.1)
    with reader_that_forbids_writing(settings), pytest.raises(PermissionError):
        write_atomically(settings, b"new")
    assert [each.read_bytes() for each in settings.parent.iterdir()] == [b"old text"]


def test_a_write_in_place_that_fails_names_a_whole_copy(settings, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with settings.open("rb"), pytest.raises(OSError, match="No space") as raised:
        write_atomically(settings, b"new", durable=False)
    whole = Path(re.search("whole in (.*)", raised.value.strerror)[1])
    assert whole.read_bytes() == b"new"

    os.utime(whole, (1_000_000, 1_000_000))
    write_atomically(settings, b"newer", durable=False)
    assert list(settings.parent.iterdir()) == [settings]
