"""The table: it shows the rows, and turns clicks and drags into actions on a tag."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, Qt, Signal, Slot
from PySide6.QtGui import (
    QContextMenuEvent,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QTableView, QToolTip, QWidget

from leap_monitor.core.rows.row import Row
from leap_monitor.gui.table import row_actions, tooltips
from leap_monitor.gui.table.columns import NAME_INDEX
from leap_monitor.gui.table.delegate import RowDelegate
from leap_monitor.gui.table.keys import TableKeys
from leap_monitor.gui.table.layout import TableLayout
from leap_monitor.gui.table.model import RowsModel
from leap_monitor.gui.table.row_actions import Target
from leap_monitor.gui.table.row_drag import RowDrag, tag_in
from leap_monitor.gui.table.row_painter import RowPainter
from leap_monitor.gui.table.selection import RowSelection
from leap_monitor.gui.table.titles import Titles
from leap_monitor.gui.widgets.spans import Index
from leap_monitor.gui.widgets.theme import Colours, Tone

_LEFT = Qt.MouseButton.LeftButton
# Qt gives ⌘ as Control.
_TOGGLE, _EXTEND = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class RowsTable(QTableView):
    action_requested = Signal(str, str)  # action id, tag
    menu_requested = Signal(str, QPoint)  # tag, point on the screen
    move_requested = Signal(str, str, bool)  # tag, anchor, after
    # The same for several rows, with a list of their tags.
    group_action_requested = Signal(str, object)
    group_menu_requested = Signal(object, QPoint)
    # Why a key did nothing.
    refused = Signal(str)

    def __init__(self, model: RowsModel, colours: Colours) -> None:
        super().__init__()
        self.rows_model = model
        self.show_focus = False
        self._pressed: tuple[Target, QPoint] | None = None
        self._drag = RowDrag(self, model)
        self.row_painter = RowPainter(model, self.font(), colours)
        self.delegate = RowDelegate(model, self.row_painter, self)
        self.titles = Titles(self.row_painter, self)
        self.places = TableLayout(self, model, self.row_painter, self.titles)
        self.setHorizontalHeader(self.titles)
        self.setModel(model)
        self.selection = RowSelection(model, self.selectionModel())
        self.setItemDelegate(self.delegate)
        self.setAccessibleName("Agents")
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # Otherwise Qt scrolls back to the current row whenever a row above it goes.
        self.setAutoScroll(False)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setMouseTracking(True)
        self.setAcceptDrops(True)
        self.verticalHeader().hide()
        self._keys = TableKeys(self, model, self.selection)
        self._keys.action_requested.connect(self.action_requested)
        self._keys.group_action_requested.connect(self.group_action_requested)
        self._keys.refused.connect(self.refused)
        self._keys.menu_requested.connect(self._request_menu_for_current)
        self._keys.moved.connect(self._show_current)
        # Qt would repaint only the cell, and a line can reach beyond its own.
        model.dataChanged.connect(self._repaint_rows)
        self.selectionModel().currentChanged.connect(self._repaint_rows)

    def restyle(self, colours: Colours) -> None:
        self.row_painter.restyle(self.font(), colours)
        self.places.update()
        self.viewport().update()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        # A desktop can give its font after the table is built.
        if event.type() is QEvent.Type.FontChange and self.model():
            self.restyle(self.row_painter.colours)

    def choose_columns(self, chosen: Mapping[str, bool]) -> None:
        self.places.chosen = chosen
        self.places.update()

    def show_busy(self, busy: frozenset[Target]) -> None:
        self.row_painter.busy = busy
        self.viewport().update()

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Rows that come or go above the visible ones do not shift them."""
        model = self.rows_model
        if model.rows == list(rows):
            return
        bar, first = self.verticalScrollBar(), self.rowAt(0)
        selected = model.staying(rows).intersection(self.selection.tags())
        anchor = model.rows[first].tag if bar.value() and first >= 0 else None
        offset = self.row_area(first).top() if anchor else 0
        before = {row.tag for row in model.rows}
        model.set_rows(rows)
        # Qt may have moved on to a neighbour, which the user's next key was not meant for.
        self.selection.choose(selected)
        self.places.update()
        number = model.position(anchor) if anchor else None
        if number is not None and before != {row.tag for row in rows}:
            self.updateGeometries()
            bar.setValue(bar.value() + self.row_area(number).top() - offset)

    def current_row(self) -> Row | None:
        return self.selection.current()

    def select(self, tag: str) -> None:
        if self.rows_model.find(tag):
            self.selection.only(tag)
            self.scrollTo(self.currentIndex())

    def edit_alias(self, tag: str) -> None:
        if self.rows_model.find(tag) and self.state() is not self.State.EditingState:
            self.select(tag)
            self.edit(self.currentIndex())

    def row_area(self, number: int) -> QRect:
        """Without the heading above it."""
        top = self.rowViewportPosition(number) + self.places.above(number)
        return QRect(0, top, self.viewport().width(), self.row_painter.row_height())

    def visualRect(self, index: Index) -> QRect:
        return super().visualRect(index).adjusted(0, self.places.above(index.row()), 0, 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.places.update()

    @Slot(QModelIndex, QModelIndex)
    def _repaint_rows(self, one: QModelIndex, other: QModelIndex) -> None:
        for number in {one.row(), other.row()} - {-1}:
            self.viewport().update(self.row_area(number))

    def paintEvent(self, event: QPaintEvent) -> None:
        rows, dirty, selected = self.rows_model.rows, event.region(), self.selection.numbers()
        current, first = self.currentIndex(), self.rowAt(event.rect().top())
        focused = current.row() if self.show_focus and self.hasFocus() else None
        last = self.rowAt(event.rect().bottom())
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number in range(first, last + 1 or len(rows)) if first >= 0 else ():
                area = self.row_area(number)
                if above := self.places.above(number):
                    band = QRect(0, area.top() - above, area.width(), above)
                    self.row_painter.paint_heading(painter, band, *self.places.headings[number])
                if dirty.intersects(area):
                    focus = current.column() if number == focused else None
                    self.row_painter.paint(
                        painter, rows[number], area, selected=number in selected, focus=focus
                    )
        self._drag.paint_line(self.row_painter.colours.tones[Tone.INFO])

    def _target_at(self, point: QPoint) -> Target | None:
        index = self.indexAt(point)
        if not index.isValid() or not (area := self.row_area(index.row())).contains(point):
            return None
        row = self.rows_model.rows[index.row()]
        return self.row_painter.target_at(row, index.column(), area, point)

    def _set_hot(self, target: Target | None) -> None:
        before, self.row_painter.hot = self.row_painter.hot, target
        if target == before:
            return
        shape = Qt.CursorShape
        viewport = self.viewport()
        viewport.setCursor(
            shape.PointingHandCursor if target and target.action else shape.ArrowCursor
        )
        for changed in filter(None, (before, target)):
            if (number := self.rows_model.position(changed.tag)) is not None:
                viewport.update(self.row_area(number))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, held = event.position().toPoint(), event.modifiers()
        target = self._target_at(point)
        self.show_focus, self._pressed = False, None
        if target is None:
            if not held & (_TOGGLE | _EXTEND):
                self.clearSelection()
        elif event.button() is not _LEFT:
            # Its menu is for all the selected rows, if it is one of them.
            if target.tag not in self.selection.tags():
                self.selection.only(target.tag)
        elif held & _EXTEND:
            self.selection.extend_to(target.tag, keep=bool(held & _TOGGLE))
        elif held & _TOGGLE:
            self.selection.toggle(target.tag)
        else:
            self._pressed = target, point
            # Always the name, so that Enter after a click on × opens the row and closes nothing.
            self.selection.only(target.tag, NAME_INDEX)
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        self._set_hot(self._target_at(point))
        if self._pressed and event.buttons() & _LEFT:
            target, origin = self._pressed
            far = (point - origin).manhattanLength() >= QApplication.startDragDistance()
            if far and self._target_at(point) != (target if target.action else None):
                self._pressed = None
                self._set_hot(None)
                self._drag.start(target.tag, origin)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pressed, self._pressed = self._pressed, None
        target = self._target_at(event.position().toPoint())
        # A row that slid under the pointer between press and release is not clicked.
        if pressed and target and target.action and target == pressed[0]:
            self.action_requested.emit(target.action, target.tag)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        target = self._target_at(event.position().toPoint())
        if event.modifiers() & (_TOGGLE | _EXTEND):
            self.mousePressEvent(event)
        elif target and not target.action and event.button() is _LEFT:
            self.action_requested.emit(row_actions.OPEN.id, target.tag)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Leave:
            self._set_hot(None)
        elif isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            QToolTip.showText(event.globalPos(), self.tooltip_at(event.pos()), self.viewport())
            return True
        return super().viewportEvent(event)

    def tooltip_at(self, point: QPoint) -> str:
        target = self._target_at(point)
        if target is None:
            return ""
        index = self.indexAt(point)
        if target.action == row_actions.CHANGES.id:
            return tooltips.about_conflicts(self.rows_model.rows[index.row()])
        return str(index.data(Qt.ItemDataRole.ToolTipRole) or "")

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if event.reason() is QContextMenuEvent.Reason.Mouse:
            if target := self._target_at(event.pos()):
                self._request_menu(target.tag, event.globalPos())
        else:
            self._request_menu_for_current()

    @Slot()
    def _request_menu_for_current(self) -> None:
        if row := self.current_row():
            corner = self.visualRect(self.currentIndex()).bottomLeft()
            self._request_menu(row.tag, self.viewport().mapToGlobal(corner))

    def _request_menu(self, tag: str, point: QPoint) -> None:
        tags = self.selection.tags()
        if len(tags) > 1 and tag in tags:
            self.group_menu_requested.emit(tags, point)
        else:
            self.menu_requested.emit(tag, point)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.show_focus = True
            if self.rows_model.rows and not self.current_row():
                self.select(self.rows_model.rows[0].tag)
        # Skips QTableView's handler, which would make the first cell, a × button, the current one.
        QWidget.focusInEvent(self, event)
        self.viewport().update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.viewport().update()

    @Slot()
    def _show_current(self) -> None:
        self.show_focus = True
        self.scrollTo(self.currentIndex())
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._keys.press(event))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        if tag_in(event.mimeData()):
            self._drag.hover(event.position().toPoint())
            event.acceptProposedAction()
        else:
            event.ignore()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._drag.hover(None)

    def dropEvent(self, event: QDropEvent) -> None:
        self._drag.hover(None)
        tag, drop = tag_in(event.mimeData()), self._drag.drop_at(event.position().toPoint())
        if tag and drop:
            event.acceptProposedAction()
            self.move_requested.emit(tag, *drop)
