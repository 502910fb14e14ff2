import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from leap_monitor.core.queue import Message, MessageState
from leap_monitor.hooked import upkeep
from leap_monitor.hooked.installing import hook_checks, hook_files, standings
from leap_monitor.hooked.mailbox import HookedQueue, Mailbox
from leap_monitor.hooks import launcher, places
from leap_monitor.system.locks import take_lease
from tests.support.hook_install import install_hooks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="runs the POSIX commands")


def fire(key):
    command = launcher.command(key, "Stop")
    subprocess.run(["/bin/sh", "-c", command], input=b'{"session_id": "a"}', check=True, timeout=60)


def backdate(path, days):
    os.utime(path, (then := time.time() - days * 86_400, then))
    return path


def test_doctor_follows_the_hooks_from_missing_to_heard(home):
    def check():
        [found] = hook_checks()
        return found.ok, f"{found.detail} | {found.fix}"

    assert hook_checks() == []
    (home / ".gemini").mkdir()
    assert check()[0] is None
    assert "`leap-monitor install hooks gemini`" in check()[1]
    assert "Restart any Gemini" in install_hooks()
    assert "none has run since the install | Restart any Gemini" in check()[1]
    fire("gemini")
    assert (check()[0], "one last ran" in check()[1]) == (True, True)
    assert "Restart" not in install_hooks()

    path = home / ".gemini/settings.json"
    path.write_text(path.read_text().replace("BeforeAgent", "BeforeTool", 1))
    assert (check()[0], "incomplete" in check()[1]) == (False, True)
    backdate(places.wishes_path("gemini"), 2)
    backdate(places.log_path("gemini.a"), 1)
    install_hooks()
    assert "none has run" in check()[1]
    shutil.rmtree(places.folder())
    assert (check()[0], "they do nothing" in check()[1]) == (False, True)


@pytest.mark.parametrize(
    ("name", "file", "content", "told"),
    [
        ("claude", ".claude/settings.json", '{"disableAllHooks": true}', "disableAllHooks"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}', "enabled"),
        (
            "gemini",
            ".gemini/settings.json",
            '{"hooksConfig": {"disabled": ["leap-monitor"]}}',
            "off",
        ),
        ("gemini", ".gemini/settings.json", "\ufeff{}", "byte-order mark"),
        ("codex", ".codex/config.toml", "", "until you trust them"),
        ("codex", ".codex/config.toml", "[features]\nhooks = false", "hooks = false"),
        ("codex", ".codex/config.toml", "[", "cannot be read"),
        ("codex", ".codex/hooks.json", '{"version": 1}', "the key “version”"),
    ],
)
def test_install_and_doctor_name_what_keeps_them_from_running(home, name, file, content, told):
    (home / file).parent.mkdir()
    (home / file).write_text(content)
    assert told in install_hooks([name])
    [check] = hook_checks()
    assert (check.ok, told in f"{check.detail} {check.fix}") == (False, True)


def test_the_preview_is_what_is_written(home):
    (path := home / ".claude/settings.json").parent.mkdir()
    path.write_text('{\n  "env": {"TOKEN": "secret"},\n  "model": "opus"\n}\n')
    [standing] = standings()
    install_hooks()
    added = [f"+ {line}" for line in path.read_text().splitlines()[2:-1]]
    assert list(standing.changes) == ['-   "model": "opus"', *added]
    assert standings()[0].changes == ()


def test_a_launcher_follows_a_moved_python_and_nothing_else_changes(home, monkeypatch):
    with monkeypatch.context() as old:
        old.setattr(sys, "executable", "/old place/python")
        install_hooks(["claude"])
    [check], [file] = hook_checks(), hook_files(["claude"])
    assert (check.ok, check.detail.endswith("has gone: /old place/python")) == (False, True)
    (wishes := places.wishes_path("claude")).write_text('{"id_field": "older"}')
    before = backdate(wishes, 3).stat().st_mtime_ns, file.path.stat()
    upkeep.keep_up()
    assert (wishes.stat().st_mtime_ns, file.path.stat().st_ino) == (before[0], before[1].st_ino)
    fire("claude")
    assert [check.ok for check in hook_checks()] == [True]
    inode = places.launcher_path("claude").stat().st_ino
    upkeep.keep_up()
    assert places.launcher_path("claude").stat().st_ino == inode
    assert not places.launcher_path("codex").exists()


def test_old_files_go_but_no_undelivered_message():
    def old(path, days):
        path.touch()
        return backdate(path, days)

    def queue(key, state, days):
        file = Mailbox(key).file
        file.update(lambda _: HookedQueue(messages=(Message(id=1, text="a", state=state),)))
        return backdate(file.path, days)

    install_hooks(["claude"])
    waiters = [old(places.queues_dir() / f"claude.{name}.waiter", 31) for name in "ab"]
    (newer := places.queues_dir() / "claude.newer.json").write_text(json.dumps({"version": 9}))
    going = [
        *(waiters[0], old(places.pointer_path("claude", 1), 31)),
        *(queue("claude.a", MessageState.CONFIRMED, 31), old(places.log_path("claude.a"), 91)),
    ]
    staying = [
        *(waiters[1], old(places.pointer_path("claude", 2), 29), backdate(newer, 400)),
        *(queue("claude.b", MessageState.CONFIRMED, 29), old(places.log_path("claude.c"), 89)),
        *(queue(f"claude.{s}", s, 400) for s in MessageState if s is not MessageState.CONFIRMED),
        old(places.log_path("claude.queued"), 400),
    ]
    lease = take_lease(waiters[1])
    upkeep.keep_up()
    os.close(lease)
    assert [path for path in (*going, *staying) if path.exists()] == staying
