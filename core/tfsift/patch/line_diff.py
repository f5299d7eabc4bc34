"""Which lines of a file an edit replaces."""

import re
from bisect import bisect
from collections import Counter
from difflib import SequenceMatcher
from typing import NamedTuple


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


def replacements(old: list[bytes], new: list[bytes]) -> list[Replaced]:
    """difflib takes minutes over a long file full of braces, so it only sees what lies between anchors."""
    found: list[Replaced] = []
    a = b = 0
    for x, y in [*_anchors(old, new), (len(old), len(new))]:
        codes = SequenceMatcher(None, old[a:x], new[b:y]).get_opcodes() if old[a:x] != new[b:y] else []
        found += [Replaced(a + i, a + j, b + k, b + m) for kind, i, j, k, m in codes if kind != "equal"]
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
