"""A tab's queue, with the real installer and hook processes in the simulated Cursor."""

import json
import shlex
import time

import pytest

from leap_monitor.cli.app import run
from leap_monitor.core import queue
from leap_monitor.core.alerts.attention import Attention, WindowFocus
from leap_monitor.core.errors import LeapError
from leap_monitor.core.prefs import Prefs
from leap_monitor.core.queue import Hold, MessageState
from leap_monitor.core.rows.row import Status
from leap_monitor.cursor.source import CursorSource
from leap_monitor.demo.cursor.hooks import EMAIL
from leap_monitor.hooks import places
from leap_monitor.hooks.event_log import events_in
from leap_monitor.service import messages
from leap_monitor.service.monitor import Monitor
from leap_monitor.store import paths
from leap_monitor.system.threads import in_background
from tests.support.hook_install import install_hooks
from tests.support.waiting import eventually

SEVEN = [f"Step {number}\nwith “a second line”" for number in range(7)]


def row_of(cursor, key, monitor=None):
    return (monitor or Monitor([CursorSource()])).find(cursor.tag(key))


def send(cursor, key, *texts):
    row = row_of(cursor, key)
    for text in texts:
        messages.change_queue(row, lambda saved, text=text: queue.add(saved, text))


def states(cursor, key):
    return [each.state for each in messages.queue_reader(row_of(cursor, key)).read().queue.messages]


def busy_chat(cursor, *queued):
    cursor.set_state(key := cursor.add_chat("Busy"), "running", "Begin")
    send(cursor, key, *queued)
    return key


def edit_hooks(cursor, change):
    path = cursor.folder / ".cursor/hooks.json"
    change((document := json.loads(path.read_text()))["hooks"])
    path.write_text(json.dumps(document))


def answering(**answer):
    return {"command": f"echo {shlex.quote(json.dumps(answer))}"}


def test_seven_follow_ups_go_in_order_to_their_own_tab_with_no_monitor(cursor):
    key, other = busy_chat(cursor, *SEVEN), busy_chat(cursor)
    cursor.set_state(other, "idle")
    for _ in range(9):
        cursor.set_state(key, "idle")
    assert cursor.prompts(key) == ["Begin", *SEVEN]
    assert cursor.prompts(other) == ["Begin"]
    assert states(cursor, key) == [MessageState.CONFIRMED] * 7


def test_only_the_last_of_those_turns_alerts(cursor):
    key, monitor, attention = (
        busy_chat(cursor, *SEVEN),
        Monitor([CursorSource()]),
        Attention(time.time),
    )
    alerts = []

    def look():
        attention.see_rows([row := row_of(cursor, key, monitor)])
        attention.see_focus(row.tag, WindowFocus())
        alerts.extend(attention.step(Prefs()).begun)
        return row

    look()
    turns = in_background(lambda: [cursor.set_state(key, "idle") for _ in SEVEN], "turns")
    while not turns.done():
        look()
    turns.result()
    assert (look().status, alerts) == (Status.RUNNING, [])
    last_turn = in_background(lambda: cursor.set_state(key, "idle"), "turn")
    eventually(lambda: look().status is Status.DONE and last_turn.done())
    look()
    assert [alert.title for alert in alerts] == ["Busy is done"]


def test_a_scan_from_before_the_follow_up_began_does_not_show_the_tab_at_rest(cursor):
    key, monitor = busy_chat(cursor), Monitor([CursorSource()])
    cursor.set_state(key, "idle")
    scanned = row_of(cursor, key, monitor)
    send(cursor, key, "Next")
    cursor.set_state(key, "running", "Again")
    [row] = monitor.hooked.join([scanned], frozenset()).rows
    assert row.status is Status.RUNNING


@pytest.mark.parametrize(
    ("outcome", "status", "hold"),
    [("aborted", Status.INTERRUPTED, Hold.INTERRUPTED), ("error", Status.FAILED, Hold.FAILED)],
)
def test_none_goes_after_a_turn_that_broke_off(cursor, outcome, status, hold):
    cursor.break_off(key := busy_chat(cursor, "Next"), outcome)
    row = row_of(cursor, key)
    assert (row.status, row.held, row.queued) == (status, hold, 1)
    assert cursor.prompts(key) == ["Begin"]


def test_a_reply_that_asks_holds_a_queue_that_waits_at_questions(cursor):
    key = busy_chat(cursor, "Next")
    assert run(["queue", cursor.tag(key), "--wait-at-questions"]) == 0
    cursor.set_state(key, "idle", "Shall I go on?")
    assert (cursor.prompts(key), row_of(cursor, key).held) == (["Begin"], Hold.ASKED)


def test_when_another_hooks_follow_up_wins_ours_is_unconfirmed_and_not_sent_again(cursor):
    theirs = answering(followup_message="Run the linter") | {"loop_limit": 1}
    edit_hooks(cursor, lambda hooks: hooks["stop"].append(theirs))
    key = busy_chat(cursor, "Ours")
    cursor.set_state(key, "idle")
    assert states(cursor, key) == [MessageState.UNCONFIRMED]
    cursor.set_state(key, "idle")
    assert cursor.prompts(key) == ["Begin", "Run the linter"]


