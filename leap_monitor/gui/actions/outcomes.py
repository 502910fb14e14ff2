"""Ending the notice of an action's outcome once it is no longer true."""

from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QObject, Slot

from leap_monitor.core.rows.closing import quoted
from leap_monitor.core.rows.row import Row
from leap_monitor.core.rows.waiting import next_row
from leap_monitor.gui.actions.runner import ActionRunner
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.refresh.pr_timer import PrTimer
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.notices import Notice

# How some outcomes begin.
_NOT_REFRESHED = "The rows could not be refreshed"
_NOTHING_WAITS = "Nothing is waiting"
_SORTED = "Rows are sorted"
_INSTALLED = "Installed the extension in Cursor"


class _RowOutcome(Struct, frozen=True):
    notice: Notice
    # The rows that it is about, as they were then.
    rows: Sequence[Row]


class Outcomes(QObject):
    def __init__(
        self, runner: ActionRunner, table: RowsTable, prefs: LivePrefs, pr_timer: PrTimer
    ) -> None:
        super().__init__(runner)
        self._runner, self._notices, self._table, self._prefs = runner, runner.notices, table, prefs
        self._about_rows: _RowOutcome | None = None
        self._save_failure = self._poll_failure = self._refusal = ""
        self._wants_extension = self._has_installed = False
        self._sort = self._present_sort()
        self._notices.told.connect(self._note_outcome)
        runner.failed.connect(self._note_row_failure)
        prefs.changed.connect(self._see_sort)
        prefs.failed.connect(lambda text: setattr(self, "_save_failure", text))
        prefs.saved.connect(lambda: self._notices.withdraw(self._save_failure))
        table.refused.connect(lambda text: setattr(self, "_refusal", text))
        table.selectionModel().selectionChanged.connect(self._see_selection)
        pr_timer.failed.connect(lambda text: setattr(self, "_poll_failure", text))
        pr_timer.polled.connect(lambda: self._notices.withdraw(self._poll_failure))

    @property
    def offers_extension(self) -> bool:
        """Not once it is installed, though a window may need a reload before it connects."""
        return self._wants_extension and not self._has_installed

    def follow(self, rows: Sequence[Row], *, wants_extension: bool) -> None:
        """Call it after each good refresh."""
        self._notices.withdraw(_NOT_REFRESHED)
        if next_row(rows):
            self._notices.withdraw(_NOTHING_WAITS)
        about = self._about_rows
        if about and all(_has_moved_on(row, rows, about.notice) for row in about.rows):
            self._notices.withdraw(about.notice.text)
            self._about_rows = None
        if self._wants_extension and not wants_extension:
            self._has_installed = False
            outcome = self._notices.outcome
            if outcome and outcome.on_remedy == self._runner.install_extension:
                self._notices.clear_outcome()
        self._wants_extension = wants_extension

    @Slot(object)
    def _note_outcome(self, notice: Notice) -> None:
        row = self._table.current_row()
        # Why a key cannot act on the row begins with its name.
        is_refusal = notice.calm and row and notice.text.startswith(quoted(row))
        self._about_rows = _RowOutcome(notice, [row]) if row and is_refusal else None
        if notice.text.startswith(_INSTALLED):
            self._has_installed = True

    @Slot(object)
    def _note_row_failure(self, about: Sequence[Row]) -> None:
        """Unless it names its rows, an action is on the selected ones."""
        outcome, rows = self._notices.outcome, about or self._table.selection.rows()
        self._about_rows = _RowOutcome(outcome, rows) if outcome and rows else None

    @Slot()
    def _see_selection(self) -> None:
        self._notices.withdraw(self._refusal)

    def _present_sort(self) -> tuple[str, str]:
        return self._prefs.value.sort_mode, self._prefs.value.sort_column

    @Slot()
    def _see_sort(self) -> None:
        before, self._sort = self._sort, self._present_sort()
        if before != self._sort:
            self._notices.withdraw(_SORTED)


def _has_moved_on(then: Row, rows: Sequence[Row], notice: Notice) -> bool:
    """Whether the row has gone, ended or come back, or has been tracked or untracked.

    A new status ends a refusal, but says nothing of a failure's cause.
    """
    now = next((row for row in rows if row.tag == then.tag), None)
    if now is None or now.has_other_owner(then.owner):
        return True
    if notice.calm and now.status is not then.status:
        return True
    return (now.is_dead, now.tracking is None) != (then.is_dead, then.tracking is None)
