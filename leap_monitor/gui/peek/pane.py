"""The pane's frame: the row's name, the tabs, and the follow-up box."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, Signal, Slot
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QSizePolicy,
    QStackedWidget,
    QTabBar,
    QVBoxLayout,
    QWidget,
)

from leap_monitor.core.errors import LeapError
from leap_monitor.core.queue import Hold
from leap_monitor.core.rows.row import Row
from leap_monitor.core.text import dotted
from leap_monitor.gui.peek.changes_page import ChangesPage
from leap_monitor.gui.peek.follow_up import FollowUp
from leap_monitor.gui.peek.page import Page, key_of
from leap_monitor.gui.peek.pr_page import PrPage
from leap_monitor.gui.peek.queue_hint import QueueHint
from leap_monitor.gui.peek.queue_page import QueuePage
from leap_monitor.gui.peek.reply_page import ReplyPage
from leap_monitor.gui.peek.seeing import Seeing
from leap_monitor.gui.table import row_actions
from leap_monitor.gui.widgets.chat_cost import ChatCost
from leap_monitor.gui.widgets.controls import (
    ElidedLabel,
    add_shortcuts,
    label,
    quoted_commands,
    tooltip,
)
from leap_monitor.gui.widgets.jobs import Jobs
from leap_monitor.gui.widgets.layouts import NO_MARGINS, fill
from leap_monitor.gui.widgets.theme import Themer
from leap_monitor.service.monitor import Monitor
from leap_monitor.service.prs.feedback import feedback_draft


class Pane(QFrame):
    acted = Signal()
    seen = Signal(str)
    # The keyboard is to go back to the rows.
    left = Signal()
    action_requested = Signal(str, str)  # action id, tag

    def __init__(self, monitor: Monitor, themer: Themer) -> None:
        super().__init__()
        self.setObjectName("pane")
        self._monitor = monitor
        self.row: Row | None = None
        self._is_listed = True
        self.jobs = Jobs(self)
        self._seeing = Seeing(self)
        self.cost = ChatCost(self)
        self.reply, self.changes = ReplyPage(monitor, themer), ChangesPage(monitor, themer)
        self.queue, self.pr = QueuePage(monitor, themer), PrPage(monitor, themer)
        self.pages: tuple[Page, ...] = self.reply, self.changes, self.queue, self.pr
        self.follow_up = FollowUp(monitor)
        self._build()
        self._connect()
        self._turn_page()
        themer.changed.connect(self._restyle)

    def _build(self) -> None:
        self.title, self.detail = ElidedLabel("heading"), ElidedLabel("muted")
        self.value = label(tone="muted")
        self.tabs = QTabBar(drawBase=False, expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("Pages")
        self._stack = QStackedWidget()
        for page, name in zip(self.pages, ("Reply", "Changes", "Queue", "PR"), strict=True):
            self.tabs.addTab(name)
            self._stack.addWidget(page)
        self.problem = label(tone="bad", wrap=True)
        self.problem.hide()
        self.queue_hint = QueueHint()
        top = QFrame()
        top.setObjectName("paneTop")
        heading = fill(QHBoxLayout(), (self.title, 1), self.value)
        fill(QVBoxLayout(top), heading, self.detail, self.tabs, margins=(12, 9, 12, 0), spacing=2)
        writing = self.problem, self.queue_hint, self.follow_up
        bottom = fill(QVBoxLayout(), *writing, margins=(12, 6, 12, 10), spacing=6)
        self._body = QWidget()
        fill(QVBoxLayout(self._body), top, (self._stack, 1), bottom, margins=NO_MARGINS, spacing=0)
        self._hint = label("Select a row to see what its agent said and changed.", tone="muted")
        self._hint.setWordWrap(True)
        self._hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        fill(QVBoxLayout(self), self._body, self._hint, margins=NO_MARGINS)
        self._body.hide()

    def _connect(self) -> None:
        for page in self.pages:
            page.failed.connect(self._tell)
            page.action_requested.connect(self._request)
        self.tabs.currentChanged.connect(self._turn_page)
        self.cost.changed.connect(self._describe)
        self.reply.shown.connect(self._note_reading)
        self.queue.edit_requested.connect(self.follow_up.edit)
        self.queue.changed.connect(self._reload)
        self.follow_up.sent.connect(self._reload)
        self.follow_up.failed.connect(self._tell)
        self.follow_up.copied.connect(lambda: self._request(row_actions.OPEN.id))
        self.queue.copied.connect(lambda: self._request(row_actions.OPEN.id))
        self.queue_hint.action_requested.connect(self._request)
        self.follow_up.text.textChanged.connect(self._show_queue_hint)
        self.follow_up.left.connect(self.left)
        self._seeing.seen.connect(self._mark_seen)
        forward, back = partial(self._step, 1), partial(self._step, -1)
        keys = {"Ctrl+]": forward, "Ctrl+PgDown": forward, "Ctrl+[": back, "Ctrl+PgUp": back}
        add_shortcuts(self, keys)

    def _step(self, by: int) -> None:
        shown = [page for number, page in enumerate(self.pages) if self.tabs.isTabVisible(number)]
        self.show_page(shown[(shown.index(self.page) + by) % len(shown)])

    @property
    def page(self) -> Page:
        return self.pages[self.tabs.currentIndex()]

    def show_page(self, page: Page) -> None:
        if self.tabs.isTabVisible(number := self.pages.index(page)):
            self.tabs.setCurrentIndex(number)

    def show_row(self, row: Row | None, *, is_listed: bool = True) -> None:
        if row is None or (row, is_listed) == (self.row, self._is_listed):
            return
        before, self.row = self.row, row
        has_gone, self._is_listed = self._is_listed and not is_listed, is_listed
        if before is None or key_of(before) != key_of(row):
            self._seeing.stop()
            self._tell("")
        self._hint.hide()
        self._body.show()
        self.title.show_text(row.title)
        self.cost.follow(row.chat_id, (row.status.is_active, row.ended_at))
        self._describe()
        self._name_tabs(row)
        # What the user has just queued would otherwise seem to be on its way.
        has_more = before and before.tag == row.tag and row.queued > before.queued
        if has_more and row.held is Hold.NEXT_TURN:
            self.show_page(self.queue)
        self.follow_up.follow(row)
        self._show_queue_hint()
        self.page.follow(row, fresh=has_gone)

    def load_again(self) -> None:
        if self.row:
            self.page.follow(self.row, fresh=True)

    @Slot()
    def _show_queue_hint(self) -> None:
        if self.row:
            self.queue_hint.follow(
                self.row, is_writing=not self.follow_up.text.document().isEmpty()
            )

    @Slot()
    def _describe(self) -> None:
        if row := self.row:
            context = "" if row.context_percent is None else f"{row.context_percent:.0f}% context"
            place = row.agent, row.project_name, row.branch, row.model, context
            self.detail.show_text(dotted("No longer listed" * (not self._is_listed), *place))
            self.value.setText(self.cost.text)
            self.value.setToolTip(tooltip(self.cost.explanation))

    def _name_tabs(self, row: Row) -> None:
        changes, queue = self.pages.index(self.changes), self.pages.index(self.queue)
        self.tabs.setTabText(changes, f"Changes {len(row.edited) or ''}".strip())
        self.tabs.setTabText(queue, f"Queue {row.undelivered or ''}".strip())
        if self.page is self.queue and not row.abilities.takes_messages:
            self.show_page(self.reply)
        self.tabs.setTabVisible(queue, row.abilities.takes_messages)

    def carry_out(self, action_id: str) -> None:
        """Those of the row's actions that belong here."""
        self.show_page(self.changes if action_id == row_actions.CHANGES.id else self.page)
        if action_id == row_actions.OPEN.id:
            self.show_page(self.reply)
        elif action_id == row_actions.QUEUE.id:
            if self.row and self.row.undelivered:
                self.show_page(self.queue)
            self.follow_up.text.setFocus()
        elif action_id == row_actions.FEEDBACK.id:
            self.show_page(self.pr)
            self._draft_feedback()

    def stop(self) -> None:
        self.cost.stop()
        self._seeing.stop()
        for jobs in (self.follow_up.jobs, self.queue.saves):
            jobs.close(timeout=2)
        for jobs in (self.jobs, *(page.jobs for page in self.pages)):
            jobs.close(timeout=0)

    def _draft_feedback(self) -> None:
        if (row := self.row) is None:
            return
        monitor = self._monitor

        def take(draft: str) -> None:
            self.follow_up.add_draft(row, draft)
            self.follow_up.text.setFocus()

        self.jobs.run_latest(
            "feedback",
            lambda: feedback_draft(monitor.tracking, monitor.poller, row),
            take,
            self._fail,
        )

    @Slot(str)
    def _request(self, action_id: str) -> None:
        if self.row and self._is_listed:
            self.action_requested.emit(action_id, self.row.tag)
        else:
            self._tell("Its row has gone.")

    @Slot()
    def _turn_page(self) -> None:
        self._seeing.stop()
        self._stack.setCurrentWidget(self.page)
        # A stack is otherwise as tall as its tallest page needs.
        for page in self.pages:
            policy = (
                QSizePolicy.Policy.Preferred if page is self.page else QSizePolicy.Policy.Ignored
            )
            page.setSizePolicy(policy, policy)
        self.load_again()

    @Slot()
    def _reload(self) -> None:
        self._tell("")
        self.acted.emit()
        if self.page is not self.changes:
            self.load_again()

    @Slot()
    def _note_reading(self) -> None:
        is_in_front = self.isActiveWindow() and self.reply.isVisible()
        if self.row and self._is_listed and is_in_front:
            self._seeing.reading(self.row)

    @Slot(object)
    def _mark_seen(self, row: Row) -> None:
        self.seen.emit(row.tag)
        self.jobs.run(lambda: self._monitor.note_look(row), lambda _: self.acted.emit(), self._fail)

    def _fail(self, error: LeapError) -> None:
        self._tell(str(error))

    @Slot(str)
    def _tell(self, problem: str) -> None:
        self.problem.setText(quoted_commands(problem))
        self.problem.setVisible(bool(problem))

    @Slot()
    def _restyle(self) -> None:
        for page in self.pages:
            page.restyle()

    def event(self, event: QEvent) -> bool:
        # Edits by hand and by a shell give no sign, so they are looked for as the user comes back.
        is_back = event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show)
        if is_back and self.row and self.isVisible():
            self.load_again()
        elif event.type() is QEvent.Type.WindowDeactivate:
            self._seeing.stop()
        return super().event(event)

    def hideEvent(self, event: QHideEvent) -> None:
        self._seeing.stop()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.left.emit()
        else:
            super().keyPressEvent(event)
