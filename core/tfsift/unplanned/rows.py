"""Makes the rows for drift that an apply leaves."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding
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
from tfsift.unplanned.revisions import is_record_of_revision, new_revisions
from tfsift.unplanned.saved_dangers import lasting_dangers, may_hold_access
from tfsift.unplanned.siblings import Siblings
from tfsift.unplanned.source import not_in_source
from tfsift.values.equality import same
from tfsift.values.members import members_apart
from tfsift.values.paths import Key, value_at


def unplanned(context: Context, rows: Mapping[str, Sequence[Change]]) -> Iterator[Change]:
    """Rows with the action `drift`, whose difference goes from `state` to `live`."""
    plan, siblings = context.plan, Siblings(context.plan)
    drifts = {
        drift.address: drift
        for drift in plan.drift
        if drift.mode != "data" and not drift.deposed and action_of(drift.change) == "update"
    }
    holders = (found for kind, resources in plan.by_type.items() if may_hold_access(kind) for found in resources)
    for address in dict.fromkeys((*drifts, *(resource.address for resource in holders))):
        resource, drift = plan.by_address.get(address), drifts.get(address)
        if resource and action_of(resource.change) in ("no-op", "update"):
            drift = drift if drift and _may_stay(resource, drift) else None
            yield from _of_resource(context, resource, drift, rows.get(address, ()), siblings)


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
    context: Context, resource: ResourceChange, drift: ResourceChange | None, rows: Sequence[Change], siblings: Siblings
) -> Iterator[Change]:
    planned = {row.steps[0] for row in rows if row.steps}
    found = lasting_dangers(context, resource, siblings) if may_hold_access(resource.type) else ()
    lasting = {difference.steps: difference for difference in found if difference.steps[0] not in planned}
    if not (drift or lasting):
        return
    knowledge = context.knowledge(resource.type)
    diff = ResourceDiff(resource, drift, knowledge.shape)
    for rule_input in _left_drift(context, diff, drift, rows, siblings) if drift else ():
        difference = rule_input.difference
        finding = left_by_apply(rule_input, context.is_ignored(resource.address, difference.steps))
        if danger := lasting.pop(difference.steps, None):
            if isinstance(danger.live, list):  # an earlier apply may have saved a part of it
                _, dangerous = members_apart(danger.state, danger.live)
                difference.state = difference.config = members_apart(dangerous, difference.state)[1]
            finding = finding._replace(verdict=Verdict.UNSURE, cause=Cause.GUARDED_DRIFT)
        yield value_row(rule_input, "drift", finding)
    for difference, why in new_revisions(resource, drift) if drift else ():
        finding = Finding(Verdict.UNSURE, Cause.DRIFT, context.secrets.scrub(why))
        yield value_row(RuleInput(context, diff, knowledge, difference), "drift", finding)
    for danger in lasting.values():
        difference = diff.difference(danger.steps, danger.attribute, danger.state, danger.live, danger.config)
        difference.stop_reason = danger.stop_reason
        why = "No resource in this plan sets it, and apply leaves it as it is."
        finding = Finding(Verdict.UNSURE, Cause.GUARDED_DRIFT, why)
        yield value_row(RuleInput(context, diff, knowledge, difference), "drift", finding)


def _left_drift(
    context: Context, diff: ResourceDiff, drift: ResourceChange, rows: Sequence[Change], siblings: Siblings
) -> Iterator[RuleInput]:
    """The drift on record that the plan leaves, less what the configuration accounts for."""
    resource = diff.resource
    knowledge = context.knowledge(resource.type)
    moves = ResourceDiff(drift, None, knowledge.shape).differences()
    planned = {row.steps for row in rows if row.steps}
    above_planned = {steps[:length] for steps in planned for length in range(1, len(steps))}
    moved, after = {move.steps for move in moves}, planned_values(resource)
    for move in moves:
        steps, old, new = move.steps, move.live, move.config
        if steps in above_planned or any(steps[:length] in planned for length in range(1, len(steps) + 1)):
            continue
        if (move.key is None and not (old or new)) or is_record_of_revision(resource.type, str(steps[0])):
            continue
        sources = knowledge.traits(move.attribute).derived_from if move.key is not None else ()
        if any((*steps[:-2], name, steps[-1]) in moved for name in sources):  # `tags_all` after `tags`
            continue
        # As if the configuration asked for what the state had, which is how the rules see drift.
        difference = msgspec.structs.replace(move, state=old, live=new, config=old)
        if not same(value_at(after, steps), new):
            continue
        rule_input = RuleInput(context, diff, knowledge, difference)
        if not rule_input.drifted or _is_bookkeeping(rule_input) or spelling_of(rule_input):
            continue
        if (rest := not_in_source(context, resource.address, difference)) is None:
            continue
        difference.state, difference.live = rest
        if rest := siblings.unexplained(resource, difference):
            difference.state, difference.live = rest
            difference.config = difference.state
            yield rule_input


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
