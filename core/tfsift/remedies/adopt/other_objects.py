"""Finds the reference to another object, where an argument now points at that one."""

from collections.abc import Iterator
from typing import Any

from tfsift.configuration.interpreter import Scope
from tfsift.configuration.tree import Call
from tfsift.configuration.value import Origin, Value
from tfsift.hcl.code import key_text
from tfsift.plan.addresses import Address, format_key, parse_address
from tfsift.remedies.adopt.candidates import TraceFrame
from tfsift.remedies.adopt.evaluators import CurrentSource


def reference_to(current: CurrentSource, frame: TraceFrame, old: Value, live: Any) -> str | None:
    """If `old` is an object's attribute, and just one other object of its type has `live` there: the code for that."""
    if not (frame.definition and live and isinstance(live, str) and isinstance(old.data, str)):
        return None
    found = {match for origin in old.origins for match in _objects_with(current, frame.scope, origin, old.data, live)}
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
        return None if _depends_on(call, header, frame.definition.header) else f"{start}.{name}"
    return None


def _objects_with(
    current: CurrentSource, scope: Scope, origin: Origin, old: str, live: str
) -> Iterator[tuple[Address, str]]:
    """Only a module's own objects, and those of the modules that it calls, are in reach."""
    like = parse_address(origin.name) if origin.is_block else None
    if like and origin.attribute and current.attribute(like, origin.attribute).data == old:
        for address in current.by_type.get(like.type, ()):
            is_in_reach = address.module[: len(scope.module)] == scope.module
            if is_in_reach and current.objects.planned(str(address), origin.attribute).data == live:
                yield address, origin.attribute


def _output_of(current: CurrentSource, address: Address, attribute: str, depth: int, live: str) -> str | None:
    """The output by which the call at `depth` hands on an attribute."""
    if (call := current.configuration.call(address.calls[: depth + 1])) is None:
        return None
    for output in call.module.declared("output"):
        value = current.value(output.value("value"), Scope(call, address.module[: depth + 1]))
        if value.data == live and any(origin[1:3] == (str(address), attribute) for origin in value.origins):
            return output.block.labels[0]
    return None


def _depends_on(call: Call, header: tuple[str, ...], edited: tuple[str, ...]) -> bool:
    """Whether a block may depend on the edited one of its module, so that a reference to it would make a cycle."""
    waiting, seen = [(call, header)], set()
    while waiting:
        at, name = waiting.pop()
        if (at, name) in seen:
            continue
        seen.add((at, name))
        is_own_call = name[0] == "module" and call.names[: len(at.names) + 1] == (*at.names, *name[1:])
        if is_own_call or (at is call and name == edited):
            return True
        waiting += _used_by(at, name)
    return False


def _used_by(call: Call, header: tuple[str, ...]) -> list[tuple[Call, tuple[str, ...]]]:
    references = []
    if header[0] == "var" and call.parent and call.declaration:
        given, call = call.declaration.value(header[1]), call.parent
        references = list(given.references()) if given else []
    elif header[0] == "local" and (local := call.module.local(header[1])):
        references = list(local.references())
    elif declaration := call.module.declarations.get(header):
        references = [use.reference for layer in declaration.layers for use in call.module.references.in_block(layer)]
    return [(call, _header(reference.names)) for reference in references if len(reference.names) > 1]


def _header(names: tuple[str, ...]) -> tuple[str, ...]:
    if names[0] in ("var", "local", "module"):
        return names[:2]
    return names[:3] if names[0] in ("data", "ephemeral") else ("resource", *names[:2])
