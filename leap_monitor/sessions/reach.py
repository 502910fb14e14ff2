"""Taking the user to the terminal that a process runs in."""

import itertools
import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import psutil

from leap_monitor.core.errors import LeapError
from leap_monitor.desktop.base import DesktopError, Window
from leap_monitor.desktop.current import current_desktop
from leap_monitor.desktop.terminals import mac_tabs, tmux
from leap_monitor.desktop.terminals.finding import terminal_variables
from leap_monitor.desktop.wayland.session import why_windows_are_hidden
from leap_monitor.sessions.starting import open_terminal
from leap_monitor.store.files import prefs_file
from leap_monitor.system.demo_mode import is_demo
from leap_monitor.system.processes.console import console_window
from leap_monitor.system.processes.lineage import application_of, lineage, tty_of
from leap_monitor.system.processes.table import name_of

# Shows the editor tab whose process is one of those, and says whether there was one.
# Raises DesktopError if it showed the tab but could not raise the window.
InEditor = Callable[[Sequence[int]], bool]

_MAX_NESTED_TMUX = 3
_GET_EXTENSION = (
    "To land on its tab, run `leap-monitor install extension`, or reload the editor's window if "
    "it is installed."
)


def go_to_terminal(
    pid: int,
    tty: str | None,
    variables: Mapping[str, str],
    in_editor: InEditor,
    *,
    platform: str = sys.platform,
) -> str | None:
    """Returns a note if it got only part of the way, and raises LeapError if it got nowhere."""
    if is_demo():
        raise LeapError("The demo's sessions have no terminal to show.")
    if not (ancestry := list(lineage(pid))):
        raise LeapError("The agent has exited.")
    if platform == "win32":
        return _show_console(ancestry, variables, in_editor)
    in_tmux = False
    for _ in range(_MAX_NESTED_TMUX):
        pane = tmux.select_pane(variables.get("TMUX", ""), [each.pid for each in ancestry])
        if pane is None:
            break
        if pane.client is None:
            return _attach(pane)
        in_tmux, tty = True, pane.client.tty
        ancestry, variables = list(lineage(pane.client.pid)), terminal_variables(pane.client.pid)
    try:
        return _show(ancestry, tty, variables, in_editor, platform)
    except LeapError as error:
        if in_tmux:
            return f"Selected its tmux pane. {error}"
        raise


def _attach(pane: tmux.Pane) -> str | None:
    try:
        open_terminal(pane.attach, "/", prefs_file().read().value.terminal_program)
    except LeapError as error:
        raise LeapError(
            f"Its tmux session is detached. {error} To attach, run: {shlex.join(pane.attach)}"
        ) from error
    return None


def _show(
    ancestry: Sequence[psutil.Process],
    tty: str | None,
    variables: Mapping[str, str],
    in_editor: InEditor,
    platform: str,
) -> str | None:
    """Nearest first, since one terminal may have been started from another."""
    obstacle: DesktopError | None = None
    for depth, (device, processes) in enumerate(by_terminal(ancestry)):
        # The first are the agent and its shell, which have no windows.
        if depth or not device:
            try:
                if windows := _windows_of(processes, platform):
                    return _raise_one(windows, variables, obstacle, platform)
            except DesktopError as error:
                obstacle = obstacle or error
        if not device:
            if platform == "darwin" and (app := application_of(processes[0])).endswith(".app"):
                mac_tabs.activate(app)
                return _part_way(f"Brought {Path(app).stem} forward.", variables, obstacle)
            break
        try:
            if in_editor([process.pid for process in processes]):
                return None
        except DesktopError as error:
            return str(error)
        try:
            if platform == "darwin" and mac_tabs.show_tab(device, variables):
                return None
        except DesktopError as error:
            obstacle = error
    where = f"Its terminal, {tty}," if tty else "Its terminal"
    raise LeapError(f"{where} cannot be shown. {_why_not(variables, obstacle)}")


def _show_console(
    ancestry: Sequence[psutil.Process], variables: Mapping[str, str], in_editor: InEditor
) -> str | None:
    """On Windows. A console's window need not belong to any ancestor."""
    try:
        console = console_window(ancestry[0].pid)
    except OSError:
        console = None
    desktop = current_desktop("win32")
    if own := [window for window in desktop.windows() if window.id == console]:
        desktop.raise_window(own[0])
        return None
    # Explorer starts most programs, and its windows are no terminals.
    near = list(itertools.takewhile(lambda each: name_of(each.pid) != "explorer.exe", ancestry))
    try:
        if in_editor([process.pid for process in near]):
            return None
    except DesktopError as error:
        return str(error)
    if windows := _windows_of(near, "win32"):
        return _raise_one(windows, variables, None, "win32")
    why = _GET_EXTENSION if _is_editor(variables) else "No window on this screen belongs to it."
    raise LeapError(f"Its terminal cannot be shown. {why}")


def by_terminal(
    ancestry: Sequence[psutil.Process],
) -> list[tuple[str | None, list[psutil.Process]]]:
    """Runs of ancestors that share a terminal, then the program that provides the last one.

    Beyond that program lies whatever started it, such as a file manager or our own window.
    """
    runs: list[tuple[str | None, list[psutil.Process]]] = []
    for device, run in itertools.groupby(ancestry, lambda process: tty_of(process.pid)):
        processes = list(run)
        if device is None:
            _, one_program = next(itertools.groupby(processes, application_of))
            return [*runs, (None, list(one_program))]
        runs.append((device, processes))
    return runs


def _windows_of(processes: Sequence[psutil.Process], platform: str) -> list[Window]:
    """Those of the nearest process that has any."""
    pids = [process.pid for process in processes if process.pid != os.getpid()]
    try:
        windows = current_desktop(platform).windows(set(pids))
    except DesktopError as error:
        # On Wayland, what is wrong with the X display is seldom the reason.
        raise DesktopError(why_windows_are_hidden() or str(error)) from error
    return next(filter(None, ([w for w in windows if w.pid == pid] for pid in pids)), [])


def _raise_one(
    windows: Sequence[Window],
    variables: Mapping[str, str],
    obstacle: DesktopError | None,
    platform: str,
) -> str | None:
    # The variable may be inherited from another terminal, so it only chooses among these.
    named = [window for window in windows if window.is_named_by(variables.get("WINDOWID"))]
    [window, *others] = (named if platform != "darwin" else []) or windows
    current_desktop(platform).raise_window(window)
    if others:
        name = (window.pid and name_of(window.pid)) or "the terminal"
        done = f"Raised one of the {len(windows)} windows of {name}; it may be in another."
        return _part_way(done, variables, obstacle)
    if obstacle or _is_editor(variables):
        return _part_way("Raised its window.", variables, obstacle)
    return None


def _is_editor(variables: Mapping[str, str]) -> bool:
    # Cursor gives this name too.
    return variables.get("TERM_PROGRAM") == "vscode"


def _part_way(done: str, variables: Mapping[str, str], obstacle: DesktopError | None) -> str:
    advice = _GET_EXTENSION if _is_editor(variables) else obstacle or "Its tab cannot be chosen."
    return f"{done} {advice}"


def _why_not(variables: Mapping[str, str], obstacle: DesktopError | None) -> str:
    if _is_editor(variables):
        return f"{obstacle} {_GET_EXTENSION}" if obstacle else _GET_EXTENSION
    if "SSH_CONNECTION" in variables:
        return "It belongs to an SSH login."
    if "WT_SESSION" in variables:
        return "Windows Terminal's tabs cannot be reached from WSL."
    return str(obstacle or why_windows_are_hidden() or "No window on this screen belongs to it.")
