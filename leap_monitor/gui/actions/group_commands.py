"""Acting on several selected rows: one question, and one outcome."""

import time
from collections.abc import Callable, Sequence
from functools import partial, reduce

from PySide6.QtCore import QObject, QPoint, Slot

from leap_monitor.core.prefs import Prefs
from leap_monitor.core.rows import closing, questions
from leap_monitor.core.rows.row import Row
from leap_monitor.core.rows.silence import with_mute, with_snooze
from leap_monitor.core.text import count
from leap_monitor.gui.actions.menus import action_menu
from leap_monitor.gui.actions.runner import ActionRunner
from leap_monitor.gui.dialogs.base import Confirmation
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.table.row_actions import (
    BY_ID,
    CLOSE,
    FOR_SEVERAL,
    MARK_SEEN,
    MUTE,
    REMOVE,
    SNOOZE,
    SNOOZE_MINUTES,
    RowAction,
    Target,
    is_snoozed,
)
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.service.monitor import Monitor

_WHY_NOT = {
    MARK_SEEN: "None of the selected rows has anything new to mark as seen.",
    SNOOZE: "The selected rows are muted, so they have no alerts to snooze.",
    CLOSE: "None of the selected rows can be closed. The × at a row’s left removes it.",
}


def _wording(action: RowAction, rows: Sequence[Row]) -> tuple[str, str]:
    """Its label and its outcome, with {} for "3 rows"."""
    if action is MUTE:
        is_on = all(row.muted for row in rows)
        return ("Unmute {}", "Unmuted {}") if is_on else ("Mute {}", "Muted {}")
    if action is SNOOZE:
        if all(map(is_snoozed, rows)):
            return "End the snooze of {}", "Ended the snooze of {}"
        length = f"for {SNOOZE_MINUTES} minutes"
        return f"Snooze {{}} {length}", f"Snoozed {{}} {length}"
    if action is MARK_SEEN:
        return "Mark {} as seen", "Marked {} as seen"
    return ("Close {}", "Closed {}") if action is CLOSE else ("Close and remove {}", "Removed {}")


def _label(action: RowAction, rows: Sequence[Row]) -> str:
    return _wording(action, rows)[0].format(count(len(rows), "row"))


class GroupCommands(QObject):
    def __init__(
        self, monitor: Monitor, prefs: LivePrefs, table: RowsTable, runner: ActionRunner
    ) -> None:
        super().__init__(table)
        self._monitor, self._prefs, self._table, self._runner = monitor, prefs, table, runner
        table.group_action_requested.connect(self.run)
        table.group_menu_requested.connect(self._show_menu)

    def _rows(self, tags: Sequence[str]) -> list[Row]:
        return [row for row in self._table.rows_model.rows if row.tag in tags]

    @Slot(object, QPoint)
    def _show_menu(self, tags: Sequence[str], point: QPoint) -> None:
        shown = self._rows(tags)

        def run(action: RowAction) -> None:
            if self._runner.is_unchanged(shown):
                self.run(action.id, tags)

        items = [
            (action, _label(action, rows), partial(run, action))
            for action in FOR_SEVERAL
            if (rows := list(filter(action.when, shown)))
        ]
        groups = [[item for item in items if bool(item[0].glyph) is x] for x in (False, True)]
        action_menu(self._table, f"Actions for {len(tags)} rows", groups).popup(point)

    @Slot(str, object)
    def run(self, action_id: str, tags: Sequence[str]) -> None:
        action, busy = BY_ID[action_id], self._runner.busy
        chosen = [row for row in self._rows(tags) if Target(row.tag, action_id) not in busy]
        rows = list(filter(action.when, chosen))
        if not rows:
            if chosen:
                self._runner.notices.tell_news(_WHY_NOT[action])
        elif action is MARK_SEEN:
            self._act(action, rows, self._monitor.mark_seen)
        elif action is MUTE:
            mutes = not all(row.muted for row in rows)
            self._change(action, rows, lambda prefs, row: with_mute(prefs, row.tag, mutes))
        elif action is SNOOZE:
            length, now = 0 if all(map(is_snoozed, rows)) else SNOOZE_MINUTES * 60, time.time()
            self._change(action, rows, lambda prefs, row: with_snooze(prefs, row.tag, length, now))
        else:
            self._close(action, rows, [row for row in chosen if not action.when(row)])

    def _change(
        self, action: RowAction, rows: Sequence[Row], change: Callable[[Prefs, Row], Prefs]
    ) -> None:
        outcome = _wording(action, rows)[1].format(count(len(rows), "row"))
        self._runner.notices.tell_news(f"{outcome}.")
        self._prefs.change(lambda prefs: reduce(change, rows, prefs))

    def _act(self, action: RowAction, rows: Sequence[Row], work: Callable[[Row], object]) -> None:
        self._runner.act_on_each(action.id, rows, work, _wording(action, rows)[1])

    def _close(self, action: RowAction, rows: Sequence[Row], left: Sequence[Row]) -> None:
        untrack, prefs = action is REMOVE, self._prefs.value
        asking = [row for row in rows if questions.wants_asking(prefs, row, untrack=untrack)]
        settings = {questions.settings_for(row, untrack=untrack) for row in asking}
        must_ask = any(map(questions.must_ask, rows))
        asked_about = {row.tag: row for row in rows}

        def close(row: Row) -> None:
            asked = asked_about[row.tag]
            closing.refuse_newcomer(row, asked)
            self._monitor.close(row, untrack=untrack, force=closing.may_discard(row, asked))

        def proceed(never_ask_again: bool) -> None:
            if never_ask_again:
                (names,) = settings
                self._prefs.change(lambda prefs: questions.with_answers(prefs, names, False))
            self._act(action, self._rows(list(asked_about)), close)

        if not (must_ask or asking):
            proceed(False)
            return
        detail = closing.consequences_for_all(rows, untrack=untrack)
        if left:
            detail.append(f"Left alone, with nothing to close or hide: {closing.names(left)}.")
        Confirmation(
            self._table,
            closing.question_for_all(rows, untrack=untrack),
            "\n".join(f"• {line}" for line in detail),
            _label(action, rows),
            proceed,
            # One tick must not answer for several kinds of row.
            always_ask=must_ask or len(settings) != 1,
        ).open()
