"""Gathers rows into entries: one resource's rows, or the same rows of many resources."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, SetAt, rooted
from tfsift.plan.addresses import block_address
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.values.equality import UNKNOWN, member_key

_MANY = 3
"""Fewer resources than this keep their rows together, unless all of their rows are alike."""


class Member(NamedTuple):
    """One resource instance, with those of its rows that an entry holds."""

    root: Root
    rows: tuple[Change, ...]

    @property
    def review(self) -> Review:
        assert self.root.review
        return self.root.review

    @property
    def address(self) -> str:
        return self.root.address(self.rows[0].address)

    @property
    def module(self) -> str:
        """The start of `address` that names its root and module, or nothing."""
        resource, address = self.rows[0].resource, self.address
        if resource and self.rows[0].address.startswith("module."):
            mode = "data." if resource.mode == "data" else ""
            start = address.rfind(f".{mode}{resource.type}.{resource.name}")
            if start > 0:
                return address[: start + 1]
        return rooted(self.root.name, "")


@dataclass(eq=False)
class Entry:
    members: list[Member] = field(default_factory=list)
    is_rename: bool = False
    """The members are a destroy and the create that it seems to be renamed to."""

    @property
    def changes(self) -> list[Change]:
        return [row for member in self.members for row in member.rows]

    @cached_property
    def set_at(self) -> list[SetAt]:
        """Where the rows that somebody asked for are set."""
        rows = ((member.review, row) for member in self.members for row in member.rows if _is_asked_for(row))
        return list(dict.fromkeys(place for review, row in rows if (place := review.set_at(row))))

    @cached_property
    def module(self) -> str:
        modules = {member.module for member in self.members}
        return modules.pop() if len(modules) == 1 else ""

    @property
    def rank(self) -> int:
        """Renames, then destroys, then opened access, then the rest."""
        if self.is_rename:
            return 0
        if any(row.destroys for row in self.changes):
            return 1
        return 2 if any(member.review.dangers(row) for member in self.members for row in member.rows) else 3


def _is_asked_for(row: Change) -> bool:
    return (row.verdict is Verdict.REAL or bool(row.hidden)) and row.action != "delete"


def _grouping_keys(root: Root, row: Change, is_in_many_roots: bool) -> list[Hashable]:
    """What a row may share with others: the edit or the outside cause that makes it, its block, or its values."""
    assert root.review
    what, difference = (row.path, row.action, row.cause, row.verdict), row.difference
    if row.path and row.verdict is Verdict.NOISE:
        return [(what, row.why)]
    place = root.review.set_at(row) if row.path and _is_asked_for(row) else None
    keys: list[Hashable] = [(what, (place.file, place.line) if place else block_address(row.address))]
    if place and is_in_many_roots:  # each root may set the value in a file of its own
        keys.append((what, block_address(row.address)))
    if difference and not (difference.stop_reason or difference.sensitive or difference.config is UNKNOWN):
        keys.append((what, member_key(difference.live), member_key(difference.config)))
    return keys


def entries_of(rows: Sequence[tuple[Root, Change]], renames: Iterable[Entry] = ()) -> list[Entry]:
    """Danger first, then module by module in the plan's order."""
    roots: dict[Hashable, set[str]] = defaultdict(set)
    for root, row in rows:
        roots[row.address, row.path, row.action].add(root.name)
    resources: dict[Hashable, tuple[Root, list[tuple[Hashable, Change]]]] = {}
    resources_by_key: dict[Hashable, list[Hashable]] = defaultdict(list)
    choices = [_grouping_keys(root, row, len(roots[row.address, row.path, row.action]) > 1) for root, row in rows]
    sizes = Counter(key for keys in choices for key in keys)
    for (root, row), keys in zip(rows, choices, strict=True):
        key = max(keys, key=sizes.__getitem__)
        resource = root.name, row.address, row.deposed
        resources.setdefault(resource, (root, []))[1].append((key, row))
        resources_by_key[key].append(resource)
    numbers: dict[Hashable, int] = {}
    large_groups = {
        key: numbers.setdefault(tuple(members), len(numbers))
        for key, members in resources_by_key.items()
        if len(members) >= _MANY
    }
    entries: dict[Hashable, Entry] = defaultdict(Entry)
    for root, keyed in resources.values():
        parts: dict[int | None, list[tuple[Hashable, Change]]] = defaultdict(list)
        is_replaced = any(row.action == "replace" for _, row in keyed)
        for key, row in keyed:
            parts[None if is_replaced else large_groups.get(key)].append((key, row))
        for part in parts.values():
            entries[tuple(key for key, _ in part)].members.append(Member(root, tuple(row for _, row in part)))
    modules: dict[str, int] = {"": 0}
    return sorted(
        [*renames, *entries.values()], key=lambda entry: (entry.rank, modules.setdefault(entry.module, len(modules)))
    )
