"""Changes made outside Terraform that the plan does nothing about."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.drift import left_by_apply
from tfsift.classify.rules.equivalent import spelling_of
from tfsift.classify.verdict import value_row
from tfsift.plan.differences import ResourceDiff, leaf_differences
from tfsift.plan.format import NULL, ResourceChange, decode_attributes, decode_value
from tfsift.plan.model import action_of, planned_values
from tfsift.providers import schemas
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.review.siblings import Siblings
from tfsift.values.equality import same
from tfsift.values.paths import Key, value_at


def unplanned(context: Context, rows: Mapping[str, Sequence[Change]]) -> Iterator[Change]:
    """Rows with the action `drift`, whose difference goes from `state` to `live`."""
    siblings = Siblings(context.plan)
    for drift in context.plan.drift:
        resource = context.plan.by_address.get(drift.address)
        if resource is None or drift.mode == "data" or drift.deposed or action_of(drift.change) != "update":
            continue
        if action_of(resource.change) in ("no-op", "update") and _may_stay(resource, drift):
            yield from _of_resource(context, resource, drift, rows.get(drift.address, ()), siblings)


def _may_stay(resource: ResourceChange, drift: ResourceChange) -> bool:
    """Most drift is undone whole, which is quick to see."""
    if drift.change.before == resource.change.after:
        return False
    sides = [decode_attributes(raw) or {} for raw in (drift.change.before, drift.change.after, resource.change.after)]
    state, live, _ = sides
    moved = (name for name in state | live if state.get(name, NULL) != live.get(name, NULL))
    return any(_stays(*(decode_value(side.get(name, NULL)) for side in sides)) for name in moved)


def _stays(state: Any, live: Any, planned: Any) -> bool:
    if state == live:
        return False
    if isinstance(live, dict) and isinstance(planned, dict):
        old = state if isinstance(state, dict) else {}
        return any(_stays(old.get(key), live.get(key), planned.get(key)) for key in old | live)
    return isinstance(live, list) or live == planned


def _of_resource(
    context: Context, resource: ResourceChange, drift: ResourceChange, rows: Sequence[Change], siblings: Siblings
) -> Iterator[Change]:
    knowledge = context.knowledge(resource.type)
    moves = ResourceDiff(drift, None, knowledge.shape).differences()
    planned = {row.steps for row in rows if row.steps}
    above_planned = {steps[:length] for steps in planned for length in range(1, len(steps))}
    moved = {move.steps for move in moves}
    diff, after = ResourceDiff(resource, drift, knowledge.shape), planned_values(resource)
    for move in moves:
        steps, old, new = move.steps, move.live, move.config
        if steps in above_planned or any(steps[:length] in planned for length in range(1, len(steps) + 1)):
            continue
        if move.key is None and not (old or new):
            continue
        sources = knowledge.traits(move.attribute).derived_from if move.key is not None else ()
        if any((*steps[:-2], name, steps[-1]) in moved for name in sources):  # `tags_all` after `tags`
            continue
        # As if the configuration asked for what the state had, which is how the rules see drift.
        difference = msgspec.structs.replace(move, state=old, live=new, config=old)
        rule_input = RuleInput(context, diff, knowledge, difference)
        if (
            not (rule_input.drifted and same(value_at(after, steps), new))
            or _is_bookkeeping(rule_input)
            or spelling_of(rule_input)
        ):
            continue
        is_ignored = context.is_ignored(resource.address, steps)
        wanted = None if is_ignored or not new else context.argument(resource.address, steps)
        if wanted is not None and same(wanted.plain, new):  # the configuration has caught up
            continue
        if rest := siblings.unexplained(resource, difference):
            difference.state, difference.live = rest
            difference.config = difference.state
            yield value_row(rule_input, "drift", left_by_apply(rule_input, is_ignored))


def _is_bookkeeping(rule_input: RuleInput) -> bool:
    difference, patterns = rule_input.difference, risks().bookkeeping
    shape, names = rule_input.knowledge.shape or {}, difference.attribute.split(".")
    lineage = (".".join(names[:length]) for length in range(1, len(names) + 1))
    if any(schemas.COMPUTED_ONLY in shape.get(path, "") for path in lineage):
        return not rule_input.traits.guard and not rule_input.traits.derived_from
    if rule_input.knowledge.shape is not None and not difference.stop_reason:
        return difference.key is None and matches(patterns, rule_input.name) and not rule_input.guard
    inner = [steps for steps, old, new in leaf_differences(difference.state, difference.live) if old or new]
    fields = (next((s for s in reversed((*difference.steps, *steps)) if isinstance(s, str)), "") for steps in inner)
    return all(not isinstance(name, Key) and matches(patterns, name) for name in fields)
