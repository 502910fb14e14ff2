"""No save is lost to a reader, though Windows cannot replace a file that is open."""

import subprocess
import sys

from leap_monitor.core.rows.order import with_alias
from leap_monitor.store.files import prefs_file

READER = """
import os, threading
from leap_monitor.store.files import prefs_file
(waiter := threading.Thread(target=os.read, args=(0, 1), daemon=True)).start()
print(flush=True)
while waiter.is_alive():
    assert not prefs_file().read().problems
"""


def name(tag):
    prefs_file().update(lambda prefs: with_alias(prefs, tag, "x"))


def test_saves_beside_a_reader_going_flat_out():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", READER], **pipes) as reader:
        reader.stdout.readline()
        for number in range(60):
            name(f"tag-{number}")
    assert reader.returncode == 0
    assert len(prefs_file().read().value.aliases) == 60


def test_a_save_beside_a_reader_that_never_lets_go():
    name("a long first tag")
    with prefs_file().path.open("rb"):
        prefs_file().update(lambda prefs: with_alias(prefs, "a long first tag", ""))
        name("b")
    loaded = prefs_file().read()
    assert (loaded.value.aliases, loaded.problems) == ({"b": "x"}, ())
    assert not list(prefs_file().path.parent.glob(".*.*.*.*"))
