"""Which rows have no reason of their own, and the row that each of them follows from."""

from collections.abc import Iterator

from tfsift.classify.cascades import Cascades
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.followers import without_key
from tfsift.plan.addresses import block_address
from tfsift.plan.format import decode_value
from tfsift.plan.model import live_values
from tfsift.review.review import Review
from tfsift.values.equality import leaves

_PART_OF_ANOTHER_CHANGE = (Cause.DROPPED_BLOCK, Cause.UNEXPLAINED)


def what_rows_follow(review: Review) -> dict[Change, Change]:
    rows, cascades = review.changes, Cascades(review.changes)
    # An edit that may be the row's own counts for more than a cause which is not real.
    follows = {row: cause for row, cause in cascades.causes().items() if not row.edit or cause.verdict is Verdict.REAL}
    resized = {without_key(row.address): row for row in rows if row.cause in (Cause.NEW, Cause.REMOVED)}
    for row in rows:
        leader = None
        if row.cause is Cause.SHIFTED_INDEX:
            leader = resized.get(without_key(row.address))
        elif row.action == "read" and row.cause is Cause.EDIT:
            leader = next((other for other in cascades.followers.get(row.address, ()) if other.hidden), None)
        elif row.action == "read" and row.verdict is not Verdict.NOISE and _follows_noise(row, follows):
            leader = next((user for user in _users_of(cascades, row) if not _follows_noise(user, follows)), None)
        elif row.cause is Cause.OUTPUT:
            leader = next(_real_rows_behind_output(review, row), None)
        elif row.cause in _PART_OF_ANOTHER_CHANGE and not row.edit:
            others = [other for other in review.remedy_context.by_address[row.address] if other.cause is not row.cause]
            leader = max(others, key=lambda other: (other.destroys, other.verdict is Verdict.REAL), default=None)
            leader = leader if leader and leader.verdict is not Verdict.NOISE else None
        if leader:
            follows[row] = leader
    for row in follows:
        visited = {row}
        while (leader := follows[row]) in follows and leader not in visited:
            visited.add(leader)
            follows[row] = follows[leader]
    return {row: leader for row, leader in follows.items() if leader not in follows}


def _follows_noise(row: Change, follows: dict[Change, Change]) -> bool:
    return row in follows and follows[row].verdict is Verdict.NOISE


def _users_of(cascades: Cascades, read: Change) -> Iterator[Change]:
    """The rows that are made from a data source, be it through other data sources."""
    reads, seen = [read], {read}
    while reads:
        for row in cascades.followers.get(reads.pop().address, ()):
            if row.action != "read":
                yield row
            elif row not in seen:
                seen.add(row)
                reads.append(row)


def _real_rows_behind_output(review: Review, output: Change) -> Iterator[Change]:
    value = review.context.value_without_replacements(output.address, ())
    origins = sorted(value.all_origins if value else (), key=str)
    for origin in origins:
        for row in review.remedy_context.by_address.get(origin.name, ()):
            is_changed_value = output.action == "update" and row.steps[:1] == (origin.attribute,)
            if row.verdict is Verdict.REAL and (row.action == "create" or is_changed_value):
                yield row
    # An instance that goes is no longer behind the value, but the old value has what it gave.
    stored = (review.context.plan.document.output_changes or {}).get(output.address.removeprefix("output."))
    before = {leaf for leaf in leaves(stored and decode_value(stored.before)) if isinstance(leaf, str)}
    for block, name in dict.fromkeys((block_address(origin.name), origin.attribute) for origin in origins):
        for resource in review.context.plan.by_block.get(block, ()):
            given = (live_values(resource) or {}).get(name) if resource.change.actions == ("delete",) else None
            if isinstance(given, str) and given in before:
                yield from review.remedy_context.by_address.get(resource.address, ())
