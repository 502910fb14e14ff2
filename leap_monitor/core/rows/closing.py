"""What a × will do, in words: for its tooltip, and for its question about one row or several."""

from collections import Counter
from collections.abc import Sequence

from leap_monitor.core.errors import LeapError
from leap_monitor.core.rows.row import Row
from leap_monitor.core.text import count, listed, one_line

_MOST_NAMES = 4


def quoted(row: Row, limit: int = 60) -> str:
    return f"“{one_line(row.title, limit)}”"


def question(row: Row, *, untrack: bool) -> str:
    verb = row.abilities.close_verb
    if _only_removes(row, untrack):
        return f"Remove {quoted(row)}?"
    return f"{verb} {quoted(row)} and remove its row?" if untrack else f"{verb} {quoted(row)}?"


def consequences(row: Row, *, untrack: bool) -> list[str]:
    found = []
    if _is_in_mid_turn(row):
        found.append("Its turn is not over.")
    elif _has_task(row):
        found.append("Its background task is still running.")
    if row.undelivered:
        found.append(f"{count(row.undelivered, 'undelivered message')} {_fate(row, untrack)}.")
    if row.tracking and untrack:
        found.append("Its PR will no longer be tracked.")
    elif row.tracking:
        found.append("The row stays, and keeps watching its PR.")
    found += _what_remains(row)
    if _quits(row):
        found.append(f"{row.agent} will quit.")
    return found


def row_stays(row: Row, *, untrack: bool) -> bool:
    has_messages = row.abilities.takes_messages and row.undelivered
    return not untrack and bool(row.tracking or has_messages or row.abilities.ends_with_turn)


def question_for_all(rows: Sequence[Row], *, untrack: bool) -> str:
    """It counts each kind: "Close 2 tabs and end 1 session?"."""
    living = [row.abilities for row in rows if not _only_removes(row, untrack)]
    if not living:
        return f"Remove {count(len(rows), 'row')}?"
    kinds = Counter((each.close_verb.lower(), each.close_noun) for each in living)
    steps = listed([f"{verb} {count(number, noun)}" for (verb, noun), number in kinds.items()])
    removal = f", and remove {count(len(rows), 'row')}" if untrack else ""
    return f"{steps.capitalize()}{removal}?"


def consequences_for_all(rows: Sequence[Row], *, untrack: bool) -> list[str]:
    """Each warning that one of them would have had, with the rows that it is about."""
    found = []
    if busy := [row for row in rows if _is_in_mid_turn(row)]:
        found.append(f"In mid-turn: {names(busy)}.")
    if busy := [row for row in rows if _has_task(row) and not _is_in_mid_turn(row)]:
        found.append(f"A background task is still running: {names(busy)}.")
    for fate in dict.fromkeys(_fate(row, untrack) for row in rows if row.undelivered):
        owners = [row for row in rows if row.undelivered and _fate(row, untrack) == fate]
        messages = count(sum(row.undelivered for row in owners), "undelivered message")
        found.append(f"{messages} {fate}: {names(owners)}.")
    if tracked := [row for row in rows if row.tracking]:
        fate = "no longer" if untrack else "still"
        found.append(f"{count(len(tracked), 'PR')} will {fate} be tracked: {names(tracked)}.")
    if quitting := [row for row in rows if _quits(row)]:
        agents = list(dict.fromkeys(row.agent for row in quitting))
        found.append(f"{listed(agents)} will quit: {names(quitting)}.")
    for sentence in dict.fromkeys(each for row in rows for each in _what_remains(row)):
        about = [row for row in rows if sentence in _what_remains(row)]
        found.append(f"{sentence.removesuffix('.')}: {names(about)}.")
    return found


def refuse_newcomer(row: Row, asked_about: Row) -> None:
    """While a menu or a dialog was open, the tag may have passed to another session."""
    if not row.is_same_session(asked_about):
        raise LeapError("The session has changed in the meantime, so nothing was done to it.")


def may_discard(row: Row, asked_about: Row) -> bool:
    """No more messages than the question has warned of."""
    return bool(asked_about.undelivered) and row.undelivered <= asked_about.undelivered


def names(rows: Sequence[Row]) -> str:
    more = [f"{len(rows) - _MOST_NAMES} more"] if len(rows) > _MOST_NAMES else []
    return listed([*(quoted(row, 30) for row in rows[:_MOST_NAMES]), *more])


def _only_removes(row: Row, untrack: bool) -> bool:
    return row.is_over or (untrack and row.abilities.only_hides)


def _is_in_mid_turn(row: Row) -> bool:
    return row.status.is_active and not row.abilities.only_hides


def _has_task(row: Row) -> bool:
    return row.background and not row.abilities.only_hides


def _quits(row: Row) -> bool:
    return row.abilities.is_wrapped and not row.is_dead


def _fate(row: Row, untrack: bool) -> str:
    kept = row.abilities.takes_messages and not untrack
    again = "resume it" if row.abilities.is_wrapped else "open it again"
    return f"will wait until you {again}" if kept else "will be discarded"


def _what_remains(row: Row) -> list[str]:
    found = [f"{row.agent} keeps the conversation."] if row.crashed and row.conversation else []
    if row.abilities.after_close and not (row.is_dead and row.abilities.only_hides):
        found.append(row.abilities.after_close)
    return found
