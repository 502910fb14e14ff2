"""An OpenCode that was started without `leap`: its database, its hooks, and its dialogs."""

import contextlib
import functools
import time
from collections.abc import Sequence, Set
from pathlib import Path

from leap_monitor.agents.opencode import AGENT
from leap_monitor.agents.opencode.authors import last_input_at
from leap_monitor.agents.opencode.files import data_folder, database_path
from leap_monitor.agents.opencode.log import Log, Run
from leap_monitor.agents.opencode.matching import ChatFinder
from leap_monitor.agents.opencode.service import Service
from leap_monitor.agents.opencode.transcript import ChatTranscript
from leap_monitor.agents.opencode.view import permission_text
from leap_monitor.agents.status import reading
from leap_monitor.agents.status.reading import Reading
from leap_monitor.agents.watching.open_files import OpenFiles
from leap_monitor.agents.watching.process import AgentProcess
from leap_monitor.agents.watching.watched_agent import Matcher, WatchedAgent
from leap_monitor.core.rows.row import Status
from leap_monitor.hooks import places
from leap_monitor.system.fields import text
from leap_monitor.system.processes.errors import PROCESS_ERRORS, ask
from leap_monitor.system.processes.lineage import tty_of
from leap_monitor.system.processes.start import start_time
from leap_monitor.system.sqlite import Signature, is_settled

# Most calls are over sooner, and are not worth a question to the service.
_QUICK_CALL_SECONDS = 1.0
_UNSEEN = "OpenCode is in a tool call, and Leap cannot see whether it asks for permission"
# With these it does not use the shared service.
_OWN_SERVER = ("--standalone", "--server")


class SharedFiles(Matcher):
    def __init__(self) -> None:
        self._logs: dict[Path, Log] = {}

    def assign(self, watched: Sequence["WatchedOpenCode"], servers: Set[int]) -> None:
        self._logs = {w.data: self._logs.get(w.data) or Log(w.data) for w in watched}
        for log in self._logs.values():
            log.read()
        for each in watched:
            each.log, each.servers = self._logs[each.data], servers


class WatchedOpenCode(WatchedAgent):
    matcher = SharedFiles

    def __init__(self, process: AgentProcess) -> None:
        super().__init__(process)
        self.data, self._path = data_folder(process.environment), database_path(process.environment)
        # `SharedFiles.assign` sets both.
        self.log = Log(self.data)
        self.servers: Set[int] = frozenset()
        self._finder, self._service = ChatFinder(process, self._path), Service()
        self._still: Signature | None = None
        self._servers_files = OpenFiles([], (self._path.name,))

    def read_with_hooks(self) -> Reading:
        """`read` weighs them itself, since they spare it its questions to OpenCode."""
        return self.read()

    def read(self) -> Reading:
        session_id, doubt = self._finder.find(self.log, self.servers)
        self.conversation_id = session_id or None
        self._hear()
        self.watch = [*map(Path, self._finder.changes.database.watch()), self.log.path]
        if not session_id:
            self.rules.transcript = None
            return self._unknown(doubt or "OpenCode has recorded no turn of this terminal yet")
        chat = self.rules.transcript
        if not (isinstance(chat, ChatTranscript) and chat.session_id == session_id):
            chat = self.rules.transcript = ChatTranscript(self._path, session_id)
        chat.read()
        if chat.changes.problem:
            return self._unknown(chat.changes.problem)
        if (found := chat.reading) is None:
            return self._before_any_turn(time.time())
        if found.at < self.rules.launched_at and not found.status.is_active:
            return reading.idle("OpenCode's database has no turn since it was resumed", found.at)
        if found.at < self.rules.launched_at:
            return self._unknown("OpenCode's database has a turn from before it, with no end")
        if told := self._by_hooks(chat, found):
            return told
        return (
            self._in_call(chat, found) if found.status is Status.RUNNING and chat.action else found
        )

    def _by_hooks(self, chat: ChatTranscript, found: Reading) -> Reading | None:
        """What they add, if they have told of the last prompt and can still tell of a dialog."""
        heard = self.heard
        if not (heard and (said := heard.last) and places.has_hooks(AGENT.key)):
            return None
        if said.at < max(chat.prompt_at, self.rules.launched_at):
            return None
        # OpenCode does not wait for the plugin, so its database is the first to tell of a turn.
        if found.status is not Status.RUNNING:
            return said if said.background and said.at >= found.at else None
        if said.status is Status.NEEDS_YOU:
            return said
        if said.status is Status.RUNNING and chat.action:
            reason = "OpenCode is in a tool call, and its hook told of no open dialog"
            return reading.running(reason, found.at)
        # An error before the model is called is in no message.
        is_stop = said.status in (Status.FAILED, Status.INTERRUPTED)
        return said if is_stop and said.at >= found.at else None

    def _in_call(self, chat: ChatTranscript, found: Reading) -> Reading:
        if run := self._finder.run:
            return self._by_request(run, chat, found)
        if time.time() - found.at < _QUICK_CALL_SECONDS:
            return found
        requests = None
        if pid := self._service_pid():
            # A subagent's dialog shows only in that the database falls still.
            if is_settled(*(written := chat.changes.database.signature())):
                self._still = written
            sign = last_input_at(self._terminal), self._still
            requests = self._service.permissions(pid, chat.folder or "", found.at, sign)
        if requests is None:
            return reading.tool_or_dialog(_UNSEEN, found.at)
        if own := [each for each in requests if text(each, "sessionID") in chat.family]:
            reason = "OpenCode's service has a request for permission"
            return reading.asking(reason, found.at, permission_text(own[0]))
        return reading.running("OpenCode is in a tool call, and last had no dialog", found.at)

    @functools.cached_property
    def _terminal(self) -> str | None:
        return tty_of(self.process.process.pid)

    def _service_pid(self) -> int | None:
        """The one that holds this database."""
        if any(word.startswith(_OWN_SERVER) for word in self.process.command.words):
            return None
        path = self._path.resolve()
        return next((pid for pid in self.servers if path in self._servers_files.of([pid])), None)

    def _by_request(self, run: Run, chat: ChatTranscript, found: Reading) -> Reading:
        """Version 1 logs a request but not its answer. A command that has started was allowed."""
        if run.asked_at < found.at:
            return found
        # A subagent has gone on since. Of several, it may not be the one that asked.
        if max(run.sessions.values(), default=0) > run.asked_at:
            working = [at for at in run.sessions.values() if at >= found.at]
            return found if len(working) == 1 else reading.tool_or_dialog(_UNSEEN, run.asked_at)
        if "bash" in (chat.action, run.asked["permission"]):
            with contextlib.suppress(*PROCESS_ERRORS):
                children = ask(lambda: self.process.process.children(recursive=True))
                if any(start_time(child) > run.asked_at - 1 for child in children):
                    return found
        reason = "OpenCode has logged a request for permission, and does not log its answer"
        return reading.asking(reason, run.asked_at, permission_text(run.asked))
