import json
import re
import sys

import pytest

from leap_monitor.agents.cursor_cli import hook_file
from leap_monitor.core.errors import LeapError
from leap_monitor.hooked.installing import hook_checks
from leap_monitor.hooks.commands import hook_command
from tests.support.hook_install import install_hooks, uninstall_hooks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="leap needs a POSIX system")

SAY = {"command": "say café", "timeout": 5}
THEIRS = {"version": 1, "note": [1.5], "hooks": {"stop": [SAY], "afterFileEdit": [SAY]}}
PRETTY = json.dumps(THEIRS, indent="\t", ensure_ascii=False)


@pytest.fixture
def file(home):
    (home / ".cursor").mkdir()
    return home / ".cursor" / "hooks.json"


def install():
    return install_hooks(["cursor"])


def commands(file, event):
    return [entry["command"] for entry in json.loads(file.read_text())["hooks"][event]]


def test_the_entries_for_leap_come_first_and_stop_has_no_limit(file):
    install()
    for event in ("beforeSubmitPrompt", "stop"):
        assert commands(file, event)[0] == hook_command("cursor-agent", event)
    hooks = json.loads(file.read_text())["hooks"]
    assert (hooks["stop"][1]["loop_limit"], hooks["postToolUse"][0]["matcher"]) == (None, "Delete")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(THEIRS).encode(),
        PRETTY.encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        f"\n\n{PRETTY}\n\n".replace("\n", "\r\n").encode(),
    ],
    ids=["one line", "BOM", "UTF-16", "CRLF"],
)
def test_other_hooks_stay_and_the_bytes_come_back(file, content):
    file.write_bytes(content)
    install()
    installed = file.read_bytes()
    merged = json.loads(installed.decode())
    assert (merged["hooks"]["stop"][0], len(merged["hooks"]["stop"])) == (SAY, 3)
    assert (merged["note"], merged["hooks"]["afterFileEdit"][0]) == ([1.5], SAY)
    assert (b"\r\n\t" in installed) == (b"\r\n\t" in content)
    assert "already" in install()
    assert file.read_bytes() == installed
    uninstall_hooks()
    assert file.read_bytes() == content


@pytest.mark.parametrize("original", [None, '{"version": 1}'])
def test_the_version_stays_for_a_hook_that_was_added_since(file, original):
    if original:
        file.write_text(original)
    install()
    edited = json.loads(file.read_text())
    edited["hooks"]["stop"].append(SAY)
    file.write_text(json.dumps(edited))
    uninstall_hooks()
    assert json.loads(file.read_text()) == {"version": 1, "hooks": {"stop": [SAY]}}


def test_the_hooks_of_a_moved_copy_are_replaced(file, monkeypatch):
    file.write_text(PRETTY)
    with monkeypatch.context() as old:
        old.setattr(hook_file, "hook_command", lambda *key: f"old {hook_command(*key)}")
        install()
    assert [check.ok for check in hook_checks()] == [False]
    install()
    assert commands(file, "stop")[:-1] == ["say café", hook_command("cursor-agent", "stop")]
    assert "none has run" in hook_checks()[0].detail
    uninstall_hooks()
    assert file.read_text() == PRETTY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"hooks": {,}}', "line 2 is not valid JSON"),
        (b"{} /* open", "line 1 is not valid JSON"),
        (b"[]", "not a JSON object"),
        (b'{"version": 2}', "version is 2"),
        (b'{"hooks": []}', "not an object"),
        (b'{"hooks": {"stop": {}}}', "not a list"),
        (b'{"hooks": {"stop": [], "stop": []}}', "twice"),
        (b'{"note": "caf\xe9"}', "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b" " * 1_100_000, "larger than 1 MB", id="large"),
    ],
)
def test_a_broken_file_is_refused_and_left_alone(file, content, cause):
    file.write_bytes(content)
    with pytest.raises(LeapError, match=cause):
        install()
    assert (file.read_bytes(), list(file.parent.iterdir())) == (content, [file])


