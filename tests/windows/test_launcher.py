"""The hooks' .cmd launcher, run by cmd in a project, as PowerShell and OpenCode run it."""

import json
import os
import subprocess
import sys

import pytest

from leap_monitor.hooks import places
from leap_monitor.hooks.event_log import EventLog, conversation_of
from leap_monitor.system.programs import batch_command
from tests.support.hook_install import install_hooks
from tests.support.windows_programs import python_named

PAYLOAD = json.dumps({"session_id": "a", "conversation_id": "a", "prompt": "é" * 100_000}).encode()


def start(agent, event, folder):
    line, variables = batch_command([str(places.launcher_path(agent)), event])
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        line,
        env=os.environ | variables,
        cwd=folder,
        creationflags=subprocess.CREATE_NO_WINDOW,
        **pipes,
    )


def answer(hook):
    output, errors = hook.communicate(PAYLOAD, timeout=100)
    return hook.returncode, output.strip(), errors


@pytest.mark.parametrize("name", ["plain", "R&D (1) it's", "Zoë 日本"])
def test_an_event_is_logged_from_any_folder(home, monkeypatch, name):
    monkeypatch.setenv("LEAP_MONITOR_HOME", str(home / name))
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", str(python_named(home / name / "python", "python.exe")))
        install_hooks(["claude"])
    assert answer(start("claude", "Stop", home)) == (0, b"{}", b"")
    assert [event.name for event in EventLog("claude.a").read()] == ["Stop"]


def test_without_python_it_is_neutral_and_runs_nothing_of_the_projects(home, folder, monkeypatch):
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", str(home / "Zoë" / "python.exe"))
        install_hooks(["claude"])
    for name in ("chcp", "more"):
        (folder / f"{name}.cmd").write_text("@echo ran > ran\n")
    assert answer(start("claude", "Stop", folder)) == (0, b"{}", b"")
    assert not (folder / "ran").exists()


def test_twenty_hooks_at_once_lose_nothing(home):
    install_hooks(["claude"])
    hooks = [start("claude", f"Event{number}", home) for number in range(20)]
    for hook in hooks:
        hook.stdin.write(PAYLOAD)
        hook.stdin.flush()
    for hook in hooks:
        hook.stdin.close()
    for hook in hooks:
        with hook:
            assert hook.stdout.read().strip() == b"{}"
    assert len({event.name for event in EventLog("claude.a").read()}) == 20


def test_the_agent_is_found_behind_its_shell(home):
    install_hooks(["cursor"])
    line, variables = batch_command(
        [str(places.launcher_path("cursor-agent")), "beforeSubmitPrompt"]
    )
    program = "import subprocess, sys; subprocess.run(sys.argv[1])"
    command = [python_named(home / "agent", "node.exe"), "-c", program, line]
    with subprocess.Popen(command, env=os.environ | variables, stdin=subprocess.PIPE) as agent:
        agent.communicate(PAYLOAD, timeout=100)
    assert conversation_of("cursor-agent", [agent.pid], 0) == "a"
