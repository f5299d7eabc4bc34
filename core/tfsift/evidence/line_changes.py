"""Follows a line from one revision of a file to another."""

from bisect import bisect_right
from difflib import SequenceMatcher
from operator import itemgetter
from typing import NamedTuple

_MOST_COMPARED = 2_000
"""Between two far ends that differ, more lines than this all count as changed."""


class Fate(NamedTuple):
    is_kept: bool
    line: int
    """Where it is in the other revision, or else where it would be."""
    first: int
    """The first of the run of lines that the other revision lacks; for any other line, itself."""


class LineChanges:
    def __init__(self, source: bytes, target: bytes) -> None:
        lines, others = source.splitlines(), target.splitlines()
        head = _alike_at_start(lines, others)
        tail = _alike_at_start(lines[head:][::-1], others[head:][::-1])
        middle, other_middle = lines[head : len(lines) - tail], others[head : len(others) - tail]
        runs = [("replace", 0, len(middle), 0, len(other_middle))]
        self.is_exact = not (middle and other_middle) or len(middle) + len(other_middle) <= _MOST_COMPARED
        if self.is_exact:
            runs = list(SequenceMatcher(None, middle, other_middle).get_opcodes())
        self._last = max(len(others), 1)
        self._runs = [
            (0, "equal", 0, head),
            *((head + start, kind, head + at, head + end) for kind, start, _, at, end in runs if kind != "insert"),
            (len(lines) - tail, "equal", len(others) - tail, len(others)),
        ]

    def of(self, line: int) -> Fate:
        start, kind, at, end = self._runs[bisect_right(self._runs, line - 1, key=itemgetter(0)) - 1]
        other = max(min(at + line - start, end), at + 1)
        return Fate(kind == "equal", min(other, self._last), start + 1 if kind == "delete" else line)


def _alike_at_start(lines: list[bytes], others: list[bytes]) -> int:
    pairs = enumerate(zip(lines, others, strict=False))
    return next((index for index, (line, other) in pairs if line != other), min(len(lines), len(others)))
