"""Compares values by meaning: with each other, and with what a plan or a state holds."""

from collections.abc import Callable, Hashable
from decimal import Decimal
from hashlib import blake2b
from typing import Any

from tfsift.configuration.caching import LARGE, cached_if_large
from tfsift.configuration.functions.volatile import fits
from tfsift.configuration.value import Value, as_text
from tfsift.values.equality import UNKNOWN, is_blank, is_empty
from tfsift.values.members import pair_members

_MOST_COMPARED = 300

SameMeaning = Callable[[str, Any], bool]
"""Whether a configured text and a stored value have one meaning."""


def fingerprint(value: Value) -> Hashable:
    """Equal for equal values. Unknown ones are equal if the same operation makes them from equal inputs."""
    if isinstance(value.data, str):
        return value.data
    if not isinstance(value.data, dict | list) and value.data is not UNKNOWN:
        return _scalar(value.data)
    return _fingerprint(value, {})


def is_same(first: Value | None, second: Value | None) -> bool:
    return first is second or (first is not None and second is not None and fingerprint(first) == fingerprint(second))


def _fingerprint(value: Value, seen: dict[int, Hashable]) -> Hashable:
    data = value.data
    if not isinstance(data, dict | list) and data is not UNKNOWN:
        return _scalar(data)
    if id(value) not in seen:
        found = None
        if data is not UNKNOWN:
            found = _of_large(data) if len(data) > LARGE else _of_members(data, seen)
        if data is UNKNOWN or value.rest is not None:
            found = _digest(found, value.operation, [_fingerprint(operand, seen) for operand in value.inputs])
        seen[id(value)] = found
    return seen[id(value)]


def _of_members(data: dict[str, Value] | list[Value], seen: dict[int, Hashable]) -> bytes:
    if isinstance(data, list):
        return _digest([_fingerprint(member, seen) for member in data])
    return _digest(keys := sorted(data), [_fingerprint(data[key], seen) for key in keys])


_of_large = cached_if_large(lambda data: _of_members(data, {}))


def _digest(*parts: object) -> bytes:
    return blake2b(ascii(parts).encode(), digest_size=16).digest()


def _scalar(data: Any) -> Hashable:
    return data if isinstance(data, str) else (as_text(data) or str(data),)


def matches_stored(value: Value, stored: Any, alike: SameMeaning | None = None, is_exact: bool = True) -> bool:
    """Whether a provider that is given `value` would store `stored`, as far as its schema makes no difference.

    Unless `is_exact`, lists may be sets, and a block may have more attributes than it sets.
    """
    data = value.data
    if data is UNKNOWN:
        return value.samples is not None and isinstance(stored, str) and fits(value.samples, stored)
    if isinstance(data, dict) and isinstance(stored, dict):
        names = data.keys() | (stored.keys() if is_exact else ())
        return value.rest is None and all(
            matches_stored(data[name], stored.get(name), alike, is_exact) if name in data else is_blank(stored[name])
            for name in names
        )
    if isinstance(data, dict) and isinstance(stored, list) and len(stored) == 1:  # a block in JSON syntax
        return matches_stored(value, stored[0], alike, is_exact)
    if isinstance(data, list) and isinstance(stored, list):
        return len(data) == len(stored) and _members_match(data, stored, alike, is_exact)
    if is_empty(data) or is_empty(stored):
        return (is_empty(data) and is_empty(stored)) or (data is None and is_blank(stored))
    if isinstance(data, dict | list) or isinstance(stored, dict | list):
        return False
    is_number = type(data) in (int, Decimal) and type(stored) in (int, Decimal)
    is_same = data == stored if is_number else as_text(data) == as_text(stored)
    return is_same or (alike is not None and isinstance(data, str) and alike(data, stored))


def _members_match(members: list[Value], stored: list[Any], alike: SameMeaning | None, is_exact: bool) -> bool:
    def matches(stored_member: Any, member: Value) -> bool:
        return matches_stored(member, stored_member, alike, is_exact)

    if all(map(matches, stored, members)):
        return True
    if is_exact:
        return False
    if all(isinstance(member, str | int) for member in stored):
        return sorted(map(str, map(as_text, stored))) == sorted(str(as_text(member.data)) for member in members)
    return len(stored) <= _MOST_COMPARED and not pair_members(stored, members, fits=matches, stop_at_miss=True).added
