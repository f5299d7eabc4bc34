"""Live values that are not the object's real, lasting value. Adopt must not write them, and an ignore may send them."""

import datetime
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.rules.known_issue import describes
from tfsift.patterns import lazy
from tfsift.plan.differences import leaf_differences
from tfsift.providers.catalog import Controller, matches
from tfsift.providers.risks import risks
from tfsift.values.documents import read_document
from tfsift.values.equality import leaves, same
from tfsift.values.members import members_apart
from tfsift.values.paths import Key, Steps, dotted
from tfsift.values.placeholders import is_placeholder

_TIME = lazy(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?")
_EPOCH = lazy(r"1\d{9}(?:\d{3})?")
_DEADLINE = lazy(r"expir|valid|end|until|not_after|start|effective")


class LeafChange(NamedTuple):
    steps: Steps
    configured: Any
    live: Any


def leaf_changes(configured: Any, live: Any, steps: Steps) -> Iterator[LeafChange]:
    """The innermost differences, also inside JSON text. Members that both lists have are left out."""
    if isinstance(configured, list) and isinstance(live, list) and configured and live:
        configured, live = members_apart(configured, live)
    for at, old, new in leaf_differences(configured, live, steps):
        documents = read_document(old, allow_repeated_keys=True), read_document(new, allow_repeated_keys=True)
        if None in documents:
            yield LeafChange(at, old, new)
        else:
            yield from leaf_changes(*documents, at)


def _changes_of(row: Change) -> Iterator[LeafChange]:
    assert row.difference
    return leaf_changes(row.difference.config, row.difference.live, row.steps)


def has_placeholder(row: Change) -> bool:
    for _, configured, live in _changes_of(row):
        if not isinstance(live, dict | list):
            if is_placeholder(live, configured):
                return True
        elif any(is_placeholder(leaf, None) for leaf in set(leaves(live)).difference(leaves(configured))):
            return True
    return False


def has_drift_on_record(row: Change) -> bool:
    """Whether the object was seen to have another value before. A difference that returns after an apply was not."""
    assert row.difference
    return not same(row.difference.state, row.difference.live) and row.cause is not Cause.PERPETUAL


def has_time_of_change(row: Change) -> bool:
    """Whether a live value is a time that a program wrote, and will write again."""
    return any(_is_written_by_clock(change) for change in _changes_of(row))


def _is_written_by_clock(change: LeafChange) -> bool:
    name = next((step for step in reversed(change.steps) if isinstance(step, str)), "")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name).lower()
    is_bookkeeping = matches(risks().bookkeeping, name) and not _DEADLINE.search(name)
    if (time := _time_in(change.live)) is None:
        return is_bookkeeping and _EPOCH.fullmatch(str(change.live)) is not None
    if time == _time_in(change.configured):
        return False
    # People write whole minutes, or the last second of a day.
    return is_bookkeeping or time.second not in (0, 59)


def _time_in(value: Any) -> datetime.datetime | None:
    if not (isinstance(value, str) and _TIME.fullmatch(value)):
        return None
    try:
        time = datetime.datetime.fromisoformat(value)
    except ValueError:
        return None
    return time.replace(microsecond=0, tzinfo=time.tzinfo or datetime.UTC)


def likely_controller(context: Context, row: Change) -> Controller | None:
    """What the catalog says changes one of the differing values as its job, whether or not this plan shows it."""
    assert row.resource
    knowledge = context.knowledge(row.resource.type)
    for steps, _, _ in _changes_of(row):
        key = steps[-1] if isinstance(steps[-1], Key) else None
        if controller := knowledge.traits(dotted(steps), key).controller:
            return controller
    return None


def harm_of_ignoring(context: Context, row: Change) -> str | None:
    """Terraform sends an ignored attribute's live value along with any other update of the object."""
    if not (row.resource and row.difference):
        return None
    traits = context.knowledge(row.resource.type).traits(row.difference.attribute, row.difference.key)
    for issue in traits.issues:
        if issue.ignore_harm and describes(issue, context, row.address, row.difference):
            return issue.ignore_harm
    if has_placeholder(row):
        return f"The live {row.path} is a placeholder. Once it is ignored, an update may send that as the value."
    return None
