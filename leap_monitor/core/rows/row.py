"""A row of the table: one agent, as its source reports it."""

from enum import StrEnum

from msgspec import Struct

from leap_monitor.core.prs.pr_status import PrStatus
from leap_monitor.core.queue import Hold
from leap_monitor.core.rows.changes import Conflict


class Status(StrEnum):
    RUNNING = "running"
    NEEDS_YOU = "needs_you"
    DONE = "done"
    UNREAD = "unread"
    IDLE = "idle"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    UNKNOWN = "unknown"
    TAB_CLOSED = "tab_closed"
    EXITED = "exited"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ").capitalize()

    @property
    def is_active(self) -> bool:
        """Whether a turn is under way."""
        return self in _ACTIVE


# A constant, since each refresh asks several times a row and enum look-ups are slow.
_ACTIVE = (Status.RUNNING, Status.NEEDS_YOU)


class Abilities(Struct, frozen=True, kw_only=True):
    """What a source can do with its rows, and the words for it."""

    # The × beside Open reads "Close tab". Its question ends with what then remains.
    close_verb: str = "Close"
    close_noun: str = "row"
    after_close: str = ""
    # The × takes the row away, and leaves its agent running.
    only_hides: bool = False
    # It has a queue, which outlasts its agent.
    takes_messages: bool = False
    # Its agent runs under `leap`, so closing the row ends it.
    is_wrapped: bool = False
    # A row of it `takes_messages` where the installed hooks reach its conversation.
    is_hooked: bool = False
    # It has no queue, but its source can `send` it a follow-up.
    takes_follow_ups: bool = False
    # It has no window of its own, so Open shows it in the monitor's.
    opens_in_monitor: bool = False
    # Its agent ends with its turn, and the row stays until the user has seen it.
    ends_with_turn: bool = False
    # `typed_at` is each key that is pressed there, not only each prompt.
    sees_keys: bool = False
    keeps_awake: bool = False
    # Its tag names one process, so what the user gave the row passes to whatever resumes it.
    follows_conversation: bool = False
    # What a tracked row says once its source no longer lists it.
    gone_status: Status = Status.EXITED
    gone_reason: str = "It has ended"
    # The preference that switches the source off, if it has one.
    setting: str | None = None

    @property
    def ends_agent(self) -> bool:
        """Whether closing a row ends its agent, which cannot be taken back as closing a tab can."""
        return self.is_wrapped or self.ends_with_turn


