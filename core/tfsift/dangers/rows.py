"""Finds the dangers of each row of a plan."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import STANDING, Change
from tfsift.classify.context import Context
from tfsift.classify.hiders import hider_for, masks_of
from tfsift.dangers.danger import Danger, Exposure, Harm
from tfsift.dangers.exposures import gained
from tfsift.dangers.fields import as_json, at, texts_at
from tfsift.dangers.losses import holds_data, loss_of_object
from tfsift.dangers.planned import values_after_apply
from tfsift.dangers.policy_formats import document_from_blocks
from tfsift.plan.addresses import block_address
from tfsift.plan.format import ResourceChange, decode_value
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.values.equality import UNKNOWN, leaves
from tfsift.values.paths import Steps

_Found = Iterator[tuple[Change, Danger]]
_MOST_TRIED = 20
"""Each try reads the whole object again."""


class Dangers:
    """The dangers of one plan's rows. Those of an object are worked out when one of its rows is first asked for."""

    def __init__(self, context: Context, rows: Iterable[Change]) -> None:
        self._context = context
        self._objects: dict[tuple[str, str | None, bool], list[Change]] = defaultdict(list)
        for row in rows:
            self._objects[_object_of(row)].append(row)
        self._found: dict[Change, tuple[Danger, ...]] = {}

    def of(self, row: Change) -> tuple[Danger, ...]:
        """Worst first."""
        rows = self._objects.get(_object_of(row), [])
        if rows and rows[0] not in self._found:
            found: dict[Change, dict[Danger, None]] = {other: {} for other in rows}
            for other, danger in self._of_object(rows):
                found[other][danger] = None
            self._found |= {other: tuple(sorted(its, key=lambda danger: danger.rank)) for other, its in found.items()}
        return self._found.get(row, ())

    def _of_object(self, rows: Sequence[Change]) -> _Found:
        resource, action = rows[0].resource, rows[0].action
        if resource is None:
            return
        if resource.mode == "data":
            yield from self._of_late_document(rows[0], resource)
            return
        yield from self._of_destroy(rows, resource)
        opening = [row for row in rows if row.action == "create" or (row.steps and not self._is_harmless(row))]
        if opening and action == "drift":
            yield from self._of_unplanned(opening, resource)
        elif opening:
            yield from self._of_planned(opening, resource, values_after_apply(self._context, resource, rows))

    def _is_harmless(self, row: Change) -> bool:
        assert row.resource and row.difference
        is_tag = self._context.knowledge(row.resource.type).traits(row.difference.attribute).is_entry_map
        return is_tag or (row.cause is Cause.EQUIVALENT and not row.hidden)

    def _of_destroy(self, rows: Sequence[Change], resource: ResourceChange) -> _Found:
        row = next((row for row in rows if row.destroys), None)
        if row is None or "delete" not in (resource.change.actions or ()):
            return
        live, masks = live_values(resource) or {}, masks_of(self._context, resource)
        loss = loss_of_object(resource.type, live, row.action == "replace")
        if loss and (loss.harm is Harm.DATA_LOST or not self._is_made_again(resource)):
            shown = hider_for(self._context, resource.type)(live, masks)
            yield row, loss_of_object(resource.type, shown, row.action == "replace") or loss
        if row.action == "delete" and not self._is_made_again(resource):
            emptied = dict.fromkeys(name for name, value in live.items() if isinstance(value, str) and "Deny" in value)
            lifted = _gained(self._context, resource, live, live | emptied) if emptied else ()
            yield from ((row, exposure.danger) for exposure in lifted)

    def _is_made_again(self, resource: ResourceChange) -> bool:
        """Whether the thing that an object protects goes too, or gets a new object of the same type."""
        targets = texts_at(live_values(resource), *risks().targets[1:])
        if any(target in self._destroyed_names for target in targets):
            return True
        return (resource.type, _target_of(live_values(resource))) in self._created_targets

    def _of_unplanned(self, rows: Sequence[Change], resource: ResourceChange) -> _Found:
        """A row's own values leave out what other resources of the configuration set."""
        live = live_values(resource)
        for row in rows:
            assert row.difference
            old, new = (_with_value(live, row.steps, side) for side in (row.difference.state, row.difference.live))
            yield from ((row, exposure.danger) for exposure in _gained(self._context, resource, old, new))

    def _of_planned(self, rows: Sequence[Change], resource: ResourceChange, planned: Any) -> _Found:
        live = live_values(resource)
        exposures = _gained(self._context, resource, live, planned, self)
        if live is None or any(row.cause is Cause.SHIFTED_INDEX for row in rows):
            exposures = [found for found in exposures if not self._only_moves(resource.type, planned, found.danger)]

        def without(row: Change) -> list[Exposure]:
            assert row.difference
            return _gained(self._context, resource, live, _with_value(planned, row.steps, row.difference.live), self)

        yield from _by_row(rows, exposures, without)
        outside = [row for row in rows if row.steps and row.cause is not Cause.SHIFTED_INDEX]
        drift = self._context.plan.drift_of(resource)
        if not drift:
            outside = [row for row in outside if row.verdict is not Verdict.REAL]
        if outside and live:
            # What apply would undo is a danger until then.
            lasting = [found for found in _gained(self._context, resource, planned, live) if found.danger.is_severe]
            drifted = _gained(self._context, resource, decode_value(drift.change.before), live) if drift else []

            def once_undone(row: Change) -> list[Exposure]:
                assert row.difference
                return _gained(self._context, resource, planned, _with_value(live, row.steps, row.difference.config))

            for row, danger in _by_row(outside, lasting, once_undone):
                if row.verdict is not Verdict.REAL or any(found.danger == danger for found in drifted):
                    text = f"{danger.text}, through a change outside Terraform that apply would undo"
                    yield row, danger._replace(text=text, is_undone_by_apply=True)

    def _only_moves(self, kind: str, planned: Any, danger: Danger) -> bool:
        """Whether an object that the plan removes has the same exposure on the same target."""
        target = _target_of(planned)
        return (kind, target, danger.name) in self._leaving

    @cached_property
    def _leaving(self) -> set[tuple[str, tuple[str, ...], str]]:
        found = set()
        for rows in self._objects.values():
            resource = rows[0].resource
            if resource and any(row.action == "delete" or row.cause is Cause.SHIFTED_INDEX for row in rows):
                live = live_values(resource)
                target = _target_of(live)
                renewed = tuple(UNKNOWN.value if text in self._destroyed_names else text for text in target)
                for exposure in _gained(self._context, resource, None, live) if any(target) else ():
                    found |= {(resource.type, form, exposure.danger.name) for form in (target, renewed)}
        return found

    @cached_property
    def _destroyed_names(self) -> set[str]:
        """What other resources call the destroyed objects by. A setting of a bucket has the bucket's ID too."""
        names: set[str] = set()
        for resource in self._context.plan.resources:
            if "delete" in (resource.change.actions or ()) and not matches(risks().protects, resource.type):
                values = live_values(resource)
                own = set(texts_at(values, "id", "arn", "name"))
                names |= own if holds_data(resource.type, None) else own - set(texts_at(values, *risks().targets[1:]))
        return names

    @cached_property
    def _created(self) -> list[tuple[ResourceChange, Any]]:
        resources = self._context.plan.resources
        return [(found, planned_values(found)) for found in resources if found.change.actions == ("create",)]

    @cached_property
    def _created_targets(self) -> set[tuple[str, tuple[str, ...]]]:
        return {(resource.type, _target_of(values)) for resource, values in self._created}

    @cached_property
    def _new_workloads(self) -> set[str]:
        names: set[str] = set()
        for resource in self._context.plan.resources:
            if "create" in (resource.change.actions or ()) and matches(risks().workloads, resource.type):
                names.add(UNKNOWN.value)
                if resource.change.actions == ("create",):
                    names.update(texts_at(planned_values(resource), "name", "email", "member", "metadata.name"))
        return names

    def is_new_workload(self, principal: str) -> bool:
        return principal in self._new_workloads

    def _of_late_document(self, row: Change, resource: ResourceChange) -> _Found:
        """With no source, a new policy that is read during apply shows only as the blocks of its data source."""
        if not self._context.configuration.has_source and block_address(resource.address) in self._feeding_new:
            document = as_json({"Statement": document_from_blocks(self._shown_blocks(resource))})
            yield from ((row, exposure.danger) for exposure in gained(resource.type, None, {"json": document}))

    def _shown_blocks(self, resource: ResourceChange) -> list[Any]:
        hide = hider_for(self._context, resource.type)
        return at(hide(planned_values(resource), masks_of(self._context, resource)), "statement")

    @cached_property
    def _feeding_new(self) -> set[str]:
        """The data sources that new resources refer to. Any other is only read again, as it was before."""
        found = set()
        for block, resource in {block_address(resource.address): resource for resource, _ in self._created}.items():
            module = block.removesuffix(f"{resource.type}.{resource.name}")
            names = (leaf for leaf in leaves(self._context.plan.expressions(block)) if isinstance(leaf, str))
            found |= {module + block_address(name) for name in names if name.startswith("data.")}
        return found


