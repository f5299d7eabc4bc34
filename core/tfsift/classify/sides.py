"""Tells whether the state holds a value as it was before an edit, or as the edit left it."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import Any

from tfsift.configuration.comparison import SameMeaning, fingerprint, matches_stored
from tfsift.configuration.value import Value, from_plain
from tfsift.values.documents import DocumentChange, edits, read_pair
from tfsift.values.equality import same
from tfsift.values.members import members_apart

_MOST_COMPARED = 40_000
_MOST_EDITS = 200


class Side(Enum):
    OLD = auto()
    NEW = auto()
    NEITHER = auto()


def side_of(old: Value, new: Value, stored: Any, alike: SameMeaning) -> Side:
    """Which value the state holds. Only the parts in which they differ count, since an API may add to the rest."""
    found = set(_sides(old, new, stored, alike))
    if len(found) > 1:
        return Side.NEITHER
    return found.pop() if found else Side.NEW


def is_still_planned(old: Value, new: Value, stored: Any, planned: Any) -> bool:
    """Whether the plan repeats an edit to or from nothing, which `side_of` takes for a provider's padding."""
    made = [edit for edit in _edits(old.plain, new.plain) if edit.old is None or edit.new is None]
    return bool(made) and any(
        _field_path(change) == _field_path(edit)
        and same(change.old, edit.old)
        and (edit.new is None or same(change.new, edit.new))
        for change in _edits(stored, planned)
        for edit in made
    )


def _edits(old: Any, new: Any) -> Iterator[DocumentChange]:
    pair = read_pair(old, new)
    return islice(edits(pair[0].content, pair[1].content) if pair else edits(old, new), _MOST_EDITS)


def _field_path(edit: DocumentChange) -> list[str]:
    """The path without its indexes, since those of a set's members change."""
    return [step for step in edit.steps if isinstance(step, str)]


def _sides(old: Value, new: Value, stored: Any, alike: SameMeaning) -> Iterator[Side]:
    if fingerprint(old) == fingerprint(new):
        return
    for leniency in ((None, True), (alike, True)):
        if (was := matches_stored(old, stored, *leniency)) != matches_stored(new, stored, *leniency):
            yield Side.OLD if was else Side.NEW
            return
        if was:  # two spellings of the stored value, unless one is a timestamp(), which fits any time
            if not old.is_known:
                yield Side.NEITHER
            else:
                yield Side.NEW if new.is_known else Side.OLD
            return
    if (documents := read_pair(old.data, new.data)) and (kept := read_pair(stored, new.data)):
        yield from _sides(from_plain(documents[0].content), from_plain(documents[1].content), kept[0].content, alike)
    elif all(isinstance(value, dict) for value in (old.data, new.data, stored)) and old.rest is new.rest is None:
        for key in old.data.keys() | new.data.keys():
            yield from _sides(old.at(key), new.at(key), stored.get(key), alike)
    elif all(isinstance(value, list) for value in (old.data or [], new.data or [], stored)):
        yield from _sides_of_members(old.data or [], new.data or [], stored, alike)
    else:
        was, now = (matches_stored(value, stored, alike, is_exact=False) for value in (old, new))
        if was == now:
            yield Side.NEITHER
        else:
            yield Side.OLD if was else Side.NEW


def _sides_of_members(old: list[Value], new: list[Value], stored: list[Any], alike: SameMeaning) -> Iterator[Side]:
    removed, added = members_apart(old, new, fingerprint)
    if (len(removed) + len(added)) * len(stored) > _MOST_COMPARED:
        yield Side.NEITHER
        return

    def matches(member: Value, stored_member: Any) -> bool:
        return matches_stored(member, stored_member, alike, is_exact=False)

    def is_stored(member: Value) -> bool:
        return any(matches(member, stored_member) for stored_member in stored)

    def is_in_order(members: list[Value]) -> bool:
        return len(members) == len(stored) and all(map(matches, members, stored))

    if not removed and not added:
        if is_in_order(old):
            yield Side.OLD
        else:
            yield Side.NEW if is_in_order(new) else Side.NEITHER
    elif len(removed) == len(added) == 1 and is_stored(removed[0]) == is_stored(added[0]):  # one member was edited
        fitting = [member for member in stored if matches(removed[0], member)] or stored
        sides = {side_of(removed[0], added[0], member, alike) for member in fitting} - {Side.NEITHER}
        yield sides.pop() if len(sides) == 1 else Side.NEITHER
    else:
        for member in added:
            yield Side.NEW if is_stored(member) else Side.OLD
        for member in removed:
            if is_stored(member):
                yield Side.OLD
            else:  # it may only be spelled otherwise, so the count must show that it went
                yield Side.NEW if len(stored) <= len(new) else Side.NEITHER
