"""The ways in which two values of a plan can be equal. Numbers are `int` or `Decimal`, so they are exact.

`same` is exact. Equal `member_key`s overlook the empty fields that providers add. `agrees` also overlooks zeros,
and the parts that are not known until apply.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import Enum
from typing import Any


class Unknown(Enum):
    UNKNOWN = "(known after apply)"


UNKNOWN = Unknown.UNKNOWN
DEEPEST = 100
_UnknownFields = frozenset[str] | None
"""The fields of a set's member that are not fully known. None for such a member that is not a block."""


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def is_blank(value: Any) -> bool:
    """Whether a value holds nothing but the zeros with which providers pad blocks."""
    return not any(leaves(value))


def same(a: Any, b: Any) -> bool:
    """Exact equality: `1` is `1.0`, but `true` is not `1`, and `{a = null}` is not `{}`."""
    if a != b:
        return False
    if isinstance(a, dict):
        return all(same(inner, b[key]) for key, inner in a.items())
    if isinstance(a, list):
        return all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def _typed(scalar: Any) -> Hashable:
    return (bool, scalar) if isinstance(scalar, bool) else scalar


def member_key(
    value: Any, is_padding: Callable[[Any], bool] = is_empty, scalar_key: Callable[[Any], Hashable] = _typed
) -> Hashable:
    """A hashable key that is equal for values that differ only in padding: `{a = 1, b = ""}` and `{a = 1}`."""
    if isinstance(value, dict):
        return frozenset(
            (name, member_key(inner, is_padding, scalar_key)) for name, inner in value.items() if not is_padding(inner)
        )
    if isinstance(value, list):
        return tuple(member_key(inner, is_padding, scalar_key) for inner in value)
    return scalar_key(value)


def exact_key(value: Any) -> Hashable:
    """A key that is equal for values that are the `same`."""
    return member_key(value, is_padding=lambda _: False)


def agrees(wanted: Any, actual: Any, unordered: bool = False) -> bool:
    """Whether a value is what was asked for: `{a = UNKNOWN, b = null}` agrees with `{a = 1, b = false}`."""
    if wanted is UNKNOWN or (not wanted and not actual):
        return True
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(agrees(wanted.get(name), actual.get(name)) for name in wanted | actual)
    if isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        if not unordered:
            return all(map(agrees, wanted, actual))
        return Counter(map(member_key, wanted)) == Counter(map(member_key, actual)) or _sets_agree(wanted, actual)
    return same(wanted, actual)


def _sets_agree(wanted: list[Any], actual: list[Any]) -> bool:
    """Whether each member agrees with some member of the other set. Only those with equal known parts are compared."""
    wanted_groups: dict[tuple[_UnknownFields, Hashable], list[Any]] = defaultdict(list)
    for member in wanted:
        unknown = _unknown_fields(member)
        wanted_groups[unknown, _known_leaves(member, unknown)].append(member)
    unknown_variants = {unknown for unknown, _ in wanted_groups}
    actual_groups: dict[tuple[_UnknownFields, Hashable], list[Any]] = defaultdict(list)
    for candidate in actual:
        keys = [(unknown, _known_leaves(candidate, unknown)) for unknown in unknown_variants]
        if not any(agrees(member, candidate) for key in keys for member in wanted_groups.get(key, ())):
            return False
        for key in keys:
            actual_groups[key].append(candidate)
    return all(
        any(agrees(member, candidate) for candidate in actual_groups[key])
        for key, members in wanted_groups.items()
        for member in members
    )


def _unknown_fields(member: Any) -> _UnknownFields:
    if isinstance(member, dict):
        return frozenset(name for name, value in member.items() if has_unknown(value))
    return None if has_unknown(member) else frozenset()


def _known_leaves(member: Any, unknown: _UnknownFields) -> Hashable:
    if unknown is None:
        return None
    fields = member if isinstance(member, dict) else {None: member}
    return frozenset(
        (name, leaf) for name, value in fields.items() if name not in unknown for leaf in leaves(value) if leaf
    )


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
        for inner in children(value):
            yield from leaves(inner)
    else:
        yield value


def children(value: Any) -> Iterable[Any]:
    """The values of an object, or the members of a list."""
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEEPEST):
        level = [child for parent in level if isinstance(parent, dict | list) for child in children(parent)]
        if not level:
            return False
    return True


def has_unknown(value: Any) -> bool:
    return value is UNKNOWN or (isinstance(value, dict | list) and any(leaf is UNKNOWN for leaf in leaves(value)))
