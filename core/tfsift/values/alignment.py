"""Where two sequences differ, in time that grows with their length: lines of a file, or members of a list."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_WINDOW = 64


class Replaced(NamedTuple):
    """Old items `old_start:old_end` become new items `new_start:new_end`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The longest run of items that occur once on each side and in the same order."""
    olds, news = Counter(old), Counter(new)
    place = {line: index for index, line in enumerate(new)}
    pairs = [(index, place[line]) for index, line in enumerate(old) if olds[line] == news[line] == 1]
    ends: list[int] = []
    lengths = []
    for _, position in pairs:
        lengths.append(bisect(ends, position))
        ends[lengths[-1] : lengths[-1] + 1] = [position]
    run: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]


def _changes_in_gap(old: Sequence[Hashable], new: Sequence[Hashable], gap: Replaced) -> Iterator[Replaced]:
    """A long gap is compared a window at a time. The result is always right, but may replace more than it must."""
    old_at, old_end, new_at, new_end = gap
    if (old_end - old_at) * (new_end - new_at) > _WINDOW**2:
        while old_at < old_end and new_at < new_end and old[old_end - 1] == new[new_end - 1]:
            old_end, new_end = old_end - 1, new_end - 1
    while (old_end - old_at) * (new_end - new_at) > _WINDOW**2:
        if old[old_at] == new[new_at]:
            old_at, new_at = old_at + 1, new_at + 1
            continue
        olds, news = old[old_at : min(old_at + _WINDOW, old_end)], new[new_at : min(new_at + _WINDOW, new_end)]
        if nearest := _nearest_match(olds, news):
            removed, added = nearest
        elif old_end - old_at > new_end - new_at:
            removed, added = len(olds), 0
        else:
            removed, added = 0, len(news)
        yield Replaced(old_at, old_at + removed, new_at, new_at + added)
        old_at, new_at = old_at + removed, new_at + added
    matcher = SequenceMatcher(None, old[old_at:old_end], new[new_at:new_end])
    for kind, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if kind != "equal":
            yield Replaced(old_at + old_from, old_at + old_to, new_at + new_from, new_at + new_to)


def _nearest_match(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int] | None:
    """Where the two sides next agree, on three items if they do anywhere, since a single brace proves little."""
    for length in (3, 1):
        places = {tuple(new[k : k + length]): k for k in range(len(new) - length, -1, -1)}
        pairs = [(i, places[run]) for i in range(len(old)) if (run := tuple(old[i : i + length])) in places]
        if pairs:
            return min(pairs, key=sum)
    return None


def unmatched(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replaced]:
    """The runs that differ. difflib takes minutes over a long file full of braces, so it only sees short gaps."""
    found: list[Replaced] = []
    old_at = new_at = 0
    for old_anchor, new_anchor in [*_anchors(old, new), (len(old), len(new))]:
        if old[old_at:old_anchor] != new[new_at:new_anchor]:
            for change in _changes_in_gap(old, new, Replaced(old_at, old_anchor, new_at, new_anchor)):
                if found and (found[-1].old_end, found[-1].new_end) == (change.old_start, change.new_start):
                    found[-1] = found[-1]._replace(old_end=change.old_end, new_end=change.new_end)
                else:
                    found.append(change)
        old_at, new_at = old_anchor + 1, new_anchor + 1
    return found


def runs_of(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replaced]:
    """All of both sequences, as equal and differing runs in turn. The first and last are equal, and may be empty."""
    runs, old_at, new_at = [], 0, 0
    for change in unmatched(old, new):
        runs += [Replaced(old_at, change.old_start, new_at, change.new_start), change]
        old_at, new_at = change.old_end, change.new_end
    return [*runs, Replaced(old_at, len(old), new_at, len(new))]
