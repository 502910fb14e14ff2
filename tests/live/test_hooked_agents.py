"""The real agent CLIs, started without leap, with the hooks installed."""

import contextlib
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from leap_monitor.core.queue import Hold, MessageState
from leap_monitor.core.rows.row import Status
from leap_monitor.service import messages
from tests.rigs import agents
from tests.rigs.model_api import Refuse, Say
from tests.support.following import WAIT, block_once
from tests.support.hook_install import install_hooks
from tests.support.plain_agents import APPROVAL, SECONDS, OneMonitor
from tests.support.waiting import eventually

pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]

AT_REST = (Status.IDLE, Status.DONE)


@pytest.fixture
def start(start_plain, model_api, home):
    def start(key, *arguments):
        launch = agents.prepare(key, model_api, home, home / "shop")
        install_hooks([key])
        if key == "codex":
            offer_to_monitor(launch, home)
            found = {"LEAP_AGENT_PATH": str(home / "agents")}
            agent = start_plain(key, *arguments, change=lambda own: own.environment.update(found))
            trust_hooks(agent, home)
        else:
            agent = start_plain(key, *arguments)
        agent.source = OneMonitor()
        return agent

    return start


def offer_to_monitor(launch, home):
    """The monitor and the hook run `codex queue`. This copy keeps to the rig's environment."""
    settings = (f"{name}={value}" for name, value in launch.environment.items())
    program = home / "agents/codex"
    program.parent.mkdir()
    program.write_text(
        f'#!/bin/sh\nexec {shlex.join(["env", "-i", *settings, *launch.command])} "$@"'
    )
    program.chmod(0o755)


def trust_hooks(agent, home):
    def is_trusted():
        for key in ("2", "\r"):
            time.sleep(0.5)
            agent.press(key)
        with contextlib.suppress(AssertionError):
            return eventually(
                lambda: "trusted_hash" in (home / ".codex/config.toml").read_text(), 10
            )

    agent.shows("startup/hooks")
    agent.shows("review")
    eventually(is_trusted, SECONDS)
    agent.shows("state=clear:id=startup/hooks")


def command_line(*arguments):
    command = [sys.executable, "-m", "leap_monitor", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=SECONDS, check=False)


def queue_up(agent, *texts):
    row = agent.wait_for(lambda row: row.abilities.takes_messages)
    for text in texts:
        agent.source.monitor.follow_up(row, text)


def states(agent):
    return [each.state for each in messages.queue_reader(agent.row).read().queue.messages]


def arrivals(api, texts):
    news = ("\n".join(request.news) for request in api.conversation())
    return [text for said in news for text in texts if text in said]


@pytest.mark.parametrize("command", ["claude", "codex --no-daemon", "gemini", "copilot"])
def test_three_messages_then_an_error_a_dialog_and_esc(command, start, model_api, home):
    key, *arguments = command.split()
    api, texts = model_api, ["first-note", "second-note", "third-note"]
    api.on("slowly", Say(until=(release := threading.Event())))
    api.on("wrongly", Refuse())
    api.on("touchy", agents.shell_call(key, f"touch made; {WAIT}"))
    api.on("endless", Say("Thinking", until=(never := threading.Event())))
    agent = start(key, *arguments)
    agent.say("slowly")
    agent.reaches(Status.RUNNING, "slowly")
    queue_up(agent, texts[0], f'/{texts[1]} <b> & "so"\non two lines', texts[2])
    release.set()
    # No monitor looks meanwhile.
    eventually(lambda: api.times(texts[2]), SECONDS)
    agent.wait_for(lambda row: row.status is Status.DONE and row.last_message == texts[2])
    assert arrivals(api, texts) == texts
    assert states(agent) == [MessageState.CONFIRMED] * 3
    exchanges = agent.source.monitor.activity(agent.row).exchanges
    assert [(each.prompt, each.reply) for each in exchanges[-2:]] == [
        (f'/{texts[1]} <b> & "so"\non two lines', "Finished."),
        (texts[2], "Finished."),
    ]

    before = len(agent.user.output)
    agent.say("touchy")
    agent.shows(APPROVAL[key], before)
    agent.wait_for(lambda row: row.status is Status.NEEDS_YOU and "finish" in (row.question or ""))
    queue_up(agent, "held-note")
    assert agent.wait_for(lambda row: row.queued).held is Hold.DIALOG
    agent.press("\x1b")
    assert agent.reaches(Status.INTERRUPTED, "touchy").held is Hold.INTERRUPTED

    agent.say("wrongly")
    assert agent.reaches(Status.FAILED, "wrongly").held is Hold.FAILED
    agent.say("endless")
    agent.reaches(Status.RUNNING, "endless")
    eventually(lambda: api.times("endless"), SECONDS)
    agent.interrupt()
    row = agent.reaches(Status.INTERRUPTED, "endless")
    never.set()
    agent.source.monitor.hooked.wake([row])
    assert (row.queued, row.held, api.times("held-note")) == (1, Hold.INTERRUPTED, 0)
    if key != "claude":
        assert "next turn" in command_line("queue", row.tag, "--send-now", "4").stdout

    before = len(agent.user.output)
    agent.say("touchy-again")
    agent.shows(APPROVAL[key], before)
    agent.reaches(Status.NEEDS_YOU, "touchy-again")

    def is_allowed():
        # Each ignores keys for a moment after its dialog opens.
        time.sleep(1)
        agent.press("y" if key == "codex" else "\r")
        with contextlib.suppress(AssertionError):
            return eventually(lambda: agent.wait_for(bool).status is Status.RUNNING, 10)

    eventually(is_allowed, SECONDS)
    (home / "shop/finish").touch()
    agent.wait_for(lambda row: row.status in AT_REST and row.last_message == "held-note")
    assert api.times("held-note") == 1

    is_woken = key in ("claude", "codex")
    sent = command_line("send", agent.row.tag, "idle-note", *["--wait"] * is_woken)
    assert (sent.returncode, sent.stderr) == (0, "")
    if is_woken:
        assert (sent.stdout, api.times("idle-note")) == ("Finished.\n", 1)
    else:
        assert "the message goes after its next turn" in sent.stdout


