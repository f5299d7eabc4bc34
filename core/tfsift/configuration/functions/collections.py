"""Functions of lists, sets and maps, and conversions. A member that passes through keeps its site and its origins."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.caching import cached_if_large
from tfsift.configuration.functions.numbers import equal
from tfsift.configuration.functions.texts import plain_text
from tfsift.configuration.value import (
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
from tfsift.values.equality import UNKNOWN


def _top_origins(*values: Value) -> Origins:
    return NOWHERE.union(*(value.origins for value in values))


def chosen(value: Value, operation: str, *deciders: Value) -> Value:
    """Marks `value` as selected by `deciders`, such as a condition or a key.

    An unknown value keeps its own operation and inputs, which identify it.
    """
    value = value.via(_top_origins(*deciders))
    return value.made_by(operation, (*deciders, value)) if value.rest is None and value.data is not UNKNOWN else value


def _merge(*maps: Value) -> Value:
    entries: dict[str, Value] = {}
    rest = None
    for argument in maps:
        if argument.data is UNKNOWN or argument.rest is not None:  # it may override any key so far
            entries = {
                key: unknown("merge", [value, argument], value.all_origins).placed(value.site)
                for key, value in entries.items()
            }
            rest = (rest or NOWHERE) | (argument.origins if argument.rest is None else argument.rest)
        if isinstance(argument.data, dict):
            entries |= {key: value.via(argument.origins).placed(argument.site) for key, value in argument.data.items()}
        elif argument.data not in (None, UNKNOWN):
            raise NotKnownError
    if maps and all(argument.data is None for argument in maps):
        raise NotKnownError
    known = (argument for argument in maps if argument.data is not UNKNOWN)
    return Value(
        entries, _top_origins(*known), rest, OBJECT if any(argument.kind == OBJECT for argument in maps) else ""
    )


def _lookup(table: Value, key: Value, *default: Value) -> Value:
    if not isinstance(table.data, dict) or default[1:]:
        raise NotKnownError
    if (
        table.kind == MAP
        and len({c.family(member) for member in (*itertools.islice(table.parts, 1), *default)} - {""}) > 1
    ):
        raise NotKnownError  # a default must fit the map's elements even where it is not needed
    if found := table.get(c.text(key)):
        if found.data is UNKNOWN and key.data not in table.data:
            raise NotKnownError
        return chosen(found, "lookup", key)
    if not default:
        raise InvalidError
    value = default[0]
    if table.kind != OBJECT and value.data is not None:  # it takes the type of the map's elements
        sample = next((member for member in table.parts if member.data is not None), None)
        if table.kind == MAP and c.family(sample or Value("")) != c.family(value) and (sample or value.data):
            raise NotKnownError
        if table.kind == MAP and sample and isinstance(sample.data, str):
            value = value._replace(data=c.text(value), kind="")
        elif sample is None or type(sample.data) is not type(value.data) or isinstance(value.data, dict | list):
            value = _loosened(value, may_be_number=sample is not None and not isinstance(sample.data, str))
    return chosen(value, "default", table.at(c.text(key)), key)


def default_may_not_fit(arguments: list[Value]) -> bool:
    """Whether `lookup` may fail for the element type of an empty map, which is not tracked."""
    is_empty_map = len(arguments) == 3 and arguments[0].kind == MAP and arguments[0].data == {}
    return is_empty_map and isinstance(arguments[2].data, dict | list)


def _loosened(value: Value, may_be_number: bool) -> Value:
    if may_be_number and isinstance(value.data, str):
        raise NotKnownError
    return c.unified([value], in_doubt=True)[0]


def _ordered(value: Value) -> list[Value]:
    """The members of a list or a tuple. A set is an error."""
    if value.kind == SET:
        raise InvalidError
    return c.items(value)


def _concat(first: Value, *others: Value) -> Value:
    lists = (first, *others)
    members = [member for listed in lists for member in _ordered(listed)]
    if any(listed.kind == TUPLE for listed in lists):
        return Value(members, _top_origins(*lists), kind=TUPLE)
    is_sure = all(listed.kind == LIST for listed in lists)
    members = c.unified(members, not all(listed.data for listed in lists))
    return Value(members, _top_origins(*lists), kind=LIST if is_sure else "")


def _flattened(value: Value, seen: list[Value]) -> Iterator[Value]:
    seen.append(value)
    for member in c.items(value):
        if (member.data is UNKNOWN and not member.samples) or member.data is None:
            raise NotKnownError
        if isinstance(member.data, list):
            yield from _flattened(member, seen)
        else:
            yield member


def _flatten(value: Value) -> Value:
    seen: list[Value] = []
    members = list(_flattened(value, seen))
    return Value(members, _top_origins(*seen), kind=TUPLE)


def _texts(value: Value) -> list[Value]:
    return [_to(lambda item: item._replace(data=c.text(item), kind=""))(member) for member in c.items(value)]


def _compact(value: Value) -> Value:
    return Value([member for member in _texts(value) if member.data], value.all_origins, kind=LIST)


def _sort(value: Value) -> Value:
    return Value(sorted(_texts(value), key=c.text), value.all_origins, kind=LIST)


def _distinct(value: Value) -> Value:
    first: dict[str, Value] = {}
    for member in c.unified(c.items(value)):
        if not isinstance(c.exact(member), str | int):
            raise NotKnownError
        first.setdefault(repr(member.data), member)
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
    return Value(members[c.whole(start) : c.whole(end)], _top_origins(value, start, end), kind=value.kind)


def _coalesce(first: Value, *others: Value) -> Value:
    passed: list[Value] = []
    for argument in c.unified((first, *others)):
        if argument.data is UNKNOWN and not argument.samples:
            raise NotKnownError
        if argument.data not in (None, ""):
            return chosen(argument, "coalesce", *passed)
        passed.append(argument)
    raise InvalidError


def _coalescelist(first: Value, *others: Value) -> Value:
    lists = (first, *others)
    if not all(isinstance(argument.data, list) and argument.kind != SET for argument in lists):
        raise NotKnownError
    for count, argument in enumerate(lists):
        if argument.data:
            return chosen(argument, "coalescelist", *lists[:count])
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


@cached_if_large
def _positions(members: list[Value]) -> dict[str, int] | None:
    """The first index of each string; None unless all members are strings."""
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
    return any(equal(member, wanted) for member in value.data)


def _index(value: Value, wanted: Value) -> int:
    is_list = isinstance(value.data, list) and value.kind != SET
    if is_list and _is_text(wanted) and wanted.data in (positions := _positions(value.data) or {}):
        return positions[wanted.data]
    for position, member in enumerate(_ordered(value)):
        if member.data is None or wanted.data is None:
            raise NotKnownError
        if equal(member, wanted):
            return position
    raise InvalidError


def _as_sequence(table: Value, members: list[Value]) -> Value:
    return Value(members, table.origins, kind={OBJECT: TUPLE, MAP: LIST}.get(table.kind, ""))


def _zipmap(keys: Value, values: Value) -> Value:
    names, members = c.items(keys), _ordered(values)
    if any(name.data is None for name in names):
        raise NotKnownError
    if len(names) != len(members):
        raise InvalidError
    entries = dict(zip(map(c.text, names), members, strict=True))
    return Value(entries, keys.all_origins | values.origins, kind={TUPLE: OBJECT, LIST: MAP}.get(values.kind, ""))


def _set_operation(combine: Callable[..., set[Any]], is_binary: bool = False) -> Callable[..., Value]:
    def operate(first: Value, *others: Value) -> Value:
        sets = (first, *others)
        members = [member for listed in sets for member in c.items(listed)]
        if not all(isinstance(member.data, str) for member in members) or (is_binary and len(sets) != 2):
            raise NotKnownError
        kept = combine(*({member.data for member in listed.data} for listed in sets))
        return c.as_set(Value(origins=origins_of(sets)), [member for member in members if member.data in kept])

    return operate


def _setproduct(first: Value, second: Value, *others: Value) -> Value:
    lists = (first, second, *others)
    if any(argument.kind not in (TUPLE, LIST) for argument in lists):
        raise NotKnownError
    rows = list(itertools.islice(itertools.product(*(c.unified(c.items(argument)) for argument in lists)), 100_001))
    if len(rows) > 100_000 or not (rows or all(argument.is_known for argument in lists)):
        raise NotKnownError
    return Value([Value(list(row), kind=TUPLE) for row in rows], _top_origins(*lists), kind=LIST)


def _chunklist(value: Value, size: Value) -> Value:
    members, step = c.unified(c.items(value)), c.whole(size)
    if step < 1:
        raise NotKnownError
    chunks = [Value(members[at : at + step], kind=LIST) for at in range(0, len(members), step)]
    return Value(chunks, _top_origins(value, size), kind=LIST)


def _transpose(table: Value) -> dict[str, list[str]]:
    turned: dict[str, list[str]] = {}
    if not table.data and table.kind != OBJECT:  # its members' type may not fit
        raise NotKnownError
    for key, listed in c.entries(table).items():
        if not isinstance(listed.data, list) or not all(map(_is_text, listed.data)):
            raise NotKnownError
        for member in listed.data:
            turned.setdefault(member.data, []).append(key)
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


def _booleans(value: Value) -> list[bool]:
    return [bool(_TOBOOL(member).data) for member in c.items(value)]


TABLE: dict[str, Callable[..., Any]] = {
    "alltrue": lambda value: all(_booleans(value)),
    "anytrue": lambda value: any(_booleans(value)),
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
    "keys": lambda table: _as_sequence(table, [Value(key, site=value.site) for key, value in c.entries(table).items()]),
    "length": _length,
    "lookup": _lookup,
    "merge": _merge,
    "nonsensitive": lambda value: value,
    "one": _one,
    "reverse": lambda value: Value(c.items(value)[::-1], value.origins, kind=LIST if value.kind == SET else value.kind),
    "sensitive": lambda value: value,
    "setintersection": _set_operation(set.intersection),
    "setproduct": _setproduct,
    "setsubtract": _set_operation(set.difference, is_binary=True),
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
    "values": lambda table: _as_sequence(table, list(c.entries(table).values())),
    "zipmap": _zipmap,
}
