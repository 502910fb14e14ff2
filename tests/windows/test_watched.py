"""Agents in real consoles. The agent is a stand-in, as a claude.exe."""

import subprocess
from pathlib import Path

import pytest

from leap_monitor.core.rows.row import Status
from leap_monitor.desktop.win32.windows import load_user32
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions.watched.source import WatchedSource
from leap_monitor.system.processes.console import console_window
from tests.support.hook_install import install_hooks
from tests.support.waiting import eventually
from tests.support.windows_programs import python_named

STAND_IN = Path(__file__).with_name("claude_stand_in.py")


@pytest.fixture
def start(home):
    program, started = python_named(home / ".local/bin", "claude.exe"), []

    def start(project, *arguments, console="CREATE_NEW_CONSOLE"):
        (home / project).mkdir()
        options = {"cwd": home / project, "creationflags": getattr(subprocess, console)}
        started.append(subprocess.Popen([program, STAND_IN, *arguments], **options))
        eventually((home / f".claude/sessions/{started[-1].pid}.json").exists, 60)
        return started[-1]

    yield start
    for agent in started:
        agent.kill()
        agent.wait(30)


@pytest.fixture
def monitor():
    return Monitor([WatchedSource()])


def row_of(monitor, agent, condition=bool):
    def matching():
        rows = (row for row in monitor.refresh().rows if row.locator["pid"] == str(agent.pid))
        return next(filter(condition, rows), None)

    return eventually(matching, 60, lambda: monitor.refresh().rows)


def test_only_an_agent_in_a_terminal_gets_a_row(start, monitor):
    start("hidden", console="CREATE_NO_WINDOW")
    start("detached", console="DETACHED_PROCESS")
    start("printing", "--print")
    row = row_of(monitor, start("café"), lambda row: row.status is Status.RUNNING)
    assert (row.agent, row.project_name, row.last_message) == ("Claude", "café", "Fix the cart")
    assert [each.tag for each in monitor.refresh().rows] == [row.tag]


def test_open_raises_the_right_one_of_two_consoles(start, monitor):
    agents = [start("shop"), start("blog")]
    windows = [console_window(agent.pid) for agent in agents]
    assert len(set(windows)) == 2
    for agent, window in zip(agents, windows, strict=True):
        assert monitor.open(row_of(monitor, agent)) is None
        assert load_user32().GetForegroundWindow() == window


def test_follow_ups_arrive_in_order_when_the_turn_ends(start, monitor, home):
    install_hooks(["claude"])
    agent = start("shop")
    row = row_of(monitor, agent, lambda row: row.hook_key and row.status is Status.RUNNING)
    for text in ("First", "Then → 日本 & %PATH%"):
        monitor.follow_up(row, text)
    (home / "shop/end").touch()
    row = row_of(monitor, agent, lambda row: not row.status.is_active)
    assert row.last_reply == "Then → 日本 & %PATH%"
    queue = messages.queue_reader(row).read().queue
    assert [str(message.state) for message in queue.messages] == ["confirmed"] * 2
