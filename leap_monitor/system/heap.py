"""Keeping glibc's heap small in a process that runs all day. Elsewhere these do nothing."""

import ctypes
import sys

_M_ARENA_MAX = -8  # From malloc.h.


def share_one_heap() -> None:
    """Call it before any thread starts.

    Scans run on short-lived threads. Each would take one of many heaps, and in time all of those
    grow to hold the largest scan.
    """
    _call("mallopt", _M_ARENA_MAX, 1)


def release_free_pages() -> None:
    """glibc by itself gives back only what is free at the heap's end."""
    _call("malloc_trim", ctypes.c_size_t(0))


def _call(name: str, *arguments: object) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
