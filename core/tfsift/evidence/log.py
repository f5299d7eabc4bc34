"""Picks the commits that change what a value depends on, and reads no more of the history than that takes."""

from bisect import bisect_right
from collections import defaultdict, deque
from functools import cache, lru_cache
from heapq import heapify, heappop, heappush
from itertools import islice
from math import inf
from pathlib import Path

from tfsift.evidence.budget import MOST_COMMITS, BudgetError
from tfsift.evidence.changed_headers import FileComparer
from tfsift.evidence.changes import AUTO_VARIABLES, BY_HEADER, VARIABLES, Key, digest_of, keys_of
from tfsift.evidence.reads import Interest, Interests
from tfsift.evidence.repository import Repository, Revision, Touch

_MOST_READ_AHEAD = 24


class Log:
    """HEAD's commits under some paths, or with `outside_head` those of other refs and of the reflog.

    A commit's position counts from the newest. Each is listed and compared once, however many values ask.
    """

    def __init__(self, repository: Repository, paths: frozenset[Path], outside_head: bool = False) -> None:
        self._repository, self.paths, self._outside_head = repository, paths, outside_head
        self.revisions: list[Revision] = []
        self._is_whole = False
        self._in_line: set[str] = set()
        self._changes: dict[Key, list[int]] = defaultdict(list)
        self._waiting: dict[Key, deque[tuple[int, Touch]]] = defaultdict(deque)
        """The files whose declarations have not been compared yet."""
        self._version = 0
        """Goes up whenever one of the two above changes."""
        self._look_up = lru_cache(maxsize=1024)(self._known_and_waiting)
        self._comparer = lru_cache(maxsize=256)(lambda path, has_variables: FileComparer(path.name, has_variables))
        self.covers = cache(lambda path: not paths.isdisjoint((Path(path), *Path(path).parents)))

    def after(self, position: int, interests: Interests) -> int | None:
        """The position of the next commit that changes anything of interest."""
        while True:
            found = [self._look_up(interest, position, self._version) for interest in interests]
            nearest = min((known for known, _ in found), default=inf)
            nearest = self._compare({key for _, waiting in found for key in waiting}, position, nearest, interests)
            if nearest < inf:
                return int(nearest)
            if not self._read_more():
                return None

    def latest(self, count: int) -> list[Revision]:
        while len(self.revisions) < count and self._read_more():
            pass
        return self.revisions[:count]

    @property
    def is_empty(self) -> bool:
        return not (self.revisions or self._read_more())

    def follows_a_merge(self, revision: Revision) -> bool:
        """If so, the commit that was listed before it may be on another branch."""
        return revision.id not in self._in_line

    def _known_and_waiting(self, interest: Interest, position: int, _version: int) -> tuple[float, set[Key]]:
        lists = map(self._changes.__getitem__, self._changes.keys() & interest.keys)
        later = (found[bisect_right(found, position)] for found in lists if found[-1] > position)
        return min(later, default=inf), self._waiting.keys() & interest.keys

    def _compare(self, keys: set[Key], position: int, nearest: float, interests: Interests) -> float:
        """Compares the files of commits before `nearest`, and gives the first after `position` that is of interest."""
        heads = [(self._waiting[key][0][0], key) for key in keys]
        heapify(heads)
        count = 0
        while heads and heads[0][0] < nearest:
            key = heappop(heads)[1]
            waiting, count = self._waiting[key], count + 1
            at = waiting[0][0]
            # The longer it has taken, the likelier that the next commits are needed too.
            for digest in self._changed(waiting, key[0] in (VARIABLES, AUTO_VARIABLES), min(count, _MOST_READ_AHEAD)):
                change = key[0], key[1], digest
                self._changes[change].append(at)
                if at > position and interests.has(change):
                    nearest = at
            waiting.popleft()
            self._version += 1
            if waiting:
                heappush(heads, (waiting[0][0], key))
            else:
                del self._waiting[key]
        return nearest

    def _changed(self, waiting: deque[tuple[int, Touch]], has_variables: bool, ahead: int) -> tuple[int, ...]:
        """The digests of the declarations that differ in the first of the waiting files."""
        repository, touch = self._repository, waiting[0][1]
        compared, comparer = repository.compared(), self._comparer(touch.path, has_variables)
        pair = f"{touch.old} {touch.new} {comparer.syntax}"
        found = compared.get(pair)
        if found is None:
            repository.read_ahead(
                name for _, later in islice(waiting, ahead) for name in (later.new, later.old) if name
            )
            new = repository.content(touch.new) if touch.new else b""
            old = repository.content(touch.old) if touch.old else b""
            found = compared[pair] = tuple(map(digest_of, comparer.changed_headers(old, new)))
        return found

    def _read_more(self) -> bool:
        if len(self.revisions) >= MOST_COMMITS:
            raise BudgetError(f"tfsift looks back no further than {MOST_COMMITS:,} commits")
        more = [] if self._is_whole else self._repository.revisions(self.paths, self._outside_head)
        del more[MOST_COMMITS - len(self.revisions) :]
        for position, revision in enumerate(more, len(self.revisions)):
            if len(self._in_line) == position and len(revision.parents) < 2:
                self._in_line.add(revision.id)
            for touch in revision.touches:
                for key in keys_of(touch):
                    if key[0] in BY_HEADER:
                        self._waiting[key].append((position, touch))
                    else:
                        self._changes[key].append(position)
        self.revisions += more
        self._is_whole = not more
        self._version += 1
        return bool(more)
