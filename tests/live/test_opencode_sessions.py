"""Both real versions of OpenCode in a terminal, under `leap` and without it."""

import contextlib
import re
import subprocess
import sys
import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest
from msgspec.structs import replace

from leap_monitor.agents.opencode import AGENT, service
from leap_monitor.agents.opencode.database import read_chat_tables
from leap_monitor.agents.opencode.recent import Chat
from leap_monitor.agents.opencode.user_hooks import OpenCodeHooks
from leap_monitor.agents.terminal.emulator import Emulator
from leap_monitor.core.queue import Hold, MessageState
from leap_monitor.core.rows.row import Status
from leap_monitor.hooks import places
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions.source import SessionSource
from leap_monitor.sessions.watched.source import WatchedSource
from tests.rigs.agents import Launch
from tests.rigs.model_api import Call, Refuse, Say
from tests.rigs.opencode import MODEL, OpenCode
from tests.support.hook_install import install_hooks, uninstall_hooks
from tests.support.pty_user import SIZE, PtyUser, enqueue, messages_of
from tests.support.real_session import LIVE, TAG, session
from tests.support.waiting import eventually

pytestmark = LIVE
SECONDS = 60
LEAP_MONITOR = (sys.executable, "-m", "leap_monitor")
OPTIONS = [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]
QUESTION = {"questions": [{"question": "Which colour?", "header": "Colour", "options": OPTIONS}]}


@pytest.fixture(params=[1, 2])
def opencode(request, model_api, home, tmp_path):
    (shop := tmp_path.resolve() / "shop").mkdir()
    rig, never = OpenCode(request.param, model_api, home, shop), threading.Event()
    model_api.on("Write", rig.write_call("cart.txt"))
    model_api.on("Touch", rig.shell_call("touch approved"))
    model_api.on("Sleep", rig.shell_call("sleep 99"))
    model_api.on("Choose", Call("question", QUESTION))
    model_api.on("Linger", Say("Thinking", never))
    model_api.on("Break", Refuse())
    with rig.own_service() if rig.version == 2 else contextlib.nullcontext():
        yield rig
    never.set()


def interrupt(user, status):
    def has_stopped():
        for _ in range(2):
            user.type("\x1b")
            time.sleep(0.4)  # Or the two would be read as one key. A busy OpenCode still may.
        with contextlib.suppress(AssertionError):
            return eventually(lambda: not status().is_active, 10)

    eventually(has_stopped, SECONDS)


def test_under_leap(opencode, model_api, home):
    install_hooks(["opencode"])
    launch = Launch([str(opencode.program)], opencode.environment)
    monitor = Monitor([SessionSource()])
    with session("opencode", model_api, home, opencode.folder, launch=launch) as real:
        real.until(lambda: real.agent.status is Status.IDLE, SECONDS)
        queued = ["Write the cart", "Second\nof\nfour\nlines", "Third"]
        for text in queued:
            enqueue(TAG, text)
        real.until(lambda: len(model_api.prompts()) == 3, SECONDS)
        real.all_confirmed()
        done = real.finishes(after=0)
        assert [prompt.strip() for prompt in model_api.prompts()] == queued
        assert (done.model, done.context_tokens, done.context_limit) == (MODEL, 12_005, 200_000)
        # The status that was published last may still be that of the second turn.
        real.until(lambda: monitor.refresh().rows[0].last_reply)
        [row] = monitor.refresh().rows
        assert (row.last_reply, row.chat_id) == ("Finished.", done.conversation_id)
        assert list(row.edited) == [str(opencode.folder / "cart.txt")]

        real.say("Touch it")
        assert real.reaches(Status.NEEDS_YOU).question.endswith(": touch approved")
        real.stays_held(Hold.DIALOG, "Choose one")
        assert not (opencode.folder / "approved").exists()
        real.answer("\r")
        real.until(lambda: "Which colour?" in (real.agent.question or ""))
        assert (opencode.folder / "approved").exists()
        real.answer("\r")
        real.finishes(after=done.ended_at)

        real.user.type("my draft")
        real.stays_held(Hold.DRAFT, "Linger on", last_key=b"t")
        real.user.type("\x15")
        real.until(lambda: model_api.prompts()[-1] == "Linger on")
        enqueue(TAG, "Break down")
        real.reaches(Status.RUNNING)
        interrupt(real.user, lambda: real.agent.status)
        assert real.reaches(Status.INTERRUPTED).hold is Hold.INTERRUPTED
        assert real.stands_still(2)
        assert messages_of(TAG)[-1].state is MessageState.QUEUED

        real.user.type("\x10")
        real.stays_held(Hold.MENU, "Break now", last_key=b"\x10")
        real.user.type("\x1b")
        assert "The fake model refuses" in real.reaches(Status.FAILED).reason
        assert real.stands_still(2)
        assert model_api.times("Break down") == 0

        # The message that waited goes to the new session, which has had no error.
        enqueue(TAG, "/new", now=True)
        real.until(lambda: real.agent.conversation_id not in (None, done.conversation_id))
        real.until(lambda: model_api.prompts()[-1] == "Break down")
        real.all_confirmed()
        assert [model_api.prompts().count(each) for each in ("Break now", "Break down")] == [1, 1]
    # Version 2's service is shared, so it logs for every terminal. No row of `leap` reads that.
    assert any(places.events_dir().iterdir()) == (opencode.version == 2)
    written = {path.name for path in (home / ".config/opencode").iterdir()}
    assert written.isdisjoint({"cli.json", "tui.json"})
    assert "plugin" not in (home / ".config/opencode/opencode.json").read_text()


