"""Finds the secrets of a state file, for when there is no plan to tell them."""

from typing import Any

import msgspec

from tfsift.providers.schemas import Schemas
from tfsift.secrets.collecting import Collected


class _Instance(msgspec.Struct):
    attributes: Any = None
    sensitive_attributes: list[list[dict[str, Any]]] | None = None


class _Resource(msgspec.Struct):
    type: str
    instances: list[_Instance] = []


class _Output(msgspec.Struct):
    value: Any = None
    sensitive: bool = False


class _State(msgspec.Struct):
    resources: list[_Resource] = []
    outputs: dict[str, _Output] = {}


def _value_at(value: Any, path: list[dict[str, Any]]) -> Any:
    """Where a step leads nowhere, as into a set, all that it would have led into."""
    for step in path:
        if isinstance(value, dict) and value.keys() == {"value", "type"}:  # an attribute that takes any type
            value = value["value"]
        key = step["value"]["value"] if step["type"] == "index" else step["value"]
        try:
            value = value[key]
        except (LookupError, TypeError):
            break
    return value["value"] if isinstance(value, dict) and value.keys() == {"value", "type"} else value


def add_state(found: Collected, data: bytes) -> None:
    """Raises msgspec.DecodeError if `data` is no state."""
    state, schemas = msgspec.json.decode(data, type=_State), Schemas()
    for resource in state.resources:
        for instance in resource.instances:
            found.add(instance.attributes)
            found.add_at_paths(instance.attributes, schemas.sensitive_paths(resource.type))
            for path in instance.sensitive_attributes or []:
                found.add_secret(_value_at(instance.attributes, path))
    for name, output in state.outputs.items():
        found.add(output.value, name)
        if output.sensitive:
            found.add_secret(output.value)
