"""Running an action off the UI thread: its button shows as busy, and its outcome is told."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from leap_monitor.core.errors import ExtensionMissingError, LeapError
from leap_monitor.core.rows.closing import names, refuse_newcomer
from leap_monitor.core.rows.row import Row
from leap_monitor.core.text import count
from leap_monitor.gui.table.row_actions import Target
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.jobs import Jobs
from leap_monitor.gui.widgets.notices import Notice, NoticeBar

# The text of a button beside a failure, and what a click on it does.
Remedy = tuple[str, Callable[[], object]]


class ActionRunner(QObject):
    acted = Signal()
    # The rows that an action on several failed for.
    failed = Signal(object)

    def __init__(self, table: RowsTable, notices: NoticeBar) -> None:
        super().__init__(table)
        self._table = table
        self.notices = notices
        self.busy: frozenset[Target] = frozenset()
        self.jobs = Jobs(self)

    def install_extension(self) -> None:
        from leap_monitor.editors.install import install_extension  # It loads XML and zip.

        target = Target("", "install-extension")
        if target not in self.busy:
            self.act(target, install_extension)
            self.notices.tell_news("Installing the extension…")

    def is_unchanged(self, shown: Sequence[Row]) -> bool:
        """Whether no other session has taken the tag of a row that a menu was opened for."""
        try:
            for row in shown:
                refuse_newcomer(self._table.rows_model.find(row.tag) or row, row)
        except LeapError as error:
            self.report(error)
            return False
        return True

    def act(
        self,
        target: Target,
        work: Callable[[], str | None],
        remedy: Remedy | None = None,
        then: Callable[[str], object] | None = None,
    ) -> None:
        """Run `work` off the UI thread. Tell its failure, and its note unless `then` takes it."""

        def done(note: str | None) -> None:
            self._set_busy(self.busy - {target})
            if note and then:
                then(note)
            elif note:
                self.notices.tell_news(note)
            self.acted.emit()

        def failed(error: LeapError) -> None:
            self._set_busy(self.busy - {target})
            self.report(error, remedy)

        self.notices.clear_outcome()
        self._set_busy(self.busy | {target})
        self.jobs.run(work, done, failed)

    def act_on_each(
        self, action_id: str, rows: Sequence[Row], work: Callable[[Row], object], outcome: str
    ) -> None:
        """One row's failure does not stop the rest. `outcome` has {} for how many succeeded."""
        targets = {Target(row.tag, action_id) for row in rows}

        def each() -> list[tuple[Row, LeapError]]:
            failures = []
            for row in rows:
                try:
                    work(row)
                except LeapError as error:
                    failures.append((row, error))
            return failures

        def done(failures: list[tuple[Row, LeapError]]) -> None:
            self._set_busy(self.busy - targets)
            total = count(len(rows), "row")
            if failures:
                told = outcome.format(f"{len(rows) - len(failures)} of {total}")
                self.report(_as_one(told, failures), about=[row for row, _ in failures])
            else:
                self.notices.tell_news(f"{outcome.format(total)}.")
            self.acted.emit()

        def failed(error: LeapError) -> None:
            self._set_busy(self.busy - targets)
            self.report(error)
            self.acted.emit()

        self.notices.clear_outcome()
        self._set_busy(self.busy | targets)
        self.jobs.run(each, done, failed)

    def _set_busy(self, busy: frozenset[Target]) -> None:
        self.busy = busy
        self._table.show_busy(busy)

    def report(
        self, error: LeapError, remedy: Remedy | None = None, about: Sequence[Row] = ()
    ) -> None:
        if isinstance(error, ExtensionMissingError):
            remedy = "Install", self.install_extension
        text, run = remedy or (None, None)
        self.notices.tell(Notice(str(error), remedy=text, on_remedy=run))
        self.failed.emit(about)


def _as_one(outcome: str, failures: Sequence[tuple[Row, LeapError]]) -> LeapError:
    """Each reason once, after the rows that it is about."""
    reasons: dict[str, list[Row]] = {}
    for row, error in failures:
        reasons.setdefault(str(error), []).append(row)
    text = " ".join((f"{outcome}.", *(f"{names(rows)}: {why}" for why, rows in reasons.items())))
    lacks_extension = any(isinstance(error, ExtensionMissingError) for _, error in failures)
    return ExtensionMissingError(text) if lacks_extension else LeapError(text)