class Plain:
    """A terminal that was started without `leap`, and its row."""

    def __init__(self, user):
        self.user, self.monitor, self.rows = user, Monitor([WatchedSource()]), ()
        user.expect("Ask anything", SECONDS)
        user.expect(MODEL, SECONDS)

    def row_that(self, status, condition=lambda row: True):
        def matching():
            rows = self.rows = self.monitor.refresh().rows
            return len(rows) == 1 and rows[0].status is status and condition(rows[0]) and rows[0]

        return eventually(matching, SECONDS, lambda: self.rows)

    def screen(self):
        (emulator := Emulator(*SIZE)).feed(bytes(self.user.output))
        return "\n".join(line.text for line in emulator.picture().lines)

    def say(self, text):
        # The database tells of a dialog's end before the terminal does, and it swallows a paste.
        eventually(lambda: "Allow once" not in self.screen(), SECONDS, self.screen)
        self.user.type(f"\x1b[200~{text}\x1b[201~")
        time.sleep(0.4)  # An Enter that comes sooner counts as part of the paste.
        self.user.type("\r")


def test_watched(opencode, model_api):
    with PtyUser([opencode.program], env=opencode.environment, cwd=opencode.folder) as user:
        plain = Plain(user)
        monitor, row_that, say = plain.monitor, plain.row_that, plain.say
        assert row_that(Status.UNKNOWN).chat_id is None

        say("Write the cart")
        first = row_that(Status.DONE, lambda row: row.name == "Finished.")
        assert (first.last_reply, first.model, first.context_tokens) == ("Finished.", MODEL, 12_005)
        assert list(first.edited) == [str(opencode.folder / "cart.txt")]
        assert monitor.activity(first).steps == ("Editing cart.txt",)

        say("Touch it")
        assert row_that(Status.NEEDS_YOU).question.endswith(": touch approved")
        user.expect("Allow once", SECONDS)
        user.type("\x1b")
        row_that(Status.INTERRUPTED)

        say("Choose one")
        assert row_that(Status.NEEDS_YOU).question.startswith("Which colour?")
        user.expect("Blue", SECONDS)
        user.type("\r")
        row_that(Status.DONE)

        say("Sleep on")
        row_that(Status.NEEDS_YOU, lambda row: row.question.endswith("sleep 99"))
        user.type("\r")
        assert row_that(Status.RUNNING).action == "Running sleep 99"
        interrupt(user, lambda: plain.monitor.refresh().rows[0].status)
        row_that(Status.INTERRUPTED, lambda row: row.last_message == "Sleep on")

        say("Break down")
        assert "The fake model refuses" in row_that(Status.FAILED).status_reason

        # A later chat in the same folder, from outside this terminal.
        other = opencode.turn("Someone else")
        rows = monitor.refresh().rows
        assert rows[0].chat_id != other
        assert rows[0].chat_id == first.chat_id or rows[0].status is Status.UNKNOWN


