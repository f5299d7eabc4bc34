"""Finds which member of an old list became which member of a new one."""

import json
from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from tfsift.values.alignment import unmatched
from tfsift.values.equality import is_empty, member_key

Pair = tuple[int | None, int | None]
IDENTITIES = ("Sid", "name", "key", "rule_no", "rule_number", "device_name", "role", "id", "priority", "title")
_MOST_COMPARISONS = 2500


class Matching(NamedTuple):
    pairs: list[Pair]
    """Indexes into both lists, with None on the side that lacks the member."""
    is_coarse: bool


def exact_key(value: Any) -> Hashable:
    return value if isinstance(value, str) else (json.dumps(value, sort_keys=True, default=repr),)


def match(old: Sequence[Any], new: Sequence[Any], unordered: bool, exact: bool) -> Matching:
    """Unless `exact`, members that differ only in null against empty are equal."""
    if len(old) == len(new) == 1 and isinstance(old[0], dict) and isinstance(new[0], dict):
        return Matching([(0, 0)], False)
    olds, news = (list(map(exact_key if exact else member_key, side)) for side in (old, new))
    pairs: list[Pair] = []
    is_coarse = False
    for equal, gone, come in (_as_sets if unordered else _in_order)(olds, news):
        partners = _by_identity(old, new, gone, come)
        taken = set(partners.values())
        left = [i for i in gone if i not in partners and isinstance(old[i], dict)]
        right = [k for k in come if k not in taken and isinstance(new[k], dict)]
        if len(left) * len(right) > _MOST_COMPARISONS:
            is_coarse = True
        elif left and right:
            partners |= _by_likeness(old, new, left, right)
        if not unordered and list(ordered := [partners[i] for i in sorted(partners)]) != sorted(ordered):
            partners = {}  # pairing them would hide that their order changes
        sources = {k: i for i, k in partners.items()}
        pairs += [*equal, *((i, None) for i in gone if i not in partners), *((sources.get(k), k) for k in come)]
    return Matching(pairs, is_coarse)


_Stretch = tuple[list[Pair], Sequence[int], Sequence[int]]


def _in_order(old: list[Hashable], new: list[Hashable]) -> Iterator[_Stretch]:
    i = k = 0
    for a, x, b, y in [*unmatched(old, new), (len(old), len(old), len(new), len(new))]:
        yield list(zip(range(i, a), range(k, b), strict=True)), range(a, x), range(b, y)
        i, k = x, y


def _as_sets(old: list[Hashable], new: list[Hashable]) -> Iterator[_Stretch]:
    spare: dict[Hashable, deque[int]] = defaultdict(deque)
    for index, key in enumerate(old):
        spare[key].append(index)
    found = [(spare[key].popleft() if spare.get(key) else None, index) for index, key in enumerate(new)]
    gone = sorted(index for indexes in spare.values() for index in indexes)
    yield [(i, k) for i, k in found if i is not None], gone, [k for i, k in found if i is None]


def _identity(member: Any) -> Hashable:
    fields = (name for name in IDENTITIES if isinstance(member.get(name), str | int) and member[name])
    return next(((name, member[name]) for name in fields), None) if isinstance(member, dict) else None


def _by_identity(old: Sequence[Any], new: Sequence[Any], gone: Sequence[int], come: Sequence[int]) -> dict[int, int]:
    named: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, (members, indexes) in enumerate(((old, gone), (new, come))):
        for index in indexes:
            named[_identity(members[index])][side].append(index)
    return {i[0]: k[0] for name, (i, k) in named.items() if name and len(i) == len(k) == 1}


def _by_likeness(old: Sequence[Any], new: Sequence[Any], gone: list[int], come: list[int]) -> dict[int, int]:
    """Pairs the members that have at least half of their fields in common, the most alike first."""
    olds, news = (
        {index: {(k, member_key(v)) for k, v in side[index].items() if v and not is_empty(v)} for index in indexes}
        for side, indexes in ((old, gone), (new, come))
    )
    scores = [(len(a & b) / max(len(a), len(b), 1), i, k) for i, a in olds.items() for k, b in news.items()]
    partners: dict[int, int] = {}
    for score, i, k in sorted(scores, key=lambda scored: -scored[0]):
        if score >= 0.5 and i not in partners and k not in partners.values():
            partners[i] = k
    return partners
