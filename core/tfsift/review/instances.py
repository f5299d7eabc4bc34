"""An ignore acts on every instance of its block. Finds those for which the marked row is no evidence."""

from collections.abc import Iterator

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.classify.controllers import has_controller
from tfsift.plan.format import ResourceChange
from tfsift.remedies import key_usage
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import IgnorePath
from tfsift.values.paths import Key


def frozen_instances(remedy_context: RemedyContext, ignore: IgnorePath, marked: Change) -> Iterator[str]:
    """The instances that have no such row, and whose own value the ignore would hold still."""
    with_row = {row.address for row in remedy_context.rows(ignore.declared, ignore.steps)}
    for instance in remedy_context.instances(ignore.declared):
        is_quiet = instance.address not in with_row and instance.change.actions != ("delete",)
        if is_quiet and _is_frozen(remedy_context, instance, ignore, marked):
            yield instance.address


def _is_frozen(remedy_context: RemedyContext, instance: ResourceChange, ignore: IgnorePath, marked: Change) -> bool:
    context, steps = remedy_context.context, ignore.steps
    if marked.difference is None:
        return False
    if marked.first_cause is Cause.CONTROLLER:
        return not has_controller(context, instance, marked.difference)
    if marked.difference.config is not None and marked.first_cause is not Cause.VOLATILE:
        return False  # the type's own habit, which any instance that sets the value may show
    if isinstance(key := steps[-1], Key):
        keys, unknown = key_usage.planned_keys(remedy_context, [instance], steps[:-1])
        if key not in keys and not unknown:
            return False
    value = context.argument(instance.address, steps)
    if value is None or value.data is None:
        return False
    return not any(origin.kind == "function" for origin in value.all_origins)
