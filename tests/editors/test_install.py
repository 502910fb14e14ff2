import zipfile

import psutil
import pytest

from leap_monitor import __version__
from leap_monitor.core.errors import LeapError
from leap_monitor.desktop.base import wait_until
from leap_monitor.editors import launcher
from leap_monitor.editors.bridge import EXTENSION_ID
from leap_monitor.editors.install import extension_checks, install_extension, uninstall_extension
from leap_monitor.editors.launcher import CURSOR, VS_CODE, find_launcher
from leap_monitor.system.programs import batch_command
from tests.rigs.planted import plant_command, planting_windows, unix_only

pytestmark = unix_only


@pytest.fixture(autouse=True)
def commands(tmp_path, home, monkeypatch):
    monkeypatch.setenv("LEAP_EDITOR_PATH", str(tmp_path / "my bin"))
    monkeypatch.setenv("LEAP_CURSOR_DATA_DIR", str(tmp_path))
    return tmp_path / "my bin"


def listing(version):
    return f"printf 'other.one@1.0\\r\\n{EXTENSION_ID}@{version}\\r\\n'"


def test_it_is_installed_in_each_editor(commands):
    runs = [plant_command(commands / name) for name in ("cursor", "code")]
    assert install_extension().startswith("Installed the extension in Cursor and VS Code.")
    for run in runs:
        [(option, vsix, force)] = run()
        assert (option, force) == ("--install-extension", "--force")
        assert zipfile.is_zipfile(vsix)


def test_with_no_editor_it_says_how_to_install_by_hand():
    with pytest.raises(LeapError, match="Install from VSIX") as failure:
        install_extension()
    assert zipfile.is_zipfile(str(failure.value).partition("choose ")[2])


def test_one_failure_does_not_stop_the_other_editor(commands):
    plant_command(commands / "cursor", "echo 'disk full' >&2; exit 1")
    plant_command(commands / "code")
    with pytest.raises(LeapError, match=r"in VS Code\. Not installed in Cursor .*disk full"):
        install_extension()


def test_an_installer_that_hangs_is_ended_with_its_children(commands, monkeypatch):
    monkeypatch.setattr(launcher, "COMMAND_SECONDS", 0.5)
    plant_command(commands / "cursor", 'sleep 60 & echo $! > "$0.pid"; wait')
    with pytest.raises(LeapError, match="did not finish"):
        install_extension()

    def has_ended():
        try:
            child = psutil.Process(int((commands / "cursor.pid").read_text()))
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert wait_until(has_ended, 5)


def test_uninstall_undoes_it_where_it_is_installed(commands, home):
    cursor = plant_command(commands / "cursor", listing(__version__))
    code = plant_command(commands / "code")
    install_extension()
    assert uninstall_extension().startswith("Removed the extension from Cursor.")
    assert cursor()[-1] == ["--uninstall-extension", EXTENSION_ID]
    assert code()[-1][0] == "--list-extensions"
    assert list(home.rglob("*.vsix")) == []


def test_the_demo_runs_no_editor(commands, monkeypatch):
    monkeypatch.setenv("LEAP_DEMO", "1")
    runs = plant_command(commands / "cursor")
    assert "demo" in install_extension() == uninstall_extension()
    extension_checks()
    assert runs() == []


@pytest.mark.parametrize(
    ("script", "ok", "words"),
    [
        (None, False, "not found"),
        ("", False, "not installed"),
        ("exit 2", False, "exit code 2"),
        (listing("0.1.0"), False, "0.1.0, not"),
        (listing(__version__), True, __version__),
    ],
)
def test_doctor_on_the_installed_version(commands, script, ok, words):
    if script is not None:
        plant_command(commands / "cursor", script)
    check = extension_checks()[0]
    assert (check.ok, bool(check.fix)) == (ok, not ok)
    assert words in check.detail


def test_doctor_pings_each_window(tmp_path):
    with planting_windows(tmp_path) as plant:
        window = plant(version=__version__, folder="file:///src/shop")
        assert extension_checks()[-1].detail == "1 window answering"
        window.register(version="0.0.1")
        assert extension_checks()[-1].detail == "shop still runs version 0.0.1"
        window.hang_up()
        assert "cannot be reached" in extension_checks()[-1].detail


@pytest.mark.parametrize(
    ("platform", "editor", "place"),
    [
        ("darwin", CURSOR, "Applications/Cursor.app/Contents/Resources/app/bin/cursor"),
        ("darwin", CURSOR, "Applications/Cursor.app/Contents/Resources/app/bin/code"),
        ("darwin", VS_CODE, "Applications/Visual Studio Code.app/Contents/Resources/app/bin/code"),
        ("win32", CURSOR, "Programs/cursor/resources/app/bin/cursor.cmd"),
        ("win32", VS_CODE, "Programs/Microsoft VS Code/bin/code.cmd"),
        ("linux", CURSOR, ".local/bin/cursor"),
    ],
)
def test_launchers_are_found_without_a_path(home, monkeypatch, platform, editor, place):
    plant_command(home / place)
    assert find_launcher(editor, platform) is None

    # Only the places under the test's own home, so that no real editor is ever found.
    mine = [path for path in launcher.install_places(editor, platform) if home in path.parents]
    monkeypatch.setattr(launcher, "install_places", lambda *_: mine)
    monkeypatch.setattr(psutil, "process_iter", list)
    monkeypatch.setenv("PATH", str(home))
    monkeypatch.delenv("LEAP_EDITOR_PATH")
    assert find_launcher(editor, platform) == home / place


def test_cursor_under_the_name_code_is_not_vs_code(commands, tmp_path):
    plant_command(real := tmp_path / "Cursor.app/Contents/Resources/app/bin/code")
    commands.mkdir()
    (commands / "code").symlink_to(real)
    assert find_launcher(VS_CODE) is None


def test_no_path_is_part_of_a_windows_command_line():
    line, variables = batch_command([r"C:\R&D\cursor.cmd", r"C:\100%x%", "D:\\"])
    assert line.endswith('/c ""%LEAP_ARGUMENT_0%" "%LEAP_ARGUMENT_1%" "%LEAP_ARGUMENT_2%""')
    assert list(variables.values()) == [r"C:\R&D\cursor.cmd", r"C:\100%x%", "D:\\\\"]
    with pytest.raises(OSError, match="quote"):
        batch_command(["cursor.cmd", 'a"b'])