def test_an_idle_tab_is_not_woken_and_send_says_so(cursor, capsys):
    assert run(["send", cursor.tag("dark-mode"), "Later"]) == 0
    assert "after its next turn" in capsys.readouterr().out
    cursor.set_state("dark-mode", "running", "Now")
    cursor.set_state("dark-mode", "idle")
    assert cursor.prompts("dark-mode")[1:] == ["Now", "Later"]


def test_send_wait_prints_the_reply_to_its_own_message(cursor, capsys):
    key = busy_chat(cursor)
    command = ["send", cursor.tag(key), "Next", "--wait", "--timeout", "20"]
    waiting = in_background(lambda: run(command), "send")
    eventually(lambda: row_of(cursor, key).queued)
    cursor.set_state(key, "idle", "First reply.")
    cursor.set_state(key, "idle", "Second reply.")
    assert (waiting.result(30), capsys.readouterr().out) == (0, "Second reply.\n")


def test_a_closed_tab_keeps_its_messages(cursor):
    cursor.close_tab(key := busy_chat(cursor, "Next"))
    row = row_of(cursor, key)
    assert (row.status, row.name, row.queued) == (Status.TAB_CLOSED, "Busy", 1)
    cursor.open_tab(key)
    cursor.set_state(key, "running", "Again")
    cursor.set_state(key, "idle")
    assert cursor.prompts(key) == ["Begin", "Again", "Next"]


def test_claudes_hooks_count_nothing_twice_and_nothing_private_is_kept(cursor):
    install_hooks(["claude"])
    key = busy_chat(cursor, "Next")
    edited = cursor.edit_file(key, "notes.txt", "SECRET content")
    cursor.set_state(key, "idle", "SECRET reply")
    cursor.set_state(key, "idle")
    assert cursor.prompts(key) == ["Begin", "Next"]
    row = row_of(cursor, key)
    assert list(row.edited) == [str(edited)]
    [log] = places.events_dir().glob("*.jsonl")
    assert [event.name for event in events_in(log.read_bytes())].count("stop") == 2
    assert b"Begin" not in log.read_bytes()
    kept = b"".join(path.read_bytes() for path in paths.data_dir().rglob("*") if path.is_file())
    assert b"SECRET" not in kept
    assert EMAIL.encode() not in kept


def test_a_cloud_chat_refuses_and_says_why(cursor):
    cursor.update_chat("dark-mode", agentLocation={"type": "cloud"})
    with pytest.raises(LeapError, match="cloud agent runs none"):
        send(cursor, "dark-mode", "Next")


@pytest.mark.parametrize(
    "fault",
    [
        {"afterLunch": []},
        {"sessionEnd": [{"command": "true", "loop_limit": 0}]},
        {"sessionEnd": [{"command": "echo a//b"}]},
    ],
)
def test_a_tab_whose_hooks_cursor_discards_refuses_and_says_why(cursor, fault):
    edit_hooks(cursor, lambda hooks: hooks.update(fault))
    cursor.set_state("dark-mode", "running", "Begin")
    cursor.update_chat("dark-mode", lastUpdatedAt=int(time.time() + 60) * 1000)
    with pytest.raises(LeapError, match="No hook has run"):
        send(cursor, "dark-mode", "Next")


@pytest.mark.parametrize(
    ("stop_hooks", "follow_ups"),
    [
        ([answering(followup_message="More")], 5),
        ([answering(followup_message="More") | {"loop_limit": None}, answering()], 7),
        ([answering(followup_message="More"), answering(followup_message="")], 0),
        ([{"command": answering(followup_message="More")["command"] + "; exit 2"}], 0),
        ([{"command": "exec sleep 60", "timeout": 0.1}], 0),
    ],
)
def test_the_simulator_follows_up_by_cursors_rules_even_after_an_abort(
    cursor, stop_hooks, follow_ups
):
    edit_hooks(cursor, lambda hooks: (hooks.clear(), hooks.update(stop=stop_hooks)))
    key = busy_chat(cursor)
    for _ in range(7):
        cursor.break_off(key, "aborted")
    assert cursor.prompts(key) == ["Begin", *["More"] * follow_ups]


def test_the_simulator_runs_claudes_hooks_with_its_own_payloads(cursor):
    seen = cursor.folder / "seen.json"
    settings = {"hooks": {"Stop": [{"hooks": [{"command": f"cat > {shlex.quote(str(seen))}"}]}]}}
    (cursor.folder / ".claude").mkdir()
    (cursor.folder / ".claude/settings.json").write_text(json.dumps(settings))
    cursor.set_state(key := busy_chat(cursor), "idle")
    payload = json.loads(seen.read_text())
    assert (payload["session_id"], payload["user_email"]) == (cursor.chat_id(key), EMAIL)
