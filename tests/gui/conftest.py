import gc

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QDialog, QMenu

from leap_monitor.gui.main.window import MonitorWindow
from leap_monitor.gui.table.columns import COLUMNS
from leap_monitor.service.monitor import Monitor
from tests.support.rows import ListedSource


class User:
    """A person's verbs, on a window with its real worker thread."""

    def __init__(self, qtbot, window):
        self.bot, self.window = qtbot, window
        self.table, self.model = window.table, window.model

    @property
    def tags(self):
        return "".join(row.tag for row in self.model.rows)

    @property
    def notice(self):
        return self.window.notices.shown.text if self.window.notices.shown else ""

    def wait(self, check):
        self.bot.waitUntil(lambda: bool(check()), timeout=30_000)

    def refreshed(self, check):
        self.window.worker.woken.emit()
        self.wait(check)

    def settle(self):
        self.wait(lambda: self.window.prefs.saves.idle and self.window.runner.jobs.idle)

    def index(self, tag, key):
        return self.model.index(self.model.position(tag), [c.key for c in COLUMNS].index(key))

    def point(self, tag, key):
        return self.table.visualRect(self.index(tag, key)).center()

    def click(self, tag, key):
        self.bot.mouseClick(
            self.table.viewport(), Qt.MouseButton.LeftButton, pos=self.point(tag, key)
        )

    def keys(self, *sequences):
        for sequence in sequences:
            self.bot.keySequence(QApplication.focusWidget() or self.table, sequence)

    def dialog(self):
        (shown,) = [d for d in self.window.findChildren(QDialog) if d.isVisible()]
        return shown

    def menu_for(self, tag):
        self.table.menu_requested.emit(tag, self.point(tag, "name"))
        (menu,) = [m for m in self.window.findChildren(QMenu) if m.isVisible()]
        items = {item.text().split("\t")[0]: item for item in menu.actions() if item.text()}
        return menu, items

    def pick(self, tag, text):
        menu, items = self.menu_for(tag)
        items[text].trigger()
        menu.close()


@pytest.fixture
def source():
    return ListedSource("a", "b", "c")


@pytest.fixture
def launch(qtbot):
    windows = []
    gc.disable()  # As the application does.

    def start(sources=None):
        window = MonitorWindow(Monitor(sources))
        windows.append(window)
        with qtbot.waitActive(window):
            window.show()
        user = User(qtbot, window)
        user.wait(lambda: "Looking" not in window.summary.text())
        return user

    yield start
    for window in windows:
        window.close()
        assert window.shut_down()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()


@pytest.fixture
def user(launch, source):
    return launch([source])


@pytest.fixture
def terminal(leap):
    return leap("api")


@pytest.fixture
def session_user(launch, terminal):
    """At a window whose one row is the real session in `terminal`."""
    user = launch()
    user.wait(lambda: user.tags == "api" and user.model.rows[0].owner)
    return user
