"""Tracked rows: they outlive their tab, and carry what is known of their PR."""

from collections.abc import Mapping, Sequence, Set

from msgspec import Struct
from msgspec.structs import replace

from leap_monitor.core.prs.pr import BranchQuery, NumberQuery
from leap_monitor.core.prs.pr_status import PrStatus
from leap_monitor.core.rows.row import Abilities, Row, Status


class Tracked(Struct, frozen=True, kw_only=True, omit_defaults=True):
    # The last live row, without what changes by the second.
    row: Row
    tracked_at: float = 0
    gone_since: float | None = None
    # The PR, once it is known. Until then, the local branches that the row has been on.
    pinned: NumberQuery | None = None
    branches: dict[str, BranchQuery] = {}


class TrackedRows(Struct, frozen=True):
    by_tag: dict[str, Tracked] = {}


class PrRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What we know of a row's PR. It is kept after an untrack, in case the user tracks again."""

    row_type: str
    status: PrStatus = PrStatus()
    # What the status is about: the PR, and the local branch through which it was found.
    query: NumberQuery | None = None
    branch: str | None = None


class PrRecords(Struct, frozen=True):
    by_tag: dict[str, PrRecord] = {}


def lasting(row: Row) -> Row:
    """The part of a row that is worth a write to disk."""
    return Row(
        tag=row.tag,
        row_type=row.row_type,
        name=row.name,
        owner=row.owner,
        agent=row.agent,
        status=Status.UNKNOWN,
        status_reason="",
        project_path=row.project_path,
        project_name=row.project_name,
        branch=row.branch,
        last_message=row.last_message,
        model=row.model,
        transient=row.transient,
        parent=row.parent,
        chat_id=row.chat_id,
        hook_key=row.hook_key,
        locator=row.locator,
    )


def follow_rows(
    tracked: TrackedRows, live: Sequence[Row], complete: Set[str], now: float
) -> TrackedRows:
    """Keep each tracked tag's last live row, and note when it goes. Never adds a tag."""
    rows = {row.tag: row for row in live}

    def followed(tag: str, entry: Tracked) -> Tracked:
        if row := rows.get(tag):
            if row.stale or not row.is_still_owned_by(entry.row.owner):
                return entry
            return replace(entry, row=lasting(row), gone_since=None)
        if entry.gone_since is None and entry.row.row_type in complete:
            return replace(entry, gone_since=now)
        return entry

    return TrackedRows({tag: followed(tag, entry) for tag, entry in tracked.by_tag.items()})


def prune(
    records: PrRecords, tracked: TrackedRows, live: Sequence[Row], complete: Set[str]
) -> PrRecords:
    wanted = {*tracked.by_tag, *(row.tag for row in live)}
    return PrRecords(
        {
            tag: record
            for tag, record in records.by_tag.items()
            if tag in wanted or record.row_type not in complete
        }
    )


def with_tracked(
    live: Sequence[Row],
    tracked: TrackedRows,
    records: Mapping[str, PrRecord],
    abilities: Mapping[str, Abilities],
) -> tuple[Row, ...]:
    """The live rows and the tracked ones that are not live: one row for each tag."""
    rows = {row.tag: row for row in live}
    for tag, entry in tracked.by_tag.items():
        if tag in rows and rows[tag].has_other_owner(entry.row.owner):
            continue  # It gets a row of its own as soon as the change of owner can be saved.
        status = records[tag].status if tag in records else PrStatus()
        rows[tag] = replace(rows.get(tag) or _absent(entry, abilities), tag=tag, tracking=status)
    return tuple(rows.values())


def _absent(entry: Tracked, by_source: Mapping[str, Abilities]) -> Row:
    abilities = by_source.get(entry.row.row_type, Abilities())
    row = replace(entry.row, abilities=abilities)
    if entry.gone_since is None:
        why = f"{row.agent} could not be read, so it may or may not be open."
        return replace(row, status=Status.UNKNOWN, status_reason=why, stale=why)
    reason = f"{abilities.gone_reason}. The row stays because its PR is tracked."
    return replace(row, status=abilities.gone_status, status_reason=reason, since=entry.gone_since)
