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


def _between(old: Sequence[Hashable], new: Sequence[Hashable], gap: Replaced) -> Iterator[Replaced]:
    """A long gap is compared a window at a time. The result is always right, but may replace more than it must."""
    a, x, b, y = gap
    if (x - a) * (y - b) > _WINDOW**2:
        while a < x and b < y and old[x - 1] == new[y - 1]:
            x, y = x - 1, y - 1
    while (x - a) * (y - b) > _WINDOW**2:
        if old[a] == new[b]:
            a, b = a + 1, b + 1
            continue
        olds, news = old[a : min(a + _WINDOW, x)], new[b : min(b + _WINDOW, y)]
        i, k = _nearest_match(olds, news) or ((len(olds), 0) if x - a > y - b else (0, len(news)))
        yield Replaced(a, a + i, b, b + k)
        a, b = a + i, b + k
    codes = SequenceMatcher(None, old[a:x], new[b:y]).get_opcodes()
    yield from (Replaced(a + i, a + j, b + k, b + m) for kind, i, j, k, m in codes if kind != "equal")


def _nearest_match(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[int, int] | None:
    """Where the two sides next agree, on three items if they do anywhere, since a single brace proves little."""
    for length in (3, 1):
        places = {tuple(new[k : k + length]): k for k in range(len(new) - length, -1, -1)}
        pairs = [(i, places[run]) for i in range(len(old)) if (run := tuple(old[i : i + length])) in places]
        if pairs:
            return min(pairs, key=sum)
    return None


def unmatched(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replaced]:
    """difflib takes minutes over a long file full of braces, so it only sees short gaps between anchors."""
    found: list[Replaced] = []
    a = b = 0
    for x, y in [*_anchors(old, new), (len(old), len(new))]:
        for change in _between(old, new, Replaced(a, x, b, y)) if old[a:x] != new[b:y] else ():
            if found and (found[-1].old_end, found[-1].new_end) == (change.old_start, change.new_start):
                found[-1] = found[-1]._replace(old_end=change.old_end, new_end=change.new_end)
            else:
                found.append(change)
        a, b = x + 1, y + 1
    return found


def runs_of(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Replaced]:
    """All of both sequences: runs that are equal, which may be empty, and between them those that differ."""
    runs, a, b = [], 0, 0
    for change in unmatched(old, new):
        runs += [Replaced(a, change.old_start, b, change.new_start), change]
        a, b = change.old_end, change.new_end
    return [*runs, Replaced(a, len(old), b, len(new))]
