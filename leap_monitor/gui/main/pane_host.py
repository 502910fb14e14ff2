"""Opening the pane, and keeping it on the selected row. Its code loads when it is first shown."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal, Slot

from leap_monitor.core.rows.row import Row
from leap_monitor.gui.actions.row_commands import RowCommands
from leap_monitor.gui.main.pane_split import PaneSplit
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.table.view import RowsTable
from leap_monitor.gui.widgets.theme import Themer
from leap_monitor.service.monitor import Monitor

if TYPE_CHECKING:
    from leap_monitor.gui.peek.pane import Pane


class PaneHost(QObject):
    acted = Signal()
    # The user has read that row's reply.
    seen = Signal(str)

    def __init__(
        self,
        split: PaneSplit,
        monitor: Monitor,
        prefs: LivePrefs,
        themer: Themer,
        commands: RowCommands,
        table: RowsTable,
    ) -> None:
        super().__init__(split)
        self._split, self._monitor, self._prefs, self._themer = split, monitor, prefs, themer
        self._commands, self._table = commands, table
        self._rows: dict[str, Row] = {}
        self._successor: str | None = None
        self.pane: Pane | None = None
        table.selectionModel().selectionChanged.connect(self._follow_selection)
        table.selectionModel().currentRowChanged.connect(self._follow_selection)

    @Slot()
    def toggle(self) -> None:
        opens = not self._prefs.value.pane_open
        if opens and self._table.rows_model.rows and not self._table.current_row():
            self._table.select(self._table.rows_model.rows[0].tag)
        self._prefs.set("pane_open", opens)
        if row := self._table.current_row():
            self._table.select(row.tag)  # The pane may have taken its room.
        if not opens:
            self._table.setFocus()

    def carry_out(self, tag: str, action_id: str) -> None:
        self._table.select(tag)
        self._prefs.set("pane_open", True)
        if self.pane and (row := self._rows.get(tag)):
            self.pane.show_row(row)
            self.pane.carry_out(action_id)

    def follow(self, rows: Sequence[Row]) -> None:
        """`rows` are all, also those that the filter hides."""
        self._rows = {row.tag: row for row in rows}
        is_open = self._prefs.value.pane_open
        if is_open and self.pane is None:
            self.pane = self._make()
        if self.pane and self.pane.isHidden() == is_open:
            self.pane.setVisible(is_open)
            self._split.lay_out()
        self._follow_selection()

    def close(self) -> None:
        if self.pane:
            self.pane.stop()

    def _make(self) -> "Pane":
        from leap_monitor.gui.peek.pane import Pane

        pane = Pane(self._monitor, self._themer)
        pane.hide()
        pane.acted.connect(self.acted)
        pane.seen.connect(self.seen)
        pane.left.connect(self._table.setFocus)
        pane.action_requested.connect(self._commands.run)
        self._split.addWidget(pane)
        return pane

    @Slot()
    def _follow_selection(self) -> None:
        """With nothing selected, the pane stays on its row, even one that has gone."""
        if self.pane is None or self.pane.isHidden():
            return
        row = self._table.current_row() or self.pane.row
        present = self._rows.get(row.tag) if row else None
        is_same = present and row and present.is_still_owned_by(row.owner)
        self.pane.show_row(present if is_same else row, is_listed=bool(is_same))
        successor = present.owner if present and not is_same else None
        if successor != self._successor:
            # The queue's page says who has the tag now.
            self._successor = successor
            self.pane.load_again()
