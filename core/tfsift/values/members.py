"""Finds which member of an old list became which member of a new one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from tfsift.values.alignment import runs_of
from tfsift.values.equality import exact_key, leaves, member_key

IDENTITY_FIELDS = ("Sid", "name", "key", "rule_no", "rule_number", "device_name", "role", "id", "priority", "title")
_MOST_SIMILARITY_CHECKS = 2500


class MemberPairs(NamedTuple):
    """Indexes into an old list and a new one."""

    pairs: list[tuple[int, int]]
    """In the order of the new list."""
    removed: list[int]
    added: list[int]


def pair_members(
    old: Sequence[Any],
    new: Sequence[Any],
    key: Callable[[Any], Hashable] | None = None,
    fits: Callable[[Any, Any], bool] | None = None,
    *,
    most_tries: int | None = None,
    stop_at_miss: bool = False,
) -> MemberPairs:
    """Pairs members one to one, in any order: those with an equal `key`, then those for which `fits(old, new)`.

    Each new member is tried against `most_tries` unpaired old ones. With `stop_at_miss` the search ends at the first
    that fits none, for a caller that only asks whether all pair off.
    """
    old_of: dict[int, int] = {}
    if key is not None:
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for old_index, member in enumerate(old):
            waiting[key(member)].append(old_index)
        for new_index, member in enumerate(new):
            if equal := waiting.get(key(member)):
                old_of[new_index] = equal.popleft()
    unpaired = sorted(set(range(len(old))) - set(old_of.values()))
    if fits is not None:
        for new_index, member in enumerate(new):
            if new_index in old_of:
                continue
            partner = next((index for index in islice(unpaired, most_tries) if fits(old[index], member)), None)
            if partner is not None:
                old_of[new_index] = partner
                unpaired.remove(partner)
            elif stop_at_miss:
                break
    pairs = [(old_of[index], index) for index in sorted(old_of)]
    return MemberPairs(pairs, unpaired, [index for index in range(len(new)) if index not in old_of])


def pair_in_order(old: Sequence[Any], new: Sequence[Any], key: Callable[[Any], Hashable]) -> Iterator[MemberPairs]:
    """The same where order counts: a `MemberPairs` for each run of equal members and each run of differing ones."""
    for position, run in enumerate(runs_of(list(map(key, old)), list(map(key, new)))):
        olds, news = list(range(run.old_start, run.old_end)), list(range(run.new_start, run.new_end))
        if position % 2 == 0:
            yield MemberPairs(list(zip(olds, news, strict=True)), [], [])
        else:
            yield MemberPairs([], olds, news)


def members_apart(old: Any, new: Any, key: Callable[[Any], Hashable] = member_key) -> tuple[list[Any], list[Any]]:
    """The members that only the first set has, and those that only the second has. Repeats do not count."""
    olds, news = _distinct(old, key), _distinct(new, key)
    removed = [member for identity, member in olds.items() if identity not in news]
    added = [member for identity, member in news.items() if identity not in olds]
    return removed, added


def _distinct(members: Any, key: Callable[[Any], Hashable]) -> dict[Hashable, Any]:
    return {key(member): member for member in members} if isinstance(members, list) else {}


class DisplayPairs(NamedTuple):
    pairs: list[tuple[int | None, int | None]]
    """Indexes into both lists, with None on the side that lacks the member."""
    is_coarse: bool
    """Whether too many members differed to look for similar ones."""


def pair_for_display(old: Sequence[Any], new: Sequence[Any], unordered: bool, exact: bool) -> DisplayPairs:
    """Pairs equal members, then those with the same identity field, then similar ones.

    The last two are guesses, so no verdict may rest on this. Unless `exact`, null and empty are equal.
    """
    if len(old) == len(new) == 1 and isinstance(old[0], dict) and isinstance(new[0], dict):
        return DisplayPairs([(0, 0)], False)
    key: Callable[[Any], Hashable] = exact_key if exact else member_key
    runs = [pair_members(old, new, key)] if unordered else pair_in_order(old, new, key)
    pairs: list[tuple[int | None, int | None]] = []
    is_coarse = False
    for equal, removed, added in runs:
        new_of = _pair_by_identity(old, new, removed, added)
        taken = set(new_of.values())
        old_blocks = {index: old[index] for index in removed if index not in new_of and _has_parts(old[index])}
        new_blocks = {index: new[index] for index in added if index not in taken and _has_parts(new[index])}
        if len(old_blocks) * len(new_blocks) > _MOST_SIMILARITY_CHECKS:
            is_coarse = True
        elif old_blocks and new_blocks:
            new_of |= _pair_by_similarity(old_blocks, new_blocks, is_lenient=exact or not unordered)
        new_order = [new_of[index] for index in sorted(new_of)]
        if not unordered and new_order != sorted(new_order):
            new_of = {}  # pairing them would hide that their order changes
        old_of = {new_index: old_index for old_index, new_index in new_of.items()}
        pairs += equal
        pairs += [(index, None) for index in removed if index not in new_of]
        pairs += [(old_of.get(index), index) for index in added]
    return DisplayPairs(pairs, is_coarse)


def _identity(member: Any) -> Hashable:
    if isinstance(member, dict):
        for name in IDENTITY_FIELDS:
            if isinstance(member.get(name), str | int) and member[name]:
                return name, member[name]
    return None


def _pair_by_identity(old: Sequence[Any], new: Sequence[Any], removed: list[int], added: list[int]) -> dict[int, int]:
    """Pairs the members whose identity occurs once on each side."""
    indexes: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for index in removed:
        indexes[_identity(old[index])][0].append(index)
    for index in added:
        indexes[_identity(new[index])][1].append(index)
    return {olds[0]: news[0] for identity, (olds, news) in indexes.items() if identity and len(olds) == len(news) == 1}


def _has_parts(member: Any) -> bool:
    """Whether it is a block, a document or a text of several lines, which can be compared part by part."""
    return isinstance(member, dict) or (isinstance(member, str) and ("\n" in member or member.startswith("{")))


def _pair_by_similarity(old: dict[int, Any], new: dict[int, Any], is_lenient: bool) -> dict[int, int]:
    """Pairs the members that have at least half of their fields or their leaves in common, the most similar first.

    If `is_lenient`, the rest pair off in order, as Terraform pairs those of a list, unless their names differ.
    """
    new_parts = {index: (_fields(member), set(_leaves(member))) for index, member in new.items()}
    scores = []
    for old_index, member in old.items():
        old_parts = _fields(member), set(_leaves(member))
        for new_index, parts in new_parts.items():
            scores.append((max(map(_share, old_parts, parts)), old_index, new_index))
    new_of: dict[int, int] = {}
    for score, old_index, new_index in sorted(scores, key=lambda scored: -scored[0]):
        if score >= 0.5 and old_index not in new_of and new_index not in new_of.values():
            new_of[old_index] = new_index
    if is_lenient:
        olds = [index for index in old if index not in new_of and not _identity(old[index])]
        news = [index for index in new if index not in new_of.values() and not _identity(new[index])]
        new_of |= {
            first: second for first, second in zip(olds, news, strict=False) if _is_like(old[first], new[second])
        }
    return new_of


def _is_like(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return not _fields(old).isdisjoint(_fields(new))
    return isinstance(old, str) and isinstance(new, str)


def _share(old: set[Hashable], new: set[Hashable]) -> float:
    return len(old & new) / max(len(old), len(new), 1)


def _fields(member: Any) -> set[Hashable]:
    if isinstance(member, str):
        return set(member.splitlines())
    return {(name, member_key(value)) for name, value in member.items() if value}


def _leaves(member: Any) -> Iterator[Hashable]:
    if isinstance(member, dict):
        yield from ((name, leaf) for name, value in member.items() for leaf in leaves(value) if leaf)
