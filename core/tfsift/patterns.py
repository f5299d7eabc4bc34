"""Searches that cost nothing until used. A run needs few of them, and compiling all delays the start."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, AnyStr, cast

from ahocorasick_rs import BytesAhoCorasick, Implementation

_PIECE = 1 << 16


class _LazyPattern:
    def __init__(self, source: Any, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        member = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, member)
        return member


def lazy(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    return cast("re.Pattern[AnyStr]", _LazyPattern(source, flags))


class Words:
    """Finds any of many words in one pass over the bytes."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = list(dict.fromkeys(word.encode() for word in words))
        self._longest = max(map(len, self._words))

    @cached_property
    def _search(self) -> BytesAhoCorasick:
        return BytesAhoCorasick(self._words, implementation=Implementation.DFA)

    def found_in(self, data: bytes) -> set[str]:
        return {word.decode() for word in {word for word, _ in self.places_in(data)}}

    def places_in(self, data: bytes) -> Iterator[tuple[bytes, int]]:
        """Each word with its offset, perhaps twice. The search lists all its matches, so it gets a piece at a time."""
        for offset in range(0, len(data), _PIECE):
            piece = data[offset : offset + _PIECE + self._longest]
            for index, start, _ in self._search.find_matches_as_indexes(piece, overlapping=True):
                yield self._words[index], offset + start

    def any_in(self, data: bytes) -> bool:
        return next(self.places_in(data), None) is not None
