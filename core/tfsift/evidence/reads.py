"""Records what an evaluation reads, and turns that into the changes that can affect its value."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.caching import LARGE
from tfsift.configuration.evaluate import Evaluator
from tfsift.configuration.modules import is_override
from tfsift.evidence import changes
from tfsift.evidence.changes import Header, Key

DECLARATION, PATH, VARIABLE, OVERRULED, VARIABLE_FILES = "declaration", "path", "variable", "overruled", "files"
ENCRYPTED = "encrypted"


class Read(NamedTuple):
    """One thing that a value depends on. Paths are text, which is quicker to compare."""

    kind: str
    """A DECLARATION in a module's folder, the whole file or folder at a PATH, a VARIABLE in a file, the same where
    a later file has OVERRULED it or the file is ENCRYPTED, or a variable in any of the VARIABLE_FILES of a folder."""
    path: str
    header: Header = ()
    files: tuple[str, ...] = ()
    """Where a declaration was found."""


class Observation:
    """One look at a revision, which can be repeated on another to see whether that says the same."""

    def __init__(self, source: Evaluator, look: Callable[[Evaluator], object], reads: Iterable[Read] = ()) -> None:
        self._source, self.look, self.reads = source, look, tuple(reads)

    @cached_property
    def seen(self) -> object:
        return self.look(self._source)


class Reads:
    """What one local, variable, output or the like has read itself, and the others that it refers to."""

    def __init__(self) -> None:
        # Dictionaries keep an order, so the work that is counted is the same in every run.
        self.own: dict[Observation, None] = {}
        self.parts: dict[Reads, None] = {}
        self.outcome: Observation | None = None
        """If set, another revision need only give the same result, and may get there in another way."""

    @cached_property
    def is_large(self) -> bool:
        """Rows that share a large one look through it only once."""
        return self._size > LARGE

    @cached_property
    def _size(self) -> int:
        return len(self.own) + sum(1 if part.is_large else part._size for part in self.parts)

    @cached_property
    def throughout(self) -> "Interest":
        found: set[Observation] = set()
        waiting, seen = [self], {self}
        while waiting:
            reads = waiting.pop()
            found.update(reads.own)
            waiting += reads.parts.keys() - seen
            seen.update(reads.parts)
        return _interest_behind(found)

    def interests(self) -> list["Interest"]:
        own: set[Observation] = set()
        waiting, large = [self], list[Reads]()
        while waiting:
            reads = waiting.pop()
            own.update(reads.own)
            for part in reads.parts:
                (large if part.is_large else waiting).append(part)
        return [_interest_behind(own), *(part.throughout for part in large)]


class Interest:
    """Some reads, with the changes that affect them."""

    def __init__(self, reads: frozenset[Read]) -> None:
        self.reads = reads
        self.keys: set[Key] = set()
        self.paths: set[str] = set()
        self.deciding: set[str] = set()
        """The files whose earlier content shows in no other file: all but plain source."""
        self.encrypted = {read.path for read in reads if read.kind == ENCRYPTED}
        for read in reads:
            keys, deciding = _meaning_of(read)
            self.keys.update(keys)
            self.paths.update((read.path, *read.files))
            self.deciding.update(deciding)


interest_in = lru_cache(maxsize=1024)(Interest)


def _interest_behind(observations: set[Observation]) -> Interest:
    return interest_in(frozenset([read for observation in observations for read in observation.reads]))


@lru_cache(maxsize=16384)
def _meaning_of(read: Read) -> tuple[list[Key], tuple[str, ...]]:
    """The keys of the changes that affect a read, and its deciding files."""
    kind, path, header, files = read
    deciding = (path,) if kind in (PATH, VARIABLE) else _overrides_among(files)
    if kind == PATH:
        places = [(changes.FILE, path), (changes.IN_FOLDER, path)]
    elif kind == VARIABLE_FILES:
        places = [(changes.AUTO_VARIABLES, path), (changes.GONE_VARIABLES, path)]
    elif kind != DECLARATION:
        places = [(changes.VARIABLES, path)]
    elif files:
        places = [(changes.OVERRIDES, path), *((changes.SOURCES, file) for file in files)]
    else:
        places = [(changes.SOURCES, path)]
    keys, digest = [changes.ANY_LINK], changes.digest_of(header)
    for change, place in places:
        keys += (change, place, digest), (change, place, changes.ANY)
    return keys, deciding


@lru_cache(maxsize=1024)
def _overrides_among(files: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(file for file in files if is_override(Path(file).name))


class Interests:
    """What a value depends on in any of the revisions seen so far."""

    def __init__(self) -> None:
        self._all: list[Interest] = []
        self._seen: set[Interest] = set()

    def __iter__(self) -> Iterator[Interest]:
        return iter(self._all)

    def has(self, change: Key) -> bool:
        return any(change in interest.keys for interest in self._all)

    def add(self, interests: Iterable[Interest]) -> list[Interest]:
        """Gives what is new."""
        added = [interest for interest in dict.fromkeys(interests) if interest not in self._seen]
        self._seen.update(added)
        if self._all and added:
            reads = frozenset[Read]().union(*(interest.reads for interest in added))
            reads = reads.difference(*(known.reads for known in self._all))
            added = [interest_in(reads)] if reads else []
        self._all += added
        return added
