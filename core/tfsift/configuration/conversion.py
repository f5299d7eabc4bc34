"""Terraform's conversions between types. Each raises InvalidError where Terraform fails, NotKnownError if in doubt."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from tfsift.configuration.value import (
    LIST,
    LOOSE,
    MAP,
    OBJECT,
    SET,
    TUPLE,
    InvalidError,
    NotKnownError,
    Value,
    as_text,
    unknown,
)
from tfsift.values.equality import UNKNOWN


def _known(value: Value) -> Any:
    if value.data is UNKNOWN:
        raise NotKnownError
    return value.data


def text(value: Value) -> str:
    if type(value.data) is str:
        return value.data
    if (data := _known(value)) is None or isinstance(data, dict | list):
        raise InvalidError(value)
    if (found := as_text(data)) is None:
        raise NotKnownError
    return found


def number(value: Value) -> int | Decimal:
    data = _known(value)
    if isinstance(data, str) and re.search(r"[0-9]|^[-+]?[iI]nf", data):
        if not re.fullmatch(r"-?[0-9]{1,50}(\.[0-9]{1,50})?", data) or (data[0] == "-" and not Decimal(data)):
            raise NotKnownError if re.fullmatch(r"[-+0-9._]*([eEpP][-+]?[0-9]+|[iI]nf)?", data) else InvalidError(value)
        data = Decimal(data)
    if type(data) is int:
        return data
    if not isinstance(data, Decimal):
        raise InvalidError(value)
    if abs(data.adjusted()) >= 100:
        raise NotKnownError
    return int(data) if data == int(data) else data


def whole(value: Value) -> int:
    if not isinstance(found := number(value), int):
        raise InvalidError(value)
    return found


def boolean(value: Value) -> bool:
    data = _known(value)
    if isinstance(data, bool) or data in ("true", "false"):
        return data in (True, "true")
    raise NotKnownError if data in ("0", "1") or value.kind == LOOSE else InvalidError(value)


def items(value: Value) -> list[Value]:
    if not isinstance(_known(value), list):
        raise InvalidError(value)
    return [item.via(value.origins).placed(value.site) for item in value.data]


def entries(value: Value) -> dict[str, Value]:
    """A map's or an object's entries, sorted by key."""
    if not isinstance(_known(value), dict):
        raise InvalidError(value)
    if value.rest is not None:
        raise NotKnownError
    return {key: value.data[key].via(value.origins).placed(value.site) for key in sorted(value.data)}


def exact(value: Value) -> Any:
    """The plain value, for an operation that tells 1 from "1"."""
    if not value.is_known or any(part.kind == LOOSE and part.data is not None for part in value.throughout()):
        raise NotKnownError
    return value.plain


def as_set(value: Value, members: list[Value]) -> Value:
    """A set of `members`, which have one type. Terraform's order is known only for strings and numbers."""
    if len(members) > 1:
        keys = [exact(member) for member in members]
        if not (all(isinstance(key, str) for key in keys) or all(type(key) in (int, Decimal) for key in keys)):
            raise NotKnownError
        by_key = dict(zip(keys, members, strict=True))
        members = [by_key[key] for key in sorted(by_key)]
    return value._replace(data=members, kind=SET)


def family(value: Value) -> str:
    """LIST, MAP or LOOSE for a scalar; empty for an unknown value and for a null with no type."""
    if value.data is UNKNOWN or (value.data is None and not value.kind):
        return ""
    if value.data is None:
        return value.kind
    if isinstance(value.data, dict):
        return MAP
    return LIST if isinstance(value.data, list) else LOOSE


def may_clash(*values: Value) -> bool:
    """Whether an empty collection, whose element type is not tracked, might not unify with the others."""
    is_empty = any(value.kind in (LIST, SET, MAP) and value.data in ([], {}) for value in values)
    return is_empty and any(isinstance(part.data, dict | list) for value in values for part in value.parts)


def unified(values: Sequence[Value], in_doubt: bool = False) -> list[Value]:
    """The values in the one type that fits them all. `in_doubt` says that a value of an unknown type is among them."""
    in_doubt |= any(value.data is UNKNOWN or value.kind == LOOSE or value.rest is not None for value in values)
    known = [value for value in values if value.data is not None and value.data is not UNKNOWN]
    if len(families := set(map(family, values)) - {""}) > 1:
        raise NotKnownError
    null_kind = families.pop() if families else ""
    if null_kind in (LIST, MAP) and known:
        # A null beside collections makes Terraform give up on some conversions and not on others.
        changed = _unified_collections(known, in_doubt or len(known) < len(values))
    elif any(isinstance(value.data, str) for value in known):
        changed = [value._replace(data=text(value), kind="") for value in known]
    elif len({isinstance(value.data, bool) for value in known}) > 1:
        raise NotKnownError
    else:
        changed = [value._replace(kind=LOOSE) for value in known] if in_doubt else known
    converted, result = iter(changed), []
    for value in values:
        if value.data is None:
            result.append(value._replace(kind=null_kind))
        elif value.data is UNKNOWN:
            result.append(value)
        else:
            result.append(next(converted))
    return result


def _unified_collections(values: list[Value], in_doubt: bool) -> list[Value]:
    kinds, is_map = {value.kind for value in values}, isinstance(values[0].data, dict)
    if {SET, LIST} <= kinds:
        raise NotKnownError
    shapes = {frozenset(value.data) if is_map else len(value.data) for value in values}
    if kinds <= {TUPLE, OBJECT} and len(shapes) == 1:
        keys = list(values[0].data if is_map else range(len(values[0].data)))
        columns = [unified([value.data[key] for value in values], in_doubt) for key in keys]
        rows = [[column[index] for column in columns] for index in range(len(values))]
        datas = [dict(zip(keys, row, strict=True)) if is_map else row for row in rows]
        kind = values[0].kind
    else:
        in_doubt |= any(not value.data and value.kind not in (TUPLE, OBJECT) for value in values)
        parts = iter(_unified_parts(values, in_doubt or "" in kinds))
        datas = [
            {key: next(parts) for key in value.data} if is_map else [next(parts) for _ in value.data]
            for value in values
        ]
        if "" in kinds:
            kind = ""
        elif is_map:
            kind = MAP
        else:
            kind = SET if SET in kinds else LIST
    if in_doubt and kind in (TUPLE, OBJECT):
        kind = ""
    changed = [value._replace(data=data, kind=kind) for value, data in zip(values, datas, strict=True)]
    if is_map or not (SET in kinds or not kind):
        return changed
    # A tuple becomes a set beside one, so its order stands only if a set would keep it.
    pairs = zip(values, changed, strict=True)
    return [new if old.kind in (LIST, "") or _is_ordered(new) else unknown("unify", [old]) for old, new in pairs]


def _unified_parts(values: list[Value], in_doubt: bool) -> list[Value]:
    parts = [part for value in values for part in value.parts]
    try:
        return unified(parts, in_doubt)
    except NotKnownError:
        if any(value.kind for value in values):
            raise
        return parts  # objects from the plan, whose attributes have types of their own


def _is_ordered(value: Value) -> bool:
    try:
        return bool(as_set(value, value.data).plain == value.plain)
    except NotKnownError:
        return False
