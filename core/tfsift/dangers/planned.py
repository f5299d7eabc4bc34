"""A resource's planned values, with the unknown ones worked out as far as the source and the state allow."""

from collections.abc import Iterator, Sequence
from typing import Any

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.value import Value
from tfsift.dangers.fields import as_json, at
from tfsift.dangers.policy_formats import document_from_blocks
from tfsift.evidence.revision_evaluator import READ
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, has_unknown


def values_after_apply(context: Context, resource: ResourceChange, rows: Sequence[Change]) -> Any:
    """An unknown value with no sign of an edit stands for the same thing as before, such as a replaced role."""
    live, planned = live_values(resource), planned_values(resource)
    if not isinstance(planned, dict):
        return None
    edited = {row.steps[0] for row in rows if row.steps and (row.hidden or row.cause is Cause.EDIT)}
    found = dict(planned)
    for name, value in planned.items():
        if value is UNKNOWN and (name in edited or (live is None and "policy" in name)):
            found[name] = _from_source(context, resource.address, name)
        elif live is not None and name not in edited and has_unknown(value):
            found[name] = _filled(value, live.get(name))
    return found


def _filled(planned: Any, live: Any) -> Any:
    if planned is UNKNOWN:
        return live
    if isinstance(planned, dict) and isinstance(live, dict):
        return {name: _filled(inner, live.get(name)) for name, inner in planned.items()}
    if isinstance(planned, list) and isinstance(live, list) and len(planned) == len(live):
        return list(map(_filled, planned, live))
    return planned


def _from_source(context: Context, address: str, name: str) -> Any:
    value = context.value_without_replacements(address, (name,))
    if value is None or value.data is None:
        return UNKNOWN
    if value.data is not UNKNOWN:
        return value.plain
    statements = list(_statements(value))
    return as_json({"Statement": statements}) if statements else UNKNOWN


def _statements(value: Value) -> Iterator[Any]:
    """Those of a policy that is encoded or read only during apply."""
    if isinstance(value.data, str):
        yield from at(read_document(value.data, allow_repeated_keys=True), "Statement")
    elif value.operation == "jsonencode" and value.inputs:
        yield from at(value.inputs[0].plain, "Statement")
    elif value.operation == READ:
        arguments = value.inputs[0]
        yield from document_from_blocks(arguments.at("statement").plain)
        for name in ("source_policy_documents", "override_policy_documents"):
            for document in arguments.at(name).parts:
                yield from _statements(document)
