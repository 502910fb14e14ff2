"""A real session's queue, in the pane."""

import os

import pytest

from leap_monitor.core.prs.feedback import FailedCheck, Feedback
from leap_monitor.sessions.files import claim, queue_file
from tests.support.pty_user import enqueue, messages_of
from tests.support.rows import ListedForge, found, pr_url


def texts():
    return [message.text for message in messages_of("api")]


@pytest.fixture
def user(session_user):
    return session_user


@pytest.fixture
def pane(user, peek):
    pane = peek(user, "api", "Queue a message…")
    pane.show_page(pane.queue)
    return pane


def write(user, pane, text):
    pane.follow_up.text.setPlainText(text)
    pane.follow_up.button.click()
    user.wait(lambda: not pane.follow_up.text.isReadOnly())


def test_adding_editing_reordering_and_sending(user, pane, terminal):
    page, box = pane.queue, pane.follow_up.text
    for text in ("one", "<b>two</b>", "three"):
        write(user, pane, text)
    user.wait(lambda: page.list.count() == 3 and "3 queued" in user.index("api", "name").data())
    assert page.status.text() == "Held: The agent's status is unknown."

    box.setPlainText("a draft")
    page.list.setCurrentRow(1)
    page.edit_button.click()
    assert (box.toPlainText(), pane.follow_up.button.text()) == ("<b>two</b>", "Save")
    write(user, pane, "second")
    assert box.toPlainText() == "a draft"
    page.list.step(1)
    user.wait(lambda: page.list.currentRow() == 2)
    assert texts() == ["one", "three", "second"]
    page.list.setCurrentRow(0)
    page.remove_button.click()
    page.pause_button.click()
    page.at_questions.click()
    user.wait(lambda: page.pause_button.text() == "Resume" and page.saves.idle)
    assert texts() == ["three", "second"]
    assert queue_file("api").read().value.waits_at_questions
    page.list.setCurrentRow(1)
    page.now_button.click()
    terminal.expect("second")
    enqueue("api", "from a command")
    user.wait(lambda: page.list.count() == 3)


def test_a_draft_does_not_pass_to_the_tags_next_session(user, pane, terminal, leap, tmp_path):
    pane.follow_up.text.setPlainText("delete the legacy client")
    terminal.close()
    user.wait(lambda: user.tags == "")
    # A `leap` that is starting has the tag for a moment before it says whose it is.
    lock = claim("api")
    try:
        user.refreshed(lambda: user.tags == "api" and not user.model.rows[0].owner)
        assert pane.follow_up.text.toPlainText() == "delete the legacy client"
    finally:
        os.close(lock)
    (tmp_path / "infra").mkdir()
    leap("api", tmp_path / "infra")
    user.wait(lambda: user.tags == "api" and user.model.rows[0].project_name == "infra")
    pane.follow_up.button.click()
    user.wait(lambda: pane.queue.list.count() and "is now cat in infra" in pane.queue.status.text())
    assert f"Held: written for cat in {tmp_path.name}" in pane.queue.list.item(0).text()


def test_a_refused_message_stays_in_the_box(user, pane):
    write(user, pane, " \x1b[0m ")
    assert (pane.problem.text(), texts()) == ("The message is empty.", [])
    assert pane.follow_up.text.toPlainText() == " \x1b[0m "


def test_pr_feedback_is_drafted_and_never_queued_by_itself(user, peek):
    monitor = user.window.worker.monitor
    forge = ListedForge(monitor)
    forge.answers[7] = found()
    forge.feedback = lambda query: Feedback((FailedCheck("lint"),))
    monitor.tracking.track(user.model.find("api"), pr_url())
    user.refreshed(lambda: (status := user.model.find("api").tracking) and status.pr)
    pane = peek(user, "api", "Send PR feedback…")
    user.wait(lambda: "> lint" in pane.follow_up.text.toPlainText())
    assert texts() == []


def test_typing_stays_with_an_ended_row_whose_tag_is_taken(user, pane, terminal, leap, tmp_path):
    enqueue("api", "keep")
    terminal.close()
    user.refreshed(lambda: (row := user.model.find("api")) and row.is_dead)
    user.bot.keyClicks(pane.follow_up.text, "delete the ")
    (tmp_path / "infra").mkdir()
    leap("api", tmp_path / "infra")
    user.refreshed(lambda: user.tags == "api" and user.model.rows[0].project_name == "infra")
    user.bot.keyClicks(pane.follow_up.text, "legacy client")
    pane.follow_up.button.click()
    user.wait(lambda: texts() == ["keep", "delete the legacy client"])
    queue = queue_file("api").read().value
    assert all(map(queue.other_owner, queue.messages))


def test_the_pane_of_a_gone_row_leaves_the_next_queue_alone(user, pane, terminal, leap, tmp_path):
    terminal.close()
    user.wait(lambda: user.tags == "" and pane.queue.jobs.idle)
    (tmp_path / "infra").mkdir()
    leap("api", tmp_path / "infra")
    user.refreshed(lambda: "is now cat in infra" in pane.queue.status.text())
    assert not (pane.queue.pause_button.isEnabled() or pane.queue.at_questions.isEnabled())
    enqueue("api", "for infra")
    write(user, pane, "for the gone one")
    user.wait(pane.queue.list.count)
    assert pane.queue.list.count() == 1 and "gone one" in pane.queue.list.item(0).text()
    user.wait(lambda: user.tags == "api" and user.model.rows[0].project_name == "infra")
    user.click("api", "name")
    user.wait(lambda: pane.queue.pause_button.isEnabled() and pane.queue.list.count() == 2)
