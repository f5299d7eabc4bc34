"""Gives a variable's value its declared type, with the defaults of optional attributes."""

from collections.abc import Callable

from tfsift.configuration import conversion as c
from tfsift.configuration.partial import LIST, LOOSE, MAP, OBJECT, TUPLE, InvalidError, NotKnownError, Value, unknown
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
        return _doubted(value, type)


def _doubted(value: Value, type: e.Expression) -> Value:
    return unknown("".join(type.text.split()), [value]).placed(value.site)


def _converted(value: Value, type: e.Expression, constant: Constant) -> Value:
    if isinstance(type, e.Group):
        return _converted(value, type.inner, constant)
    name = type.name if isinstance(type, e.FunctionCall) else type.text
    inner = type.arguments[0] if isinstance(type, e.FunctionCall) and type.arguments else None
    if name == "any":
        return value
    if value.data is None:
        return value._replace(kind=LOOSE if name in _SCALARS else MAP if name in ("map", "object") else LIST)
    if value.data is UNKNOWN:
        return _doubted(value, type) if "optional" in type.text else value
    if name in _SCALARS:
        return value._replace(data=_SCALARS[name](value), kind="")
    if name == "object" and isinstance(inner, e.Object):
        return _object(value, inner, constant)
    if name == "tuple" and isinstance(inner, e.List) and len(inner.items) == len(c.items(value)):
        pairs = zip(value.data, inner.items, strict=True)
        return value._replace(data=[constrained(one, own, constant) for one, own in pairs], kind=TUPLE)
    if name not in ("list", "set", "map") or not isinstance(value.data, dict if name == "map" else list):
        raise NotKnownError
    parts = [constrained(one, inner, constant) for one in value.parts]
    if inner is None or any(reference.names == ("any",) for reference in inner.references()):
        parts = c.unified(parts, value.rest is not None)
    if name == "map":
        return value._replace(data=dict(zip(value.data, parts, strict=True)), kind=MAP)
    return c.as_set(value, parts) if name == "set" else value._replace(data=parts, kind=LIST)


def _object(value: Value, attributes: e.Object, constant: Constant) -> Value:
    given, data = c.entries(value), {}
    for key, type in attributes.entries:
        name = e.constant_text(key) or ""
        one = given.get(name)
        if isinstance(type, e.FunctionCall) and type.name == "optional" and type.arguments:
            type, *default = type.arguments
            one = one or value.at(name)
            if default and one.data is None:
                chosen = constant(default[0])
                one = chosen._replace(operation="default", inputs=(one, chosen))
            elif default and one.data is UNKNOWN and not one.samples:
                one = unknown("default", [one, constant(default[0])]).placed(one.site)
        if one is None:
            raise InvalidError(value)
        data[name] = constrained(one, type, constant)
    return value._replace(data=data, kind=OBJECT)