@pytest.mark.parametrize("key", ["claude", "codex", "copilot"])
def test_more_messages_than_an_agent_takes_in_a_row(key, start, model_api):
    api, texts = model_api, [f"note-{letter}" for letter in "abcdefghij"]
    api.on("slowly", Say(until=(release := threading.Event())))
    agent = start(key)
    agent.say("slowly")
    agent.reaches(Status.RUNNING, "slowly")
    lines = [f"line-{number:04} of the review" for number in range(1_500)]
    queue_up(agent, "\n".join([texts[0], *lines]), *texts[1:])
    release.set()
    if key == "copilot":
        assert agent.wait_for(lambda row: row.held is Hold.NEXT_TURN).queued == 2
        agent.say("onwards")
    eventually(lambda: api.times(texts[-1]), SECONDS)
    agent.wait_for(lambda row: row.status in AT_REST and row.last_message == texts[-1])
    assert (arrivals(api, texts), states(agent)) == (texts, [MessageState.CONFIRMED] * 10)
    assert arrivals(api, lines) == lines
    if key != "claude":
        return

    # What was written for a conversation stays with it.
    assert command_line("queue", agent.row.tag, "--pause").returncode == 0
    queue_up(agent, "stale-note")
    old = agent.row
    agent.say("/clear")
    agent.wait_for(lambda row: row.hook_key != old.hook_key)
    agent.say("afresh")
    agent.wait_for(lambda row: row.status in AT_REST and row.last_message == "afresh")
    [left] = (row for row in agent.source.scan(set()).rows if row.hook_key == old.hook_key)
    assert (left.status, left.queued) == (Status.EXITED, 1)
    assert "held" in command_line("send", left.tag, "--now", "urgent-note").stdout
    assert command_line("send", agent.row.tag, "--wait", "fresh-note").stdout == "Finished.\n"
    assert arrivals(api, ["stale-note", "urgent-note", "fresh-note"]) == ["fresh-note"]


def test_esc_while_another_hook_ends_geminis_turn_confirms_nothing(start, model_api, home):
    model_api.on("slowly", Say(until=(release := threading.Event())))
    agents.prepare("gemini", model_api, home, shop := home / "shop")
    block_once("gemini", home, shop)
    (shop / "block").touch()
    agent = start("gemini")
    agent.say("slowly")
    agent.reaches(Status.RUNNING, "slowly")
    queue_up(agent, "first-note")
    release.set()
    eventually(lambda: states(agent) == [MessageState.SENT], SECONDS)
    agent.interrupt()
    (shop / "blocking").unlink()
    transcript = Path(agent.row.locator["transcript"])
    eventually(lambda: "$rewindTo" in transcript.read_text(), SECONDS)
    agent.reaches(Status.INTERRUPTED, "slowly")
    assert MessageState.CONFIRMED not in states(agent) and not model_api.times("first-note")


def test_the_users_own_hook_wins_over_ours_in_copilot(start, model_api, home):
    model_api.on("slowly", Say(until=(release := threading.Event())))
    block_once("copilot", home, shop := home / "shop")
    (shop / "block").touch()
    agent = start("copilot")
    agent.say("slowly")
    agent.reaches(Status.RUNNING, "slowly")
    queue_up(agent, "first-note")
    release.set()
    eventually((shop / "blocking").exists, SECONDS)
    (shop / "blocking").unlink()
    agent.wait_for(lambda row: row.status is Status.DONE and row.unconfirmed)
    assert (model_api.times("There is more to do"), model_api.times("first-note")) == (1, 0)
