"""A session's queue: what waits, and why."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import Signal, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QVBoxLayout

from leap_monitor.core import queue
from leap_monitor.core.limit_stop import set_to_resume
from leap_monitor.core.queue import Hold, MessageState, Queue
from leap_monitor.gui.peek.message_list import MessageList
from leap_monitor.gui.peek.page import Page
from leap_monitor.gui.widgets.controls import (
    add_shortcuts,
    button,
    label,
    quoted_commands,
    set_tone,
)
from leap_monitor.gui.widgets.jobs import Jobs
from leap_monitor.gui.widgets.layouts import fill
from leap_monitor.gui.widgets.theme import Themer
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions.published import Session


class QueuePage(Page):
    # A message's id and text.
    edit_requested = Signal(int, str)
    changed = Signal()
    # A message is on the clipboard, for the user to paste to the agent.
    copied = Signal()

    def __init__(self, monitor: Monitor, themer: Themer) -> None:
        super().__init__(monitor, themer)
        self.saves = Jobs(self, in_order=True)
        self._paused = self._must_paste = False
        self.list = MessageList(themer)
        self.status = label(tone="muted", wrap=True)
        self.pause_button = button("Pause", self._toggle_pause)
        self.now_button = button("Send now", self._send_now)
        self.edit_button = button("Edit", self._edit)
        self.remove_button = button("Remove", lambda: self._change_chosen(queue.remove))
        self.at_questions = QCheckBox("Pause when a reply ends in a question")
        self.after_limit = QCheckBox("Resume when a usage limit resets")
        tools = self.now_button, self.edit_button, self.remove_button, 0, self.pause_button
        parts = self.status, (self.list, 1), fill(QHBoxLayout(), *tools), self.at_questions
        fill(QVBoxLayout(self), *parts, self.after_limit, margins=(12, 8, 12, 8), spacing=6)
        self.list.setMinimumHeight(2 * self.fontMetrics().height() + 20)
        self.list.itemSelectionChanged.connect(self._show_buttons)
        self.list.itemDoubleClicked.connect(self._edit)
        self.list.move_requested.connect(self._move)
        self.at_questions.clicked.connect(self._wait_at_questions)
        self.after_limit.clicked.connect(self._resume_after_limit)
        moves = {"Alt+Up": lambda: self.list.step(-1), "Alt+Down": lambda: self.list.step(1)}
        changes = {"Del": self.remove_button.click, "F2": self.edit_button.click}
        add_shortcuts(self.list, {**moves, **changes}, when_focused=True)

    def mark(self) -> object:
        row = self.row
        return row.revision, row.status, row.queued, row.unconfirmed, row.held, row.limited_until

    def forget(self) -> None:
        self.list.clearSelection()
        self.list.show_messages(())
        self.status.clear()
        self._show_buttons()

    def load(self, *, fresh: bool) -> None:
        row = self.row
        self.ask("queue", lambda: messages.queue_reader(row).read(), self._show)

    def restyle(self) -> None:
        self.list.viewport().update()

    @Slot()
    def _edit(self) -> None:
        if self.edit_button.isEnabled() and (message := self.list.chosen()):
            self.edit_requested.emit(message.id, message.text)

    @Slot(int, object)
    def _move(self, message_id: int, before: int | None) -> None:
        self._change(lambda saved: queue.move(saved, message_id, before=before))

    @Slot(bool)
    def _wait_at_questions(self, waits: bool) -> None:
        self._change(lambda saved: replace(saved, waits_at_questions=waits))

    @Slot(bool)
    def _resume_after_limit(self, resumes: bool) -> None:
        self._change(lambda saved: set_to_resume(saved, resumes))

    def _send_now(self) -> None:
        row, message = self.row, self.list.chosen()
        if not self._must_paste:
            self._change_chosen(queue.send_now)
        elif message:
            self.saves.run(
                lambda: messages.hand_to_user(row, message.id),
                self._copy,
                lambda error: self.fail(str(error)),
            )

    def _copy(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.changed.emit()
        self.copied.emit()

    def _toggle_pause(self) -> None:
        paused = not self._paused
        self._change(lambda saved: replace(saved, paused=paused))

    def _change_chosen(self, change: Callable[[Queue, int], Queue]) -> None:
        if message := self.list.chosen():
            self._change(lambda saved: change(saved, message.id))

    def _change(self, change: Callable[[Queue], Queue]) -> None:
        row = self.row
        self.saves.run(
            lambda: messages.change_queue(row, change),
            lambda _: self.changed.emit(),
            lambda error: self.fail(str(error)),
        )

    def _show(self, session: Session) -> None:
        self._paused, held = session.queue.paused, session.held
        if news := messages.change_of_hands(self.row, session):
            self.status.setText(news)
        elif held is None:
            when = "is idle" if session.can_wake else "ends a turn"
            self.status.setText(f"Each message goes when the agent {when}.")
        else:
            words = f"{'Waiting' if held.passes else 'Held'}: {session.held_reason}."
            self.status.setText(quoted_commands(words))
        self._must_paste = not (session.can_wake or self.row.status.is_active)
        set_tone(self.status, "attention" if news or (held and not held.passes) else "muted")
        # These settings are the tag's present session's.
        for control in (self.pause_button, self.at_questions, self.after_limit):
            control.setEnabled(not news)
        self.pause_button.setText("Resume" if self._paused else "Pause")
        self.at_questions.setChecked(session.queue.waits_at_questions)
        self.after_limit.setChecked(session.queue.resumes_after_limit)
        self.after_limit.setVisible(bool(session.stop or session.queue.resumes_after_limit))
        # The messages of the tag's next session belong in its own pane.
        own = (m for m in session.queue.messages if not news or session.queue.other_owner(m))
        noted = (replace(each, note=session.note_on(each)) for each in own)
        self.list.show_messages(tuple(noted))
        if held is Hold.NEXT_TURN and not self.list.chosen():
            self.list.setCurrentRow(session.queue.messages.index(session.queue.waiting[0]))
        self._show_buttons()

    @Slot()
    def _show_buttons(self) -> None:
        state = message.state if (message := self.list.chosen()) else None
        changeable = state in (MessageState.QUEUED, MessageState.UNCONFIRMED)
        sending = "Send again" if state is MessageState.UNCONFIRMED else "Send now"
        self.now_button.setText("Copy and open" if self._must_paste else sending)
        self.now_button.setEnabled(changeable)
        self.edit_button.setEnabled(changeable)
        self.remove_button.setEnabled(changeable or state is MessageState.CONFIRMED)
