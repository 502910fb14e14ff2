"""The main window: it puts the parts together and shows each refresh."""

import time

from PySide6.QtCore import QByteArray, QEvent, QPoint, QProcess, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

from leap_monitor.core.rows.lookup import filter_rows
from leap_monitor.core.rows.order import arrange
from leap_monitor.core.rows.row import Row
from leap_monitor.core.rows.waiting import next_row, waiting
from leap_monitor.core.text import dotted
from leap_monitor.desktop.sound.sounds import sound_names
from leap_monitor.gui.actions.closed_menu import ClosedMenu
from leap_monitor.gui.actions.menus import ViewMenu, add_item, row_menu
from leap_monitor.gui.actions.outcomes import Outcomes
from leap_monitor.gui.actions.row_commands import RowCommands
from leap_monitor.gui.actions.runner import ActionRunner
from leap_monitor.gui.actions.side_windows import SideWindows
from leap_monitor.gui.alerts.controller import Alerts
from leap_monitor.gui.main.empty_page import EmptyPage
from leap_monitor.gui.main.header import Header
from leap_monitor.gui.main.pane_host import PaneHost
from leap_monitor.gui.main.pane_split import PaneSplit
from leap_monitor.gui.main.quota_bar import QuotaBar
from leap_monitor.gui.main.sleep import KeepAwake
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.refresh.pr_timer import PrTimer
from leap_monitor.gui.refresh.preserver import Preserver
from leap_monitor.gui.refresh.worker import SessionRefreshWorker
from leap_monitor.gui.table import pr_cells
from leap_monitor.gui.table.model import RowsModel
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.controls import ElidedLabel, add_shortcuts
from leap_monitor.gui.widgets.layouts import NO_MARGINS, fill
from leap_monitor.gui.widgets.notices import Notice, NoticeBar
from leap_monitor.gui.widgets.raising import OnTop, bring_forward
from leap_monitor.gui.widgets.theme import Themer
from leap_monitor.service.monitor import Monitor, View
from leap_monitor.system.programs import python_module

_GEOMETRY_EVENTS = (QEvent.Type.Move, QEvent.Type.Resize)
_TICK_EVENTS = (QEvent.Type.Show, QEvent.Type.WindowStateChange)


