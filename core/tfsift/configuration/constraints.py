"""Gives a variable's value its declared type, with the defaults of optional attributes."""

from collections.abc import Callable
from functools import lru_cache

from tfsift.configuration import conversion as c
from tfsift.configuration.value import LIST, LOOSE, MAP, OBJECT, TUPLE, InvalidError, NotKnownError, Value, unknown
from tfsift.hcl import expressions as e
from tfsift.hcl.native import parse_expression
from tfsift.values.equality import UNKNOWN

_SCALARS = {"string": c.text, "number": c.number, "bool": c.boolean}
Constant = Callable[[e.Expression], Value]


def constrained(value: Value, type: e.Expression | None, constant: Constant) -> Value:
    if type is None:
        return value
    if (quoted := e.constant_text(type)) is not None:  # JSON syntax
        type = parse_expression(quoted.encode())
    try:
        return _converted(value, type, constant)
    except (InvalidError, NotKnownError):
        return _unknown_of_type(value, type)


def _unknown_of_type(value: Value, type: e.Expression) -> Value:
    return unknown("".join(type.text.split()), [value]).placed(value.site)


def _converted(value: Value, type: e.Expression, constant: Constant) -> Value:
    if isinstance(type, e.Parenthesized):
        return _converted(value, type.inner, constant)
    name = type.name if isinstance(type, e.FunctionCall) else type.text
    inner = type.arguments[0] if isinstance(type, e.FunctionCall) and type.arguments else None
    if name == "any":
        return value
    if value.data is None:
        return value._replace(kind=LOOSE if name in _SCALARS else MAP if name in ("map", "object") else LIST)
    if value.data is UNKNOWN:
        return _unknown_of_type(value, type) if "optional" in type.text else value
    if name in _SCALARS:
        return value._replace(data=_SCALARS[name](value), kind="")
    if name == "object" and isinstance(inner, e.Object):
        return _object(value, inner, constant)
    if name == "tuple" and isinstance(inner, e.List) and len(inner.items) == len(c.items(value)):
        pairs = zip(value.data, inner.items, strict=True)
        return value._replace(data=[constrained(item, item_type, constant) for item, item_type in pairs], kind=TUPLE)
    if name not in ("list", "set", "map") or not isinstance(value.data, dict if name == "map" else list):
        raise NotKnownError
    parts = [constrained(item, inner, constant) for item in value.parts]
    if inner is None or _has_any(inner):
        parts = c.unified(parts, value.rest is not None)
    if name == "map":
        return value._replace(data=dict(zip(value.data, parts, strict=True)), kind=MAP)
    return c.as_set(value, parts) if name == "set" else value._replace(data=parts, kind=LIST)


@lru_cache(maxsize=1024)
def _has_any(type: e.Expression) -> bool:
    return any(reference.names == ("any",) for reference in type.references())


def _object(value: Value, attributes: e.Object, constant: Constant) -> Value:
    given, data = c.entries(value), {}
    for key, type in attributes.entries:
        name = e.constant_text(key) or ""
        attribute = given.get(name)
        if isinstance(type, e.FunctionCall) and type.name == "optional" and type.arguments:
            type, *default = type.arguments
            attribute = attribute or value.at(name)
            if default and attribute.data is None:
                chosen = constant(default[0])
                attribute = chosen._replace(operation="default", inputs=(attribute, chosen))
            elif default and attribute.data is UNKNOWN and not attribute.samples:
                attribute = unknown("default", [attribute, constant(default[0])]).placed(attribute.site)
        if attribute is None:
            raise InvalidError(value)
        data[name] = constrained(attribute, type, constant)
    return value._replace(data=data, kind=OBJECT)
