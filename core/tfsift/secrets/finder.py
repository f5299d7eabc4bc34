"""Finds any of many strings in a text, in a time that hardly depends on how many there are."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import AnyStr

from tfsift.secrets.encodings import Span

SHORTEST = 6
"""A shorter string would match parts of ordinary words."""
_FEW = 50
_OVERLAP = 64
_PROBE_LENGTH = 128


def shared_length(a: AnyStr, b: AnyStr) -> int:
    return len(commonprefix([a, b]))  # noqa: RUF071 - these are no paths


class Finder:
    def __init__(self, strings: Iterable[str]) -> None:
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._longest = 0
        for string in sorted(string for string in set(strings) if len(string) >= SHORTEST):
            self._by_start[string[:SHORTEST]].append(string)
            self._longest = max(self._longest, len(string))

    def __bool__(self) -> bool:
        return bool(self._by_start)

    def spans(self, text: str) -> Iterator[Span]:
        """The longest match at each place."""
        starts = self._by_start
        if len(starts) <= _FEW and not any(start in text for start in starts):
            return
        end = 0
        for at in [at for at in range(len(text) - SHORTEST + 1) if text[at : at + SHORTEST] in starts]:
            if at >= end - _OVERLAP and (length := self._length_at(text, at)) and at + length > end:
                end = at + length
                yield at, end

    def _length_at(self, text: str, at: int) -> int:
        strings, probe = self._by_start[text[at : at + SHORTEST]], text[at : at + _PROBE_LENGTH]
        following = bisect_right(strings, probe)
        if following < len(strings) and strings[following].startswith(probe):
            probe = text[at : at + self._longest]
        # Any string that starts the probe also starts the one that sorts just before the probe.
        while index := bisect_right(strings, probe):
            if probe.startswith(strings[index - 1]):
                return len(strings[index - 1])
            probe = probe[: shared_length(probe, strings[index - 1])]
        return 0