class MonitorWindow(QMainWindow):
    quitting = Signal()

    def __init__(self, monitor: Monitor, *, demo: bool = False) -> None:
        super().__init__()
        self.is_demo = demo
        # Closing the window then only hides it.
        self.stays_in_background = False
        self._view: View | None = None
        # Every row, also those that the filter hides.
        self._rows: tuple[Row, ...] = ()
        self._ticker = QTimer(self, singleShot=True)
        self._geometry_saver = QTimer(self, singleShot=True, interval=1_000)
        # The first scan runs while the window is built. Its result waits for the event loop.
        self.worker = SessionRefreshWorker(monitor, self)
        self.worker.refreshed.connect(self._take_view)
        self.worker.failed.connect(self._tell_failure)
        self.worker.start()
        self.prefs = LivePrefs(monitor.prefs, self)
        self.themer = Themer(self.prefs.value.theme, self)
        self.model = RowsModel(self)
        self._build()
        self.side_windows = SideWindows(self, self.themer, monitor)
        self.runner = ActionRunner(self.table, self.notices)
        self.commands = RowCommands(monitor, self.prefs, self.table, self.runner, self.side_windows)
        self.peek = PaneHost(
            self._split, monitor, self.prefs, self.themer, self.commands, self.table
        )
        self.pr_timer = PrTimer(monitor.poller, self.prefs, self)
        self.keep_awake = KeepAwake(self)
        self.preserver = Preserver(self.prefs, self)
        self._on_top = OnTop(self)
        self._build_menu()
        self.alerts = Alerts(self, self.prefs, self.menu.pause_alerts)
        self._connect()
        self._show_count(0)
        self.setMinimumSize(360, 200)
        self.resize(540, 700)
        self.restoreGeometry(QByteArray.fromBase64(self.prefs.value.window_geometry.encode()))
        self._apply_prefs()
        self.table.setFocus()

    def _build(self) -> None:
        colours = self.themer.colours
        self.header = Header(colours)
        self.table = RowsTable(self.model, colours)
        self.empty_page = EmptyPage(self.prefs, offer_demo=not self.is_demo)
        self.notices = NoticeBar(colours)
        self.summary = ElidedLabel("muted")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.table)
        self._pages.addWidget(self.empty_page)
        self._split = PaneSplit(self._pages, self.prefs)
        footer = QFrame()
        footer.setObjectName("footer")
        self.quotas = QuotaBar(footer)
        fill(QHBoxLayout(footer), (self.summary, 1), self.quotas, margins=(12, 6, 12, 6))
        self.setCentralWidget(body := QWidget())
        parts = self.header, (self._split, 1), self.notices, footer
        fill(QVBoxLayout(body), *parts, margins=NO_MARGINS, spacing=0)

    def _build_menu(self) -> None:
        """The ⋯ menu, whose items also give the window its keys."""
        self.menu = menu = ViewMenu(self, self.prefs)
        add_item(menu, "Go to the longest waiting", self.open_next, "Ctrl+J")
        add_item(menu, "Show or hide the pane", self.peek.toggle, "Ctrl+I")
        add_item(menu, "New session…", self.commands.sessions.new_session, "Ctrl+N")
        self.closed_menu = ClosedMenu(menu, self.worker.monitor.closed, self.prefs, self.runner)
        menu.addMenu(self.closed_menu)
        add_item(menu, "Filter", self.focus_filter, "Ctrl+F")
        add_item(menu, "Check PRs now", self.pr_timer.poll_everything, "Ctrl+R")
        menu.addSeparator()
        add_item(menu, "History", self.side_windows.history, "Ctrl+Y")
        add_item(menu, "Usage", self.side_windows.usage, "Ctrl+U")
        add_item(menu, "Settings…", self.show_settings, "Ctrl+,")
        if not self.is_demo:
            add_item(menu, "Connect a forge…", self.commands.prs.connect_forge)
            add_item(menu, "Install the editor extension", self.runner.install_extension)
            add_item(menu, "Set up hooks…", self.commands.show_hooks_dialog)
            add_item(menu, "Try the demo", self.start_demo)
        menu.addSeparator()
        add_item(menu, "Quit", self.quit, "Ctrl+Q")
        self.header.menu_button.setMenu(menu)
        self.addActions(menu.actions())
        add_shortcuts(self.table, {"/": self.focus_filter})
        add_shortcuts(self, {"F10": self.header.menu_button.showMenu})

    def _connect(self) -> None:
        self.outcomes = Outcomes(self.runner, self.table, self.prefs, self.pr_timer)
        self.runner.acted.connect(self._show_notices)
        self.prefs.changed.connect(self._apply_prefs)
        self.prefs.saved.connect(self.worker.woken)
        self.prefs.failed.connect(self.notices.tell_failure)
        self.runner.acted.connect(self.worker.woken)
        self.commands.prs.forges_changed.connect(self.pr_timer.poll_everything)
        self.pr_timer.polled.connect(self.worker.woken)
        self.pr_timer.failed.connect(self.notices.tell_failure)
        self.keep_awake.changed.connect(self._show_notices)
        self.alerts.changed.connect(self._show_notices)
        self.alerts.announcer.clicked.connect(self.open_tag)
        self.alerts.announcer.show_requested.connect(self.bring_forward)
        self.alerts.announcer.tray.next_requested.connect(self.open_next)
        self.alerts.announcer.tray.quit_requested.connect(self.quit)
        self.commands.opening.connect(self.alerts.dismiss)
        self.commands.opened_partly.connect(self._tell_of_open)
        self.runner.failed.connect(self._show_if_hidden)
        self.header.pane_button.clicked.connect(self.peek.toggle)
        self.commands.pane_requested.connect(self._show_in_pane)
        self.peek.acted.connect(self.worker.woken)
        self.peek.seen.connect(self.alerts.dismiss)
        self.header.next_requested.connect(self.open_next)
        self.header.new_button.clicked.connect(lambda: self.commands.sessions.new_session())
        self.empty_page.session_requested.connect(self.commands.sessions.new_session)
        self.empty_page.demo_requested.connect(self.start_demo)
        self.empty_page.clear_requested.connect(self.header.filter.clear)
        self.themer.changed.connect(self._restyle)
        self.header.filter.textChanged.connect(self._show_rows)
        self.header.filter.left.connect(self._focus_table)
        self.table.menu_requested.connect(self._show_row_menu)
        titles = self.table.horizontalHeader()
        titles.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        titles.addActions(self.menu.columns.actions())
        self._ticker.timeout.connect(self._tick)
        self._geometry_saver.timeout.connect(self._save_geometry)

    @Slot(object)
    def _take_view(self, view: View) -> None:
        self._view = view
        self.prefs.offer(view.prefs)
        self.pr_timer.notice(view.rows)
        self.closed_menu.follow(view.closed)
        self.quotas.follow(view.rows)
        self.commands.sessions.follow(view.rows, view.closed)
        self.outcomes.follow(view.rows, wants_extension=view.wants_extension)
        self._show_rows()

    @Slot(str)
    def _tell_failure(self, text: str) -> None:
        self.notices.tell_failure(text)

    @Slot()
    def _apply_prefs(self) -> None:
        prefs = self.prefs.value
        self.themer.choose(prefs.theme)
        self.table.choose_columns(prefs.columns)
        self.header.pane_button.setChecked(prefs.pane_open)
        self._on_top.set(prefs.always_on_top)
        self._show_rows()

    @Slot()
    def _restyle(self) -> None:
        for part in (self.header, self.table, self.notices):
            part.restyle(self.themer.colours)

    @Slot()
    def _show_rows(self) -> None:
        view = self._view
        if view is None:
            self.summary.show_text("Looking for agents…")
            return
        # Arranged again, with the preferences as they are now: the scan may predate a change.
        self._rows = rows = arrange(view.rows, self.prefs.value)
        self.table.show_rows(filter_rows(rows, self.header.filter.text()))
        self.peek.follow(rows)
        self.header.show_counts(rows)
        self.keep_awake.follow(rows, enabled=self.prefs.value.keep_awake)
        self.alerts.follow(rows)
        self._show_count(len(waiting(rows)))
        self._show_notices()
        if not self.model.rows:
            self.empty_page.explain(view.looked_for, filtered=bool(rows))
        self._pages.setCurrentWidget(self.table if self.model.rows else self.empty_page)
        self._plan_tick()

    def _show_count(self, count: int) -> None:
        name = "Leap Monitor (demo)" if self.is_demo else "Leap Monitor"
        self.setWindowTitle(f"({count}) {name}" if count else name)

    @Slot()
    def _show_notices(self) -> None:
        """Most pressing first, since only one shows at a time."""
        if (view := self._view) is None:
            return
        notices = [Notice(text) for text in (*view.problems, self.keep_awake.problem) if text]
        if self.outcomes.offers_extension and self.prefs.value.offer_extension:
            offer = Notice(
                "With the extension, Open goes to the right tab and × can close it.",
                calm=True,
                remedy="Install",
                on_remedy=self.runner.install_extension,
                on_dismiss=lambda: self.prefs.set("offer_extension", False),
            )
            notices.append(offer)
        self.notices.set_standing([*notices, *self.alerts.notices()])

    @Slot()
    def _tick(self) -> None:
        if self.isVisible() and not self.isMinimized():
            self.model.tick()
        self._plan_tick()

    def _plan_tick(self) -> None:
        """Redraw ages each second while one is under a minute, else rarely; never if hidden."""
        if self._view is None or not self.isVisible() or self.isMinimized():
            return
        now, paused = time.time(), self.prefs.value.alerts_paused
        modes = "Demo" * self.is_demo, "Alerts paused" * paused
        checked = pr_cells.footer(self._view.rows, now)
        self.summary.show_text(dotted(*modes, self._view.summary, checked))
        young = any(row.since and now - row.since < 60 for row in self.model.rows)
        wait = 1_000 if young else 10_000
        if not 0 <= self._ticker.remainingTime() <= wait:
            self._ticker.start(wait)

    @Slot(str, QPoint)
    def _show_row_menu(self, tag: str, point: QPoint) -> None:
        if row := self.model.find(tag):
            row_menu(self, row, self.commands.run_from_menu).popup(point)

    @Slot(str, str)
    def _show_in_pane(self, tag: str, action_id: str) -> None:
        self.bring_forward()
        self.peek.carry_out(tag, action_id)

    def focus_filter(self) -> None:
        self.header.filter.setFocus()
        self.header.filter.selectAll()

    @Slot()
    def _focus_table(self) -> None:
        self.table.setFocus(Qt.FocusReason.TabFocusReason)

    def show_settings(self) -> None:
        from leap_monitor.gui.dialogs.settings_dialog import SettingsDialog

        dialog = SettingsDialog(self, self.prefs)
        dialog.preview_requested.connect(self.alerts.preview)
        dialog.suggest(self.runner.jobs, "sound.name", sound_names)
        dialog.open()

    @Slot()
    def open_next(self) -> None:
        if row := next_row(self._rows):
            self.open_tag(row.tag)
        else:
            self.notices.tell_news("Nothing is waiting for you.")

    @Slot(str)
    def open_tag(self, tag: str) -> None:
        """Also a row that the filter hides. For one that has gone, the window is shown."""
        if row := next((row for row in self._rows if row.tag == tag), None):
            self.table.select(tag)
            self.commands.open(row)
        else:
            self.bring_forward()

    @Slot(str)
    def _tell_of_open(self, note: str) -> None:
        self.notices.tell_news(note)
        # Coming out to say it would take the focus from a window that Open did raise.
        self.alerts.notify_if_hidden(note)

    @Slot()
    def _show_if_hidden(self) -> None:
        if not self.isVisible() or self.isMinimized():
            self.bring_forward()

    def start_demo(self) -> None:
        python, *arguments = python_module("leap_monitor", "--demo")
        started, _ = QProcess.startDetached(python, arguments)
        if not started:
            self.notices.tell_failure("The demo did not start. Try `leap-monitor --demo`.")

    @Slot()
    def bring_forward(self) -> None:
        bring_forward(self)

    @Slot()
    def _save_geometry(self) -> None:
        geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        if geometry != self.prefs.value.window_geometry:
            self.prefs.set("window_geometry", geometry)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in _GEOMETRY_EVENTS:
            self._geometry_saver.start()
        elif event.type() in _TICK_EVENTS:
            self._ticker.start(0)
        return handled

    def closeEvent(self, event: QCloseEvent) -> None:
        self._save_geometry()
        super().closeEvent(event)
        if not self.stays_in_background:
            self.quitting.emit()

    @Slot()
    def quit(self) -> None:
        if self.isVisible():
            self._save_geometry()
        self.quitting.emit()

    def shut_down(self) -> bool:
        """Stop the threads and finish saving. False if a thread is stuck."""
        self._ticker.stop()
        self._geometry_saver.stop()
        self.pr_timer.stop()
        self.keep_awake.stop()
        self.quotas.stop()
        self.preserver.stop()
        self.alerts.stop()
        self.side_windows.close()
        self.peek.close()
        self.prefs.saves.close(timeout=3)
        self.runner.jobs.close(timeout=0.5)
        return self.worker.stop()
