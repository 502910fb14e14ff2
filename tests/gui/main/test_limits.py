"""Limits in the footer, and a row that one has stopped."""

import os
import time

import pytest
from PySide6.QtWidgets import QLabel

from leap_monitor.agents.state import AgentState
from leap_monitor.core.queue import Hold
from leap_monitor.core.rows.line import what_matters
from leap_monitor.core.rows.row import Status
from leap_monitor.sessions import files
from leap_monitor.sessions.runner.state_writer import StateWriter
from leap_monitor.sessions.source import SessionSource
from leap_monitor.sessions.state import SessionState
from tests.support.quotas import add_codex_count, codex_window, save_claude_cache


def shown(user):
    labels = user.window.quotas.findChildren(QLabel)
    return [(each.text(), each.property("tone")) for each in labels if each.isVisible()]


def test_the_footer_gives_up_detail_when_narrow_and_tones_what_is_high(launch, source, home):
    save_claude_cache(home, ago=7300, five_hour=42, seven_day=18)
    limits = {"primary": codex_window(100, 300, -5), "secondary": codex_window(91.5, 10_080)}
    add_codex_count(home / ".codex", limits)
    user = launch([source])
    user.window.resize(1400, 400)
    user.wait(lambda: shown(user)[:1] == [("Claude 5h 42% · 7d 18% (2h ago)", "muted")])
    user.window.resize(420, 400)
    user.wait(lambda: shown(user)[-1] == ("Codex 7d 91%", "attention"))
    details = user.window.quotas.toolTip()
    assert "5h: has reset" in details and "seen 2h ago in .claude.json" in details


def test_the_footer_has_no_limits_until_one_is_current(user, home):
    bar = user.window.quotas
    add_codex_count(home / ".codex", {"primary": codex_window(100, 300, -5)}, ago=60)
    bar.read()
    user.wait(lambda: "has reset" in bar.toolTip())
    assert not bar.isVisible()
    add_codex_count(home / ".codex", {"primary": codex_window(100, 300)})
    bar.read()
    user.wait(lambda: [tone for _, tone in shown(user)] == ["failed"])


@pytest.mark.skipif("sys.platform == 'win32'", reason="leap needs a PTY")
def test_the_menu_and_the_pane_set_a_stopped_queue_to_resume(request, launch, folder):
    lease, now = files.claim("a"), time.time()
    request.addfinalizer(lambda: os.close(lease))
    agent = AgentState(
        status=Status.FAILED, since=now, hold=Hold.USAGE_LIMIT, limited_until=now + 3600
    )
    about = {"agent_name": "Agent", "command": ("x",), "folder": str(folder), "started_at": 1}
    StateWriter("a").save(SessionState(tag="a", pid=os.getpid(), agent=agent, **about))
    user = launch([SessionSource()])
    user.wait(lambda: user.tags == "a")
    user.pick("a", "Resume the queue at the limit’s reset")
    user.wait(lambda: what_matters(user.model.rows[0]).endswith("then resumes"))
    user.wait(lambda: "queue is empty" in user.notice)

    user.pick("a", "Queue a message…")
    pane = user.window.peek.pane
    pane.show_page(pane.queue)
    user.wait(pane.queue.after_limit.isChecked)
    pane.queue.after_limit.click()
    user.wait(lambda: user.model.rows[0].resumes_at is None)
    assert not files.queue_file("a").read().value.resumes_after_limit