class Row(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One agent. Times are epoch seconds, and text is one clean line (`core.text.one_line`)."""

    tag: str
    # The id of its source.
    row_type: str
    name: str
    # Whose tag it is now, where one tag can name different things in turn. Opaque.
    owner: str | None = None
    # The program behind the row, as the user calls it: "Cursor".
    agent: str
    # Sources never report Done: `reconcile` derives it from a turn that it saw end.
    status: Status
    # The signal behind the status, in words.
    status_reason: str
    # When the status began, if the source knows.
    since: float | None = None
    # What a row that needs the user is asking: "Allow: rm -rf build/".
    question: str | None = None
    # A local folder, a .code-workspace file, or the URI of a remote folder.
    project_path: str | None = None
    project_name: str | None = None
    branch: str | None = None
    last_message: str | None = None
    # The end of what the agent last said, and what it is doing now: "Editing src/cart.ts".
    last_reply: str | None = None
    action: str | None = None
    # By absolute path, when its own transcript says that it last edited each file; 0 if unknown.
    edited: dict[str, float] = {}
    # Changes whenever its activity or its queue may have. Opaque.
    revision: str = ""
    model: str | None = None
    context_percent: float | None = None
    context_tokens: int | None = None
    context_limit: int | None = None
    lines_added: int | None = None
    lines_removed: int | None = None
    # The last activity, for sorting by "recent".
    updated_at: float | None = None
    # Only from a source that sees every turn: when the last one ran to its end, or 0.
    ended_at: float | None = None
    # When the user last typed to this agent, if the source knows.
    typed_at: float | None = None
    # Messages waiting, those that may or may not have arrived, and what holds the next one.
    queued: int = 0
    unconfirmed: int = 0
    held: Hold | None = None
    # When the usage limit that stopped it resets, and when its queue is set to go on.
    limited_until: float | None = None
    resumes_at: float | None = None
    # The source knows that the user is looking at this agent now.
    in_view: bool = False
    # The source knows that another tab of its window is in front.
    behind: bool = False
    # The agent that started this one, by name.
    parent: str | None = None
    # That agent's conversation id, if it is known.
    parent_conversation: str | None = None
    # The row has no tab of its own, and stays only until the user has seen its turn end.
    transient: bool = False
    # Its turn has ended since the last scan, which may not have seen it run.
    just_ended: bool = False
    # Another row with its conversation stands for both. See `doubles`.
    gives_way: bool = False
    # Its last turn stopped with no end on record, as in a crash, so it is never Done.
    cut_short: bool = False
    # Its agent died in mid-turn. The row is Failed, and stays until it is seen or removed.
    crashed: bool = False
    # A task of the agent's runs on, though its turn is over.
    background: bool = False
    # It needs the user only to look, as at a plan, so it is Idle once they have opened it.
    until_seen: bool = False
    # Why these values may be out of date; None if they were just read.
    stale: str | None = None
    # Its chat's id in History, if its agent's chats are there.
    chat_id: str | None = None
    # Names its conversation to the installed hooks, if they could reach it.
    hook_key: str | None = None
    # Why a row of a hooked source takes no messages, and what would let it.
    why_no_queue: str = ""
    # Its status would look the same if a dialog were open.
    hides_dialog: bool = False
    # The user has a menu open in it.
    in_menu: bool = False
    # `install hooks` would give it a queue, or show its dialogs.
    wants_hooks: bool = False
    # Whatever the source needs to reach the agent again. See also `conversation`.
    locator: dict[str, str] = {}

    # Filled in after the scan: its source's abilities, and then what is the user's own.
    abilities: Abilities = Abilities()
    conflicts: tuple[Conflict, ...] = ()
    # Changes whenever its `Changes` may have. Opaque.
    checkout_revision: str = ""
    alias: str | None = None
    # When the user last opened it, or marked it as seen.
    opened_at: float | None = None
    muted: bool = False
    snoozed_until: float | None = None
    # None unless its PR is tracked.
    tracking: PrStatus | None = None

    @property
    def is_gone(self) -> bool:
        """Whether the row has outlived its agent."""
        return self.status in (Status.TAB_CLOSED, Status.EXITED)

    @property
    def is_dead(self) -> bool:
        """Whether its agent is not running, however that came about. Open brings it back."""
        return self.is_gone or self.crashed

    @property
    def conversation(self) -> str | None:
        """The same for every row that has this conversation, whichever source lists it."""
        known = self.locator.get("conversation_id")
        return f"{self.locator.get('agent', '')}:{known}" if known else None

    def has_other_owner(self, owner: str | None) -> bool:
        """An owner that is not known proves no change."""
        return bool(owner and self.owner and owner != self.owner)

    def is_still_owned_by(self, owner: str | None) -> bool:
        """A session that is starting names no owner yet, and may turn out to be another's."""
        return owner in (None, self.owner)

    def is_same_session(self, earlier: "Row") -> bool:
        """Its owner may also have started a new one under the tag."""
        is_same_process = self.locator.get("pid") == earlier.locator.get("pid")
        return self.owner == earlier.owner and (is_same_process or not self.owner)

    @property
    def can_close(self) -> bool:
        """Whether it has the × beside Open. Hiding a row that stays would make it look ended."""
        would_stay = self.tracking or self.undelivered
        return not (self.is_over or (would_stay and self.abilities.only_hides))

    @property
    def is_over(self) -> bool:
        """Whether there is nothing left to close."""
        has_ended = self.abilities.ends_with_turn and bool(self.ended_at)
        return self.is_dead or has_ended

    @property
    def is_in_doubt(self) -> bool:
        """Whether it may be at a dialog that cannot be seen."""
        return self.hides_dialog and self.status is Status.UNKNOWN

    @property
    def undelivered(self) -> int:
        return self.queued + self.unconfirmed

    @property
    def title(self) -> str:
        return self.alias or self.name
