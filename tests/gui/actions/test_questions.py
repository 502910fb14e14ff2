"""What the × buttons ask, and what "Don't ask again" silences."""

import pytest
from msgspec.structs import replace

from leap_monitor.core.prefs import Prefs
from leap_monitor.core.rows import questions
from leap_monitor.core.rows.row import Status
from leap_monitor.gui.dialogs.settings_dialog import SettingsDialog
from leap_monitor.gui.table import cells, row_actions
from leap_monitor.sessions.watched.source import WatchedSource
from leap_monitor.store.files import prefs_file
from tests.support.rows import ListedSource, make_row

ROWS = {
    "hide": replace(make_row("w"), abilities=WatchedSource.abilities),
    "tab": make_row("t"),
    "end": make_row("s", row_type="leap_session"),
}


def asked(prefs, untrack):
    return {key for key, row in ROWS.items() if questions.wants_asking(prefs, row, untrack=untrack)}


@pytest.mark.parametrize("untrack", [False, True])
@pytest.mark.parametrize("kind", ROWS)
def test_an_answer_silences_only_its_own_kind(launch, kind, untrack):
    source = ListedSource("a", row_type=ROWS[kind].row_type)
    source.abilities = ROWS[kind].abilities
    user = launch([source])
    user.click("a", "remove" if untrack else "close")
    user.dialog().never_again.click()
    user.dialog().ok_button.click()
    user.wait(lambda: user.tags == "")
    user.settle()
    prefs = prefs_file().read().value
    assert asked(prefs, untrack) == ROWS.keys() - {kind}
    assert asked(prefs, not untrack) >= ROWS.keys() - {kind}


def test_the_first_releases_answers_mean_what_they_did():
    assert asked(Prefs(confirm_close=False), untrack=False) == set()
    assert asked(Prefs(confirm_close=False), untrack=True) == ROWS.keys()
    assert asked(Prefs(confirm_remove=False), untrack=True) == set()
    assert asked(Prefs(confirm_remove=False), untrack=False) == ROWS.keys()


@pytest.mark.parametrize("button", ["close", "remove"])
def test_closing_a_tab_in_mid_turn_always_warns(user, source, button):
    user.window.prefs.set(f"confirm_{button}", False)
    source.change("a", status=Status.RUNNING)
    user.refreshed(lambda: user.model.rows[0].status is Status.RUNNING)
    user.click("a", button)
    assert "Its turn is not over." in user.dialog().detail.text()
    assert user.dialog().never_again.isHidden()
    assert source.calls == []


def test_the_settings_show_each_answer_and_change_only_one(user):
    user.window.prefs.change(lambda old: replace(old, confirm_close=False, confirm_remove=False))
    dialog = SettingsDialog(user.window, user.window.prefs)
    boxes = [dialog.controls[name] for name in questions.SETTINGS]
    assert [box.isChecked() for box in boxes] == [False] * 4
    dialog.controls["confirm_close"].click()
    assert [box.isChecked() for box in boxes] == [False, True, False, False]
    assert asked(user.window.prefs.value, untrack=False) == {"tab"}
    user.settle()


def test_a_crashed_row_shows_its_cause_and_offers_to_resume(user, source):
    source.change("a", status=Status.FAILED, status_reason="Cursor was killed", crashed=True)
    user.refreshed(lambda: user.model.rows[0].crashed)
    menu, items = user.menu_for("a")
    menu.close()
    row = user.model.rows[0]
    assert {"Resume", "Mark as seen", "Remove row"} <= items.keys()
    assert not row_actions.CLOSE.when(row)
    assert cells.message(row, 0)[0][0].text == cells.name_and_detail(row, 0)[1][0].text
    assert cells.message(row, 0)[0][0].text == "Killed"


@pytest.mark.parametrize("keys", [["Del"], ["Ctrl+A", "Del"]], ids=["one row", "several"])
@pytest.mark.parametrize("owner", ["shop", "infra", None], ids=["same", "another", "starting"])
def test_a_yes_ends_only_the_session_that_was_asked_about(launch, keys, owner):
    sessions = ListedSource("a", "b", row_type="leap_session")
    sessions.change("a", owner="shop")
    user = launch([sessions])
    user.click("a", "name")
    user.keys(*keys)
    sessions.change("a", owner=owner)
    user.refreshed(lambda: user.model.find("a").owner == owner)
    user.dialog().accept()
    user.settle()
    user.refreshed(lambda: bool(user.model.find("b")) != ("Ctrl+A" in keys))
    assert (("close", "a") in sessions.calls) == (owner == "shop")
    assert (("close", "b") in sessions.calls) == ("Ctrl+A" in keys)
    assert ("The session has changed" in user.notice) == (owner != "shop")
