"""Starting and ending the Qt application."""

import contextlib
import gc
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from typing import NoReturn

from PySide6.QtCore import (
    QMessageLogContext,
    QObject,
    QSocketNotifier,
    QTimer,
    QtMsgType,
    Slot,
    qInstallMessageHandler,
)
from PySide6.QtGui import QFontInfo, QIcon
from PySide6.QtWidgets import QApplication

from leap_monitor.desktop.wayland.activation import TOKENS
from leap_monitor.gui.main.window import MonitorWindow
from leap_monitor.gui.refresh.file_watch import FileWatch
from leap_monitor.gui.widgets.raising import is_native_wayland
from leap_monitor.hooks import places
from leap_monitor.service.lifetime.instance import Request, answer_show, request_dir, take_requests
from leap_monitor.service.monitor import Monitor
from leap_monitor.store.paths import APP_NAME, bundled
from leap_monitor.system import heap

_MIN_FONT_PX = 13
# A request's file is closed at once, so even macOS reports it and this poll is only a fallback.
_REQUEST_POLL_MS = 2_000
_FOCUS_SECONDS = 2.0


def run_window(
    *, demo: bool, hidden: bool = False, on_no_display: Callable[[str], NoReturn]
) -> int:
    # Python's collector would free Qt objects on whichever thread happened to trigger it.
    gc.disable()
    heap.share_one_heap()
    app = create_application(on_no_display)
    window = MonitorWindow(Monitor(), demo=demo)
    duties = _ProcessDuties(window)
    # Only the window's own Quit ends the program: it may be hidden while a border is shown.
    app.setQuitOnLastWindowClosed(False)
    window.quitting.connect(lambda: QApplication.exit(0))
    window.stays_in_background = hidden
    if app.platformName() == "cocoa":
        from leap_monitor.gui.alerts.dock import Dock

        Dock(app, window, hidden=hidden).clicked.connect(window.bring_forward)
    if is_native_wayland():
        from leap_monitor.gui.main.click_tokens import ClickTokens

        with contextlib.suppress(OSError):  # Open then says that the editor stayed behind.
            ClickTokens(app)
    if not hidden:
        window.show()
    window.runner.jobs.run(_keep_up_hooks, lambda _: None, window.runner.report)
    status = app.exec()
    duties.close()
    if not window.shut_down():
        os._exit(status)  # Qt aborts if it destroys a running thread.
    return status


def _keep_up_hooks() -> None:
    if places.folder().is_dir():
        from leap_monitor.hooked.upkeep import keep_up  # Slow to load.

        keep_up()


def create_application(on_no_display: Callable[[str], NoReturn]) -> QApplication:
    complaints: list[str] = []

    def intercept(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
        complaints.append(message.strip().rstrip("."))
        # There Qt shows a dialog and waits before it gives up, so `start` would hear no reason.
        if sys.platform == "win32" and context.category == "qt.qpa.plugin":
            print(complaints[-1], file=sys.stderr, flush=True)
        if kind is QtMsgType.QtFatalMsg:
            on_no_display(f"The window cannot open ({complaints[0]})")

    previous = qInstallMessageHandler(intercept)
    app = QApplication.instance() or QApplication(sys.argv[:1])
    qInstallMessageHandler(previous)
    assert isinstance(app, QApplication)
    app.setApplicationName(APP_NAME)
    app.setDesktopFileName(APP_NAME)
    app.setStyle("Fusion")
    app.setWindowIcon(QIcon(str(bundled("resources") / "icons" / "leap-monitor.svg")))
    font = app.font()
    if QFontInfo(font).family() == "DejaVu Sans":
        # What Linux falls back to when the desktop chose nothing; it is too wide for a table.
        font.setFamilies(["Inter", "Noto Sans", "Cantarell", "Ubuntu", "DejaVu Sans"])
    if (pixels := QFontInfo(font).pixelSize()) < _MIN_FONT_PX:
        font.setPointSizeF(font.pointSizeF() * _MIN_FONT_PX / max(1, pixels))
    app.setFont(font)
    return app


class _ProcessDuties(QObject):
    """Quits on a signal, answers the requests of later launches, and collects garbage."""

    def __init__(self, window: MonitorWindow) -> None:
        super().__init__(window)
        self._window = window
        # Python runs a signal handler only between its own instructions, so Qt must be woken.
        self._signal_reader, self._signal_writer = socket.socketpair()
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno())
        self._notifier = QSocketNotifier(
            self._signal_reader.fileno(), QSocketNotifier.Type.Read, self
        )
        self._notifier.activated.connect(self._quit)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)

        self._focus_deadline = 0.0
        self._focus_wait = QTimer(self, interval=30)
        self._focus_wait.timeout.connect(self._answer_show)
        self._requests = FileWatch(self, _REQUEST_POLL_MS)
        self._requests.changed.connect(self._answer_requests)
        self._requests.touched.connect(self._answer_requests)
        self._requests.follow([str(request_dir())])
        QTimer.singleShot(0, self._answer_requests)

        gc.freeze()
        collector = QTimer(self, interval=10_000)
        collector.timeout.connect(self._collect_garbage)
        collector.start()

    def close(self) -> None:
        self._requests.close()
        self._notifier.setEnabled(False)
        signal.set_wakeup_fd(-1)
        self._signal_reader.close()
        self._signal_writer.close()

    @Slot()
    def _quit(self) -> None:
        self._signal_reader.recv(64)
        self._window.quit()

    @Slot()
    def _answer_requests(self) -> None:
        for request, argument in take_requests().items():
            match request:
                case Request.SHOW:
                    TOKENS.offer(argument)
                    self._window.bring_forward()
                    self._focus_deadline = time.monotonic() + _FOCUS_SECONDS
                    self._focus_wait.start()
                case Request.STAY:
                    self._window.stays_in_background = True
                case Request.OPEN:
                    self._window.open_tag(argument)
                case Request.QUIT:
                    self._window.quit()

    @Slot()
    def _answer_show(self) -> None:
        # A dialog of ours takes the focus in the window's place.
        in_front = QApplication.activeWindow() is not None
        if in_front or time.monotonic() > self._focus_deadline:
            self._focus_wait.stop()
            answer_show(in_front=in_front)

    @Slot()
    def _collect_garbage(self) -> None:
        young, older, oldest = gc.get_count()
        if young > 2_000 or oldest > 5:
            gc.collect(2 if older + oldest > 5 else 0)
            heap.release_free_pages()
