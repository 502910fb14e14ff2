"""The pane of an agent that only hooks reach."""

import sys

import pytest
from PySide6.QtGui import QGuiApplication

from leap_monitor.agents.hooked import waking
from leap_monitor.core.rows.row import Status
from leap_monitor.gui.dialogs.hooks_dialog import HooksDialog
from tests.support.hook_install import uninstall_hooks
from tests.support.hooked_agent import CHAT, TAG, HookedAgent
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for sh")


@pytest.fixture
def claude(tmp_path):
    agent = HookedAgent(tmp_path)
    yield agent
    agent.end()


@pytest.fixture
def user(launch, claude):
    user = launch([claude.source])
    user.wait(lambda: user.tags == TAG)
    return user


def test_an_idle_agent_that_cannot_be_woken_offers_copy_and_open(user, claude, peek):
    claude.set(Status.IDLE, since=1)
    user.wait(lambda: not user.model.rows[0].status.is_active)
    pane = peek(user, TAG, "Queue a message…")
    pane.follow_up.text.setPlainText("<b>Next</b>")
    pane.follow_up.button.click()
    user.wait(lambda: pane.row.queued and pane.page is pane.queue)
    user.wait(lambda: "goes after its next turn" in pane.queue.status.text())
    assert pane.queue.now_button.text() == "Copy and open"
    pane.queue.now_button.click()
    user.wait(lambda: claude.source.calls == [("open", TAG)])
    assert QGuiApplication.clipboard().text() == "<b>Next</b>"
    assert claude.end_turn() is None


def test_the_window_wakes_an_agent_once_it_rests(user, claude):
    waiter = claude.start_waiter()
    eventually(lambda: waking.has_waiter(f"claude.{CHAT}"))
    claude.send("One")
    claude.set(Status.IDLE)
    user.wait(lambda: waiter.poll() == 2)


def test_without_hooks_it_offers_them_when_they_would_help(user, claude, peek):
    uninstall_hooks(["claude"])
    pane = peek(user, TAG)
    user.wait(lambda: pane.row.wants_hooks)
    assert not pane.queue_hint.isVisible()
    pane.follow_up.text.setPlainText("Next")
    assert (pane.queue_hint.isVisible(), pane.follow_up.button.text()) == (True, "Copy and open")
    pane.queue_hint.button.click()
    user.wait(lambda: user.window.findChild(HooksDialog))
    user.window.findChild(HooksDialog).close()
