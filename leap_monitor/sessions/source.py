"""Leap sessions as a source of rows."""

import contextlib
import json
import zlib
from collections.abc import Set
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from leap_monitor.agents.registry import agent_by_key
from leap_monitor.agents.secrets import without_secrets
from leap_monitor.agents.state import AgentState
from leap_monitor.core.errors import LeapError
from leap_monitor.core.queue import MessageState
from leap_monitor.core.rows.activity import Activity
from leap_monitor.core.rows.row import Abilities, Row, Status
from leap_monitor.core.rows.source import Scan
from leap_monitor.core.text import count, one_line
from leap_monitor.editors.terminal_tabs import show_terminal
from leap_monitor.sessions import control, files, owners
from leap_monitor.sessions.conversations import Conversations
from leap_monitor.sessions.matching import with_queued
from leap_monitor.sessions.published import Session, SessionReader, forget_if_old, known_tags
from leap_monitor.sessions.reach import InEditor, go_to_terminal
from leap_monitor.sessions.starting import resume
from leap_monitor.sessions.state import SessionState
from leap_monitor.system.git_head import Branches


class SessionSource:
    id = "leap_session"
    title = "the leap sessions"
    abilities = Abilities(
        close_verb="End",
        close_noun="session",
        takes_messages=True,
        is_wrapped=True,
        sees_keys=True,
        keeps_awake=True,
    )

    def __init__(self, in_editor: InEditor = show_terminal) -> None:
        self._in_editor = in_editor
        self._folder = files.sessions_dir()
        self._readers: dict[str, SessionReader] = {}
        self._rows: dict[str, tuple[Session, str | None, Row]] = {}
        self._branches = Branches()
        self._conversations = Conversations()

    def scan(self, keep: Set[str]) -> Scan:
        self._readers = {tag: self._readers.get(tag) or SessionReader(tag) for tag in known_tags()}
        sessions = [reader.read() for reader in self._readers.values()]
        sessions.sort(key=lambda session: session.state.started_at if session.state else 0)
        before, self._rows = self._rows, {}
        for session in sessions:
            if not (session.running or session.crash or session.queue.undelivered):
                forget_if_old(session)
                continue
            folder = _folder(session.state) if session.state else None
            branch = self._branches.of(folder, patience=0.05) if folder else None
            known = before.get(session.tag)
            unchanged = known and known[:2] == (session, branch)
            row = known[2] if known and unchanged else _row(session, branch)
            self._rows[session.tag] = session, branch, row
        running = sum(session.running for session in sessions)
        if not (sessions or self._folder.is_dir()):
            with contextlib.suppress(OSError):  # So that there is something to watch.
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return Scan(
            rows=self._conversations.fill([row for _, _, row in self._rows.values()]),
            problems=tuple(problem for session in sessions for problem in session.problems),
            summary=count(running, "session") if running else "",
            looked_for=() if running else ("No leap session is running.",),
            watch=(str(self._folder), *self._conversations.watch),
        )

    def activity(self, row: Row) -> Activity:
        session = SessionReader(row.tag).read()
        agent = session.state.agent if session.state else None
        whole = agent.whole_question if agent and agent.question == row.question else None
        found = self._conversations.activity(row, question=whole, why_none=_why_unread(row))
        return replace(found, exchanges=with_queued(found.exchanges, session.queue))

    def open(self, row: Row) -> str | None:
        session = SessionReader(row.tag).read()
        if not session.running:
            # The saved state may be later than a row that was kept for its PR.
            latest = _row(session, None)
            is_same = session.state and latest.is_still_owned_by(row.owner)
            return resume(latest if is_same else row, row.tag)
        state = _state_of(session)
        return go_to_terminal(state.pid, state.tty, state.terminal, self._in_editor)

    def close(self, row: Row) -> None:
        session = SessionReader(row.tag).read()
        if not session.running:
            return
        state = _state_of(session)
        if row.owner not in (None, owners.as_text(owners.owner_of(state))):
            whose = owners.describe(owners.owner_of(state))
            raise LeapError(f"“{row.tag}” is now {whose}, which was left running.")
        if row.locator.get("pid") not in (None, str(state.pid)):
            raise LeapError(f"“{row.tag}” has been started again, and was left running.")
        # Said first, so that no scan takes this end for a crash.
        seen = files.seen_path(row.tag, state.started_at)
        with contextlib.suppress(OSError):
            seen.touch(0o600)
        try:
            control.end(state)
        except LeapError:
            seen.unlink(missing_ok=True)
            raise

    def dismiss(self, row: Row) -> None:
        session = SessionReader(row.tag).read()
        state = session.state
        if state and session.crash and row.locator.get("pid") == str(state.pid):
            seen = files.seen_path(row.tag, state.started_at)
            try:
                seen.touch(0o600)
            except OSError as error:
                raise LeapError(f"Cannot save {seen}: {error.strerror}.") from error


