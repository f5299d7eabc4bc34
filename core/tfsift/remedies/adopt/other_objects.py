"""Finds the reference to another object, where an argument now points at that one."""

from collections.abc import Iterable, Iterator
from typing import Any

from tfsift.configuration.interpreter import Scope
from tfsift.configuration.value import Origin, Value
from tfsift.hcl.code import key_text
from tfsift.plan.addresses import Address, format_key, parse_address
from tfsift.plan.model import live_values
from tfsift.remedies.adopt.candidates import TraceFrame
from tfsift.remedies.adopt.evaluators import CurrentSource
from tfsift.remedies.cycles import NewReference
from tfsift.values.paths import value_at


def attributes_behind(current: CurrentSource, value: Value) -> list[Origin]:
    """The attributes of objects that a text is, rather than is made from."""
    blocks = (origin for origin in value.origins if origin.is_block and isinstance(value.data, str))
    return [origin for origin in blocks if current.objects.settled(origin.name, origin.attribute).data == value.data]


def reference_to(current: CurrentSource, frame: TraceFrame, like: Iterable[Origin], live: Any) -> NewReference | None:
    """If just one object has `live`, with the type and in the attribute of one of `like`: the reference to that."""
    if not (frame.definition and frame.definition.header[0] != "var" and live and isinstance(live, str)):
        return None
    kinds = {(at.type, origin.attribute) for origin in like if origin.is_block and (at := parse_address(origin.name))}
    found = {match for kind in kinds for match in _objects_with(current, frame.scope, *kind, live)}
    if len(found) != 1:
        return None
    ((address, attribute),) = found
    call, depth = frame.scope.call, len(frame.scope.module)
    if inner := address.module[depth:]:
        header: tuple[str, ...] = ("module", inner[0].name)
        start = f"module.{inner[0].name}{format_key(inner[0].key)}"
        name = _output_of(current, address, attribute, depth, live)
    else:
        header, start, name = (address.mode, address.type, address.name), str(address._replace(module=())), attribute
    if name and key_text(name) == name and header in call.module.declarations:
        reference = NewReference(f"{start}.{name}", call, frame.definition.header, header)
        return None if reference.makes_cycle() else reference
    return None


def _objects_with(
    current: CurrentSource, scope: Scope, type_name: str, attribute: str | None, live: str
) -> Iterator[tuple[Address, str]]:
    """Only a module's own objects, and those of the modules that it calls, are in reach."""
    for address in current.by_type.get(type_name, ()):
        is_in_reach = address.module[: len(scope.module)] == scope.module
        if attribute and is_in_reach and current.objects.planned(str(address), attribute).data == live:
            resource = current.plan.by_address.get(str(address))
            # If the object does not have it yet, another mark may take that change back, and the reference follows.
            if resource is None or value_at(live_values(resource), (attribute,)) == live:
                yield address, attribute


def _output_of(current: CurrentSource, address: Address, attribute: str, depth: int, live: str) -> str | None:
    """The output by which the call at `depth` hands on an attribute."""
    if (call := current.configuration.call(address.calls[: depth + 1])) is None:
        return None
    for output in call.module.declared("output"):
        value = current.value(output.value("value"), Scope(call, address.module[: depth + 1]))
        if value.data == live and any(origin[1:3] == (str(address), attribute) for origin in value.origins):
            return output.block.labels[0]
    return None
