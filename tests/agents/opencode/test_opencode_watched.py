"""A watched OpenCode's chat and status, and what its row is told of that chat."""

import json
import os
import time
from datetime import UTC, datetime

import psutil
import pytest

from leap_monitor.agents.conversation.conversation import Place
from leap_monitor.agents.opencode import AGENT, authors
from leap_monitor.agents.opencode.user_hooks import OpenCodeHooks
from leap_monitor.agents.opencode.watched import WatchedOpenCode
from leap_monitor.agents.watching.process import AgentCommand, AgentProcess
from leap_monitor.core.rows.row import Status
from leap_monitor.hooks import places
from tests.support.hook_install import install_hooks, uninstall_hooks
from tests.support.opencode_store import START, Store, words

FOLDER = "/work/shop"


@pytest.fixture
def store(folder, monkeypatch):
    """This process holds it open, as version 1 does. It stands for one that was typed into."""
    monkeypatch.setattr(authors, "tty_of", lambda pid: None)
    store = Store(folder / ".local/share/opencode/opencode.db")
    yield store
    store.db.close()


def log(store, at, run, said):
    when = datetime.fromtimestamp((START + at) / 1000, UTC).isoformat()
    (store.path.parent / "log").mkdir(exist_ok=True)
    with (store.path.parent / "log/opencode.log").open("a") as file:
        file.write(f"timestamp={when} level=INFO run={run} message={said}\n")


def read(folder):
    command, variables = AgentCommand(AGENT, ("opencode",)), {"HOME": str(folder)}
    process = AgentProcess(psutil.Process(), command, "1", START / 1000, FOLDER, variables)
    (watched := WatchedOpenCode(process)).matcher().assign([watched], set())
    return watched.read(), watched.conversation_id


def call(tool, status, **given):
    return {"type": "tool", "tool": tool, "state": {"status": status, "input": given}}


def test_version_1_has_the_main_session_of_its_own_run(folder, store):
    opened = f'"creating instance" directory={FOLDER}'
    store.chat("ses_own")
    store.chat("ses_other")
    store.session("ses_child", parent_id="ses_own")
    log(store, 2000, "own", opened)
    log(store, 30_000, "other", opened)
    for at, (run, name) in enumerate([("own", "own"), ("own", "child"), ("other", "other")]):
        log(store, 40_000 + at, run, f"loop session.id=ses_{name} step=0")
    assert read(folder)[1] == "ses_own"

    log(store, 3000, "twin", opened)
    found, conversation = read(folder)
    assert (found.status, conversation) == (Status.UNKNOWN, None)
    assert "cannot be told apart" in found.reason


def test_version_1_needs_you_though_its_call_is_dated_after_the_request(folder, store):
    store.chat("ses_a")
    waiting = call("edit", "running")
    waiting["state"]["time"] = {"start": START + 5100}
    store.v1("ses_a", 4000, "assistant", waiting)
    log(store, 2000, "own", f'"creating instance" directory={FOLDER}')
    log(store, 3000, "own", "loop session.id=ses_a step=0")
    assert read(folder)[0].status is Status.RUNNING
    log(store, 5000, "own", r'asking id=per_1 permission=edit patterns="[\"a b.py\"]"')
    assert read(folder)[0].question == "edit: a b.py"


def test_version_2_takes_no_chat_that_an_ended_process_may_have_had(folder, store):
    store.session("ses_a", table="session_v2")
    store.v2("ses_a", 90_000, "user", text="Count them")
    log(store, 500, "own", '"cli starting" args=[]')
    log(store, 20_000, "asker", f'"cli starting" args={json.dumps(json.dumps(["api", "get"]))}')
    assert read(folder)[1] == "ses_a"

    log(store, 30_000, "ended", '"cli starting" args=[]')
    found, conversation = read(folder)
    assert (found.status, conversation) == (Status.UNKNOWN, None)
    assert "Another OpenCode" in found.reason


def test_a_call_with_no_service_to_ask_is_not_running(folder, store):
    store.session("ses_a", table="session_v2")
    store.v2("ses_a", 1000, "user", text="Count them")
    store.v2("ses_a", 2000, "assistant", content=[call("shell", "running", command="ls")])
    assert time.time() > START / 1000 + 10
    found, _ = read(folder)
    assert (found.status, found.hides_dialog) == (Status.UNKNOWN, True)
    assert "cannot see whether it asks" in found.reason


