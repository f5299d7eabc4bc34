"""Picks the commits that touch what a value depends on, and reads no more of the history than that takes."""

from bisect import bisect_right
from collections import defaultdict
from functools import cache, lru_cache
from heapq import merge
from itertools import repeat, takewhile
from math import inf
from pathlib import Path

from tfsift.configuration.modules import is_override, is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.configuration.sources import Parsed
from tfsift.errors import SourceError
from tfsift.evidence.repository import HistoryError, Repository, Revision, Touch
from tfsift.evidence.revision_evaluator import OVERRULED, VARIABLE_FILES, Bundle, Reads
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import SourceFile

MOST_COMMITS = 20_000
Header = tuple[str, ...]
Key = tuple[str, Path]
_FILE, _IN_FOLDER, _SOURCES, _OVERRIDES, _VARIABLES, _LINKS = "file", "in", "sources", "overrides", "variables", "links"
_BY_HEADER = (_SOURCES, _OVERRIDES)
_ANY_LINK = (_LINKS, Path())
_is_under = lru_cache(maxsize=1024)(Path.is_relative_to)


class Interests:
    """What a value depends on in any of the revisions seen so far."""

    def __init__(self, untracked: Path) -> None:
        self._untracked = untracked
        self.keys: set[Key] = set()
        self.paths: set[Path] = set()
        self.deciding: set[Path] = set()
        """The files whose earlier content shows in no other file: all but plain source."""
        self.headers: set[frozenset[Header]] = set()
        """In groups, since many rows may share a large one."""

    def add(self, reads: Reads) -> None:
        headers = set()
        for read in reads:
            if isinstance(read, Bundle):
                shared = _interests_in(read, self._untracked)
                self.keys |= shared.keys
                self.paths |= shared.paths
                self.deciding |= shared.deciding
                self.headers |= shared.headers
                continue
            path, header, files = read
            if path not in self.paths and _is_under(path, self._untracked):
                continue
            self.paths.update((path, *files))
            self.keys.add(_ANY_LINK)
            if not header:
                self.keys |= {(_FILE, path), (_IN_FOLDER, path)}
                self.deciding.add(path)
            elif header == OVERRULED:
                self.keys.add((_FILE, path))
            elif header == VARIABLE_FILES:
                self.keys.add((_VARIABLES, path))
            else:
                headers.add(header)
                self.deciding.update(file for file in files if is_override(file.name))
                self.keys |= {(_OVERRIDES if files else _SOURCES, path), *((_SOURCES, file) for file in files)}
        self.headers.add(frozenset(headers))


@lru_cache(maxsize=1024)
def _interests_in(bundle: Bundle, untracked: Path) -> Interests:
    interests = Interests(untracked)
    interests.add(bundle.reads)
    interests.headers = set(map(_first_like, interests.headers))
    return interests


@lru_cache(maxsize=1024)
def _first_like(headers: frozenset[Header]) -> frozenset[Header]:
    """One object for the equal groups of all revisions, as it is quick to see that it equals itself."""
    return headers


def keys_of(touch: Touch) -> list[Key]:
    path, name = touch.path, touch.path.name
    keys = [(_FILE, path), (_IN_FOLDER, folder := path.parent)]
    if bool(touch.old) != bool(touch.new):  # a `fileset` above may match it
        keys += [(_IN_FOLDER, above) for above in folder.parents]
    if is_source_name(name):
        keys += [(_SOURCES, path), (_SOURCES, folder)]
        if is_override(name) or (".tofu" in name and not (touch.old and touch.new)):
            keys.append((_OVERRIDES, folder))
    if is_automatic(name) or (touch.new is None and is_variable_file(path)):
        keys.append((_VARIABLES, folder))
    if touch.is_link:
        keys.append(_ANY_LINK)
    return keys


def _declared(file: SourceFile) -> dict[Header, list[bytes]]:
    found: dict[Header, list[bytes]] = defaultdict(list)
    for block in file.blocks:
        if block.type == "locals":
            for name, local in block.attributes.items():
                found["local", name].append(file.data[local.start : local.end])
        else:
            found[block.type, *block.labels].append(file.data[block.start : block.end])
    return found


