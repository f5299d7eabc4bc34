"""Functions of lists, sets and maps, and conversions. A member that passes through keeps its site and its origins."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.functions.numbers import equal
from tfsift.configuration.functions.texts import plain_text
from tfsift.configuration.partial import (
    LIST,
    LOOSE,
    MAP,
    NOWHERE,
    OBJECT,
    SET,
    TUPLE,
    InvalidError,
    NotKnownError,
    Origins,
    Value,
    origins_of,
    unknown,
)
from tfsift.configuration.repeats import kept_if_large
from tfsift.values.equality import UNKNOWN


def _outer(*values: Value) -> Origins:
    return NOWHERE.union(*(one.origins for one in values))


def chosen(value: Value, operation: str, *deciders: Value) -> Value:
    """`value`, as the one that `deciders` picked. An unknown value stays known by how it was made."""
    value = value.via(_outer(*deciders))
    return (
        value._replace(operation=operation, inputs=(*deciders, value))
        if value.rest is None and value.data is not UNKNOWN
        else value
    )


def _merge(*maps: Value) -> Value:
    entries: dict[str, Value] = {}
    rest = None
    for one in maps:
        if one.data is UNKNOWN or one.rest is not None:  # it may override any key so far
            entries = {
                key: unknown("merge", [value, one], value.all_origins).placed(value.site)
                for key, value in entries.items()
            }
            rest = (rest or NOWHERE) | (one.origins if one.rest is None else one.rest)
        if isinstance(one.data, dict):
            entries |= {key: value.via(one.origins).placed(one.site) for key, value in one.data.items()}
        elif one.data not in (None, UNKNOWN):
            raise NotKnownError
    if maps and all(one.data is None for one in maps):
        raise NotKnownError
    known = (one for one in maps if one.data is not UNKNOWN)
    return Value(entries, _outer(*known), rest, OBJECT if any(one.kind == OBJECT for one in maps) else "")


def _lookup(table: Value, key: Value, *default: Value) -> Value:
    if not isinstance(table.data, dict) or default[1:]:
        raise NotKnownError
    if table.kind == MAP and len({c.family(one) for one in (*itertools.islice(table.parts, 1), *default)} - {""}) > 1:
        raise NotKnownError  # a default must fit the map's elements even where it is not needed
    if found := table.get(c.text(key)):
        return chosen(found, "lookup", key) if found.data is not UNKNOWN or key.data in table.data else _doubt()
    if not default:
        raise InvalidError
    value = default[0]
    if table.kind != OBJECT and value.data is not None:  # it takes the type of the map's elements
        sample = next((one for one in table.parts if one.data is not None), None)
        if table.kind == MAP and c.family(sample or Value("")) != c.family(value) and (sample or value.data):
            raise NotKnownError
        if table.kind == MAP and sample and isinstance(sample.data, str):
            value = value._replace(data=c.text(value), kind="")
        elif sample is None or type(sample.data) is not type(value.data) or isinstance(value.data, dict | list):
            value = _loosened(value, may_be_number=sample is not None and not isinstance(sample.data, str))
    return chosen(value, "default", table.at(c.text(key)), key)


def _loosened(value: Value, may_be_number: bool) -> Value:
    if may_be_number and isinstance(value.data, str):
        raise NotKnownError
    return c.unified([value], in_doubt=True)[0]


def _doubt() -> Value:
    raise NotKnownError


def _ordered(value: Value) -> list[Value]:
    """The members of what must not be a set."""
    if value.kind == SET:
        raise InvalidError
    return c.items(value)


def _concat(first: Value, *others: Value) -> Value:
    lists = (first, *others)
    members = [one for listed in lists for one in _ordered(listed)]
    if any(listed.kind == TUPLE for listed in lists):
        return Value(members, _outer(*lists), kind=TUPLE)
    is_sure = all(listed.kind == LIST for listed in lists)
    members = c.unified(members, not all(listed.data for listed in lists))
    return Value(members, _outer(*lists), kind=LIST if is_sure else "")


def _flattened(value: Value, seen: list[Value]) -> Iterator[Value]:
    seen.append(value)
    for one in c.items(value):
        if (one.data is UNKNOWN and not one.samples) or one.data is None:
            raise NotKnownError
        yield from _flattened(one, seen) if isinstance(one.data, list) else [one]


def _flatten(value: Value) -> Value:
    seen: list[Value] = []
    members = list(_flattened(value, seen))
    return Value(members, _outer(*seen), kind=TUPLE)


def _texts(value: Value) -> list[Value]:
    return [_to(lambda one: one._replace(data=c.text(one), kind=""))(one) for one in c.items(value)]


def _compact(value: Value) -> Value:
    return Value([one for one in _texts(value) if one.data], value.all_origins, kind=LIST)


def _sort(value: Value) -> Value:
    return Value(sorted(_texts(value), key=c.text), value.all_origins, kind=LIST)


def _distinct(value: Value) -> Value:
    first: dict[str, Value] = {}
    for one in c.unified(c.items(value)):
        if not isinstance(c.exact(one), str | int):
            raise NotKnownError
        first.setdefault(repr(one.data), one)
    return Value(list(first.values()), value.all_origins, kind=LIST)


def _element(value: Value, index: Value) -> Value:
    position = c.whole(index)
    if not isinstance(value.data, list) or position < 0 or value.kind == SET:
        raise NotKnownError
    if not value.data:
        raise InvalidError
    return chosen(value.at(position % len(value.data)), "element", index)


def _slice(value: Value, start: Value, end: Value) -> Value:
    members = _ordered(value)
    if not 0 <= c.whole(start) <= c.whole(end) <= len(members):
        raise InvalidError
    return Value(members[c.whole(start) : c.whole(end)], _outer(value, start, end), kind=value.kind)


def _coalesce(first: Value, *others: Value) -> Value:
    passed: list[Value] = []
    for one in c.unified((first, *others)):
        if one.data is UNKNOWN and not one.samples:
            raise NotKnownError
        if one.data not in (None, ""):
            return chosen(one, "coalesce", *passed)
        passed.append(one)
    raise InvalidError


def _coalescelist(first: Value, *others: Value) -> Value:
    lists = (first, *others)
    if not all(isinstance(one.data, list) and one.kind != SET for one in lists):
        raise NotKnownError
    for count, one in enumerate(lists):
        if one.data:
            return chosen(one, "coalescelist", *lists[:count])
    raise InvalidError


def _one(value: Value) -> Value:
    members = c.items(value)
    if members[1:]:
        raise InvalidError
    return members[0] if members else Value(None, value.origins)


def _length(value: Value) -> Value:
    if isinstance(value.data, str):
        return Value(len(plain_text(value).replace("\r\n", "\n")), value.origins)
    if value.data is UNKNOWN or value.rest is not None or (value.kind == LOOSE and value.data is not None):
        raise NotKnownError
    if not isinstance(value.data, dict | list):
        raise InvalidError
    return Value(len(value.data), value.origins)


@kept_if_large
def _positions(members: list[Value]) -> dict[str, int] | None:
    """Where each text first stands, in a list of nothing but texts."""
    if not all(map(_is_text, members)):
        return None
    return {members[position].data: position for position in reversed(range(len(members)))}


def _is_text(value: Value) -> bool:
    return isinstance(value.data, str) and value.kind != LOOSE


def _contains(value: Value, wanted: Value) -> bool:
    if wanted.data is None or not isinstance(value.data, list):
        raise NotKnownError
    if _is_text(wanted) and (positions := _positions(value.data)):
        return wanted.data in positions
    return any(equal(one, wanted) for one in value.data)


def _index(value: Value, wanted: Value) -> int:
    is_list = isinstance(value.data, list) and value.kind != SET
    if is_list and _is_text(wanted) and wanted.data in (positions := _positions(value.data) or {}):
        return positions[wanted.data]
    for position, one in enumerate(_ordered(value)):
        if one.data is None or wanted.data is None:
            raise NotKnownError
        if equal(one, wanted):
            return position
    raise InvalidError


def _listed(table: Value, members: list[Value]) -> Value:
    return Value(members, table.origins, kind={OBJECT: TUPLE, MAP: LIST}.get(table.kind, ""))


def _zipmap(keys: Value, values: Value) -> Value:
    names, members = c.items(keys), _ordered(values)
    if any(name.data is None for name in names):
        raise NotKnownError
    if len(names) != len(members):
        raise InvalidError
    entries = dict(zip(map(c.text, names), members, strict=True))
    return Value(entries, keys.all_origins | values.origins, kind={TUPLE: OBJECT, LIST: MAP}.get(values.kind, ""))


def _set_operation(combine: Callable[..., set[Any]], most: int = 100) -> Callable[..., Value]:
    def operate(first: Value, *others: Value) -> Value:
        sets = (first, *others)
        members = [one for listed in sets for one in c.items(listed)]
        if not all(isinstance(one.data, str) for one in members) or (most == 2 and len(sets) != 2):
            raise NotKnownError
        kept = combine(*({one.data for one in listed.data} for listed in sets))
        return c.as_set(Value(origins=origins_of(sets)), [one for one in members if one.data in kept])

    return operate


def _setproduct(first: Value, second: Value, *others: Value) -> Value:
    lists = (first, second, *others)
    if any(one.kind not in (TUPLE, LIST) for one in lists):
        raise NotKnownError
    rows = list(itertools.islice(itertools.product(*(c.unified(c.items(one)) for one in lists)), 100_001))
    if len(rows) > 100_000 or not (rows or all(one.is_known for one in lists)):
        raise NotKnownError
    return Value([Value(list(row), kind=TUPLE) for row in rows], _outer(*lists), kind=LIST)


def _chunklist(value: Value, size: Value) -> Value:
    members, step = c.unified(c.items(value)), c.whole(size)
    if step < 1:
        raise NotKnownError
    chunks = [Value(members[at : at + step], kind=LIST) for at in range(0, len(members), step)]
    return Value(chunks, _outer(value, size), kind=LIST)


def _transpose(table: Value) -> dict[str, list[str]]:
    turned: dict[str, list[str]] = {}
    if not table.data and table.kind != OBJECT:  # its members' type may not fit
        raise NotKnownError
    for key, listed in c.entries(table).items():
        if not isinstance(listed.data, list) or not all(map(_is_text, listed.data)):
            raise NotKnownError
        for one in listed.data:
            turned.setdefault(one.data, []).append(key)
    return turned


def _to(convert: Callable[[Value], Value], family: str = LOOSE) -> Callable[[Value], Value]:
    def converted(value: Value) -> Value:
        if value.data is None and value.kind not in ("", family):
            raise NotKnownError
        return value._replace(kind=family) if value.data is None else convert(value)

    return converted


_TOBOOL = _to(lambda value: value._replace(data=c.boolean(value), kind=""))


def _tomap(value: Value) -> Value:
    if not isinstance(value.data, dict):
        raise NotKnownError
    members = c.unified(list(value.parts), value.rest is not None)
    return value._replace(data=dict(zip(value.data, members, strict=True)), kind=MAP)


def _truths(value: Value) -> list[bool]:
    return [bool(_TOBOOL(one).data) for one in c.items(value)]


TABLE: dict[str, Callable[..., Any]] = {
    "alltrue": lambda value: all(_truths(value)),
    "anytrue": lambda value: any(_truths(value)),
    "chunklist": _chunklist,
    "coalesce": _coalesce,
    "coalescelist": _coalescelist,
    "compact": _compact,
    "concat": _concat,
    "contains": _contains,
    "distinct": _distinct,
    "element": _element,
    "flatten": _flatten,
    "index": _index,
    "keys": lambda table: _listed(table, [Value(key, site=one.site) for key, one in c.entries(table).items()]),
    "length": _length,
    "lookup": _lookup,
    "merge": _merge,
    "nonsensitive": lambda value: value,
    "one": _one,
    "reverse": lambda value: Value(c.items(value)[::-1], value.origins, kind=LIST if value.kind == SET else value.kind),
    "sensitive": lambda value: value,
    "setintersection": _set_operation(set.intersection),
    "setproduct": _setproduct,
    "setsubtract": _set_operation(set.difference, most=2),
    "setunion": _set_operation(set.union),
    "slice": _slice,
    "sort": _sort,
    "tobool": _TOBOOL,
    "tolist": _to(lambda value: value._replace(data=c.unified(c.items(value)), kind=LIST), LIST),
    "tomap": _to(_tomap, MAP),
    "tonumber": _to(lambda value: value._replace(data=c.number(value), kind="")),
    "toset": _to(lambda value: c.as_set(value.via(value.all_origins), c.unified(c.items(value))), LIST),
    "tostring": _to(lambda value: value if value.samples else value._replace(data=c.text(value), kind="")),
    "transpose": _transpose,
    "values": lambda table: _listed(table, list(c.entries(table).values())),
    "zipmap": _zipmap,
}
