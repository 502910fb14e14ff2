import json
import subprocess
import sys
from pathlib import Path

import pytest

from leap_monitor.system import demo_mode
from tests.support.hook_install import install_hooks


@pytest.fixture(autouse=True)
def _needs_a_posix_shell():
    if sys.platform == "win32":
        pytest.skip("the hooks are run by /bin/sh here")


@pytest.fixture
def cursor(demo, monkeypatch):
    """The simulated Cursor, with the hooks installed in its home."""
    monkeypatch.setenv("HOME", str(demo.folder))
    monkeypatch.delenv(demo_mode.VARIABLE)
    install_hooks(["cursor"])
    return demo


@pytest.fixture
def fire():
    """Installs the hooks, and gives a function that runs an event's commands as Cursor would."""
    install_hooks(["cursor"])
    hooks = json.loads((Path.home() / ".cursor/hooks.json").read_text())["hooks"]

    def fire(event, chat_id, *, prefix=b"", **fields):
        payload = {"conversation_id": chat_id, "hook_event_name": event, **fields}
        for entry in hooks.get(event, ()):
            if entry.get("matcher") in (None, fields.get("tool_name")):
                given = prefix + json.dumps(payload, ensure_ascii=False).encode()
                command = ["/bin/sh", "-c", entry["command"]]
                subprocess.run(command, input=given, check=True, capture_output=True, timeout=30)

    return fire
