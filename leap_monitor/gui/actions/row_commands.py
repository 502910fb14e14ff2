"""Carrying out what `table.row_actions` declares."""

import time
from collections.abc import Callable

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtGui import QGuiApplication

from leap_monitor.core.errors import LeapError
from leap_monitor.core.prefs import SortMode
from leap_monitor.core.rows import closing, questions
from leap_monitor.core.rows.order import (
    clean_alias,
    is_manual,
    with_alias,
    with_move,
    with_sort_mode,
)
from leap_monitor.core.rows.row import Row
from leap_monitor.core.rows.silence import with_mute, with_snooze
from leap_monitor.gui.actions.column_commands import ColumnCommands
from leap_monitor.gui.actions.group_commands import GroupCommands
from leap_monitor.gui.actions.pr_commands import PrCommands
from leap_monitor.gui.actions.runner import ActionRunner
from leap_monitor.gui.actions.session_commands import SessionCommands
from leap_monitor.gui.actions.side_windows import SideWindows
from leap_monitor.gui.dialogs.base import Confirmation
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.table import row_actions
from leap_monitor.gui.table.row_actions import RowAction, Target
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.notices import Notice
from leap_monitor.service.monitor import Monitor


class RowCommands(QObject):
    opening = Signal(str)
    # How far an Open got, if not all the way.
    opened_partly = Signal(str)
    # A tag, and the id of the action that the pane is to carry out.
    pane_requested = Signal(str, str)

    def __init__(
        self,
        monitor: Monitor,
        prefs: LivePrefs,
        table: RowsTable,
        runner: ActionRunner,
        windows: SideWindows,
    ) -> None:
        super().__init__(table)
        self._monitor, self._prefs, self._runner, self._windows = monitor, prefs, runner, windows
        self._table, self._model = table, table.rows_model
        self.prs = PrCommands(monitor, runner, table)
        self.sessions = SessionCommands(monitor, prefs, runner, table, windows)
        self.groups = GroupCommands(monitor, prefs, table, runner)
        self.columns = ColumnCommands(prefs, table)
        self.handlers: dict[RowAction, Callable[[Row], object]] = {
            row_actions.OPEN: self.open,
            row_actions.CHANGES: lambda row: self._in_pane(row, row_actions.CHANGES),
            row_actions.MARK_SEEN: self._mark_seen,
            row_actions.QUEUE: lambda row: self._in_pane(row, row_actions.QUEUE),
            row_actions.SET_UP_HOOKS: lambda row: self.show_hooks_dialog(),
            row_actions.RESUME_AT_RESET: self.sessions.toggle_resume_at_reset,
            row_actions.CONVERSATION: lambda row: windows.history().show_chat(row.chat_id or ""),
            row_actions.EDIT_ALIAS: lambda row: table.edit_alias(row.tag),
            row_actions.REMOVE_ALIAS: lambda row: self.set_alias(row.tag, ""),
            row_actions.COPY_TAG: lambda row: QGuiApplication.clipboard().setText(row.tag),
            row_actions.TRACK: self.prs.track,
            row_actions.TRACK_AGAIN: self.prs.track,
            row_actions.TRACK_LINK: self.prs.track_link,
            row_actions.OPEN_PR: self.prs.open,
            row_actions.FEEDBACK: lambda row: self._in_pane(row, row_actions.FEEDBACK),
            row_actions.CONNECT: self.prs.connect_forge,
            row_actions.UNTRACK: self.prs.untrack,
            row_actions.SNOOZE: self._toggle_snooze,
            row_actions.MUTE: self._toggle_mute,
            row_actions.MOVE_UP: lambda row: self._step(row, -1),
            row_actions.MOVE_DOWN: lambda row: self._step(row, 1),
            row_actions.CLOSE: lambda row: self._close(row, untrack=False),
            row_actions.REMOVE: lambda row: self._close(row, untrack=True),
        }
        table.action_requested.connect(self.run)
        table.refused.connect(runner.notices.tell_news)
        table.move_requested.connect(self.move)
        table.delegate.alias_entered.connect(self.set_alias)

    @Slot(str, str)
    def run(self, action_id: str, tag: str) -> None:
        """Menus and dialogs let rows change, so the row is looked up only now."""
        action, row = row_actions.BY_ID[action_id], self._model.find(tag)
        if row is None or Target(tag, action_id) in self._runner.busy:
            return
        if action.when(row):
            self.handlers[action](row)
        else:
            self._refuse(row, action.why_not(row))

    def run_from_menu(self, action_id: str, shown: Row) -> None:
        if self._runner.is_unchanged([shown]):
            self.run(action_id, shown.tag)

    @Slot()
    def show_hooks_dialog(self) -> None:
        from leap_monitor.gui.dialogs.hooks_dialog import HooksDialog

        def make() -> HooksDialog:
            dialog = HooksDialog(self._table.window(), self._runner.jobs)
            dialog.changed.connect(self._runner.acted)
            return dialog

        self._windows.show("hooks", make)

    def _refuse(self, row: Row, why: str) -> None:
        self._runner.notices.tell_news(f"{closing.quoted(row)} {why}.")

    def open(self, row: Row) -> None:
        self.opening.emit(row.tag)
        if row.abilities.opens_in_monitor:
            self._in_pane(row, row_actions.OPEN)
        else:
            target = Target(row.tag, row_actions.OPEN.id)
            self._runner.act(target, lambda: self._monitor.open(row), then=self.opened_partly.emit)

    def _in_pane(self, row: Row, action: RowAction) -> None:
        self.pane_requested.emit(row.tag, action.id)

    def _mark_seen(self, row: Row) -> None:
        self._runner.act(
            Target(row.tag, row_actions.MARK_SEEN.id), lambda: self._monitor.mark_seen(row)
        )

    def _close(self, row: Row, *, untrack: bool) -> None:
        action = row_actions.REMOVE if untrack else row_actions.CLOSE
        settings = questions.settings_for(row, untrack=untrack)

        def close(now: Row) -> None:
            closing.refuse_newcomer(now, row)
            self._monitor.close(now, untrack=untrack, force=closing.may_discard(now, row))

        def proceed(never_ask_again: bool) -> None:
            if never_ask_again:
                self._prefs.change(lambda prefs: questions.with_answers(prefs, settings, False))
            if now := self._model.find(row.tag):
                self._runner.act(Target(row.tag, action.id), lambda: close(now))

        always_ask = questions.must_ask(row)
        if not (always_ask or questions.wants_asking(self._prefs.value, row, untrack=untrack)):
            proceed(False)
            return
        question = closing.question(row, untrack=untrack)
        detail = " ".join(closing.consequences(row, untrack=untrack))
        Confirmation(
            self._table, question, detail, action.label(row), proceed, always_ask=always_ask
        ).open()

    @Slot(str, str)
    def set_alias(self, tag: str, text: str) -> None:
        try:
            alias = clean_alias(text)
        except LeapError as error:
            self._runner.report(error)
        else:
            self._prefs.change(lambda prefs: with_alias(prefs, tag, alias))

    def _toggle_mute(self, row: Row) -> None:
        self._prefs.change(lambda prefs: with_mute(prefs, row.tag, not row.muted))

    def _toggle_snooze(self, row: Row) -> None:
        seconds = 0 if row_actions.is_snoozed(row) else row_actions.SNOOZE_MINUTES * 60
        now = time.time()
        self._prefs.change(lambda prefs: with_snooze(prefs, row.tag, seconds, now))

    def _step(self, row: Row, by: int) -> None:
        number = self._model.rows.index(row) + by
        if 0 <= number < len(self._model.rows):
            self.move(row.tag, self._model.rows[number].tag, by > 0)
        else:
            self._refuse(row, f"is at the {'bottom' if by > 0 else 'top'} already")

    @Slot(str, str, bool)
    def move(self, tag: str, anchor: str, after: bool) -> None:
        if not is_manual(self._prefs.value):
            notice = Notice(
                "Rows are sorted for you, so they cannot be moved.",
                calm=True,
                remedy="Sort manually",
                on_remedy=lambda: self._prefs.change(
                    lambda prefs: with_sort_mode(prefs, SortMode.MANUAL)
                ),
            )
            self._runner.notices.tell(notice)
        elif self._model.find(tag):
            self._prefs.change(lambda prefs: with_move(prefs, tag, anchor, after=after))
            self._table.select(tag)
