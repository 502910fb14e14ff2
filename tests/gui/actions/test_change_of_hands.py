"""What the user began for one session never reaches the next that takes its tag."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLineEdit, QMenu

from leap_monitor.core.errors import LeapError
from tests.support.pty_user import enqueue, messages_of
from tests.support.rows import ListedForge, pr_url

CHANGED = "The session has changed in the meantime"


@pytest.fixture
def user(session_user):
    return session_user


@pytest.fixture
def take_over(user, terminal, leap, tmp_path):
    """Ends the session, and starts another under its tag once the row is the new one's."""

    def start(folder="infra"):
        terminal.close()
        (tmp_path / folder).mkdir(exist_ok=True)
        pid = str((newcomer := leap("api", tmp_path / folder)).process.pid)
        user.refreshed(lambda: (row := user.model.find("api")) and row.locator.get("pid") == pid)
        return newcomer.process

    return start


@pytest.fixture
def ended(user, terminal):
    enqueue("api", "keep")
    terminal.close()
    user.refreshed(lambda: (row := user.model.find("api")) and row.is_dead and row.undelivered)


@pytest.mark.parametrize("folder", [".", "infra"])
def test_a_yes_spares_the_next_session(user, take_over, folder):
    user.click("api", "name")
    user.keys("Del")
    newcomer = take_over(folder)
    user.dialog().accept()
    user.wait(lambda: CHANGED in user.notice)
    assert newcomer.poll() is None


def test_removing_an_ended_row_spares_the_session_that_resumed_it(user, ended, take_over):
    user.table.action_requested.emit("remove", "api")
    newcomer = take_over(".")
    user.dialog().accept()
    user.wait(lambda: CHANGED in user.notice)
    assert newcomer.poll() is None and len(messages_of("api")) == 1


def test_a_yes_discards_no_more_messages_than_it_warned_of(user, ended):
    user.table.action_requested.emit("remove", "api")
    enqueue("api", "written since")
    user.refreshed(lambda: user.model.find("api").undelivered == 2)
    user.dialog().accept()
    user.wait(lambda: "2 undelivered messages" in user.notice)
    assert len(messages_of("api")) == 2


def test_a_row_that_is_behind_cannot_end_the_next_session(user, take_over):
    before = user.model.find("api")
    newcomer = take_over(".")
    with pytest.raises(LeapError, match="started again"):
        user.window.worker.monitor.close(before)
    assert newcomer.poll() is None


def test_an_open_menu_spares_the_next_session(user, take_over):
    user.window.prefs.set("confirm_end", False)
    menu, items = user.menu_for("api")
    newcomer = take_over()
    items["End session"].trigger()
    menu.close()
    user.settle()
    assert CHANGED in user.notice and newcomer.poll() is None


def test_an_open_menu_for_several_rows_spares_it_too(user, take_over, leap):
    leap("web")
    user.refreshed(lambda: (row := user.model.find("web")) and row.owner)
    user.table.group_menu_requested.emit(["api", "web"], QPoint())
    (menu,) = [each for each in user.window.findChildren(QMenu) if each.isVisible()]
    take_over()
    next(item for item in menu.actions() if item.text().startswith("Mute")).trigger()
    menu.close()
    user.settle()
    assert CHANGED in user.notice and not user.window.prefs.value.muted


def test_an_alias_that_is_being_typed_does_not_name_the_next_session(user, ended, take_over):
    user.table.edit_alias("api")
    user.table.findChild(QLineEdit).setText("Shop work")
    take_over()
    assert user.table.state() is not user.table.State.EditingState
    assert not user.table.selection.tags()
    user.settle()
    assert "api" not in user.window.prefs.value.aliases


def test_a_pr_is_not_tracked_for_the_next_session(user, take_over):
    monitor = user.window.worker.monitor
    ListedForge(monitor)
    user.pick("api", "Track a PR by number or link…")
    dialog = user.dialog()
    dialog.link.setText(pr_url())
    take_over()
    dialog.accept()
    user.wait(lambda: CHANGED in dialog.failure.text())
    assert not monitor.tracking.tracked.read().value.by_tag
