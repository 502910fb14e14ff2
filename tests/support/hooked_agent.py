"""A Claude as its installed hooks see it, with a row whose status the test sets."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from leap_monitor.core.rows.row import Status
from leap_monitor.hooks import launcher, places
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions.watched.source import WatchedSource
from leap_monitor.system.programs import batch_command
from tests.support.hook_install import install_hooks
from tests.support.rows import ListedSource

TAG, CHAT = "watched:1-1", "chat-1"


class HookedAgent:
    def __init__(self, folder):
        install_hooks(["claude"])
        self.transcript = folder / "chat.jsonl"
        self.transcript.touch()
        self.source = ListedSource(TAG, row_type=WatchedSource.id)
        locator = {"agent": "claude", "conversation_id": CHAT, "transcript": str(self.transcript)}
        self.set(Status.RUNNING, agent="Claude", hook_key=f"claude.{CHAT}", locator=locator)
        self.monitor = Monitor([self.source])
        self._waiters = []

    def set(self, status, **fields):
        self.source.change(TAG, status=status, **fields)

    @property
    def row(self):
        return self.monitor.find(TAG)

    def send(self, *texts):
        for text in texts:
            self.monitor.follow_up(self.row, text)

    @property
    def messages(self):
        return messages.queue_reader(self.row).read().queue.messages

    @property
    def states(self):
        return [str(message.state) for message in self.messages]

    def payload(self, **fields):
        usual = {"session_id": CHAT, "transcript_path": str(self.transcript)}
        return json.dumps(usual | fields).encode()

    def hook(self, event, given=None, **fields):
        command, environment = launcher.command("claude", event), {"PATH": os.defpath}
        if sys.platform == "win32":  # The launcher alone, since Wine has no PowerShell.
            command, environment = batch_command([str(places.launcher_path("claude")), event])
            environment |= {name: os.environ[name] for name in ("SYSTEMROOT", "USERPROFILE")}
        done = subprocess.run(
            command,
            shell=sys.platform != "win32",
            input=self.payload(**fields) if given is None else given,
            env=environment,
            capture_output=True,
            timeout=60,
            check=True,
        )
        assert not done.stderr
        return json.loads(done.stdout)

    def end_turn(self, **fields):
        """The follow-up that it gets, which it records as Claude does."""
        return self.take(self.hook("Stop", **fields))

    def take(self, output):
        if not (reason := output.get("reason")):
            return None
        said = {"role": "user", "content": f"Stop hook feedback:\n{reason}"}
        at = datetime.now(UTC).isoformat()
        with self.transcript.open("a") as file:
            row = {"type": "user", "isMeta": True, "message": said, "timestamp": at}
            print(json.dumps(row), file=file)
        return reason.partition("\n\n")[2]

    def start_waiter(self, **variables):
        if sys.platform == "win32":
            pytest.skip("the hook that waits needs flock")
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = {"PATH": os.defpath, "CLAUDE_PID": str(os.getpid())} | variables
        command = launcher.waiting_command("claude")
        waiter = subprocess.Popen(f"exec {command}", shell=True, env=environment, **pipes)
        waiter.stdin.write(self.payload())
        waiter.stdin.close()
        self._waiters.append(waiter)
        return waiter

    def end(self):
        for waiter in self._waiters:
            waiter.kill()
            waiter.wait(30)
            waiter.stdout.close()
            waiter.stderr.close()
