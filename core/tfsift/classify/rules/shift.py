"""An edit in the middle of a list that `count` runs over."""

from functools import partial
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.subject import Subject, agrees
from tfsift.plan.addresses import block_address
from tfsift.plan.diff import SET
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.plan.paths import Steps, value_at


def _holders(subject: Subject, stem: str, steps: Steps) -> dict[Any, list[ResourceChange]]:
    """Which instance has each live value now."""
    siblings = [r for r in subject.context.plan.by_block[block_address(subject.address)] if r.address.startswith(stem)]
    holders: dict[Any, list[ResourceChange]] = {}
    if any(sibling.change.actions in (("create",), ("delete",)) for sibling in siblings):
        for sibling in siblings:
            if isinstance(value := value_at(live_values(sibling), steps), str):
                holders.setdefault(value, []).append(sibling)
    return holders


def _partners(subject: Subject) -> tuple[ResourceChange | None, ResourceChange | None]:
    """The instance whose item this one takes over, and the one that takes over its item. Any text may show it."""
    context, stem = subject.context, subject.address.rpartition("[")[0] + "["
    following = context.plan.by_address.get(f"{stem}{subject.diff.resource.index + 1}]")
    giver = taker = None
    for difference in subject.diff.differences():
        if isinstance(difference.config, str):
            steps = difference.steps
            holders = context.once(("holders", stem, steps), partial(_holders, subject, stem, steps))
            if len(gives := holders.get(difference.config, [])) == 1:
                giver = giver or gives[0]
            if holders and following and isinstance(difference.live, str):
                now, then = (value_at(read(following), steps) for read in (live_values, planned_values))
                taker = following if then == difference.live != now else taker
    return giver, taker


def shifted_index(subject: Subject) -> Finding | None:
    difference = subject.difference
    if not isinstance(subject.diff.resource.index, int):
        return None
    giver, taker = subject.context.once(("partners", subject.address), lambda: _partners(subject))
    if giver and agrees(difference.config, value_at(live_values(giver), difference.steps), difference.cut == SET):
        why = f"This instance takes over the value of {giver.address}: the list behind `count` has shifted."
    elif taker and agrees(value_at(planned_values(taker), difference.steps), difference.live, difference.cut == SET):
        why = "This instance hands its value to the next one: the list behind `count` has shifted."
    else:
        return None
    return Finding(Verdict.UNSURE, Cause.SHIFTED_INDEX, why)
