"""Each instance of the block that is split, with its stored, live and configured entries."""

from collections.abc import Iterator
from typing import Any

from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.tree import Declared
from tfsift.errors import RefusedError
from tfsift.plan.addresses import Address, parse_address
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of, live_values, planned_values
from tfsift.providers.recipes import Recipe
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.split.children import Parent
from tfsift.remedies.split.conditions import check_instance
from tfsift.remedies.split.entries import entries_of, is_unset, match
from tfsift.remedies.split.source_entries import SourceEntry
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps, starts_with, value_at


def _staying(remedy_context: RemedyContext, declared: Declared) -> Iterator[tuple[ResourceChange, Address]]:
    for instance in remedy_context.instances(declared):
        if (address := parse_address(instance.address)) and action_of(instance.change) not in ("delete", "forget"):
            yield instance, address


def has_null_values(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> bool:
    """Whether a map has a key whose value is null in some instance. A provider leaves those out of its plan."""
    for instance, address in _staying(remedy_context, declared):
        source, planned = (
            remedy_context.context.evaluator.argument(address, steps),
            value_at(planned_values(instance), steps),
        )
        planned = planned if isinstance(planned, dict) else {}
        written = source.data if source and isinstance(source.data, dict) else {}
        if None in planned.values() or any(
            key not in planned and value.data in (None, UNKNOWN) for key, value in written.items()
        ):
            return True
    return False


def _less_ignored_keys(evaluator: Evaluator, declared: Declared, address: Address, steps: Steps, planned: Any) -> Any:
    """A key that the block ignores is in the planned map though nobody configured it."""
    paths = (entry.steps for entry in declared.declaration.ignores if entry.steps)
    ignored = {path[len(steps)] for path in paths if starts_with(path, steps) and path[len(steps) :]}
    if not ignored:
        return planned
    source = evaluator.argument(address, steps)
    written = {} if source is None or source.data is None else source.data
    if not isinstance(written, dict) or (source and source.rest is not None) or ignored & written.keys():
        raise RefusedError(
            "The block ignores an entry that it may also set.", "Remove that ignore and plan again, then split."
        )
    if not isinstance(planned, dict | None):
        raise RefusedError("The block ignores a part of an entry.", "Remove that ignore and plan again, then split.")
    return {key: value for key, value in (planned or {}).items() if key not in ignored}


def parents_of(
    remedy_context: RemedyContext, declared: Declared, recipe: Recipe, steps: Steps, source_entries: list[SourceEntry]
) -> Iterator[Parent]:
    evaluator, arguments = remedy_context.context.evaluator, frozenset(declared.declaration.block.attributes)
    for instance in remedy_context.instances(declared):
        check_instance(instance, recipe, steps)
    for instance, address in _staying(remedy_context, declared):
        scope = evaluator.scope_of(address)
        assert scope
        values = live_values(instance) or {}
        stored = value_at(live_values(remedy_context.plan.drift_of(instance) or instance), steps)
        live, planned = value_at(values, steps), value_at(planned_values(instance), steps)
        # Where an optional argument comes to nothing, the plan repeats what is live, foreign entries and all.
        if recipe.parent == "omit" and (planned == live or not values):
            unset = is_unset(evaluator, scope, source_entries)
            if (unset and (values or planned is UNKNOWN)) or (unset is None and values and not stored):
                planned = None
        if planned is UNKNOWN:
            raise RefusedError(
                f"The plan does not know the entries of {address} until apply.", "Apply what they wait for, then split."
            )
        planned = _less_ignored_keys(evaluator, declared, address, steps, planned)
        configured = match(recipe, evaluator, instance.address, scope, source_entries, entries_of(recipe, planned))
        yield Parent(address, values, arguments, entries_of(recipe, stored), entries_of(recipe, live), configured)