def test_with_hooks(opencode, model_api, monkeypatch):
    install_hooks(["opencode"])
    asked_service = []
    monkeypatch.setattr(service, "run_program", lambda *given, **_: asked_service.append(given))
    model_api.on("Delegate", opencode.delegation("Touch one"))
    model_api.on("Wonder", Say("Shall I go on?"))
    with PtyUser([opencode.program], env=opencode.environment, cwd=opencode.folder) as user:
        plain = Plain(user)
        row_that, say = plain.row_that, plain.say

        # The next agent in turn, which the follow-ups must keep.
        user.type("\x1b[Z")
        user.expect("Plan", SECONDS)
        say("Choose one")
        row = row_that(Status.NEEDS_YOU, lambda row: row.abilities.takes_messages)
        assert row.question.startswith("Which colour?")
        queued = ["Prüfe $HOME", "Second\nof\nfour\nlines", "Wonder", "Held"]
        messages.change_queue(row, lambda saved: replace(saved, waits_at_questions=True))
        for text in queued:
            plain.monitor.follow_up(row, text)
        user.expect("Blue", SECONDS)
        user.type("\r")
        # No refresh runs meanwhile, so the plugin alone delivers them.
        eventually(lambda: model_api.times("Wonder"), SECONDS, model_api.prompts)
        row = row_that(
            Status.DONE, lambda row: row.last_reply == "Shall I go on?" and can_wake(row)
        )
        assert (row.queued, row.unconfirmed, model_api.times("Held")) == (1, 0, 0)
        assert prompts_and_agents(row) == [(text, "plan") for text in ["Choose one", *queued[:3]]]
        messages.discard_all(row)

        user.type("\x1b[Z")
        say("Delegate it")
        assert row_that(Status.NEEDS_YOU).question.endswith(": touch approved")
        user.expect("Allow once", SECONDS)
        user.type("\r")
        row = row_that(Status.DONE, can_wake)

        user.type("my draft")
        user.expect("draft", SECONDS)
        subprocess.run([*LEAP_MONITOR, "send", row.tag, "Sleep on"], check=True, timeout=SECONDS)
        row = row_that(Status.NEEDS_YOU, lambda row: row.question.endswith("sleep 99"))
        plain.monitor.follow_up(row, "Never")
        user.expect("Allow once", SECONDS)
        user.type("\r")
        row_that(Status.RUNNING, lambda row: "hook told of no open dialog" in row.status_reason)
        interrupt(user, lambda: plain.monitor.refresh().rows[0].status)
        assert row_that(Status.INTERRUPTED, can_wake).held is Hold.INTERRUPTED

        say(" Break")
        assert "The fake model refuses" in row_that(Status.FAILED, can_wake).status_reason
        assert prompts_and_agents(row)[-1][0].split() == ["my", "draft", "Break"]

        say("Touch it")
        row_that(Status.NEEDS_YOU)
        user.expect("Allow once", SECONDS)
        user.type("\x1b")
        row = row_that(Status.INTERRUPTED, can_wake)
        assert (row.queued, row.unconfirmed, model_api.times("Never")) == (1, 0, 0)
        assert (model_api.times("Sleep on"), asked_service) == (1, [])
        assert not re.search("Choose|Shall|draft", places.log_path(row.hook_key).read_text())

        # The plugin that is loaded has nothing left to run.
        uninstall_hooks(["opencode"])
        say("Write the cart")
        assert row_that(Status.DONE).held is Hold.NO_HOOKS


def can_wake(row):
    return OpenCodeHooks(AGENT).can_wake(row.hook_key, "")


def prompts_and_agents(row):
    """Each prompt, with the agent that answered it."""
    records = read_chat_tables(
        Path(row.locator["transcript"]),
        lambda db: Chat(db, row.locator["conversation_id"]).last_records(turns=20, replies=1),
    )
    said = [record for record in records if record.kind in ("user", "assistant")]
    return [
        (prompt.data.get("text") or prompt.parts[0]["text"], reply.data.get("agent"))
        for prompt, reply in pairwise(said)
        if prompt.kind == "user"
    ]


@pytest.mark.parametrize("opencode", [2], indirect=True)
def test_the_service_takes_no_message_once_its_terminal_has_gone(opencode, model_api):
    install_hooks(["opencode"])
    model_api.on("Ponder", Say("Thinking", closed := threading.Event()))
    with PtyUser([opencode.program], env=opencode.environment, cwd=opencode.folder) as user:
        (plain := Plain(user)).say("Ponder")
        row = plain.row_that(Status.RUNNING, lambda row: row.abilities.takes_messages)
        plain.monitor.follow_up(row, "Never")
        user.process.kill()
        user.wait()
        closed.set()
        eventually(lambda: can_wake(row), SECONDS)
        assert '"completed"' in places.log_path(row.hook_key).read_text()
        assert len(messages.queue_reader(row).read().queue.waiting) == 1


@pytest.mark.parametrize("opencode", [2], indirect=True)
def test_hooks_tell_apart_two_with_servers_of_their_own(opencode, model_api):
    install_hooks(["opencode"])
    command = [opencode.program, "--standalone"]
    with contextlib.ExitStack() as stack:
        expected = {}
        for prompt, question in (("Touch it", "touch approved"), ("Sleep on", "sleep 99")):
            user = PtyUser(command, env=opencode.environment, cwd=opencode.folder)
            (plain := Plain(stack.enter_context(user))).say(prompt)
            user.expect("Allow once", SECONDS)
            expected[str(user.process.pid)] = f"shell: {question}"

        def questions():
            return {row.locator["pid"]: row.question for row in plain.monitor.refresh().rows}

        eventually(lambda: questions() == expected, SECONDS, questions)
