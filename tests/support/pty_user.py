"""A person at a terminal: a real PTY whose other end a test types into and reads."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading

import msgspec

from leap_monitor.core import queue as queues
from leap_monitor.sessions.files import STATE_SUFFIX, queue_file, session_path
from leap_monitor.sessions.queues import poke
from leap_monitor.sessions.state import SessionState
from tests.support.waiting import eventually

if sys.platform != "win32":
    import termios

LEAP = [sys.executable, "-P", "-m", "leap_monitor.sessions.runner"]
SIZE = 100, 30
# Makes the PTY the controlling terminal, which `preexec_fn` cannot do safely beside threads.
_LOGIN = (
    "import fcntl, os, signal, sys, termios; tty = int(sys.argv[1]); "
    "fcntl.ioctl(tty, termios.TIOCSCTTY, 0); os.close(tty); "
    "[signal.signal(n, signal.SIG_DFL) for n in (1, 2, 3, 13, 20, 21, 22) if n != signal.SIGCHLD]; "
    "os.execvp(sys.argv[2], sys.argv[2:])"
)


def state_of(tag):
    try:
        return msgspec.json.decode(session_path(tag, STATE_SUFFIX).read_bytes(), type=SessionState)
    except FileNotFoundError:
        return None


def messages_of(tag):
    return queue_file(tag).read().value.messages


def enqueue(tag, text, *, now=False):
    def change(queue):
        added = queues.add(queue, text)
        return queues.send_now(added, queue.next_id) if now else added

    queue_file(tag).update(change)
    if state := state_of(tag):
        poke(state)


class PtyUser:
    """`streams` may replace stdin, stdout or stderr. Clear `reading` to stall the terminal."""

    def __init__(self, command, *, size=SIZE, env=None, cwd=None, **streams):
        self.master, self.tty = os.openpty()
        self.resize(*size)
        self.first_settings = self.settings
        self.output = bytearray()
        self.reading = threading.Event()
        self.reading.set()
        self._seen = 0
        self._closed = False
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _LOGIN, str(self.tty), *map(str, command)],
            env=env or os.environ | {"TERM": "xterm-256color"},
            cwd=cwd,
            pass_fds=[self.tty],
            start_new_session=True,
            **{"stdin": self.tty, "stdout": self.tty, "stderr": self.tty} | streams,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _read(self):
        with contextlib.suppress(OSError):
            while not self._closed:
                if self.reading.wait(0.02) and select.select([self.master], [], [], 0.02)[0]:
                    self.output += os.read(self.master, 1 << 16)

    @property
    def settings(self):
        return termios.tcgetattr(self.tty)

    @property
    def is_raw(self):
        return not self.settings[3] & (termios.ICANON | termios.ISIG)

    def type(self, keys):
        data = memoryview(keys.encode() if isinstance(keys, str) else keys)
        while data:
            data = data[os.write(self.master, data) :]

    def resize(self, columns, lines):
        termios.tcsetwinsize(self.master, (lines, columns))

    def expect(self, text, seconds=20):
        """Wait for `text` to appear after what was last expected."""
        wanted = text.encode() if isinstance(text, str) else text
        eventually(
            lambda: self.output.find(wanted, self._seen) >= 0,
            seconds,
            lambda: f"No {wanted[:200]!r} in {bytes(self.output[self._seen :][-2000:])!r}",
        )
        self._seen = self.output.find(wanted, self._seen) + len(wanted)

    def wait(self, seconds=20):
        """The exit status, once all the output is in."""
        status = self.process.wait(seconds)
        self._closed = True
        self._reader.join()
        while self.master is not None and select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16)
        return status

    def hang_up(self):
        """Close the terminal's window."""
        self._closed = True
        self._reader.join()
        if self.master is not None:
            os.close(self.master)
            os.close(self.tty)
            self.master = None

    def close(self):
        self.hang_up()
        try:
            self.process.wait(6)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait(10)
