"""Comparing the values of a plan. Numbers are `int` or `Decimal`, so they are exact."""

from collections.abc import Hashable, Iterator
from enum import Enum
from typing import Any


class Unknown(Enum):
    UNKNOWN = "(known after apply)"


UNKNOWN = Unknown.UNKNOWN
DEEPEST = 100


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def is_blank(value: Any) -> bool:
    """Whether a value holds nothing but the zeros with which providers pad blocks."""
    return not any(leaves(value))


def same(a: Any, b: Any) -> bool:
    """Equality that does not take `true` for 1."""
    if a != b:
        return False
    if isinstance(a, dict):
        return all(same(inner, b[key]) for key, inner in a.items())
    if isinstance(a, list):
        return all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def with_unknowns(value: Any, mask: Any) -> Any:
    """`after`, with UNKNOWN wherever `after_unknown` says so."""
    if mask is True:
        return UNKNOWN
    if isinstance(mask, dict) and marked(mask):
        known = value if isinstance(value, dict) else {}
        return known | {key: with_unknowns(known.get(key), inner) for key, inner in mask.items() if marked(inner)}
    if isinstance(mask, list) and marked(mask):
        items = value if isinstance(value, list) else []
        padded = items + [None] * (len(mask) - len(items))
        return [*map(with_unknowns, padded, mask), *items[len(mask) :]]
    return value


def marked(mask: Any) -> bool:
    """Whether a mask is true anywhere."""
    if isinstance(mask, dict):
        return any(map(marked, mask.values()))
    return any(map(marked, mask)) if isinstance(mask, list) else mask is True


def marked_at(mask: Any, steps: tuple[str | int, ...]) -> Any:
    """The part of a mask for a path, which is true if it is true above the path."""
    for step in steps:
        if isinstance(mask, dict):
            mask = mask.get(step)
        elif isinstance(mask, list):
            mask = mask[step] if isinstance(step, int) and step < len(mask) else None
        else:
            break
    return mask


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield value


def nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        containers = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [inner for container in containers for inner in container]):
            return False
    return True


def has_unknown(value: Any) -> bool:
    return value is UNKNOWN or (isinstance(value, dict | list) and any(leaf is UNKNOWN for leaf in leaves(value)))


def member_key(value: Any) -> Hashable:
    """What identifies a set's member. Providers pad members with empty values, which flip to null and back."""
    if isinstance(value, dict):
        return frozenset((key, member_key(inner)) for key, inner in value.items() if not is_empty(inner))
    if isinstance(value, list):
        return tuple(map(member_key, value))
    return (bool, value) if isinstance(value, bool) else value


def members_apart(old: Any, new: Any) -> tuple[list[Any], list[Any]]:
    """The members that only the first set has, and those that only the second has."""
    olds, news = ({member_key(m): m for m in side} if isinstance(side, list) else {} for side in (old, new))
    return [m for key, m in olds.items() if key not in news], [m for key, m in news.items() if key not in olds]
