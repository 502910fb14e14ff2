"""Opening a terminal, with a script in the terminal's place. tests/live has a real one."""

import json
import shlex
import shutil
import sys

import pytest

from leap_monitor.core.errors import LeapError
from leap_monitor.desktop.terminals import finding, opening
from leap_monitor.desktop.terminals.finding import find_terminal
from leap_monitor.desktop.terminals.opening import open_terminal, terminal_checks
from tests.support.terminals import AWKWARD, recorder, script, when_written

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="leap needs a POSIX system")


@pytest.fixture
def programs(tmp_path, monkeypatch):
    folder = tmp_path / "my bin"
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("DISPLAY", ":none")
    for name in ("TERMINAL", "TERM_PROGRAM", "WSL_DISTRO_NAME"):
        monkeypatch.delenv(name, raising=False)
    return lambda name, body='shift; exec "$@"': str(script(folder / name, body))


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_text_stays_text_and_the_login_path_applies(shell, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which(shell))
    monkeypatch.setenv("TMUX", "of the terminal that started the monitor")
    monkeypatch.setenv("LEAP_MONITOR_HOME", str(home / "it's $HOME"))
    (home / ".profile").write_text('PATH="$HOME/tools:$PATH"; cd /\n')
    recorder(home / "tools" / "a=b", tmp_path / "record")
    (folder := tmp_path / "-a 'b' $(c)\n;é").mkdir()
    # As with a terminal server, the command gets none of the launcher's variables.
    server = script(tmp_path / "my term", 'shift; unset LEAP_MONITOR_HOME; "$@" &')
    open_terminal(["a=b", *AWKWARD], str(folder), str(server))
    arguments, cwd, environment = json.loads(when_written(tmp_path / "record"))
    assert (arguments, cwd) == (AWKWARD, str(folder))
    assert environment["LEAP_MONITOR_HOME"] == str(home / "it's $HOME")
    assert "TMUX" not in environment
    assert list((home / "it's $HOME").iterdir()) == []


@pytest.mark.parametrize("shell", ["bash", "sh"])
@pytest.mark.parametrize("relative", [".", "", "bin"])
def test_no_program_is_taken_from_the_project(shell, relative, home, tmp_path, monkeypatch):
    monkeypatch.setenv("SHELL", shutil.which(shell))
    (home / ".profile").write_text(f'PATH="{relative}:~/my tools:$PATH:{relative}"; dircolors\n')
    project = tmp_path / "project"
    for name in ("claude", "node"):
        recorder(project / relative / name, tmp_path / "record")
    script(project / relative / "dircolors", f"echo > {tmp_path}/ran")
    monkeypatch.chdir(project)
    # As npm installs it: a launcher that looks for its runtime.
    script(home / "my tools" / "claude", "exec node installed")
    recorder(home / "my tools" / "node", tmp_path / "record")
    open_terminal(["claude"], str(project), str(script(tmp_path / "term", 'shift; "$@" &')))
    arguments, _, environment = json.loads(when_written(tmp_path / "record"))
    assert arguments == ["installed"]
    assert not (tmp_path / "ran").exists()
    assert all(folder.startswith("/") for folder in environment["PATH"].split(":"))


def test_a_terminal_that_fails_or_runs_nothing_is_told(programs, tmp_path, monkeypatch):
    with pytest.raises(LeapError, match="broken failed: no fonts"):
        open_terminal(["true"], str(tmp_path), programs("broken", "echo no fonts >&2; exit 1"))
    monkeypatch.setattr(opening, "START_SECONDS", 0.1)
    with pytest.raises(LeapError, match="deaf did not run the command"):
        open_terminal(["true"], str(tmp_path), programs("deaf", "exit 0"))


def test_bad_requests_name_their_cause(programs, tmp_path):
    for command, folder, program, cause in [
        (["true"], tmp_path / "gone", "", "gone does not exist"),
        (["a\0b"], tmp_path, "", "NUL"),
        (["true"], tmp_path, "it's", "“it's” was not found"),
        (["true"], tmp_path, "", "No terminal program"),
    ]:
        with pytest.raises(LeapError, match=cause):
            open_terminal(command, str(folder), program, platform="linux")
    assert [terminal_checks(name, "linux")[0].ok for name in ("", "gone")] == [None, False]
    assert "WSL" in terminal_checks("", "win32")[0].detail


def test_linux_prefers_what_the_user_chose(programs, monkeypatch):
    def found(chosen=""):
        return find_terminal(chosen, "linux").command("/a;b")[:-2]

    xterm = programs("xterm")
    assert found() == [xterm, "-e"]
    gnome = programs("gnome-terminal")
    assert found() == [gnome, "--"]
    chooser = programs("xdg-terminal-exec")
    assert found() == [chooser]
    monkeypatch.setenv("TERMINAL", "xterm -fa 'Fira Code'")
    assert found() == [xterm, "-fa", "Fira Code", "-e"]
    assert found("gnome-terminal --tab --") == [gnome, "--tab", "--"]
    monkeypatch.setenv("WSL_DISTRO_NAME", "Debian")
    expected = [programs("wt.exe"), "wsl.exe", "-d", "Debian", "-e", "/bin/sh", "/a\\;b"]
    assert find_terminal("", "linux").command("/a;b") == expected


@pytest.mark.parametrize("chosen", ["Ghostty", "ghostty --maximize -e"])
def test_ghostty_on_macos_gets_no_path_to_open(programs, tmp_path, monkeypatch, chosen):
    monkeypatch.setattr(finding, "MAC_APP_FOLDERS", (str(tmp_path),))
    (tmp_path / "Ghostty.app").mkdir()
    programs("ghostty")
    command = find_terminal(chosen, "darwin").command(path := "/tmp/it's $a b")
    *options, last = command[5 if chosen == "Ghostty" else 1 :]
    assert all(option.startswith("--") for option in options)
    assert {"--window-save-state=never", "--quit-after-last-window-closed=true"} <= set(options)
    name, _, value = last.partition("=")
    assert (name, shlex.split(value)) == ("--initial-command", ["/bin/sh", path])


def test_macos_opens_an_app(programs, tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "MAC_APP_FOLDERS", (str(tmp_path),))
    monkeypatch.setattr("leap_monitor.system.processes.table.names", dict)

    def found(chosen=""):
        return find_terminal(chosen, "darwin").command("s")[1:]

    (apple := tmp_path / "Terminal.app").mkdir()
    assert found() == ["-a", str(apple), "s"]
    (ghostty := tmp_path / "Ghostty.app").mkdir()
    assert found()[:4] == ["-n", "-a", str(ghostty), "--args"]
    (iterm := tmp_path / "iTerm.app").mkdir()
    monkeypatch.setenv("TERM_PROGRAM", "Apple_Terminal")
    assert (found()[1], found("iterm2")[1]) == (str(apple), str(iterm))

    # Terminal runs the document itself.
    monkeypatch.setattr(finding, "OPEN", programs("open", '"$3" &'))
    program = recorder(tmp_path / "agent", tmp_path / "record")
    open_terminal([str(program), *AWKWARD], str(tmp_path), platform="darwin")
    assert json.loads(when_written(tmp_path / "record"))[0] == AWKWARD
