"""Whether the source already has a live value, as it does after an adopt."""

from typing import Any

from tfsift.classify.context import Context
from tfsift.configuration.value import as_text
from tfsift.plan.differences import Difference
from tfsift.values.documents import read_pair
from tfsift.values.equality import UNKNOWN, is_empty, member_key, same
from tfsift.values.members import members_apart, pair_members


def _lists_texts(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(member, str) for member in value)


def _describes(wanted: Any, live: Any) -> bool:
    """Whether a live value has all that the source sets. The provider fills in a block's other single values."""
    if wanted is UNKNOWN or wanted is None or (is_empty(wanted) and is_empty(live)):
        return True
    if isinstance(wanted, dict) and isinstance(live, dict):
        has_more_members = any(_lists_texts(inner) and wanted.get(name) is None for name, inner in live.items())
        return not has_more_members and all(_describes(inner, live.get(name)) for name, inner in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return len(wanted) == len(live) and not pair_members(wanted, live, member_key, _describes).added
    if documents := read_pair(wanted, live):
        return same(documents[0].content, documents[1].content)
    return as_text(wanted) is not None and as_text(wanted) == as_text(live)


def not_in_source(context: Context, address: str, drift: Difference) -> tuple[Any, Any] | None:
    """The old and the live value, less the members that the source has. None if the source has the whole change."""
    old, live = drift.state, drift.live
    value = context.argument(address, drift.steps)
    wanted = value.plain if value else None
    if wanted is None or wanted is UNKNOWN or (value and value.operation == "blocks" and not wanted):
        return old, live
    if not (isinstance(wanted, list) and isinstance(live, list)):
        return None if _describes(wanted, live) and not _describes(wanted, old) else (old, live)
    removed, added = members_apart(old, live)
    # Where the source describes a member both before and after, it does not set the field that changed.
    candidates = [member for member in wanted if not any(_describes(member, gone) for gone in removed)]
    unchanged = {member_key(member) for member in live} - {member_key(member) for member in added}
    in_order = sorted(live, key=lambda member: member_key(member) not in unchanged)
    foreign = {
        member_key(in_order[index]) for index in pair_members(candidates, in_order, member_key, _describes).added
    }
    if foreign <= unchanged and len(candidates) == len(wanted):
        return None
    return old, [member for member in live if member_key(member) in foreign | unchanged]