def with_hooks(*entries, event="stop"):
    return json.dumps({"version": 1, "hooks": {event: list(entries)}}, indent=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_hooks({"command": "echo http://127.0.0.1/done"}), "line 6 .* http://127.0.0.1,"),
        (with_hooks({"command": "ls", "note": "a // b"}), "line 7 has “//” inside quotes"),
        (with_hooks({"command": "ls a/*"}, {"command": "ls */b"}), r"line 6 has “/\*” .* line 9"),
        (with_hooks({"command": "ls src/**/a"}), r"line 6 has “/\*” .* line 6"),
        (with_hooks(SAY, event="Stop"), "“Stop” is not a known event"),
        (with_hooks(SAY, SAY | {"loop_limit": 0}), "hook 2 of “stop” has a “loop_limit”"),
        (with_hooks(SAY | {"loop_limit": 1.5}), "loop_limit"),
        (with_hooks(SAY | {"timeout": "5"}), "timeout"),
        (with_hooks(SAY | {"timeout": 0}), "timeout"),
        (with_hooks(SAY | {"timeout": float("nan")}), "NaN is not valid JSON"),
        (with_hooks(SAY | {"failClosed": 1}), "failClosed"),
        (with_hooks(SAY | {"matcher": "*.ts"}), "matcher"),
        (with_hooks(SAY | {"matcher": "(?i)shell"}), "matcher"),
        (with_hooks(SAY | {"type": "http"}), "type"),
        (with_hooks({"type": "prompt", "prompt": " "}), "no “prompt”"),
        (with_hooks({"type": "prompt", "prompt": "Safe?", "model": ""}), "model"),
        (with_hooks({"hooks": [SAY]}), "no “command”"),
        (with_hooks("say"), "not an object"),
    ],
)
def test_what_makes_cursor_discard_the_file_is_named(file, content, cause):
    file.write_text(content)
    [before] = hook_checks()
    added, again = install(), install()
    [after] = hook_checks()
    for text in (before.detail, added, again, after.detail):
        assert re.search(f"Cursor discards.*{cause}", text)
    assert (before.ok, after.ok) == (None, False)
    uninstall_hooks()
    assert file.read_text() == content


@pytest.mark.parametrize(
    "content",
    [
        with_hooks({"command": "ls */a b/*"}),
        with_hooks(SAY | {"loop_limit": None, "timeout": 0.5, "failClosed": False, "note": 1}),
        with_hooks(*(SAY | {"matcher": m} for m in ("*", "", r"(?<n>\p{L})[^]", "(?<=a+)[[(]"))),
        with_hooks({"type": "prompt", "prompt": "Safe?"}, event="workspaceOpen"),
        with_hooks({"command": "echo http://a/b"}).replace("//", r"\/\/"),
        with_hooks({"command": "ls src/**/a"}).replace("/*", r"/\u002a"),
    ],
)
def test_a_file_that_cursor_takes_stays_one(file, content):
    file.write_text(content)
    assert "not installed" in hook_checks()[0].detail
    assert "discards" not in install()
    assert "none has run" in hook_checks()[0].detail
    assert not re.search(r"(?s)//|/\*.*\*/", file.read_text())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.encode("utf-8-sig"), "byte-order mark"),
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text.replace('"version": 1,', "").encode(), "“version” is missing"),
    ],
)
def test_installing_again_mends_the_encoding_and_the_version(file, spoil, cause):
    install()
    sound = file.read_text()
    file.write_bytes(spoil(sound))
    [check] = hook_checks()
    assert (check.ok, cause in check.detail) == (False, True)
    install()
    assert json.loads(file.read_bytes().decode()) == json.loads(sound)


def test_a_real_comment_is_no_fault_and_no_secret_is_quoted(file):
    file.write_text(f'// see http://a "b\n/* and "c" */{with_hooks(SAY)}')
    assert "not installed" in hook_checks()[0].detail
    commands = ["x --token secret https://a.test/secret", "x https://secret:secret@a.test"] * 9
    file.write_text(with_hooks(*({"command": command} for command in commands)))
    [check] = hook_checks()
    assert "secret" not in check.detail
    assert check.detail.endswith("; and more.")


@pytest.mark.parametrize("folder", ["*/a", "a/*b*/*", 'it\'s "here"'])
def test_the_path_of_our_folder_cannot_spoil_the_file(file, home, monkeypatch, folder):
    monkeypatch.setenv("LEAP_MONITOR_HOME", f"/{home}/{folder}")
    assert "discards" not in install()
    assert not re.search(r"//|/\*|\*/", file.read_text())
