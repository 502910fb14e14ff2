"""Telling which chat a running OpenCode has.

Version 1 holds the database itself, and logs the sessions that it works in. Version 2 leaves both
to a service that all its terminals share, so only a prompt that no other could have given tells.
Where a terminal does its own work, the installed hooks name its chat.
"""

import contextlib
import sqlite3
from collections.abc import Set
from pathlib import Path

from leap_monitor.agents.opencode import AGENT, authors, database, recent
from leap_monitor.agents.opencode.files import named_session
from leap_monitor.agents.opencode.log import Log, Run
from leap_monitor.agents.opencode.transcript import Changes
from leap_monitor.agents.watching.open_files import OpenFiles
from leap_monitor.agents.watching.process import AgentProcess
from leap_monitor.core.chats.errors import ChatNotFoundError, HistoryError
from leap_monitor.hooks import event_log, places
from leap_monitor.system.processes.errors import PROCESS_ERRORS, ask
from leap_monitor.system.sqlite import UnreadableError

# Start times are rounded.
_SLACK_SECONDS = 1.0
_SHARED = "Another OpenCode may have given this folder's last prompt, and it does not record which"
_TWINS = "Two OpenCodes started in this folder at once, and their chats cannot be told apart"


class ChatFinder:
    def __init__(self, process: AgentProcess, path: Path) -> None:
        self._process, self._path = process, path
        self._named = named_session(process.command.words)
        self.changes = Changes(path)
        self._handles = OpenFiles([Path(f"{path}-wal")], (path.name,))
        # None for version 2.
        self.run: Run | None = None
        self._is_main: dict[str, bool] = {}
        self._prompts: dict[str, float] = {}
        # Each is decided once, so that a terminal which has ended leaves no chat to another.
        self._judged: dict[str, float] = {}
        self._chosen, self._doubt = self._named, ""

    def find(self, log: Log, servers: Set[int]) -> tuple[str, str]:
        """The session's id, or else why it cannot be told. Neither before its first prompt."""
        since, own = self._process.started_at - _SLACK_SECONDS, set(self._process.pids) - servers
        runs = log.runs_of(self._folder(), since)
        is_version_1 = runs and (self.run or self._handles.of(own))
        self.run = runs[0] if is_version_1 else self.run
        is_hooked = places.has_hooks(AGENT.key)
        if is_hooked and (told := event_log.conversation_of(AGENT.key, own, since)):
            self.changes.database.signature()  # For its `watch`.
            return told, ""
        if is_version_1 and self.run:
            return ("", _TWINS) if len(runs) > 1 else self._by_log(self.run)
        self.changes.read(self._fetch_prompts)
        for name, at in sorted(self._prompts.items(), key=lambda each: each[1]):
            if self._judged.get(name) != at:
                self._judged[name] = at
                is_own = authors.is_author(self._process, at, log.client_starts)
                if is_own:
                    self._chosen, self._doubt = name, ""
                elif is_own is None and name != self._chosen:
                    self._doubt = _SHARED
        is_there = self._path.exists()
        doubt = self._doubt or (self.changes.problem if is_there and not self._chosen else "")
        return "" if doubt else self._chosen, doubt

    def _folder(self) -> str:
        """It moves to the folder that its command line names."""
        if len(self._process.command.words) > 1:
            with contextlib.suppress(*PROCESS_ERRORS):
                self._process.folder = ask(self._process.process.cwd)
        return self._process.folder

    def _fetch_prompts(self, db: sqlite3.Connection) -> None:
        self._prompts = recent.last_prompts(db, self._process.folder, self._process.started_at)

    def _by_log(self, run: Run) -> tuple[str, str]:
        self.changes.database.signature()  # For its `watch`.
        if new := run.sessions.keys() - self._is_main.keys():
            try:
                self._is_main |= database.read_chat_tables(
                    self._path, lambda db: {name: _is_main(db, name) for name in new}
                )
            except (UnreadableError, HistoryError) as error:
                return "", database.why_unread(error)
        mains = (name for name in run.sessions if self._is_main[name])
        return max(mains, key=run.sessions.__getitem__, default=self._named), ""


def _is_main(db: sqlite3.Connection, session_id: str) -> bool:
    try:
        return not recent.Chat(db, session_id).session.parent_id
    except ChatNotFoundError:
        return False
