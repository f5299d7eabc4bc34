"""An edit in the middle of a list that `count` runs over."""

from functools import partial
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import SET, leaf_differences
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.values.equality import agrees
from tfsift.values.paths import Steps, value_at


def _siblings(rule_input: RuleInput, stem: str) -> tuple[list[ResourceChange], bool]:
    """The instances, and whether their number changes."""
    siblings = [
        r for r in rule_input.context.plan.by_block[block_address(rule_input.address)] if r.address.startswith(stem)
    ]
    return siblings, any(sibling.change.actions in (("create",), ("delete",)) for sibling in siblings)


def _holders(siblings: list[ResourceChange], steps: Steps) -> dict[Any, list[ResourceChange]]:
    """Which instance has each live value now."""
    holders: dict[Any, list[ResourceChange]] = {}
    for sibling in siblings:
        if isinstance(value := value_at(live_values(sibling), steps), str):
            holders.setdefault(value, []).append(sibling)
    return holders


def _moves_whole(rule_input: RuleInput, giver: ResourceChange, steps: Steps) -> bool:
    """Where as many instances stay, a setting that takes a neighbour's value is an edit unless the names go along."""
    own, theirs = rule_input.diff.resource, live_values(giver)
    if value_at(planned_values(giver), steps) == value_at(theirs, steps):
        return False
    for at, live, other in leaf_differences(live_values(own), theirs):
        if isinstance(live, str) and isinstance(other, str) and value_at(planned_values(own), at) == live:
            given = rule_input.context.argument(rule_input.address, at)
            # What only the provider gives, such as an ID, stays with the object whichever item that gets.
            if not rule_input.context.declared(rule_input.address) or (given and given.data is not None):
                return False
    return True


def _partners(rule_input: RuleInput) -> tuple[ResourceChange | None, ResourceChange | None]:
    """The instance whose item this one takes over, and the one that takes over its item. Any text may show it."""
    context, stem = rule_input.context, rule_input.address.rpartition("[")[0] + "["
    siblings, is_resized = context.once(("counted", stem), partial(_siblings, rule_input, stem))
    # With no create to stand for it, the row of an item that joins stays an edit.
    following = context.plan.by_address.get(f"{stem}{rule_input.diff.resource.index + 1}]") if is_resized else None
    giver = taker = None
    for difference in rule_input.diff.differences():
        if isinstance(difference.config, str):
            steps = difference.steps
            holders = context.once(("holders", stem, steps), partial(_holders, siblings, steps))
            gives = holders.get(difference.config, [])
            if not giver and len(gives) == 1 and (is_resized or _moves_whole(rule_input, gives[0], steps)):
                giver = gives[0]
            if holders and following and isinstance(difference.live, str):
                now, then = (value_at(read(following), steps) for read in (live_values, planned_values))
                taker = following if then == difference.live != now else taker
    return giver, taker


def shifted_index(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    if not isinstance(rule_input.diff.resource.index, int):
        return None
    giver, taker = rule_input.context.once(("partners", rule_input.address), lambda: _partners(rule_input))
    if giver and agrees(
        difference.config, value_at(live_values(giver), difference.steps), difference.stop_reason == SET
    ):
        why = f"This instance takes over the value of {giver.address}: the list behind `count` has shifted."
    elif taker and agrees(
        value_at(planned_values(taker), difference.steps), difference.live, difference.stop_reason == SET
    ):
        why = "This instance hands its value to the next one: the list behind `count` has shifted."
    else:
        return None
    return Finding(Verdict.UNSURE, Cause.SHIFTED_INDEX, why)
