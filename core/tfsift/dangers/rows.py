"""What a reviewer must not miss: objects destroyed, access opened, protection switched off."""

import json
from collections.abc import Sequence
from typing import Any

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.hiders import hider_for, masks_of
from tfsift.dangers.danger import Danger, Harm, shortened
from tfsift.dangers.exposures import Exposure, at, gained, in_policy, spelled
from tfsift.plan.addresses import block_address
from tfsift.plan.differences import mask_of
from tfsift.plan.format import ResourceChange, decode_value
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.catalog import matches
from tfsift.providers.risks import risks
from tfsift.values.equality import leaves


def dangers_of(context: Context, rows: Sequence[Change]) -> dict[Change, list[Danger]]:
    """The dangers of each row of one resource, with secrets masked."""
    return {row: list(map(_danger, texts)) for row, texts in _texts(context, rows).items()}


def _danger(text: str) -> Danger:
    harms = {"destroys": Harm.DATA_LOST, "replaces": Harm.DATA_LOST, "switches": Harm.PROTECTION_OFF}
    short = shortened(text)
    return Danger(harms.get(text.split()[0], Harm.ACCESS_WIDENED), text, short, short[0].upper() + short[1:])


def _texts(context: Context, rows: Sequence[Change]) -> dict[Change, list[str]]:
    resource = rows[0].resource
    found: dict[Change, list[str]] = {}
    if resource is None:
        return found
    if destroying := next((row for row in rows if row.destroys), None):
        shown = hider_for(context, resource.type)(live_values(resource), masks_of(context, resource))
        names = at(shown, "name", "bucket", "identifier", "function_name", "display_name", "id")
        name = f" {spelled(names[0])}" if names else ""
        found[destroying] = [
            f"{'destroys' if destroying.action == 'delete' else 'replaces'}{name}{loss_of(destroying)}"
        ]
    if rows[0].action == "read":
        feeding = context.once(("feeds",), lambda: _data_sources_of_new_resources(context))
        if block_address(resource.address) in feeding:
            found[rows[0]] = _in_document_source(context, resource)
    opening = [row for row in rows if row.action == "create" or (row.path and not _is_tag_or_respelling(context, row))]
    if opening:
        for exposure in _new_exposures(context, resource, rows[0].action == "drift"):
            if row := next((row for row in opening if not row.steps or row.steps[0] in exposure.attributes), None):
                found.setdefault(row, []).append(exposure.text)
    for row in opening:
        if not row.steps:
            continue
        for edit in row.hidden:
            old, new = ({str(row.steps[0]): _as_policy(edit.place, value)} for value in (edit.old, edit.new))
            for exposure in _gained(context, resource, old, new, masks_of(context, resource)):
                found.setdefault(row, []).append(exposure.text)
    return {row: list(dict.fromkeys(texts)) for row, texts in found.items()}


def dangers_of_rename(context: Context, old: Change, new: Change) -> list[Danger]:
    """What the new object opens that the old one did not."""
    assert old.resource and new.resource
    masks = [mask_of(old.resource.change.before_sensitive), mask_of(new.resource.change.after_sensitive)]
    found = _gained(context, new.resource, live_values(old.resource), planned_values(new.resource), masks)
    return list(dict.fromkeys(_danger(exposure.text) for exposure in found))


def loss_of(row: Change) -> str:
    return ", with the data in it" if row.resource and matches(risks().holds_data, row.resource.type) else ""


def _data_sources_of_new_resources(context: Context) -> set[str]:
    """The data sources that new resources refer to. Any other is only read again, as it was before."""
    created = {
        block_address(resource.address): resource
        for resource in context.plan.resources
        if resource.change.actions == ("create",)
    }
    found = set()
    for block, resource in created.items():
        module = block.removesuffix(f"{resource.type}.{resource.name}")
        names = (leaf for leaf in leaves(context.plan.expressions(block)) if isinstance(leaf, str))
        found |= {module + block_address(name) for name in names if name.startswith("data.")}
    return found


def _in_document_source(context: Context, resource: ResourceChange) -> list[str]:
    """A policy that is read only during apply shows as the blocks that it is written from."""
    values = hider_for(context, resource.type)(planned_values(resource), [mask_of(resource.change.after_sensitive)])
    statements = [
        {
            "Effect": block.get("effect"),
            "Condition": block.get("condition"),
            "Principal": at(block, "principals.identifiers"),
            "NotPrincipal": at(block, "not_principals.identifiers"),
            "Action": block.get("actions"),
            "NotAction": block.get("not_actions"),
            "Resource": block.get("resources"),
        }
        for block in at(values, "statement")
        if isinstance(block, dict)
    ]
    return list(in_policy(json.dumps({"Statement": statements}, default=spelled)))


def _is_tag_or_respelling(context: Context, row: Change) -> bool:
    assert row.resource and row.difference
    is_tag = context.knowledge(row.resource.type).traits(row.difference.attribute).is_entry_map
    return is_tag or (row.cause is Cause.EQUIVALENT and not row.hidden)


def _as_policy(place: str, value: Any) -> Any:
    """A part of a policy that a hidden edit changes, put back into a policy."""
    fields = [word.partition("[")[0].strip('"]') for word in place.replace('["', ".").split(".")]
    if "Statement" not in fields or value is None:
        return value
    for name in reversed(fields[fields.index("Statement") :]):
        value = {name: value}
    return json.dumps(value, default=spelled)


def _new_exposures(context: Context, resource: ResourceChange, is_drift: bool) -> list[Exposure]:
    drift = context.plan.drift_of(resource) if is_drift else None
    values = (drift or resource).change
    old, new = live_values(drift or resource), decode_value(values.after) if drift else planned_values(resource)
    return _gained(context, resource, old, new, [mask_of(values.before_sensitive), mask_of(values.after_sensitive)])


def _gained(context: Context, resource: ResourceChange, old: Any, new: Any, masks: list[Any]) -> list[Exposure]:
    if not (found := gained(resource.type, old, new)):
        return []
    hide = hider_for(context, resource.type)
    shown = gained(resource.type, hide(old, masks), hide(new, masks))
    masked = {exposure.attributes for exposure in found} - {exposure.attributes for exposure in shown}
    return shown + [Exposure("opens access in a sensitive value", attributes) for attributes in masked]
