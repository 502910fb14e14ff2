import pytest

from tests.support.pty_user import enqueue, messages_of


def texts(tag="api"):
    return [message.text for message in messages_of(tag)]


@pytest.fixture
def user(session_user):
    return session_user


def test_discarding_messages_always_asks(user, terminal):
    user.window.prefs.set("confirm_remove", False)
    enqueue("api", "keep me")
    user.wait(lambda: user.model.rows[0].queued)
    user.click("api", "remove")
    dialog = user.dialog()
    assert "1 undelivered message will be discarded" in dialog.detail.text()
    assert dialog.never_again.isHidden()
    dialog.accept()
    user.wait(lambda: user.tags == "" and not texts())
    terminal.wait()


def test_a_message_that_came_while_the_question_was_open_is_not_discarded(user, terminal):
    user.click("api", "remove")
    enqueue("api", "just in")
    user.dialog().accept()
    user.wait(lambda: "undelivered" in user.notice)
    assert (texts(), terminal.process.poll()) == (["just in"], None)
