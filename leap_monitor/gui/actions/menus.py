"""The window's menu and a row's context menu."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from leap_monitor.core.prefs import SortMode
from leap_monitor.core.rows.order import sorted_column, with_sort_mode
from leap_monitor.core.rows.row import Row
from leap_monitor.desktop.wayland.session import desktop_name
from leap_monitor.gui.refresh.live_prefs import LivePrefs
from leap_monitor.gui.table import row_actions
from leap_monitor.gui.table.columns import COLUMNS
from leap_monitor.gui.widgets.controls import choice_label, literal, native_keys, tooltip
from leap_monitor.gui.widgets.raising import why_not_on_top

# An action, its text, and what choosing it does.
Item = tuple[row_actions.RowAction, str, Callable[[], object]]


def add_item(menu: QMenu, text: str, run: Callable[[], object], keys: str | None = None) -> QAction:
    item = menu.addAction(literal(text))
    item.triggered.connect(lambda: run())
    if keys:
        item.setShortcut(QKeySequence(keys))
        item.setShortcutVisibleInContextMenu(True)
    return item


def action_menu(parent: QWidget, name: str, groups: Iterable[Iterable[Item]]) -> QMenu:
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.setAccessibleName(name)
    for group in groups:
        for action, text, run in group:
            # The keys are only shown here: the table handles them.
            keys = f"\t{native_keys(action.keys[0])}" if action.keys else ""
            add_item(menu, text + keys, run)
        menu.addSeparator()
    return menu


def row_menu(parent: QWidget, row: Row, run: Callable[[str, Row], object]) -> QMenu:
    groups = (
        [(a, a.label(row), partial(run, a.id, row)) for a in group if a.when(row)]
        for group in row_actions.MENU
    )
    return action_menu(parent, f"Actions for {row.title}", groups)


class ViewMenu(QMenu):
    """Starts with the items that mirror a setting; the window adds its commands after them."""

    def __init__(self, parent: QWidget, prefs: LivePrefs) -> None:
        super().__init__(parent)
        self._prefs = prefs
        self._ticks: list[tuple[QAction, Callable[[], bool]]] = []
        sort, modes = self.addMenu("Sort"), QActionGroup(self)
        for number, mode in enumerate(SortMode, 1):
            choose = partial(prefs.change, partial(with_sort_mode, mode=mode))
            item = add_item(sort, choice_label(mode), choose, f"Ctrl+{number}")
            modes.addAction(self._ticked(item, partial(self._is_sorted_by, mode)))
        # A narrow window has no titles to show that a column sorts the rows.
        self._by_column = sort.addAction("")
        modes.addAction(self._ticked(self._by_column, lambda: bool(sorted_column(prefs.value))))
        self.columns = self.addMenu("Columns when wide")
        for column in COLUMNS:
            if column.rank is not None:
                item = add_item(
                    self.columns, column.title, partial(self._toggle_column, column.key)
                )
                self._ticked(item, partial(self._shows_column, column.key))
        self.columns.addSeparator()
        add_item(self.columns, "Fit to their text", partial(prefs.set, "column_widths", {}))
        if why := why_not_on_top():
            on_top = self.addAction(f"Always on top (not on {desktop_name()})")
            on_top.setEnabled(False)
            on_top.setToolTip(tooltip(why))
            self.setToolTipsVisible(True)
        else:
            self.add_switch("Always on top", "always_on_top", "Ctrl+T")
        self.pause_alerts = self.add_switch("Pause alerts", "alerts_paused", "Ctrl+Shift+A")
        self.add_switch("Keep awake while a session runs", "keep_awake")
        self.addSeparator()
        prefs.changed.connect(self._update_ticks)
        self._update_ticks()

    def add_switch(self, text: str, setting: str, keys: str | None = None) -> QAction:
        def is_on() -> bool:
            return bool(getattr(self._prefs.value, setting))

        return self._ticked(
            add_item(self, text, lambda: self._prefs.set(setting, not is_on()), keys), is_on
        )

    def _ticked(self, item: QAction, is_on: Callable[[], bool]) -> QAction:
        item.setCheckable(True)
        item.setChecked(is_on())
        self._ticks.append((item, is_on))
        return item

    def _update_ticks(self) -> None:
        for item, is_on in self._ticks:
            item.setChecked(is_on())
        key = sorted_column(self._prefs.value)
        self._by_column.setVisible(bool(key))
        self._by_column.setText(
            "".join(f"By the column “{c.title}”" for c in COLUMNS if c.key == key)
        )

    def _is_sorted_by(self, mode: SortMode) -> bool:
        return self._prefs.value.sort_mode is mode and not sorted_column(self._prefs.value)

    def _shows_column(self, key: str) -> bool:
        return self._prefs.value.columns.get(key, True)

    def _toggle_column(self, key: str) -> None:
        self._prefs.set("columns", {**self._prefs.value.columns, key: not self._shows_column(key)})
