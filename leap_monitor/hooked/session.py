"""A hooked row's queue, in the form that a `leap` session gives its own."""

import time
from collections.abc import Callable
from typing import cast

from msgspec.structs import replace

from leap_monitor.agents.hooked.hearing import LEAD_SECONDS, Hearing
from leap_monitor.agents.state import AgentState
from leap_monitor.core import limit_stop, queue
from leap_monitor.core.queue import Hold, Message, MessageState, Owner, Queue
from leap_monitor.core.reply_line import ends_in_question
from leap_monitor.core.rows.row import Row, Status
from leap_monitor.core.rows.tracking import lasting
from leap_monitor.hooked.mailbox import HookedQueue, Mailbox, Way
from leap_monitor.hooks import places
from leap_monitor.sessions.published import SETTLE_SECONDS, Session
from leap_monitor.system.sqlite import stamp

_HOLDS = {
    Status.RUNNING: Hold.BUSY,
    Status.NEEDS_YOU: Hold.DIALOG,
    Status.INTERRUPTED: Hold.INTERRUPTED,
    Status.FAILED: Hold.FAILED,
    Status.UNKNOWN: Hold.UNKNOWN,
}
_COPIED = "It was copied for you to paste, so the queue will not send it."


class HookedSession(Session, frozen=True, kw_only=True):
    said: AgentState
    hold: Hold | None
    saved_at: float

    @property
    def owner(self) -> Owner | None:
        return None

    @property
    def agent(self) -> AgentState:
        return self.said

    @property
    def held(self) -> Hold | None:
        return self.hold

    def is_settled(self) -> bool:
        """A hook can be ahead of the agent's own files."""
        return abs(time.time() - max(self.saved_at, self.said.ended_at)) > SETTLE_SECONDS


class HookedReader:
    """For one thread at a time. `row` may be replaced by a later one of the same conversation."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.mailbox = Mailbox(row.hook_key or "")
        self.heard = Hearing(self.mailbox.hooks, self.mailbox.key)

    def read(self) -> HookedSession:
        loaded = self.mailbox.file.read()
        return replace(self._session(loaded.value), problems=loaded.problems)

    def change(self, change: Callable[[Queue], Queue]) -> HookedSession:
        """Save it, and wake the agent if a message is then due."""
        # The rules keep what they do not know of.
        own = {"row": lasting(self.row), "changed_at": time.time()}
        self.mailbox.file.update(lambda saved: replace(cast(HookedQueue, change(saved)), **own))
        self.wake()
        return self.read()

    def wake(self) -> None:
        def choose(saved: HookedQueue) -> tuple[Message, Way] | None:
            is_due = saved.waiting and not saved.having(MessageState.SENT)
            return (
                (saved.waiting[0], Way.WAKE) if is_due and not self._session(saved).held else None
            )

        if message := self.mailbox.take(choose):
            if self.row.limited_until:
                self.mailbox.file.update(lambda saved: replace(saved, resumed_at=time.time()))
            self.mailbox.wake(message)

    def hand_to_user(self, message_id: int) -> str:
        """Its text, to paste. It is confirmed if the agent then gets it."""
        # Only one can be awaited.
        self.mailbox.give_up(f"{self.row.agent} has given no sign of it.")
        message = self.mailbox.take(lambda saved: _copied(saved, message_id))
        assert message
        self.mailbox.give_up(_COPIED)
        return message.text

    def _session(self, saved: HookedQueue) -> HookedSession:
        self.heard.read()
        row, written = self.row, stamp(self.mailbox.file.path)
        saved_at = written.modified_ns / 1e9 if written else 0
        hold = Hold.USAGE_LIMIT if row.limited_until else _HOLDS.get(row.status)
        if row.in_menu and not row.status.is_active:
            hold = Hold.MENU
        said = AgentState(
            status=Status.IDLE if row.status in (Status.DONE, Status.UNREAD) else row.status,
            reason=row.status_reason,
            since=row.since,
            hold=Hold.UNKNOWN if row.stale else None if row.until_seen else hold,
            ended_at=self.heard.ended_at,
            asks=ends_in_question(row.last_reply or ""),
            limited_until=row.limited_until,
        )
        return HookedSession(
            tag=row.tag,
            running=not row.is_dead,
            state=None,
            queue=saved,
            stale=row.stale,
            can_wake=self._can_wake(saved),
            said=said,
            hold=self._hold(saved, said),
            saved_at=saved_at,
        )

    def _hold(self, saved: HookedQueue, said: AgentState) -> Hold | None:
        now, mailbox = time.time(), self.mailbox
        if self.row.is_dead:
            return queue.holding(saved, Hold.NOT_RUNNING)
        if not places.has_hooks(mailbox.hooks.agent.key):
            return queue.holding(saved, Hold.NO_HOOKS)
        is_reset = said.status is Status.FAILED and limit_stop.is_over(saved, said.limit_stop, now)
        held = queue.holding(saved, None if is_reset else said.hold, asks=said.asks)
        if held or not saved.waiting:
            return held
        # Not even "Send now" gets into a turn.
        if said.hold is Hold.BUSY or saved.having(MessageState.SENT):
            return Hold.BUSY
        if self._can_wake(saved):
            return None
        return Hold.BUSY if self._may_be_ending(saved, now) else Hold.NEXT_TURN

    def _can_wake(self, saved: HookedQueue) -> bool:
        has_stopped = self.row.status in (Status.INTERRUPTED, Status.FAILED)
        if has_stopped and self.mailbox.hooks.sleeps_when_stopped:
            return False
        text = saved.waiting[0].text if saved.waiting else ""
        return self.mailbox.hooks.can_wake(self.mailbox.key, text)

    def _may_be_ending(self, saved: HookedQueue, now: float) -> bool:
        """Whether the turn-end hook may yet take it. The agent's files can be ahead of that."""
        rested_at = max(self.row.since or 0, self.heard.ended_at)
        return saved.changed_at < rested_at and 0 <= now - rested_at < LEAD_SECONDS


def _copied(saved: HookedQueue, message_id: int) -> tuple[Message, Way]:
    # This refuses one that has gone already.
    queue.send_now(saved, message_id)
    return queue.find(saved, message_id), Way.CLIPBOARD
