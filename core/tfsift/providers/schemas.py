"""What the plan cannot tell: whether an array is a set or a list, and whether a dictionary is a map or an object.

A shape maps a resource type's dotted attribute paths to flags. Plain arguments are left out.
"""

import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from tfsift.providers.access import describes_access
from tfsift.providers.catalog import provider_of

SET, LIST, MAP, OBJECT, DYNAMIC = "s", "l", "m", "b", "d"
COMPUTED_ONLY, OPTIONAL_COMPUTED, SENSITIVE = "c", "o", "x"
REQUIRED = "r"
"""Only on the strings of nested blocks, which a new block must have even if they are empty."""
ACCESS = "a"
"""The schema's description of an argument says that it controls access."""
Shape = dict[str, str]

# WAF and dashboard types nest tens of thousands of blocks. Paths past this are treated as having no schema.
_MOST_PATHS = 600
_KINDS = {"set": SET, "list": LIST, "tuple": LIST, "map": MAP, "object": OBJECT, "single": OBJECT, "group": OBJECT}


class Table(Struct):
    """One provider's bundled shapes, stored as `tables/<provider>.json.gz`."""

    version: str = ""
    types: dict[str, Raw] = {}


@cache
def bundled_table(provider: str) -> Table:
    file = Path(__file__).parent / "tables" / f"{provider}.json.gz"
    if not (provider.isidentifier() and file.is_file()):
        return Table()
    return msgspec.json.decode(zlib.decompress(file.read_bytes(), wbits=31), type=Table)


class Schemas:
    """The project's own shapes where it has them, otherwise the bundled ones."""

    def __init__(self, project_shapes: Mapping[str, Raw] | None = None) -> None:
        self._project_shapes = project_shapes or {}
        self._shapes: dict[str, Shape | None] = {}

    def shape(self, resource_type: str) -> Shape | None:
        if resource_type not in self._shapes:
            raw = self._project_shapes.get(resource_type) or bundled_table(provider_of(resource_type)).types.get(
                resource_type
            )
            self._shapes[resource_type] = None if raw is None else msgspec.json.decode(raw, type=Shape)
        return self._shapes[resource_type]

    def sensitive_paths(self, resource_type: str) -> frozenset[str]:
        return frozenset(path for path, flags in (self.shape(resource_type) or {}).items() if SENSITIVE in flags)


class _ProviderSchema(Struct):
    resource_schemas: dict[str, Raw] = {}


class _SchemaDocument(Struct):
    provider_schemas: dict[str, _ProviderSchema] = {}


def shapes_from_schema(schema_json: bytes) -> dict[str, Shape]:
    """Each resource type's shape, from the output of `providers schema -json`."""
    providers = msgspec.json.decode(schema_json, type=_SchemaDocument).provider_schemas.values()
    return {
        name: _shape(msgspec.json.decode(raw)["block"])
        for provider in providers
        for name, raw in provider.resource_schemas.items()
    }


def _shape(block: dict[str, Any]) -> Shape:
    shape: Shape = {}
    queue = deque([("", block, False)])
    required = []
    while queue and len(shape) < _MOST_PATHS:
        prefix, body, opaque = queue.popleft()
        for name, attribute in body.get("attributes", {}).items():
            if prefix and attribute.get("required") and attribute.get("type") == "string":
                required.append(prefix + name)
        for name, flags, inner in _members(body):
            # No path leads into a set or a map's value, so only secrets and access matter there.
            kept = "".join(flag for flag in flags if not opaque or flag in (SENSITIVE, ACCESS))
            if kept:
                shape[prefix + name] = kept
            if inner:
                queue.append((f"{prefix}{name}.", inner, opaque or SET in flags or MAP in flags))
    return shape | {path: shape.get(path, "") + REQUIRED for path in required}


def _members(body: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any] | None]]:
    for name, attribute in body.get("attributes", {}).items():
        if nested := attribute.get("nested_type"):
            flags, inner = _KINDS[nested["nesting_mode"]], nested
        else:
            flags, inner = _type(attribute.get("type"))
        if attribute.get("computed"):
            flags += OPTIONAL_COMPUTED if attribute.get("optional") else COMPUTED_ONLY
        if attribute.get("sensitive"):
            flags += SENSITIVE
        elif COMPUTED_ONLY not in flags and describes_access(attribute.get("description") or ""):
            flags += ACCESS
        yield name, flags, inner
    for name, nested in body.get("block_types", {}).items():
        yield name, _KINDS[nested["nesting_mode"]], nested.get("block")


def _type(declared: Any) -> tuple[str, dict[str, Any] | None]:
    if not isinstance(declared, list):
        return DYNAMIC if declared == "dynamic" else "", None
    kind, element = declared[:2]
    if kind == "object":
        return OBJECT, {"attributes": {name: {"type": field} for name, field in element.items()}}
    holds_objects = kind != "tuple" and isinstance(element, list) and element[0] == "object"
    return _KINDS[kind], _type(element)[1] if holds_objects else None