def _why_unread(row: Row) -> str:
    """For a row with no transcript. Before the first prompt there is nothing to explain."""
    kind = agent_by_key(row.locator.get("agent"))
    if kind and kind.has_transcript:
        if row.status.is_active or not (row.last_message or row.ended_at):
            return ""
        return f"{row.agent} has not said where its transcript is. Check that its hooks are on."
    if not row.locator:
        return "The session has not said which agent it runs."
    return f"Leap Monitor cannot read what {row.agent} says. Open its terminal to see."


def _state_of(session: Session) -> SessionState:
    if session.state is None:
        raise LeapError(f"“{session.tag}” has not said where it runs. Try again in a moment.")
    return session.state


def _folder(state: SessionState) -> str:
    return state.agent.folder or state.folder


def _row(session: Session, branch: str | None) -> Row:
    row = Row(
        tag=session.tag,
        row_type=SessionSource.id,
        name=session.tag,
        owner=owners.as_text(owner) if (owner := session.owner) else None,
        agent="leap",
        status=Status.UNKNOWN,
        status_reason="The session has yet to say what its agent is doing",
        branch=one_line(branch) if branch else None,
        queued=len(session.queue.having(MessageState.QUEUED)),
        unconfirmed=len(session.queue.having(MessageState.UNCONFIRMED)),
        held=session.held,
        limited_until=session.stop.until if session.stop else None,
        resumes_at=session.resumes_at,
        revision=_revision(session),
        stale=session.stale,
    )
    if session.state:
        row = _described(row, session.state)
    elif session.running:
        # Or a tracked row would take these blanks for its project and agent.
        row = replace(row, stale=session.stale or "The session is starting.")
    if session.running:
        return row
    ended_at = session.state.exited_at if session.state else None
    row = replace(row, question=None, background=False)
    if session.crash:
        since = ended_at or row.since
        return replace(
            row, status=Status.FAILED, status_reason=session.crash, since=since, crashed=True
        )
    reason = "The session has ended. The row stays for its undelivered messages."
    return replace(row, status=Status.EXITED, status_reason=reason, since=ended_at)


def _revision(session: Session) -> str:
    agent = session.state.agent if session.state else AgentState()
    said = (agent.status, agent.ended_at, agent.last_prompt, agent.whole_question or agent.question)
    return str(zlib.crc32(msgspec.msgpack.encode((session.queue, said))))


def _described(row: Row, state: SessionState) -> Row:
    agent, folder, kind = state.agent, _folder(state), agent_by_key(state.agent_key)
    tokens, limit = agent.context_tokens, agent.context_limit
    return replace(
        row,
        agent=one_line(state.agent_name, 40),
        status=agent.status,
        status_reason=agent.reason,
        since=agent.since or state.started_at,
        question=agent.question,
        project_path=folder,
        project_name=one_line(PurePath(folder).name or folder),
        last_message=agent.last_prompt,
        model=agent.model,
        context_percent=min(100 * tokens / limit, 100.0) if tokens is not None and limit else None,
        context_tokens=tokens,
        context_limit=limit,
        updated_at=max(state.typed_at, agent.since or 0, state.started_at),
        ended_at=agent.ended_at,
        background=agent.background,
        typed_at=state.typed_at or None,
        chat_id=kind.chat_id(agent.conversation_id) if kind else None,
        locator=_locator(state),
    )


def _locator(state: SessionState) -> dict[str, str]:
    # The first release saved the whole command, and a tracked row would save it again.
    command, left_out = (state.command, state.left_out)
    if state.owner is None:
        command, left_out = map(tuple, without_secrets(command))
    locator = {
        "pid": str(state.pid),
        "agent": state.agent_key or "",
        "command": json.dumps(command),
        # Agents keep a conversation under the folder that they were started in.
        "folder": state.folder,
        "conversation_id": state.agent.conversation_id or "",
    }
    if state.agent.transcript:
        locator["transcript"] = state.agent.transcript
    if state.profile is not None:
        locator["profile"] = json.dumps(state.profile)
    if left_out:
        locator["left_out"] = one_line(", ".join(left_out))
    return locator
