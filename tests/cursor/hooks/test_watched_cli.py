"""A cursor-agent with no `leap`, played by a script that runs the hooks as Cursor's SDK does."""

import json
import os
import sys

import pytest

from leap_monitor.core.rows.row import Status
from leap_monitor.history.usage.report import usage_report
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.sessions.watched import finder
from leap_monitor.sessions.watched.source import WatchedSource
from tests.support.hook_install import install_hooks
from tests.support.pty_user import LEAP, PtyUser
from tests.support.terminals import in_terminal, script
from tests.support.waiting import eventually

CHAT = "0b5e8f0e-1111-4222-8333-444455556666"
# For each numbered request in its folder, it leaves what the event's last hook printed.
_AGENT = """
import itertools, json, pathlib, subprocess, time
hooks = json.loads((pathlib.Path.home() / ".cursor/hooks.json").read_text())["hooks"]
pathlib.Path("ready").touch()
for number in itertools.count():
    while not (request := pathlib.Path(f"{number}.in")).exists():
        time.sleep(0.01)
    payload = request.read_text()
    for entry in hooks[json.loads(payload)["hook_event_name"]]:
        line = f"{entry['command']} <<'CURSOR_HOOK_EOF'\\n{payload}\\nCURSOR_HOOK_EOF"
        answer = subprocess.run(["/bin/sh", "-c", line], capture_output=True, timeout=30).stdout
    pathlib.Path(f"{number}.out").write_bytes(answer)
"""


@pytest.fixture
def program(folder, monkeypatch):
    monkeypatch.setattr(finder, "LIST_SECONDS", 0)
    install_hooks(["cursor"])
    (node := folder / "node").symlink_to(os.path.realpath(sys.executable))
    return script(folder / "cursor-agent", _AGENT, node)


@pytest.fixture
def tell(folder):
    def tell(event, chat=CHAT, **fields):
        number, draft = len([*folder.glob("*.in")]), folder / "draft"
        draft.write_text(json.dumps({"hook_event_name": event, "conversation_id": chat, **fields}))
        draft.rename(folder / f"{number}.in")
        answer = folder / f"{number}.out"
        return json.loads(eventually(lambda: answer.exists() and answer.read_text()))

    return tell


@pytest.fixture
def plain(program, folder):
    with in_terminal([folder / "node", program], env=os.environ.copy(), cwd=folder):
        eventually((folder / "ready").exists)
        yield


def test_under_leap_it_is_one_row_and_its_turn_counts_once(program, tell, folder):
    monitor = Monitor()

    def statuses():
        return [(row.tag, row.status) for row in monitor.refresh(ask_git=False).rows]

    with PtyUser([*LEAP, "api", str(program)], cwd=folder):
        tell("beforeSubmitPrompt", prompt="Begin")
        eventually(lambda: statuses() == [("api", Status.RUNNING)], explain=statuses)
        tell("stop", status="completed", input_tokens=90, output_tokens=10)
        eventually(lambda: statuses() == [("api", Status.DONE)], explain=statuses)
    assert usage_report().total.tokens == 100


def test_it_gets_its_conversation_status_files_and_queue_from_the_hooks(plain, tell, home):
    monitor = Monitor([WatchedSource()])

    def row():
        return eventually(lambda: monitor.refresh(ask_git=False).rows)[0]

    assert row().status is Status.UNKNOWN
    tell("beforeSubmitPrompt", prompt="Begin")
    tell("afterFileEdit", file_path="/src/a.py")
    assert (row().status, row().chat_id, [*row().edited]) == (Status.RUNNING, CHAT, ["/src/a.py"])
    assert "an approval would not be seen" in row().status_reason

    messages.follow_up(row(), "Next")
    assert tell("stop", status="completed") == {"followup_message": "Next"}
    tell("beforeSubmitPrompt", prompt="Next")
    assert tell("stop", status="completed") == {}
    assert (row().status, row().undelivered) == (Status.DONE, 0)

    path = home / f".cursor/projects/shop/agent-transcripts/{CHAT}/{CHAT}.jsonl"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps({"role": "assistant", "message": {"content": "All done."}}) + "\n")
    assert monitor.activity(row()).exchanges[-1].reply == "All done."

    tell("beforeSubmitPrompt", "another-chat", prompt="New")
    tell("stop", "another-chat", status="aborted")
    assert (row().status, row().chat_id) == (Status.INTERRUPTED, "another-chat")
