"""Tells whether the state holds a value as it was before an edit, or as the edit left it."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import Any

from tfsift.configuration.comparison import SameMeaning, fingerprint, matches_stored
from tfsift.configuration.partial import Value, lifted
from tfsift.values.documents import DocumentChange, edits, read_pair
from tfsift.values.equality import same

_MOST_COMPARED = 40_000
_MOST_EDITS = 200


class Side(Enum):
    OLD = auto()
    NEW = auto()
    NEITHER = auto()


def side_of(old: Value, new: Value, stored: Any, alike: SameMeaning) -> Side:
    """It looks only where the two values differ, since an API may add to the rest."""
    found = set(_sides(old, new, stored, alike))
    return Side.NEITHER if len(found) > 1 else found.pop() if found else Side.NEW


def is_still_planned(old: Value, new: Value, stored: Any, planned: Any) -> bool:
    """Whether the plan repeats an edit to or from nothing, which `side_of` takes for a provider's padding."""
    made = [edit for edit in _edits(old.plain, new.plain) if edit.old is None or edit.new is None]
    return bool(made) and any(
        _field(one) == _field(edit) and same(one.old, edit.old) and (edit.new is None or same(one.new, edit.new))
        for one in _edits(stored, planned)
        for edit in made
    )


def _edits(old: Any, new: Any) -> Iterator[DocumentChange]:
    pair = read_pair(old, new)
    return islice(edits(pair[0].content, pair[1].content) if pair else edits(old, new), _MOST_EDITS)


def _field(edit: DocumentChange) -> list[str]:
    """A set's members have no lasting index."""
    return [step for step in edit.steps if isinstance(step, str)]


def _sides(old: Value, new: Value, stored: Any, alike: SameMeaning) -> Iterator[Side]:
    if fingerprint(old) == fingerprint(new):
        return
    for leniency in ((None, True), (alike, True)):
        if (was := matches_stored(old, stored, *leniency)) != matches_stored(new, stored, *leniency):
            yield Side.OLD if was else Side.NEW
            return
        if was:  # two spellings of the stored value, unless one is a clock's, which fits any time
            yield Side.NEITHER if not old.is_known else Side.NEW if new.is_known else Side.OLD
            return
    if (documents := read_pair(old.data, new.data)) and (kept := read_pair(stored, new.data)):
        yield from _sides(lifted(documents[0].content), lifted(documents[1].content), kept[0].content, alike)
    elif all(isinstance(one, dict) for one in (old.data, new.data, stored)) and old.rest is new.rest is None:
        for key in old.data.keys() | new.data.keys():
            yield from _sides(old.at(key), new.at(key), stored.get(key), alike)
    elif all(isinstance(one, list) for one in (old.data or [], new.data or [], stored)):
        yield from _members(old.data or [], new.data or [], stored, alike)
    else:
        was, now = (matches_stored(one, stored, alike, is_exact=False) for one in (old, new))
        yield Side.NEITHER if was == now else Side.OLD if was else Side.NEW


def _members(old: list[Value], new: list[Value], stored: list[Any], alike: SameMeaning) -> Iterator[Side]:
    olds, news = ({fingerprint(one): one for one in side} for side in (old, new))
    gone = [one for key, one in olds.items() if key not in news]
    came = [one for key, one in news.items() if key not in olds]
    if (len(gone) + len(came)) * len(stored) > _MOST_COMPARED:
        yield Side.NEITHER
        return

    def is_stored(one: Value) -> bool:
        return any(matches_stored(one, member, alike, is_exact=False) for member in stored)

    def is_in_order(members: list[Value]) -> bool:
        pairs = zip(members, stored, strict=False)
        return len(members) == len(stored) and all(
            matches_stored(one, member, alike, is_exact=False) for one, member in pairs
        )

    if not gone and not came:
        yield Side.OLD if is_in_order(old) else Side.NEW if is_in_order(new) else Side.NEITHER
    elif len(gone) == len(came) == 1 and (is_stored(gone[0]) == is_stored(came[0])):  # one member was edited
        fitting = [member for member in stored if matches_stored(gone[0], member, alike, is_exact=False)] or stored
        sides = {side_of(gone[0], came[0], member, alike) for member in fitting} - {Side.NEITHER}
        yield sides.pop() if len(sides) == 1 else Side.NEITHER
    else:
        yield from (Side.NEW if is_stored(one) else Side.OLD for one in came)
        # A member that is not found may only be spelled otherwise, so the count must show that it went.
        yield from (
            Side.OLD if is_stored(one) else Side.NEW if len(stored) <= len(new) else Side.NEITHER for one in gone
        )
