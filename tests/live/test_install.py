"""The product as a user installs it, outside the checkout. LEAP_INSTALL_WAYS=all tries all four."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from leap_monitor import __version__
from leap_monitor.editors.bridge import EXTENSION_ID
from leap_monitor.store.log import log_path
from tests.rigs.claude_plugin import claude  # noqa: F401
from tests.rigs.editor import EditorHost
from tests.rigs.tools import TOOLS, program
from tests.support.pty_user import PtyUser
from tests.support.waiting import eventually

# ruff: noqa: F811 (fixtures)
pytestmark = [pytest.mark.live, pytest.mark.timeout(600)]

UV = TOOLS / "uv/bin/uv"
WAYS = ["wheel-uv", "wheel-pip", "git-uv", "git-pip"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(
    scope="module", params=WAYS if os.environ.get("LEAP_INSTALL_WAYS") == "all" else WAYS[:1]
)
def commands(request, tmp_path_factory, pytestconfig):
    """Installed before a test's empty home is in place, since installers need their settings."""
    source, installer = request.param.split("-")
    folder, root = tmp_path_factory.mktemp("installed") / "my tools é", pytestconfig.rootpath
    package = f"git+{root.as_uri()}"
    if source == "wheel":
        # Built from the source archive, which checks that too.
        run(UV, "build", "--python", sys.executable, "--out-dir", folder.parent, root)
        [package] = folder.parent.glob("*.whl")
    if installer == "pip":
        run(sys.executable, "-m", "venv", folder)
        run(folder / "bin/pip", "install", "--quiet", package, cwd=folder)
    else:
        places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        install = (UV, "tool", "install", "--python", sys.executable, package)
        run(*install, env=os.environ | places, cwd=folder.parent)
    return folder / "bin"


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


@pytest.mark.parametrize("arguments", [[], ["--demo"]], ids=["window", "demo"])
def test_the_window_opens(commands, x_desktop, arguments):
    command = [commands / "leap-monitor", *arguments]
    with subprocess.Popen(command, env=x_desktop.environment, stderr=subprocess.PIPE) as process:
        try:
            window = x_desktop.find_window("Leap Monitor")
            assert '"leap-monitor"' in x_desktop.run("xprop", "-id", window, "WM_CLASS")
            assert "Icon (" in x_desktop.run("xprop", "-id", window, "_NET_WM_ICON")
        finally:
            process.terminate()
        errors = process.communicate(timeout=30)[1]
    assert (process.returncode, b"Traceback" in errors) == (0, False), errors
    assert log_path().exists() == (not arguments)


def test_the_demo_has_every_kind_of_row(commands):
    listed = json.loads(run(commands / "leap-monitor", "--demo", "list", "--json"))
    kinds = {row["row_type"] for row in listed["rows"]}
    assert {"cursor_agent_gui", "leap_session", "subagent"} <= kinds
    assert listed["problems"] == []


def test_leap_runs_a_session(commands):
    assert run(commands / "leap", "--version") == f"leap {__version__}\n"
    with PtyUser([commands / "leap", "api", "cat"]) as terminal:
        eventually(lambda: '"api"' in run(commands / "leap-monitor", "list", "--json"))
        run(commands / "leap-monitor", "send", "api", "hello there", "--now")
        terminal.expect("hello there")


def test_the_extension_installs(commands, tmp_path, monkeypatch):
    with contextlib.ExitStack() as stack:
        host = EditorHost(tmp_path / "editor", "", stack, as_cursor=False)
        monkeypatch.setenv("LEAP_EDITOR_PATH", str(host.bin))
        run(commands / "leap-monitor", "install", "extension")
        assert EXTENSION_ID in run(host.launcher, "--list-extensions")


def test_the_plugin_installs(commands, claude):
    run(commands / "leap-monitor", "install", "claude-plugin")
    servers = claude.run("mcp", "list")
    assert "Connected" in servers
    assert commands.parent.name in servers


@pytest.mark.skipif(sys.platform != "linux", reason="a desktop entry")
@pytest.mark.parametrize("entry", [".local/share/applications", ".config/autostart"])
def test_the_launcher_starts_it_with_no_path(commands, x_desktop, home, entry):
    monitor, gio = commands / "leap-monitor", program("gio")
    run(monitor, "install", "launcher", "--login", env=os.environ | {"PATH": f"{home}/mine"})
    kept = ("HOME", "DISPLAY", "LANG", "DBUS_SESSION_BUS_ADDRESS", "LEAP_WATCH_UNDER")
    bare = {name: x_desktop.environment[name] for name in kept} | {"PATH": "/nowhere"}
    command = [gio, "launch", home / entry / "leap-monitor.desktop"]
    subprocess.run(command, env=bare, check=True, stdout=subprocess.DEVNULL, timeout=30)
    try:
        eventually(log_path().exists, 60)
        if "autostart" in entry:
            run(monitor, "start")
            eventually(lambda: not (home / "leap/requests/stay").exists(), 60)
            search = ("search", "--onlyvisible", "--name", "Leap Monitor")
            assert x_desktop.xdotool(*search, check=False) == ""
        else:
            x_desktop.find_window("Leap Monitor")
    finally:
        assert "has stopped" in run(monitor, "stop")
    assert "Removed" in run(monitor, "uninstall", "launcher")
