"""Takes the parts of a value that tfsift cannot evaluate from the plan."""

from typing import Any

from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.inferred import InferredValues
from tfsift.configuration.value import Value
from tfsift.remedies.adopt.value_edits import canonical, content_of, stored_as
from tfsift.values.members import pair_members


def planned_parts(source: Value, planned: Any) -> InferredValues:
    """Leaves a part unknown where the plan has more than one reading, and all if the next plan may differ."""
    parts = InferredValues()
    if not source.is_known and not any(origin.kind == "function" for origin in source.all_origins):
        _learn(parts, source, planned, keeps_order=False)
    return parts


def _learn(parts: InferredValues, value: Value, planned: Any, keeps_order: bool) -> None:
    if value.is_known:
        return
    if isinstance(value.data, dict) and isinstance(planned, dict):
        for key, member in value.data.items():
            _learn(parts, member, planned.get(key), keeps_order)
    elif isinstance(value.data, list):
        if isinstance(planned, list) and len(planned) == len(value.data):
            for member, result in zip(value.data, planned, strict=True) if keeps_order else _odd_one(value, planned):
                _learn(parts, member, result, keeps_order)
    elif value.operation == "jsonencode" and (content := content_of(planned)) is not None:
        _learn(parts, value.inputs[0], content, keeps_order=True)
    elif value.operation == TEMPLATE and isinstance(planned, str) and sum(not p.is_known for p in value.inputs) == 1:
        parts.learn_formatted(value, planned)
    elif not isinstance(value.data, dict):
        parts.learn(value, planned)


def _odd_one(members: Value, planned: list[Any]) -> list[tuple[Value, Any]]:
    """The plan may hold a list as a set, so a member is only found as the one that is left over."""
    known = [member.plain for member in members.parts if member.is_known]
    left = pair_members(known, planned, canonical, stored_as).added
    return [(member, planned[left[0]]) for member in members.parts if not member.is_known] if len(left) == 1 else []