def dangers_of_rename(context: Context, old: Change, new: Change) -> list[Danger]:
    """What the new object opens that the old one did not."""
    assert old.resource and new.resource
    live, planned = live_values(old.resource), values_after_apply(context, new.resource, [new]) or {}
    planned = {name: (live or {}).get(name) if value is UNKNOWN else value for name, value in planned.items()}
    found = _gained(context, new.resource, live, planned, more_masks=masks_of(context, old.resource))
    return list(dict.fromkeys(exposure.danger for exposure in found))


def _object_of(row: Change) -> tuple[str, str | None, bool]:
    return row.address, row.deposed, row.action == "drift"


def _target_of(values: Any) -> tuple[str, ...]:
    """What a rule, a policy or a setting belongs to."""
    return tuple(",".join(texts_at(values, path)) for path in risks().targets)


def _by_row(
    rows: Sequence[Change], exposures: Iterable[Exposure], without: Callable[[Change], list[Exposure]]
) -> _Found:
    """Gives each danger to a row that it needs. `without` gives the exposures that are left without a row's change."""

    @cache
    def left_without(row: Change) -> set[str]:
        return {exposure.danger.name for exposure in without(row)} if row.steps else set()

    for exposure in exposures:
        near = [row for row in rows if not row.steps or row.steps[0] in exposure.attributes]
        if 1 < len(near) <= _MOST_TRIED:
            near = [row for row in near if exposure.danger.name not in left_without(row)] or near
        if near:
            # On a standing row, a danger that the branch brings would pass `--fail-on danger`.
            yield min(near, key=lambda row: (row.since_base == STANDING, bool(row.follows))), exposure.danger


