"""A resource's planned values, with the unknown ones worked out as far as the source and the state allow."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.value import Value
from tfsift.dangers.fields import as_json, at
from tfsift.dangers.grants import grants_of
from tfsift.dangers.policy_formats import document_from_blocks
from tfsift.evidence.revision_evaluator import READ
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, has_unknown

_NAMES = ("account_id", "name", "username", "user_name", "display_name")
"""What a principal is called by. The first that it has counts."""


def values_after_apply(context: Context, resource: ResourceChange, rows: Sequence[Change]) -> Any:
    """An unknown value with no sign of an edit stands for the same thing as before, such as a replaced role."""
    live, planned = live_values(resource), planned_values(resource)
    if not isinstance(planned, dict):
        return None
    edited = {row.steps[0] for row in rows if row.steps and (row.hidden or row.cause is Cause.EDIT)}
    found = dict(planned)
    grants = grants_of(resource.type)
    # Under a new name it has only the policies that other resources attach to it, and those have rows of their own.
    held = {path for grant in grants if grant.needs_what for path in grant.what}
    unfilled = held if held and _names_of(context, resource.address) else set()
    for name, value in planned.items():
        if value is UNKNOWN and (name in edited or (live is None and "policy" in name)):
            found[name] = _from_source(context, resource.address, name)
        elif live is not None and name not in edited and name not in unfilled and has_unknown(value):
            found[name] = _filled(value, live.get(name))
            if any(name in grant.who for grant in grants):
                replaced = (upstream.address for row in rows if row.steps[:1] == (name,) for upstream in row.follows)
                found[name] = _renamed(found[name], [names for at in replaced if (names := _names_of(context, at))])
    return found


def _names_of(context: Context, address: str) -> tuple[str, str] | None:
    """The old and the new name of a principal that gets another."""
    resource = context.plan.by_address.get(address)
    live, planned = (live_values(resource), planned_values(resource)) if resource else (None, None)
    if not (isinstance(live, dict) and isinstance(planned, dict)):
        return None
    name = next((name for name in _NAMES if live.get(name) and isinstance(planned.get(name), str)), None)
    return (str(live[name]), planned[name]) if name and live[name] != planned[name] else None


def _renamed(who: Any, renames: Sequence[tuple[str, str]]) -> Any:
    """The name may be part of an ARN or an email address. An ID that does not have it is not known yet."""
    if isinstance(who, list):
        return [_with_new_names(member, renames) for member in who]
    renamed = _with_new_names(who, renames)
    return UNKNOWN if renames and renamed == who else renamed


def _with_new_names(who: Any, renames: Sequence[tuple[str, str]]) -> Any:
    for old, new in renames if isinstance(who, str) else ():
        if found := re.search(rf"(?:^|(?<=[:/])){re.escape(old)}(?=@|$)", who):
            return who[: found.start()] + new + who[found.end() :]
    return who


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
