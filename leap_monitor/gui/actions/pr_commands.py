"""The row actions that concern a PR."""

from urllib.parse import urlsplit

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QLineEdit

from leap_monitor.core.rows.closing import refuse_newcomer
from leap_monitor.core.rows.row import Row
from leap_monitor.core.text import one_line
from leap_monitor.gui.actions.runner import ActionRunner
from leap_monitor.gui.dialogs.base import WorkingDialog
from leap_monitor.gui.table import row_actions
from leap_monitor.gui.table.row_actions import Target
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.controls import label
from leap_monitor.gui.widgets.links import open_link
from leap_monitor.service.monitor import Monitor


class PrCommands(QObject):
    forges_changed = Signal()

    def __init__(self, monitor: Monitor, runner: ActionRunner, table: RowsTable) -> None:
        super().__init__(table)
        self._monitor, self._runner, self._table = monitor, runner, table

    def track(self, row: Row) -> None:
        self._runner.act(
            Target(row.tag, row_actions.TRACK.id),
            lambda: self._monitor.tracking.track(row),
            remedy=("Give the PR…", lambda: self.track_link(row)),
        )

    def track_link(self, row: Row) -> None:
        _LinkDialog(self._table, self._monitor, self._runner, row).open()

    def untrack(self, row: Row) -> None:
        target = Target(row.tag, row_actions.UNTRACK.id)
        self._runner.act(target, lambda: self._monitor.untrack(row))

    def open(self, row: Row) -> None:
        if not (row.tracking and row.tracking.pr):
            return
        if problem := open_link(row.tracking.pr.url):
            self._runner.notices.tell_failure(problem)
        else:
            target = Target(row.tag, row_actions.OPEN_PR.id)
            self._runner.act(target, lambda: self._monitor.tracking.mark_seen(row.tag))

    def connect_forge(self, row: Row | None = None) -> None:
        failure = row.tracking.failure if row and row.tracking else None
        host = (failure and failure.connect_host) or "github.com"

        def address() -> str:
            known = (url for _, url in self._monitor.poller.accounts.connected())
            return next((url for url in known if urlsplit(url).netloc == host), f"https://{host}")

        self._runner.act(Target("", row_actions.CONNECT.id), address, then=self._ask_for_token)

    def _ask_for_token(self, url: str) -> None:
        from leap_monitor.gui.dialogs.connect_dialog import ConnectDialog

        dialog = ConnectDialog(self._table, self._runner.jobs, self._monitor.poller.accounts, url)
        dialog.changed.connect(self._runner.notices.tell_news)
        dialog.changed.connect(self.forges_changed)
        dialog.open()


class _LinkDialog(WorkingDialog):
    def __init__(self, table: RowsTable, monitor: Monitor, runner: ActionRunner, row: Row) -> None:
        super().__init__(table, runner.jobs, "Track a PR", width=420)
        self._model = table.rows_model
        self._monitor, self._runner, self._row = monitor, runner, row
        self.link = QLineEdit(placeholderText="87, or https://github.com/owner/name/pull/87")
        self.link.setAccessibleName("Number or link of the PR")
        question = f"Which PR belongs to “{one_line(row.title, 60)}”?"
        self.body.addWidget(label(question, tone="heading", wrap=True))
        self.body.addWidget(self.link)
        self.add_buttons("Track")

    def accept(self) -> None:
        tracking, row, link = self._monitor.tracking, self._row, self.link.text()
        now = self._model.find(row.tag) or row

        def track() -> None:
            refuse_newcomer(now, row)
            tracking.track(row, link)

        self.finish_with(track, lambda _: self._runner.acted.emit())
