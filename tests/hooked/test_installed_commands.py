"""The commands in the agents' files, run as the agents run them."""

import json
import shutil
import subprocess
import sys

import pytest

from leap_monitor.hooked.installing import hook_files
from leap_monitor.hooks import launcher, places, receiver, windows
from leap_monitor.store import paths
from tests.support.hook_install import install_hooks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs /bin/sh")

NAMES = ("claude", "codex", "gemini", "copilot", "cursor")
IDS = dict.fromkeys(("session_id", "sessionId", "conversation_id"), "a")
# More than a pipe holds: Codex calls a hook failed if it cannot write all of it.
PAYLOAD = json.dumps(IDS | {"prompt": "é" * 100_000}).encode()
FOLDER = """it's "a" $HOME `b` é/*/c"""


def handlers(content):
    for entries in json.loads(content)["hooks"].values():
        for entry in entries:
            yield from entry.get("hooks", [entry])


def command_of(handler):
    return handler.get("command") or handler.get("bash") or handler["powershell"]


def answer(*shell):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(shell, **pipes) as hook:
        hook.stdin.write(PAYLOAD)
        output, errors = hook.communicate(timeout=60)
    return hook.returncode, output.strip(), errors


@pytest.mark.parametrize("gone", ["nothing", "our folder", "Python", "Leap Monitor"])
def test_every_command_is_neutral_whatever_has_gone(home, monkeypatch, gone):
    monkeypatch.setenv("LEAP_MONITOR_HOME", str(home / FOLDER))
    with monkeypatch.context() as old:
        if gone == "Python":
            old.setattr(sys, "executable", str(home / "python"))
        if gone == "Leap Monitor":
            old.setattr(receiver, "__file__", str(home / "receiver.py"))
        install_hooks(NAMES)
    if gone == "our folder":
        shutil.rmtree(paths.data_dir())
    for file in hook_files(NAMES):
        for handler in handlers(file.read()):
            shell = "/bin/sh", "-c", command_of(handler)
            if launcher.is_command(shell[-1]) and not handler.get("asyncRewake"):
                assert answer(*shell) == (0, b"{}", b"")
            else:
                done = subprocess.run(shell, input=PAYLOAD, capture_output=True, check=True)
                assert done.stdout == b""
        assert places.log_path(f"{file.agent.key}.a").exists() == (gone == "nothing")
    assert paths.data_dir().exists() == (gone != "our folder")


def test_each_agent_gets_its_own_units_and_options():
    claude, codex, gemini = (list(handlers(f.with_ours(None))) for f in hook_files(NAMES[:3]))
    waiting = [(h["async"], h["timeout"]) for h in claude if h.get("asyncRewake")]
    assert waiting == [(True, 604_800)] * 2
    assert [h["command"].split()[-1] for h in codex if h.get("async")] == ["PermissionRequest"]
    assert {handler["timeout"] for handler in gemini} == {10_000}


def on_windows(name):
    [file] = hook_files([name])
    return list(handlers(type(file)(file.agent, "win32").with_ours(None)))


def test_windows_gets_only_powershell_commands():
    for name in NAMES:
        assert all(command_of(handler).startswith("& {") for handler in on_windows(name))
    assert {handler["shell"] for handler in on_windows("claude")} == {"powershell"}
    assert all("powershell" in handler for handler in on_windows("copilot"))


def test_the_windows_launcher_keeps_any_path():
    words = [r"C:\Zoë 100%\pythonw.exe", "-I", r"C:\a & b\receiver.py"]
    assert windows.script(words, "D:/hooks").split("\r\n")[1:3] == [
        r"%SystemRoot%\System32\chcp.com 65001 <nul >nul",
        r'"C:\Zoë 100%%\python.exe" "-I" "C:\a & b\receiver.py" %1 2>nul || '
        r"(%SystemRoot%\System32\more.com >nul 2>nul & echo {})",
    ]
    for folder in (r"D:\hooks", r"C:\Zoë 100%\hooks"):
        script = windows.script(words, folder)
        assert windows.words_in(script, folder) == [r"C:\Zoë 100%\python.exe", *words[1:]]
    assert script.isascii() and "chcp" not in script


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
@pytest.mark.parametrize("name", ["codex", "cursor"])
def test_the_windows_commands_in_powershell(home, monkeypatch, name):
    monkeypatch.setenv("LEAP_MONITOR_HOME", str(home / "it's ’a’ $HOME `b` [c]"))
    (payload := home / "payload.json").write_bytes(PAYLOAD)
    command = on_windows(name)[0]["command"]

    def run(text, *, as_cursor=name == "cursor"):
        shell = ["pwsh", "-NoProfile", "-NonInteractive", "-Command"]
        if not as_cursor:
            return answer(*shell, text)
        piped = f"Get-Content -LiteralPath '{payload}' -Raw | & {{ $input | {text} }}"
        done = subprocess.run([*shell, piped], input=b"", capture_output=True, check=False)
        return done.returncode, done.stdout.strip(), done.stderr

    assert run(command) == run(command, as_cursor=True) == (0, b"{}", b"")
    # There is no cmd here, so the POSIX launcher takes the place of the batch file.
    install_hooks([name])
    key = hook_files([name])[0].agent.key
    stand_in = places.launcher_path(key, "win32")
    stand_in.write_text(f"#!/bin/sh\n{places.launcher_path(key).read_text()}")
    stand_in.chmod(0o755)
    assert run(command) == (0, b"{}", b"")
    assert places.log_path(f"{key}.a").exists()
