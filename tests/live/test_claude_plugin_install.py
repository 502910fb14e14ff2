"""Installing the plugin into the real Claude Code CLI, and taking it out again."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from leap_monitor.agents.claude import plugin
from leap_monitor.agents.claude.plugin_files import read_files
from leap_monitor.core.errors import LeapError
from leap_monitor.hooked.installing import standings
from leap_monitor.store import paths
from tests.rigs.claude_plugin import claude  # noqa: F401
from tests.support.hook_install import install_hooks, uninstall_hooks

# ruff: noqa: F811 (fixtures)
pytestmark = [pytest.mark.live, pytest.mark.skipif(sys.platform == "win32", reason="needs a PTY")]

SETTINGS = b'{\r\n\t"model": "opus",\r\n\t"permissions": {"allow": ["Read"]}\r\n}'


def tree(home):
    """Claude's folder, but for the backups that it makes whenever it starts."""
    found = (path for path in (home / ".claude").rglob("*") if "backups" not in path.parts)
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in found}


def save_settings(home, content):
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_bytes(content)


def check():
    [found] = plugin.claude_plugin_checks()
    return found


@pytest.mark.parametrize(
    "settings",
    [None, b"", SETTINGS, b"\xef\xbb\xbf" + SETTINGS],
    ids=["no", "empty", "CRLF", "BOM"],
)
def test_uninstall_undoes_install_exactly(claude, home, settings):
    if settings:
        save_settings(home, settings)
    before = tree(home)
    assert check().ok is None
    for wake in (False, True):
        assert "Added" in plugin.install_claude_plugin(wake=wake)
        assert (check().ok, "wakes" in check().detail) == (True, wake)
        for folder in (plugin.plugin_folder(), plugin.plugin_folder() / "plugin"):
            assert "passed" in claude.run("plugin", "validate", "--strict", folder)
    assert "already" in plugin.install_claude_plugin(wake=True)

    assert "Removed" in plugin.uninstall_claude_plugin()
    assert tree(home) == before
    assert not plugin.plugin_folder().exists()
    assert plugin.uninstall_claude_plugin() == "The plugin was not installed."


@pytest.mark.parametrize("settings", [None, SETTINGS], ids=["no", "CRLF"])
@pytest.mark.parametrize("first", [0, 1], ids=["hooks", "plugin"])
def test_the_hooks_and_the_plugin_are_undone_in_any_order(claude, home, settings, first):
    """What went in first comes out first, so neither finds the file as it left it."""
    if settings:
        save_settings(home, settings)
    before = tree(home)
    parts = [
        (lambda: install_hooks(["claude"]), uninstall_hooks),
        (plugin.install_claude_plugin, plugin.uninstall_claude_plugin),
    ]
    (add, undo), (add_second, undo_second) = parts[first], parts[1 - first]
    for step in (add, add_second, undo):
        step()
    [hooks] = standings()
    assert (hooks.is_whole, bool(check().ok)) == (bool(first), not first)
    undo_second()
    assert tree(home) == before


def test_install_mends_and_uninstall_keeps_later_changes(claude, home, monkeypatch):
    plugin.install_claude_plugin()
    claude.run("plugin", "disable", plugin.PLUGIN)
    assert "turned off" in check().detail
    plugin.install_claude_plugin()
    assert check().ok

    monkeypatch.setenv("LEAP_MONITOR_HOME", str(home / "another copy"))
    assert check().ok is False
    plugin.install_claude_plugin()
    assert check().ok

    path = home / ".claude/settings.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"model": "haiku"}))
    plugin.uninstall_claude_plugin()
    assert json.loads(path.read_text())["model"] == "haiku"
    assert "leap" not in path.read_text()


def test_broken_settings_are_left_as_they_are(claude, home):
    save_settings(home, b'{"model": ')
    before = tree(home)
    with pytest.raises(LeapError, match="claude plugin"):
        plugin.install_claude_plugin()
    assert tree(home) == before
    assert not plugin.plugin_folder().exists()


@pytest.mark.parametrize("name", ['it\'s a "venv" $HOME é', "${HOME}"])
def test_the_interpreter_may_be_in_any_folder(claude, tmp_path, monkeypatch, name):
    (tmp_path / name).symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(tmp_path / name / "bin/python"))
    plugin.install_claude_plugin()
    assert "Connected" in claude.run("mcp", "list")


def test_a_wheel_installs_the_same_plugin(claude, tmp_path, wheel):
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    bundled = read_files(tmp_path / "site/leap_monitor/_bundled/resources/claude-plugin")
    assert bundled == read_files(paths.bundled("resources") / "claude-plugin")
    script = (
        "from leap_monitor.agents.claude import plugin as p; p.install_claude_plugin(); print(p)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site")
    assert os.fsencode(tmp_path / "site") in printed
    assert check().ok


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, pytestconfig):
    """Built before a test's empty home is in place, since uv needs its cache or its index."""
    folder, root = tmp_path_factory.mktemp("wheel"), pytestconfig.rootpath
    build = [root / ".tools/uv/bin/uv", "build", "--quiet", "--wheel", "--out-dir", folder, root]
    subprocess.run(build, check=True, timeout=100)
    return next(Path(folder).glob("*.whl"))
