"""Replacing a file so that a crash leaves the old content or the new, never a mix."""

import contextlib
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

from leap_monitor.system.sharing import patiently

# No save takes this long, so a draft of this age has lost its writer.
_ABANDONED_S = 600
# How long to wait for a reader that also forbids writing, as a backup program may.
_WRITING_FORBIDDEN_S = 5
_MOST_COPIED_BYTES = 1024 * 1024


def write_atomically(
    path: Path, content: bytes, *, durable: bool = True, keep_old_as: Path | None = None
) -> None:
    """Write a file that only the user can read. A symlink stays one, and its target is replaced.

    `durable=False` skips the wait for the disk, for content that a power cut may lose.
    """
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    _sweep(target, "tmp")
    handle, draft = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if keep_old_as:
            _replace_keeping(target, Path(draft), keep_old_as)
        else:
            _replace(target, Path(draft), content)
    except BaseException:
        with contextlib.suppress(OSError):
            Path(draft).unlink()
        raise
    if sys.platform == "win32":
        _sweep(target, "whole")


def _replace(target: Path, draft: Path, content: bytes) -> None:
    try:
        patiently(lambda: draft.replace(target))
    except PermissionError:
        if sys.platform != "win32" or not (target.is_file() and os.access(target, os.W_OK)):
            raise
        _overwrite(target, draft, content)


def _overwrite(target: Path, draft: Path, content: bytes) -> None:
    """A reader keeps it open. This is not atomic, so a whole copy stays until it is done."""
    with patiently(lambda: target.open("r+b"), _WRITING_FORBIDDEN_S) as file:
        whole = patiently(lambda: draft.rename(draft.with_suffix(".whole")))
        try:
            file.write(content)
            file.truncate()
            os.fsync(file.fileno())
        except OSError as error:
            with contextlib.suppress(OSError):  # Closing would try the write again.
                file.close()
            raise OSError(error.errno, f"{error.strerror}; it is whole in {whole}") from error
    with contextlib.suppress(OSError):
        whole.unlink()


def _replace_keeping(target: Path, draft: Path, aside: Path) -> None:
    """Give the old file a second name first. A missing `target` would mean the defaults."""
    try:
        try:
            os.link(target, aside)
        except OSError:  # Not every file system has links.
            if target.stat().st_size <= _MOST_COPIED_BYTES:
                shutil.copy(target, aside)
            else:
                target.rename(aside)
        patiently(lambda: draft.replace(target))
    except OSError:
        if target.exists():
            aside.unlink(missing_ok=True)
        else:
            aside.rename(target)
        raise


def _sweep(target: Path, ending: str) -> None:
    """Delete the drafts of `target` that a killed process left. The folder may not be ours."""
    ours = re.compile(rf"\.{re.escape(target.name)}\.\w{{8}}\.{ending}")
    with contextlib.suppress(OSError):
        for name in filter(ours.fullmatch, os.listdir(target.parent)):  # noqa: PTH208 (speed)
            draft = target.with_name(name)
            if abs(time.time() - draft.lstat().st_mtime) > _ABANDONED_S:
                draft.unlink()
