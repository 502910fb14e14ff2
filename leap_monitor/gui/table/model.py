"""The rows as a Qt model, changed by the smallest steps so that views keep their state."""

import time
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt

from leap_monitor.core.rows.row import Row
from leap_monitor.gui.table.columns import COLUMNS, NAME_INDEX
from leap_monitor.gui.table.row_actions import RowAction
from leap_monitor.gui.table.tooltips import about_button
from leap_monitor.gui.widgets.spans import Cell, Index, plain_text

# Looking these up costs more than all the rest of `data`.
_DISPLAY = Qt.ItemDataRole.DisplayRole
_EDIT = Qt.ItemDataRole.EditRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
_ACCESSIBLE = Qt.ItemDataRole.AccessibleTextRole
_FLAGS = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_NAME_FLAGS = _FLAGS | Qt.ItemFlag.ItemIsEditable
_ROOT = QModelIndex()
_TICKING = [number for number, column in enumerate(COLUMNS) if column.ticks]


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.rows: list[Row] = []
        self.wide, self.tight = True, False
        self._cells: dict[str, dict[int, Cell]] = {}

    def position(self, tag: str) -> int | None:
        return next((number for number, row in enumerate(self.rows) if row.tag == tag), None)

    def find(self, tag: str) -> Row | None:
        return next((row for row in self.rows if row.tag == tag), None)

    def staying(self, rows: Sequence[Row]) -> set[str]:
        """The tags that go on in `rows`. One that changes hands is a new row."""
        owners = {row.tag: row.owner for row in self.rows}
        return {r.tag for r in rows if r.tag in owners and r.is_still_owned_by(owners[r.tag])}

    def set_rows(self, rows: Sequence[Row]) -> None:
        wanted, staying = {row.tag: number for number, row in enumerate(rows)}, self.staying(rows)
        for number in reversed(range(len(self.rows))):
            if self.rows[number].tag not in staying:
                self.beginRemoveRows(_ROOT, number, number)
                self._cells.pop(self.rows.pop(number).tag, None)
                self.endRemoveRows()
        for number, row in enumerate(rows):
            if number + 1 < len(self.rows) and self.rows[number + 1].tag == row.tag:
                # One row that went down is one move, not one for each row that it passed.
                self._move(number, min(wanted[self.rows[number].tag], len(self.rows) - 1))
            if row.tag not in staying:
                self.beginInsertRows(_ROOT, number, number)
                self.rows.insert(number, row)
                self.endInsertRows()
            elif self.rows[number].tag != row.tag and (old := self.position(row.tag)) is not None:
                self._move(old, number)
            if self.rows[number] != row:
                self.rows[number] = row
                self._cells.pop(row.tag, None)
                self.dataChanged.emit(self.index(number, 0), self.index(number, len(COLUMNS) - 1))

    def _move(self, old: int, new: int) -> None:
        self.beginMoveRows(_ROOT, old, old, _ROOT, new + (new > old))
        self.rows.insert(new, self.rows.pop(old))
        self.endMoveRows()

    def set_wide(self, wide: bool, *, tight: bool = False) -> None:
        if (wide, tight) != (self.wide, self.tight):
            self.wide, self.tight = wide, tight
            self._cells.clear()
            if self.rows:
                last = self.index(len(self.rows) - 1, len(COLUMNS) - 1)
                self.dataChanged.emit(self.index(0, 0), last)

    def tick(self) -> None:
        """Bring the times up to date, and announce only the cells whose text changed."""
        for number, row in enumerate(self.rows):
            known = self._cells.get(row.tag, {})
            for column in _TICKING:
                if column in known and known.pop(column) != self.cell(row, column):
                    index = self.index(number, column)
                    self.dataChanged.emit(index, index)

    def cell(self, row: Row, column: int) -> Cell:
        known = self._cells.setdefault(row.tag, {})
        if column not in known:
            spec = COLUMNS[column]
            content = (
                spec.wide if self.wide else (self.tight and spec.tight) or spec.narrow or spec.wide
            )
            known[column] = content(row, time.time()) if content else ()
        return known[column]

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(COLUMNS)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if not index.isValid():
            return Qt.ItemFlag.NoItemFlags
        return _NAME_FLAGS if index.column() == NAME_INDEX else _FLAGS

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _EDIT, _TOOLTIP, _ACCESSIBLE) or not index.isValid():
            return None
        row, column = self.rows[index.row()], COLUMNS[index.column()]
        if column.button:
            return _button_data(column.button, row, role)
        if role == _TOOLTIP:
            return column.tooltip(row)
        if role == _EDIT:
            return row.title
        return plain_text(self.cell(row, index.column()))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation is not Qt.Orientation.Horizontal or not 0 <= section < len(COLUMNS):
            return None
        column = COLUMNS[section]
        if role == _ACCESSIBLE:
            return column.title or column.key.capitalize()
        return column.title if role == _DISPLAY else None


def _button_data(action: RowAction, row: Row, role: int) -> str | None:
    if not action.when(row):
        return None
    if role == _TOOLTIP:
        return about_button(action, row)
    return f"{action.label(row)}: {row.title}" if role == _ACCESSIBLE else action.label(row)
