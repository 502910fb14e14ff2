"""Messages that go by the turn-end hook, or wake an idle agent."""

import itertools
import json
import os
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from leap_monitor.agents.hooked import waking
from leap_monitor.core import queue
from leap_monitor.core.queue import Hold
from leap_monitor.core.rows.row import Status
from leap_monitor.hooked import rows
from leap_monitor.hooks import places, receiver
from leap_monitor.service import messages
from tests.support.hook_install import uninstall_hooks
from tests.support.hooked_agent import CHAT
from tests.support.waiting import eventually

KEY = f"claude.{CHAT}"
# Dies at its Nth step: a look at one of our files, or just before or after it prints.
DYING = """
import os, runpy, sys
left, sys.argv = int(sys.argv[1]), sys.argv[2:]
def step():
    global left
    left -= 1
    if not left:
        os.kill(os.getpid(), 9)
class Output:
    buffer = property(lambda self: self)
    def write(self, content):
        step()
        os.write(1, content)
    flush = staticmethod(step)
sys.stdout = Output()
changes = ("open", "os.rename", "os.remove")
sys.addaudithook(
    lambda name, details: name in changes and sys.argv[1] in str(details[0]) and step()
)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def test_one_goes_at_each_turns_end_and_is_confirmed_by_the_transcript(claude):
    claude.send("One", "Two")
    assert claude.end_turn(session_id="another-chat") is None
    output = claude.hook("Stop")
    assert claude.states == ["sent", "queued"]
    assert claude.take(output) == "One"
    assert claude.states == ["confirmed", "queued"]
    assert [claude.end_turn(), claude.end_turn()] == ["Two", None]


def test_the_same_words_from_an_earlier_turn_confirm_nothing(claude):
    claude.send("Again", "Again")
    claude.end_turn()
    claude.hook("Stop")
    claude.hook("Stop")
    assert claude.states == ["confirmed", "unconfirmed"]


def test_with_no_sign_it_is_unconfirmed_until_one_comes(claude, monkeypatch):
    claude.send("One")
    output = claude.hook("Stop")
    claude.set(Status.IDLE)
    assert claude.row.status is Status.RUNNING
    monkeypatch.setattr(rows, "CONFIRM_SECONDS", 0)
    assert (claude.row.status, claude.row.unconfirmed) == (Status.DONE, 1)
    assert claude.messages[0].note == "Claude has given no sign of it."
    claude.take(output)
    claude.set(Status.RUNNING)
    assert claude.states == ["confirmed"]


def test_a_failure_shows_though_a_message_is_in_flight(claude):
    claude.send("One")
    claude.hook("Stop")
    claude.set(Status.FAILED, since=time.time() + 1)
    assert claude.row.status is Status.FAILED


def test_a_pause_and_a_question_hold_it_and_send_now_lifts_them(claude):
    claude.send("One", "Two")
    messages.change_queue(claude.row, lambda saved: replace(saved, waits_at_questions=True))
    assert claude.end_turn(last_assistant_message="Shall I apply it?") is None
    assert claude.end_turn(last_assistant_message="Applied.") == "One"
    messages.change_queue(claude.row, lambda saved: replace(saved, paused=True))
    assert claude.end_turn() is None
    messages.change_queue(claude.row, lambda saved: queue.send_now(saved, 2))
    assert claude.row.held is Hold.BUSY
    assert claude.end_turn(last_assistant_message="Shall I?") == "Two"


def test_a_hook_that_is_killed_at_any_step_loses_nothing_and_sends_nothing_twice(claude):
    outcomes = set()
    for step in itertools.count(1):
        messages.discard_all(claude.row)
        claude.send(first := f"First {step}")
        claude.end_turn()
        with_first = (places.queues_dir() / f"{KEY}.json").read_text()
        assert '"sent"' in with_first
        messages.change_queue(claude.row, lambda saved, step=step: queue.add(saved, f"No. {step}"))
        script = [receiver.__file__, str(places.folder()), "claude", "Stop"]
        command = [sys.executable, "-I", "-S", "-c", DYING, str(step), *script]
        done = subprocess.run(
            command, input=claude.payload(), capture_output=True, timeout=60, check=False
        )
        got = [claude.take(json.loads(done.stdout or "{}")), claude.end_turn()]
        got, saved = [text for text in got if text], claude.messages
        assert [each.text for each in saved] == [first, f"No. {step}"]
        outcome = len(got), str(saved[1].state)
        assert outcome in ((1, "confirmed"), (0, "unconfirmed"))
        outcomes.add(outcome)
        if done.returncode != (9 if sys.platform == "win32" else -9):
            break
    assert step > 10 and len(outcomes) == 2


@pytest.fixture
def waiter(claude):
    waiter = claude.start_waiter()
    eventually(lambda: waking.has_waiter(KEY))
    return waiter


def test_an_idle_agent_is_woken_with_one_message(claude, waiter):
    assert claude.start_waiter().wait(30) == 0
    claude.set(Status.IDLE)
    claude.send("One", "Two")
    assert waiter.wait(30) == 2
    assert waiter.stderr.read().decode().endswith("\n\nOne")
    assert claude.states == ["sent", "queued"]


@pytest.mark.parametrize(
    ("status", "hold"),
    [
        (Status.RUNNING, Hold.BUSY),
        (Status.NEEDS_YOU, Hold.DIALOG),
        (Status.INTERRUPTED, Hold.INTERRUPTED),
        (Status.FAILED, Hold.FAILED),
        (Status.UNKNOWN, Hold.UNKNOWN),
    ],
)
def test_only_an_idle_one_is_woken(claude, waiter, status, hold):
    claude.send("One")
    claude.set(status)
    claude.monitor.hooked.wake([claude.row])
    assert (claude.row.held, claude.states) == (hold, ["queued"])
    claude.set(Status.IDLE)
    claude.monitor.hooked.wake([claude.row])
    assert waiter.wait(30) == 2


def test_an_open_menu_holds_it(claude, waiter):
    claude.set(Status.IDLE, in_menu=True)
    claude.send("One")
    assert (claude.row.held, claude.states) == (Hold.MENU, ["queued"])


def test_an_answer_to_an_interruption_goes_first(claude, waiter):
    claude.send("One")
    claude.set(Status.INTERRUPTED)
    claude.send("Go on")
    assert waiter.wait(30) == 2
    assert waiter.stderr.read().decode().endswith("Go on")


def test_a_queue_that_is_set_to_resume_wakes_it_after_the_limit(claude, waiter):
    claude.send("One")
    claude.set(Status.FAILED, limited_until=time.time() - 60)
    assert claude.row.held is Hold.USAGE_LIMIT
    messages.change_queue(claude.row, lambda saved: replace(saved, resumes_after_limit=True))
    assert waiter.wait(30) == 2


def test_a_message_left_long_ago_wakes_nobody(claude):
    waking.leave(KEY, "Old")
    os.utime(left := places.queues_dir() / f"{KEY}.wake", (1, 1))
    waiter = claude.start_waiter()
    eventually(lambda: not left.exists())
    uninstall_hooks(["claude"])
    assert (waiter.wait(30), waiter.stderr.read()) == (0, b"")


def test_the_waiting_hook_ends_when_its_process_enters_another_conversation(claude, waiter):
    places.pointer_path("claude", os.getpid()).write_text("another-chat")
    assert waiter.wait(30) == 0


@pytest.mark.parametrize(
    "variables",
    [{"CLAUDE_PID": ""}, {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}, {"LEAP_HOOK_SOCKET": "somewhere"}],
)
def test_no_hook_waits_for_another_program_a_script_or_under_leap(claude, variables):
    assert claude.start_waiter(**variables).wait(30) == 0


@pytest.mark.parametrize("arguments", [["-p", "Hello"], ["-p", "--input-format=stream-json"]])
def test_a_script_that_has_inherited_an_editors_variables_is_still_a_script(claude, arguments):
    command = [sys.executable, "-c", "input()", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as agent:
        variables = {"CLAUDE_PID": str(agent.pid), "CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}
        waiter = claude.start_waiter(**variables)
        eventually(lambda: waiter.poll() == 0 or waking.has_waiter(KEY))
        assert waking.has_waiter(KEY) == ("Hello" not in arguments)
