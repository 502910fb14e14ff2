"""Which rows take messages, and what becomes of a queue whose agent has gone."""

import time

import pytest
from msgspec.structs import replace

from leap_monitor.core.errors import LeapError
from leap_monitor.core.queue import Hold
from leap_monitor.core.rows.as_json import row_as_json
from leap_monitor.core.rows.row import Status
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions import files
from leap_monitor.sessions.source import SessionSource
from tests.support.hook_install import install_hooks, uninstall_hooks
from tests.support.hooked_agent import TAG
from tests.support.rows import ListedSource


def refusal(claude):
    assert not row_as_json(claude.row)["can_queue"]
    with pytest.raises(LeapError, match="has no queue") as refused:
        claude.send("Hello")
    return str(refused.value)


def test_a_row_that_cannot_take_messages_says_what_would_let_it(claude):
    assert row_as_json(claude.row)["can_queue"]
    claude.set(Status.RUNNING, typed_at=time.time() + 60)
    assert "No hook has run in this conversation" in refusal(claude)
    claude.hook("UserPromptSubmit")
    assert claude.row.abilities.takes_messages

    claude.set(Status.IDLE, hook_key=None)
    assert "once its conversation is known" in refusal(claude)
    claude.set(Status.UNKNOWN, agent="Codex", hook_key="codex.one", hides_dialog=True)
    assert "`leap-monitor install hooks` gives Codex one" in refusal(claude)
    assert claude.row.wants_hooks and "install hooks` would show" in claude.row.status_reason
    install_hooks(["codex"])
    assert "trust the hooks" in refusal(claude)


def test_messages_outlast_the_hooks(claude):
    claude.send("One")
    uninstall_hooks(["claude"])
    assert (claude.row.queued, claude.row.held) == (1, Hold.NO_HOOKS)
    install_hooks(["claude"])
    assert claude.end_turn() == "One"


def test_an_agent_that_cannot_be_woken_says_so_and_a_pasted_message_does_not_go_again(claude):
    claude.set(Status.IDLE, since=1)
    claude.send("One")
    assert claude.row.held is Hold.NEXT_TURN
    assert messages.hand_to_user(claude.row, 1) == "One"
    assert claude.states == ["unconfirmed"]
    claude.hook("UserPromptSubmit", prompt="One")
    assert (claude.end_turn(), claude.states) == (None, ["confirmed"])


def test_copying_one_leaves_no_other_in_flight_for_ever(claude):
    claude.send("One", "Two")
    claude.hook("Stop")
    messages.hand_to_user(claude.row, 2)
    assert claude.states == ["unconfirmed", "unconfirmed"]


def test_between_a_turns_end_and_its_hook_the_queue_is_not_stuck(claude):
    claude.send("One")
    claude.set(Status.IDLE, since=time.time())
    assert claude.row.held.passes


def test_the_row_stays_for_its_messages_until_they_are_discarded(claude):
    claude.send("One")
    with pytest.raises(LeapError, match="has undelivered messages"):
        claude.monitor.close(claude.row)
    claude.source.rows.clear()
    row = Monitor([claude.source]).find(TAG)
    assert (row.status, row.queued, row.held) == (Status.EXITED, 1, Hold.NOT_RUNNING)
    with pytest.raises(LeapError, match="--force discards"):
        claude.monitor.close(row, untrack=True)
    claude.monitor.close(row, untrack=True, force=True)
    assert claude.monitor.refresh().rows == ()


def test_the_messages_follow_the_conversation_to_another_process_and_to_leap(claude):
    claude.send("One", "Two")
    claude.hook("Stop")
    sessions = ListedSource("fix", row_type=SessionSource.id)
    monitor, before = Monitor([claude.source, sessions]), claude.source.rows.pop(TAG)
    claude.source.rows["new"] = replace(before, tag="watched:2-2")
    assert {row.tag: row.queued for row in monitor.refresh().rows} == {"watched:2-2": 1, "fix": 0}

    claude.source.rows.clear()
    sessions.change("fix", locator=before.locator)
    assert [row.tag for row in monitor.refresh().rows] == ["fix"]
    moved = files.queue_file("fix").read().value.messages
    assert [(each.text, each.state) for each in moved] == [
        ("One", "unconfirmed"),
        ("Two", "queued"),
    ]
