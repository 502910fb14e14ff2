"""Rows for VS Code's chats, from planted logs. tests/live has the real editor."""

import json
import os
import shutil
import sys
import time

import pytest
from msgspec.structs import replace

from leap_monitor.core.alerts.attention import Attention, Phase
from leap_monitor.core.rows.row import Status
from leap_monitor.editors import bridge
from leap_monitor.service.monitor import Monitor
from leap_monitor.vscode import opening, source, windows
from leap_monitor.vscode.locations import data_roots
from leap_monitor.vscode.source import VsCodeSource
from tests.support.terminals import script

RUNNING, COMPLETE, CANCELLED, FAILED, NEEDS_INPUT = range(5)


class Editor:
    """This process poses as VS Code's main one. On Windows only the extension tells of it."""

    def __init__(self, folder):
        self.root, self.folder = data_roots()[0], folder
        self.registration = bridge.registration_dir(self.root) / "w.json"
        self.workspace = self.root / "User/workspaceStorage/w"
        (self.workspace / "chatSessions").mkdir(parents=True)
        (self.workspace / "workspace.json").write_text(json.dumps({"folder": folder.as_uri()}))
        (self.root / "code.lock").write_text(str(os.getpid()))
        self.log = self.workspace / "chatSessions/c1.jsonl"
        self.open_window()
        self.monitor = Monitor([VsCodeSource()])

    def open_window(self):
        self.database = (self.workspace / "state.vscdb").open("w")
        if sys.platform == "win32":
            told = {"socket": "", "token": "", "workspace_id": "w", "folder": self.folder.as_uri()}
            self.registration.parent.mkdir(parents=True, exist_ok=True)
            self.registration.write_text(json.dumps(told | {"pid": os.getpid()}))

    def save(self, value, *, at=None, prompt="Count", **more):
        now = time.time() * 1000
        state = {"value": value, **({} if value in (0, 4) else {"completedAt": now + 5})}
        request = {"timestamp": at or now, "message": {"text": prompt}, "modelState": state}
        request |= {"response": [{"value": "Eleven."}]} | more
        time.sleep(0.01)  # So that no two turns, or saves, share a time.
        self.log.write_text(json.dumps({"kind": 0, "v": {"requests": [request]}}) + "\n")
        return request["timestamp"]

    def rows(self):
        return self.monitor.refresh(ask_git=False).rows

    def statuses(self):
        return [row.status for row in self.rows()]


@pytest.fixture
def editor(folder, monkeypatch):
    monkeypatch.setattr(windows, "HANDLES_SECONDS", 0)
    editor = Editor(folder)
    assert editor.rows() == ()
    yield editor
    editor.database.close()


def test_a_row_lasts_from_the_turn_until_its_end_is_seen(editor):
    at = editor.save(RUNNING)
    assert editor.statuses() == [Status.RUNNING]
    command = {"commandLine": {"original": "make"}}
    call = {"kind": "toolInvocationSerialized", "toolId": "run_in_terminal"}
    editor.save(NEEDS_INPUT, at=at, response=[call | {"toolSpecificData": command}])
    assert [(row.status, row.question) for row in editor.rows()] == [("needs_you", "Allow: make")]
    file = editor.folder / "a%20b é.py"
    uri = {"scheme": "file", "path": f"/{file.as_posix().lstrip('/')}"}
    edit = {"kind": "textEditGroup", "uri": uri}
    editor.save(COMPLETE, at=at, response=[edit, {"value": "Made."}])
    [row] = editor.rows()
    assert (row.status, row.last_reply, [*row.edited]) == (Status.DONE, "Made.", [str(file)])
    assert "a minute old" in row.status_reason
    editor.monitor.mark_seen(row)
    assert editor.rows() == ()


@pytest.mark.parametrize(("value", "status"), [(COMPLETE, Status.DONE), (FAILED, Status.FAILED)])
@pytest.mark.parametrize("action", ["mark_seen", "close"])
def test_turns_between_two_saves_get_a_row_and_an_alert(editor, value, status, action):
    attention = Attention(time.time)
    for _ in range(2):
        attention.see_rows(editor.rows())
        editor.save(value)
        [row] = editor.rows()
        attention.see_rows([row])
        assert (attention.phase(row.tag), editor.statuses()) == (Phase.PENDING, [status])
        getattr(editor.monitor, action)(row)
        assert editor.rows() == ()


def test_a_turn_that_ended_before_the_monitor_started_gets_none(editor):
    editor.save(COMPLETE)
    assert Monitor([VsCodeSource()]).refresh().rows == ()


@pytest.mark.parametrize("value", [RUNNING, NEEDS_INPUT])
def test_a_log_that_outlives_its_window_is_not_believed(editor, value):
    editor.save(value)
    assert editor.rows()
    editor.database.close()
    editor.registration.unlink(missing_ok=True)
    assert editor.rows() == ()
    if sys.platform == "win32":
        return  # A new window has a new extension host, which this process cannot pose as.
    editor.open_window()
    editor.log.touch()
    assert editor.rows() == ()


def test_a_hidden_chat_is_back_at_its_next_turn(editor):
    at = editor.save(RUNNING)
    editor.monitor.close(editor.rows()[0])
    editor.save(COMPLETE, at=at)
    assert editor.rows() == ()
    editor.save(RUNNING)
    assert editor.statuses() == [Status.RUNNING]


def test_what_is_not_understood_is_told(editor):
    editor.save(RUNNING)
    assert editor.rows()
    editor.log.write_text('{"kind": 9}\n')
    view = editor.monitor.refresh()
    assert "unknown form" in view.rows[0].stale and "unknown form" in view.problems[0]
    editor.save(7)
    assert "does not know" in editor.monitor.refresh().problems[0]


def test_the_setting_and_the_demo_leave_them_out(editor, monkeypatch):
    editor.save(RUNNING)
    editor.monitor.prefs.update(lambda prefs: replace(prefs, show_vscode_chats=False))
    assert editor.rows() == ()
    assert VsCodeSource().scan(frozenset()).rows
    monkeypatch.setenv("LEAP_DEMO", "1")
    assert VsCodeSource().scan(frozenset()).watch == ()


def test_closed_workspaces_are_never_looked_at(editor, monkeypatch):
    editor.save(RUNNING)
    shutil.copytree(editor.workspace, editor.workspace.with_name("closed"))
    listed, scandir = [], os.scandir
    monkeypatch.setattr(source.os, "scandir", lambda path: listed.append(path) or scandir(path))
    assert len(VsCodeSource().scan(frozenset()).rows) == 1
    assert listed == [editor.log.parent]


@pytest.mark.skipif(sys.platform == "win32", reason="its launcher is a script for sh")
def test_an_extension_without_the_verb_leaves_open_to_the_link(editor, home, monkeypatch):
    def refuse(*_, **__):
        raise bridge.RefusedError("unknown_verb", "The extension does not know that request.")

    old = bridge.EditorWindow(pid=1, socket="", token="", folder=editor.folder.as_uri())
    monkeypatch.setattr(bridge, "connected_windows", lambda root: [old])
    monkeypatch.setattr(bridge, "request", refuse)
    script(home / "editors/code", f'echo "$@" > {home}/launched')
    editor.save(RUNNING)
    assert editor.monitor.open(editor.rows()[0]) is None
    link = opening.link_to("vscode", str(editor.folder), "c1")
    assert (home / "launched").read_text() == f"--open-url -- {link}\n"
