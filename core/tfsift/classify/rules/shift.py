"""An edit in the middle of a list that `count` runs over."""

from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.subject import Subject
from tfsift.plan.addresses import block_address
from tfsift.plan.model import live_values, planned_values
from tfsift.plan.paths import value_at


def _holders(subject: Subject, stem: str) -> dict[Any, list[str]]:
    """Which instance has each live value now."""
    siblings = [r for r in subject.context.plan.by_block[block_address(subject.address)] if r.address.startswith(stem)]
    holders: dict[Any, list[str]] = {}
    if any(sibling.change.actions in (("create",), ("delete",)) for sibling in siblings):
        for sibling in siblings:
            if isinstance(value := value_at(live_values(sibling), subject.difference.steps), str):
                holders.setdefault(value, []).append(sibling.address)
    return holders


def shifted_index(subject: Subject) -> Finding | None:
    difference = subject.difference
    if not isinstance(subject.diff.resource.index, int) or not isinstance(difference.config, str):
        return None
    stem = subject.address.rpartition("[")[0] + "["
    holders = subject.context.once(("holders", stem, difference.steps), lambda: _holders(subject, stem))
    gives = holders.get(difference.config, [])
    if len(gives) == 1:
        why = f"This instance takes over the value of {gives[0]}: the list behind `count` has shifted."
    elif holders and isinstance(difference.live, str) and _passes_on(subject, stem):
        why = "This instance hands its value to the next one: the list behind `count` has shifted."
    else:
        return None
    return Finding(Verdict.UNSURE, Cause.SHIFTED_INDEX, why)


def _passes_on(subject: Subject, stem: str) -> bool:
    following = subject.context.plan.by_address.get(f"{stem}{subject.diff.resource.index + 1}]")
    if following is None:
        return False
    now, then = (value_at(read(following), subject.difference.steps) for read in (live_values, planned_values))
    return bool(then == subject.difference.live and now != then)
