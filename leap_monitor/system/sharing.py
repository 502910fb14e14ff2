"""Sharing a file on Windows, where an open file cannot be replaced, moved or deleted."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_PATIENCE_SECONDS = 1.0


def patiently(act: Callable[[], T], seconds: float = _PATIENCE_SECONDS) -> T:
    """Do it, and on Windows again while another process is in the way. Raises OSError."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return act()
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() > deadline:
                raise
        time.sleep(0.002)
