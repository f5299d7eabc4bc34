"""Which lines of a file an edit replaces."""

import re

from tfsift.values.alignment import Replaced, unmatched

__all__ = ["Replaced", "lines_of", "replacements"]


def lines_of(data: bytes) -> list[bytes]:
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def replacements(old: list[bytes], new: list[bytes]) -> list[Replaced]:
    found = unmatched(old, new)
    for index, change in enumerate(found):
        lowest = found[index - 1].old_end + 1 if index else 0
        highest = found[index + 1].old_start - 1 if index + 1 < len(found) else len(old)
        if change.old_start == change.old_end:
            found[index] = _slid(change, new, range(lowest, highest + 1))
    return found


def _slid(insertion: Replaced, new: list[bytes], room: range) -> Replaced:
    """Shifts an insertion, where the result is the same, so that it starts with its blank line."""
    for step in (1, -1):
        at, _, start, end = insertion
        while new[start].strip() and at + step in room and new[min(start, start + step)] == new[min(end, end + step)]:
            at, start, end = at + step, start + step, end + step
        if not new[start].strip():
            return Replaced(at, at, start, end)
    return insertion