class Log:
    """HEAD's commits under some paths, or with `outside_head` those of other refs and of the reflog."""

    def __init__(
        self, repository: Repository, paths: frozenset[Path], parsed: Parsed, outside_head: bool = False
    ) -> None:
        self._outside_head = outside_head
        self._repository, self.paths, self._parsed = repository, paths, parsed
        self.revisions: list[Revision] = []
        self._index: dict[Key, list[int]] = defaultdict(list)
        self._touches: dict[tuple[int, Key], list[Touch]] = defaultdict(list)
        self._is_whole = False
        self._in_line: set[str] = set()
        self._edits: dict[Key, dict[Header | None, list[int]]] = defaultdict(lambda: defaultdict(list))
        """The positions that change each declaration, of those compared so far. None stands for any."""
        self._compared: dict[Key, int] = defaultdict(int)
        self._positions = lru_cache(maxsize=1024)(self._positions_of)
        self._changed = cache(self._changed_headers)
        self._declared = cache(self._read_declared)
        self.covers = cache(lambda path: not paths.isdisjoint((path, *path.parents)))

    def after(self, position: int, interests: Interests) -> int | None:
        """The position of the next commit that changes anything of interest."""
        while True:
            known = [key for key in interests.keys if key in self._index]
            lists = (found for key in known for found in self._matches(key, interests))
            later = (found[bisect_right(found, position)] for found in lists if found and found[-1] > position)
            nearest = min(later, default=inf)
            if not self._compare_more(known, nearest, interests):
                if nearest < inf:
                    return int(nearest)
                if not self._read_more():
                    return None

    def follows_a_merge(self, revision: Revision) -> bool:
        """If so, the commit that was listed before it may be on another branch."""
        return revision.id not in self._in_line

    def _matches(self, key: Key, interests: Interests) -> list[list[int]]:
        if key[0] not in _BY_HEADER:
            return [self._index[key]]
        return [self._positions(key, group, self._compared[key]) for group in interests.headers]

    def _positions_of(self, key: Key, headers: frozenset[Header], _compared: int) -> list[int]:
        edits = self._edits[key]
        return sorted(position for header in (None, *headers) for position in edits.get(header, ()))

    def _compare_more(self, keys: list[Key], limit: float, interests: Interests) -> bool:
        """Compares the files of commits before `limit`, up to the first of interest. False if none was left."""
        waiting = (
            zip(map(self._index[key].__getitem__, range(self._compared[key], len(self._index[key]))), repeat(key))
            for key in keys
            if key[0] in _BY_HEADER
        )
        has_compared = False
        for position, key in takewhile(lambda pair: pair[0] < limit, merge(*waiting)):
            changes = [self._changed(touch) for touch in self._touches[position, key]]
            changed = {header for headers in changes for header in ([None] if headers is None else headers)}
            for header in changed:
                self._edits[key][header].append(position)
            self._compared[key] += 1
            has_compared = True
            if None in changed or not all(map(changed.isdisjoint, interests.headers)):
                break
        return has_compared

    def _read_more(self) -> bool:
        if len(self.revisions) >= MOST_COMMITS:
            raise HistoryError(f"tfsift looks back no further than {MOST_COMMITS:,} commits")
        more = [] if self._is_whole else self._repository.revisions(self.paths, self._outside_head)
        for position, revision in enumerate(more, len(self.revisions)):
            if len(self._in_line) == position and len(revision.parents) < 2:
                self._in_line.add(revision.id)
            for touch in revision.touches:
                for key in keys_of(touch):
                    if (position, key) not in self._touches:
                        self._index[key].append(position)
                    self._touches[position, key].append(touch)
        self.revisions += more
        self._is_whole = not more
        return bool(more)

    def _changed_headers(self, touch: Touch) -> set[Header] | None:
        try:
            old, new = (self._declared(touch.path, side) if side else {} for side in (touch.old, touch.new))
        except SourceError:
            return None
        changed = {header for header in old.keys() | new.keys() if old.get(header) != new.get(header)}
        return changed | {header[:1] for header in changed}

    def _read_declared(self, path: Path, object_id: str) -> dict[Header, int]:
        data = self._repository.content(object_id)
        declared = _declared(self._parsed.get((path, data)) or SourceFile(path, data))
        return {header: hash(tuple(texts)) for header, texts in declared.items()}