def _with_value(whole: Any, steps: Steps, value: Any) -> Any:
    if not steps:
        return value
    step = steps[0]
    if isinstance(whole, list) and isinstance(step, int) and step < len(whole):
        return [*whole[:step], _with_value(whole[step], steps[1:], value), *whole[step + 1 :]]
    fields = whole if isinstance(whole, dict) else {}
    return fields | {str(step): _with_value(fields.get(step), steps[1:], value)}


def _gained(
    context: Context,
    resource: ResourceChange,
    old: Any,
    new: Any,
    plan: Dangers | None = None,
    more_masks: Sequence[Any] = (),
) -> list[Exposure]:
    """Compares the real values, and words the result from the masked ones."""
    is_new_workload = plan.is_new_workload if plan else lambda _: False
    if not (found := gained(resource.type, old, new, is_new_workload)):
        return []
    hide, masks = hider_for(context, resource.type), [*masks_of(context, resource), *more_masks]
    shown = gained(resource.type, hide(old, masks), hide(new, masks), is_new_workload)
    visible = {exposure.attributes for exposure in shown}
    for attributes in dict.fromkeys(exposure.attributes for exposure in found if exposure.attributes not in visible):
        worst = min((other.danger for other in found if other.attributes == attributes), key=lambda danger: danger.rank)
        text, title = "opens access in a sensitive value", "Access opened in a sensitive value"
        shown.append(Exposure(Danger(worst.harm, "sensitive", text, text, title, worst.is_severe), attributes))
    return shown
