"""200 agents that never rest. They live outside the window's process, so it is measured alone."""

import itertools
import json
import os
import random
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from leap_monitor.demo.cursor.cast import PROJECTS
from leap_monitor.demo.launch import running_demo
from leap_monitor.service import messages
from leap_monitor.service.demo.setup import add_hooks
from leap_monitor.service.monitor import Monitor
from leap_monitor.subagents.config import data_folder
from leap_monitor.subagents.run import Run, RunStatus
from leap_monitor.subagents.storage.store import Store
from leap_monitor.vscode.locations import data_roots
from tests.soak.opencodes import OpenCodes
from tests.support.terminals import in_terminal, script

TABS, SESSIONS, WATCHED, OPENCODES, VSCODE_CHATS, RUNS, TRACKED = 156, 4, 10, 4, 4, 16, 12
# What the state files of Claudes with no terminal say: an editor's, the app's and a worker's.
HOSTED = [{"entrypoint": "claude-vscode"}, {"entrypoint": "claude-desktop"}, {"kind": "bg"}] * 2
ROWS = TABS + SESSIONS + WATCHED + len(HOSTED) + OPENCODES + VSCODE_CHATS + RUNS
_RUNNING, _COMPLETE, _NEEDS_INPUT = 0, 1, 4


class World:
    def __init__(self, folder: Path, stack: ExitStack):
        self._random = random.Random(0)
        self._numbers = itertools.count()
        self._demo = demo = stack.enter_context(running_demo(scripted=False))
        os.environ.update(demo.environment, LEAP_WATCH_UNDER=str(os.getpid()))
        self._project = demo.project_folder("storefront")
        add_hooks(demo)
        self._keys = []
        self._replace_closed_tabs()
        self._sessions = [demo.start_session(f"session-{n}") for n in range(SESSIONS)]
        (node := folder / "node").symlink_to("/bin/sh")
        command = [node, script(folder / "claude", "read -r _", node)]
        self._watched = [
            stack.enter_context(in_terminal(command, cwd=self._project)).pid for _ in range(WATCHED)
        ]
        self._hosted = {}
        for fields in HOSTED:
            piped = [*command, "--input-format", "stream-json"]
            process = subprocess.Popen(piped, stdin=subprocess.PIPE, cwd=self._project)
            self._hosted[stack.enter_context(process).pid] = fields
        self._watched += self._hosted
        for pid in self._watched:
            self._change_watched(pid)
        self._opencodes = OpenCodes(OPENCODES, node, stack)
        self._chats = self._open_vscode(stack)
        for number in range(VSCODE_CHATS):
            self._change_vscode_chat(number, _RUNNING)
        self._store = Store(data_folder())
        self._store.prepare()
        self._leases = {}
        stack.callback(lambda: [lease.close() for lease in self._leases.values()])
        for _ in range(RUNS):
            self._add_run()
        self._prs = self._track_prs()

    def change(self):
        changes, weights = zip(
            (self._change_status, 8),
            (self._change_numbers, 6),
            (self._replace_closed_tabs, 2),
            (self._prompt_session, 1),
            (lambda: self._change_watched(self._pick(self._watched)), 2),
            (lambda: self._opencodes.change(self._pick(range(OPENCODES))), 1),
            (lambda: self._change_vscode_chat(self._pick(range(VSCODE_CHATS))), 1),
            (self._queue_follow_up, 1),
            (self._change_run, 3),
            (self._replace_run, 0.3),
            (self._change_pr, 1),
            strict=True,
        )
        self._random.choices(changes, weights)[0]()

    def _pick(self, choices):
        return self._random.choice(list(choices))

    def _replace_closed_tabs(self):
        tabs = {tab for window in self._demo.tabs().values() for tab in window}
        self._keys = [key for key in self._keys if self._demo.chat_id(key) in tabs]
        for _ in range(TABS - len(tabs)):
            name = f"Task {next(self._numbers)}"
            self._keys.append(self._demo.add_chat(name, project=self._pick(PROJECTS)))

    def _change_status(self):
        state = self._pick(("running", "running", "idle", "unread", "approval", "question"))
        self._demo.set_state(self._pick(self._keys), state, f"Step {next(self._numbers)}")

    def _change_numbers(self):
        self._demo.update_chat(
            self._pick(self._keys),
            contextUsagePercent=self._random.uniform(0, 100),
            totalLinesAdded=next(self._numbers),
        )

    def _prompt_session(self):
        self._pick(self._sessions).type(f"Prompt {next(self._numbers)}\r")

    def _change_watched(self, pid):
        state = {
            "pid": pid,
            "sessionId": f"conversation-{pid}",
            "cwd": str(self._project),
            "status": self._pick(("busy", "idle", "waiting")),
            "waitingFor": "permission",
            "statusUpdatedAt": int(time.time() * 1000),
        }
        if fields := self._hosted.get(pid):
            # With no transcript, it has a row only in a turn.
            status = self._pick(("busy", "waiting"))
            state |= fields | {"status": status, "startedAt": state["statusUpdatedAt"]}
            state |= {"jobId": f"job{pid}"} if "kind" in fields else {}
        path = Path.home() / f".claude/sessions/{pid}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(state))

    def _open_vscode(self, stack):
        """This process poses as its main one."""
        root = data_roots()[0]
        workspace = root / "User/workspaceStorage/soak"
        (workspace / "chatSessions").mkdir(parents=True)
        (workspace / "workspace.json").write_text(json.dumps({"folder": self._project.as_uri()}))
        (root / "code.lock").write_text(str(os.getpid()))
        stack.enter_context((workspace / "state.vscdb").open("w"))
        return workspace / "chatSessions"

    def _change_vscode_chat(self, number, state=None):
        now = time.time() * 1000
        state = self._pick((_RUNNING, _COMPLETE, _NEEDS_INPUT)) if state is None else state
        request = {
            "timestamp": now,
            "message": {"text": f"Chat {next(self._numbers)}"},
            "modelState": {"value": state} | ({"completedAt": now} if state == _COMPLETE else {}),
        }
        whole = {"kind": 0, "v": {"requests": [request]}}
        (self._chats / f"chat-{number}.jsonl").write_text(json.dumps(whole) + "\n")

    def _queue_follow_up(self):
        """The user closes no tracked tab, so no message adds a row."""
        row = self._pick(self._tracked)
        if not messages.queue_reader(row).read().queue.waiting:
            messages.follow_up(row, f"Follow-up {next(self._numbers)}")
        [key] = (key for key in self._keys if self._demo.tag(key) == row.tag)
        self._demo.set_state(key, "running", f"Step {next(self._numbers)}")
        self._demo.set_state(key, "idle", "Finished.")

    def _add_run(self):
        """Held and written as a supervisor does, without its process."""
        name = f"run-{next(self._numbers)}"
        self._store.folder(name).mkdir()
        self._leases[name] = lease = ExitStack()
        lease.enter_context(self._store.lease(name))
        run = Run(run_id=name, status=RunStatus.RUNNING, task=name, cwd=str(self._project))
        with self._store.locked():
            self._store.write(replace(run, started_at=time.time()))

    def _change_run(self):
        self._store.update(
            self._pick(self._leases),
            status=self._pick((RunStatus.RUNNING, RunStatus.WAITING_ON_USER)),
            current_action=f"Editing file {next(self._numbers)}",
        )

    def _replace_run(self):
        name = next(iter(self._leases))
        self._store.update(name, status=RunStatus.COMPLETED, reported=True)
        self._leases.pop(name).close()
        shutil.rmtree(self._store.folder(name))
        self._add_run()

    def _track_prs(self):
        monitor = Monitor()
        monitor.prefs.update(lambda prefs: replace(prefs, pr_poll_interval=5))
        links = []
        tabs = {*map(self._demo.tag, self._keys)}
        self._tracked = [row for row in monitor.refresh().rows if row.tag in tabs][:TRACKED]
        for row in self._tracked:
            links.append(self._demo.open_pr("storefront", f"branch-{len(links)}"))
            monitor.tracking.track(row, links[-1])
        return links

    def _change_pr(self):
        self._demo.set_checks(self._pick(self._prs), self._pick(("pending", "success", "failure")))
