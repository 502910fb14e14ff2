import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the heap is glibc's")

THREADS = """
import ctypes, sys, threading
from leap_monitor.system import heap
if sys.argv[1] == "shared":
    heap.share_one_heap()
together = threading.Barrier(4)
threads = [threading.Thread(target=lambda: (bytes(9000), together.wait())) for _ in range(4)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
ctypes.CDLL(None).malloc_stats()
"""
HOLES = """
import psutil
from leap_monitor.system import heap
blocks = [b"x" * (50_000 + number) for number in range(1000)]
del blocks[:-1]
before = psutil.Process().memory_info().rss
heap.release_free_pages()
print(before - psutil.Process().memory_info().rss)
"""


def run(*arguments):
    command = [sys.executable, "-c", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)


def test_threads_share_one_heap():
    assert run(THREADS, "as usual").stderr.count("Arena ") > 1
    assert run(THREADS, "shared").stderr.count("Arena ") == 1


def test_free_pages_below_a_live_block_are_given_back():
    assert int(run(HOLES).stdout) > 25_000_000
