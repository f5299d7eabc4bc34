"""Which lines of a file an edit replaces."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

_WINDOW = 64


class Replaced(NamedTuple):
    """Old lines `old_start:old_end` become new lines `new_start:new_end`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def lines_of(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The longest run of lines that occur once on each side and in the same order."""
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


def _between(old: list[bytes], new: list[bytes], gap: Replaced) -> Iterator[Replaced]:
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


def _nearest_match(old: list[bytes], new: list[bytes]) -> tuple[int, int] | None:
    """Where the two sides next agree, on three lines if they do anywhere, since a single brace proves little."""
    for length in (3, 1):
        places = {tuple(new[k : k + length]): k for k in range(len(new) - length, -1, -1)}
        pairs = [(i, places[run]) for i in range(len(old)) if (run := tuple(old[i : i + length])) in places]
        if pairs:
            return min(pairs, key=sum)
    return None


def replacements(old: list[bytes], new: list[bytes]) -> list[Replaced]:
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
    for index, change in enumerate(found):
        lowest = found[index - 1].old_end + 1 if index else 0
        highest = found[index + 1].old_start - 1 if index + 1 < len(found) else len(old)
        if change.old_start == change.old_end:
            found[index] = _slid(change, new, range(lowest, highest + 1))
    return found


def _slid(insertion: Replaced, new: list[bytes], room: range) -> Replaced:
    """An insertion can often be told in several ways. One that starts with its blank line reads best."""
    for step in (1, -1):
        at, _, start, end = insertion
        while new[start].strip() and at + step in room and new[min(start, start + step)] == new[min(end, end + step)]:
            at, start, end = at + step, start + step, end + step
        if not new[start].strip():
            return Replaced(at, at, start, end)
    return insertion
