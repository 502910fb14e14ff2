"""What the window does for the installed hooks when it starts."""

import contextlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from leap_monitor.core.errors import LeapError
from leap_monitor.hooked.installing import hook_files, own_files
from leap_monitor.hooked.mailbox import SUFFIX, HookedQueue, Mailbox
from leap_monitor.hooks import launcher, places
from leap_monitor.system.demo_mode import is_demo
from leap_monitor.system.locks import take_lease
from leap_monitor.system.sqlite import stamp

_DAY = 86_400
_KEPT_DAYS, _LOG_KEPT_DAYS = 30, 90


def keep_up() -> None:
    """Raises LeapError if a launcher cannot be written. No agent's file is touched."""
    if is_demo() or not places.folder().is_dir():
        return
    _sweep()
    for file in hook_files():
        if places.has_hooks(file.agent.key):
            with own_files():
                launcher.write(file.agent.key, file.hooks.wishes)


def _sweep() -> None:
    events, queues = places.events_dir(), places.queues_dir()
    for folder, pattern, days, delete in (
        (events, "*.pid*", _KEPT_DAYS, Path.unlink),
        (queues, "*.listener", _KEPT_DAYS, Path.unlink),
        (queues, "*.waiter", _KEPT_DAYS, _delete_lock),
        (queues, f"*{SUFFIX}", _KEPT_DAYS, _delete_queue),
        (events, "*.jsonl", _LOG_KEPT_DAYS, _delete_log),
    ):
        for path in _older(folder, pattern, days):
            # What cannot be deleted now does no harm, and is tried again at the next start.
            with contextlib.suppress(OSError, LeapError):
                delete(path)


def _older(folder: Path, pattern: str, days: int) -> Iterator[Path]:
    limit = time.time() - days * _DAY
    for path in list(folder.glob(pattern)):
        if (found := stamp(path)) and found.modified_ns / 1e9 < limit:
            yield path


def _delete_lock(path: Path) -> None:
    if (lease := take_lease(path)) is not None:
        try:
            path.unlink()
        finally:
            os.close(lease)


def _delete_queue(path: Path) -> None:
    file = Mailbox(path.name.removesuffix(SUFFIX)).file

    def delete_if_delivered(saved: HookedQueue) -> HookedQueue:
        # A file with a problem may hold messages that this version cannot read.
        if not (saved.undelivered or file.read().problems):
            file.delete()
        return saved

    # Under its lock, so that no message can come between the look and the deletion.
    file.update(delete_if_delivered)


def _delete_log(path: Path) -> None:
    if not (places.queues_dir() / (path.stem + SUFFIX)).exists():
        path.unlink()