def hear(at, name, **fields):
    with places.log_path("opencode.ses_a").open("a") as file:
        print(json.dumps({"at": (START + at) / 1000, "name": name, "fields": fields}), file=file)


@pytest.fixture
def hooked(store):
    install_hooks(["opencode"])
    store.session("ses_a", table="session_v2")
    store.v2("ses_a", 1000, "user", text="Count them")
    hear(1100, "Prompt", busy=1)


@pytest.mark.parametrize("silenced", ["uninstalled", "missed a prompt"])
def test_hooks_that_have_fallen_silent_vouch_for_no_call(folder, store, hooked, silenced):
    store.v2("ses_a", 2000, "assistant", content=[call("shell", "running", command="ls")])
    assert read(folder)[0].status is Status.RUNNING
    if silenced == "uninstalled":
        uninstall_hooks(["opencode"])
    else:
        store.v2("ses_a", 3000, "user", text="Again")
        store.v2("ses_a", 4000, "assistant", content=[call("shell", "running", command="ls")])
    assert read(folder)[0].hides_dialog


def test_after_a_turn_only_a_background_dialog_counts(folder, store, hooked):
    store.v2("ses_a", 2000, "idle", outcome="succeeded")
    hear(2100, "Dialog", busy=1, dialog="told late")
    assert read(folder)[0].finished
    hear(2200, "TurnEnd", busy=0, outcome="completed", dialog="shell: ls")
    assert read(folder)[0].question == "shell: ls"
    hear(2300, "Dialog", busy=0)
    assert read(folder)[0].finished


def test_an_error_that_is_in_no_message_is_heard(folder, hooked):
    hear(1200, "TurnEnd", busy=0, outcome="failed", error="No such model")
    found, _ = read(folder)
    assert (found.status, found.reason.endswith("No such model")) == (Status.FAILED, True)


def test_only_the_process_that_left_its_pid_is_listening(hooked):
    hooks, listener = OpenCodeHooks(AGENT), places.queues_dir() / "opencode.ses_a.listener"
    assert not hooks.can_wake("opencode.ses_a", "")
    for damaged in ("", "-1", "x", "9" * 30):
        listener.write_text(damaged)
        assert not hooks.can_wake("opencode.ses_a", "")
    listener.write_text(str(os.getpid()))
    assert hooks.can_wake("opencode.ses_a", "")
    os.utime(listener, (0, psutil.Process().create_time() - 60))
    assert not hooks.can_wake("opencode.ses_a", "")


def test_an_earlier_prompt_confirms_no_message(store, hooked):
    hooks, locator = (
        OpenCodeHooks(AGENT),
        {"transcript": str(store.path), "conversation_id": "ses_a"},
    )
    store.v2("ses_a", 3000, "user", text="Go on")
    assert [*hooks.prompts_after(locator, START + 2000)] == ["Go on"]
    assert [*hooks.prompts_after(locator | {"conversation_id": "ses_gone"}, 0)] == []
    assert [*hooks.prompts_after({}, 0)] == []


def test_a_damaged_database_is_named(folder):
    (path := folder / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    path.write_bytes(b"not a database" * 100)
    assert read(folder)[0].reason.startswith("Cannot read OpenCode's database: ")


def test_edits_are_those_that_it_and_its_subagents_completed(folder, store):
    store.session("ses_a", title="New session - 2026-01-01T00:00:00.000Z")
    store.session("ses_child", parent_id="ses_a")
    store.session("ses_other")
    store.v1("ses_a", 1, "user", words("Count them"))
    patch = call("apply_patch", "completed", patchText="*** Update File: b.py\n")
    store.v1("ses_a", 2, "assistant", patch, call("edit", "error", filePath="no"), words("Done"))
    store.v1("ses_child", 3, "assistant", call("write", "completed", filePath="c.py"))
    store.v1("ses_other", 4, "assistant", call("write", "completed", filePath="no"))
    place = Place(AGENT, folder, "ses_a", str(store.path), FOLDER)
    (conversation := place.reader(place)).read(is_busy=False)
    assert sorted(path[-4:] for path in conversation.edited) == ["b.py", "c.py"]
    assert (conversation.title(), conversation.last_reply) == ("Count them", "Done")

    store.db.execute("DELETE FROM session")
    with pytest.raises(OSError, match="does not hold"):
        place.reader.last_turns(place, store.path)
