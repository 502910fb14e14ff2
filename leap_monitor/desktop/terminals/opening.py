"""Opening the user's terminal program, and running a command in it."""

import os
import shlex
import sys
import tempfile
from collections.abc import Mapping, Sequence, Set
from pathlib import Path

from leap_monitor.core.errors import LeapError
from leap_monitor.core.rows.source import Check
from leap_monitor.core.text import one_line
from leap_monitor.desktop.base import wait_until
from leap_monitor.desktop.terminals.finding import TerminalProgram, find_terminal
from leap_monitor.desktop.terminals.variables import TERMINAL_VARIABLES
from leap_monitor.store import paths
from leap_monitor.system.demo_mode import is_demo
from leap_monitor.system.programs import Launched
from leap_monitor.system.search_path import fixed_folders

# For the terminal to open and the user's shell to read its start-up files.
START_SECONDS = 30.0
# These describe the terminal or agent that started us, and would mislead the new one.
_NOT_PASSED_ON = {
    *TERMINAL_VARIABLES,
    *("LEAP_HOOK_SOCKET", "ELECTRON_RUN_AS_NODE"),
} - {"DISPLAY"}

# Terminals and shells all quote differently, so they see only this script's path, and the
# command is quoted once, for sh. The script first runs itself again through the user's login
# shell, whose start-up files set PATH and API keys. Removing itself tells us that it has begun.
_SCRIPT = """#!/bin/sh
if [ "$1" != run ]; then
    export LEAP_START={script}
    # The start-up files run programs too, and we may have been started in a project.
    cd || cd /
    case "${{SHELL##*/}}" in
        bash | zsh | fish | ksh) exec "$SHELL" -l -i -c 'exec /bin/sh "$LEAP_START" run' ;;
        *) exec /bin/sh -l -c 'exec /bin/sh "$LEAP_START" run' ;;
    esac
fi
/bin/rm -- "$LEAP_START" || exit
unset LEAP_START
# A relative folder in PATH would let the project supply the agent, or its runtime.
leap_rest="$PATH"{path}: leap_kept=
while [ -n "$leap_rest" ]; do
    leap_each=${{leap_rest%%:*}} leap_rest=${{leap_rest#*:}}
    case $leap_each in
        /*) leap_kept=$leap_kept:$leap_each ;;
        '~' | '~'/*) leap_kept=$leap_kept:$HOME${{leap_each#?}} ;;
    esac
done
leap_kept=${{leap_kept:-:/usr/bin:/bin}}
export PATH="${{leap_kept#:}}"
{variables}
trap : INT QUIT
cd -- {folder} && {command}
code=$?
# An error stays on screen. From 128 up it was a signal, as when the session is ended.
if [ "$code" -gt 0 ] && [ "$code" -lt 128 ]; then
    printf '\\nIt ended with exit code %s. Press Enter to close. ' "$code"
    read -r _
fi
"""


def open_terminal(
    command: Sequence[str],
    folder: str,
    program: str = "",
    *,
    variables: Mapping[str, str | None] | None = None,
    withheld: Set[str] = frozenset(),
    platform: str = sys.platform,
) -> None:
    """Run `command` in a new terminal. Returns once it has begun, else raises LeapError.

    `variables` are set, or with None unset, whatever the user's shell says.
    `withheld` names more of our variables that the terminal must not get.
    """
    if not command or any("\0" in word for word in (*command, folder, program)):
        raise LeapError("The command is empty, or has a NUL character in it.")
    if not os.path.isdir(folder):  # noqa: PTH112 (it never raises)
        raise LeapError(f"The folder {one_line(folder)} does not exist.")
    terminal = usable_terminal(program, platform)
    try:
        paths.cache_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="terminal-", dir=paths.cache_dir()) as private:
            # macOS runs a document only if it has this ending.
            script = Path(private, "leap.command")
            text = _script(script, command, Path(folder).absolute(), variables or {})
            script.write_bytes(os.fsencode(text))
            script.chmod(0o700)
            _start(terminal, script, _NOT_PASSED_ON | withheld)
    except OSError as error:
        raise LeapError(f"{terminal.name} cannot be started: {one_line(str(error))}") from error


def usable_terminal(program: str, platform: str = sys.platform) -> TerminalProgram:
    if is_demo():
        raise LeapError("The demo opens no terminal.")
    return find_terminal(program, platform)


def terminal_checks(program: str = "", platform: str = sys.platform) -> list[Check]:
    """`program` is the user's setting. Only one that they chose can be wrong."""
    try:
        terminal = find_terminal(program, platform)
    except LeapError as error:
        return [Check("Terminal program", False if program.strip() else None, str(error))]
    return [Check("Terminal program", True, terminal.name)]


def _script(
    script: Path, command: Sequence[str], folder: Path, variables: Mapping[str, str | None]
) -> str:
    # Quoted even where sh would not need it: a bare first word may be an assignment or a keyword.
    first = "'" + command[0].replace("'", "'\\''") + "'"
    path = os.pathsep.join(fixed_folders(os.environ.get("PATH", "").split(os.pathsep)))
    home = str(paths.data_dir()) if os.environ.get(paths.HOME_VARIABLE) else None
    variables = {**variables, paths.HOME_VARIABLE: home}
    settings = (
        f"unset {name}" if value is None else f"export {name}={shlex.quote(value)}"
        for name, value in variables.items()
    )
    return _SCRIPT.format(
        script=shlex.quote(str(script)),
        path=shlex.quote(f":{path}") if path else "",
        variables="\n".join(settings),
        folder=shlex.quote(str(folder)),
        command=f"{first} {shlex.join(command[1:])}",
    )


def _start(terminal: TerminalProgram, script: Path, withheld: Set[str]) -> None:
    environment = {name: value for name, value in os.environ.items() if name not in withheld}
    with Launched(terminal.command(str(script)), env=environment) as launched:
        process = launched.process
        # Exit code 0 tells nothing: many terminals hand the work to a running instance.
        wait_until(lambda: not script.exists() or process.returncode, START_SECONDS, 0.03)
        try:
            # Whoever removes it decides, so a command reported as not begun never begins.
            script.unlink()
        except FileNotFoundError:
            return
        if process.returncode and (ended := launched.wait(1)):
            why = one_line(ended.output, 200) or ended.complaint
            raise LeapError(f"{terminal.name} failed: {why}")
    raise LeapError(
        f"{terminal.name} did not run the command within {START_SECONDS:g} s. It may need other "
        "options, or a start-up file of your shell may wait for input."
    )
