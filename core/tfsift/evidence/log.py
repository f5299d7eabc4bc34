"""Picks the commits that touch what a value depends on, and reads no more of the history than that takes."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tfsift.configuration.modules import is_override, is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.errors import SourceError
from tfsift.evidence.recollection import VARIABLE_FILES, Read
from tfsift.evidence.repository import HistoryError, Repository, Revision, Touch
from tfsift.hcl.source import SourceFile

MOST_COMMITS = 20_000
Header = tuple[str, ...]
Key = tuple[str, Path]
_FILE, _IN_FOLDER, _SOURCES, _OVERRIDES, _VARIABLES, _LINKS = "file", "in", "sources", "overrides", "variables", "links"


class Interests:
    """What a value depends on in any of the revisions seen so far."""

    def __init__(self, untracked: Path) -> None:
        self._untracked = untracked
        self.keys: set[Key] = set()
        self.paths: set[Path] = set()
        self.headers: set[Header] = set()

    def add(self, reads: Iterable[Read]) -> None:
        for path, header, files in reads:
            if path not in self.paths and path.is_relative_to(self._untracked):
                continue
            self.paths.update((path, *files))
            self.keys.add((_LINKS, Path()))
            if not header:
                self.keys |= {(_FILE, path), (_IN_FOLDER, path)}
            elif header == VARIABLE_FILES:
                self.keys.add((_VARIABLES, path))
            else:
                self.headers.add(header)
                self.keys |= {(_OVERRIDES if files else _SOURCES, path), *((_SOURCES, file) for file in files)}


def keys_of(touch: Touch) -> list[Key]:
    path, name = touch.path, touch.path.name
    keys = [(_FILE, path), (_IN_FOLDER, folder := path.parent)]
    if is_source_name(name):
        keys += [(_SOURCES, path), (_SOURCES, folder), *[(_OVERRIDES, folder)] * is_override(name)]
    return keys + [(_VARIABLES, folder)] * is_automatic(name) + [(_LINKS, Path())] * touch.is_link


def _declared(file: SourceFile) -> dict[Header, list[bytes]]:
    found: dict[Header, list[bytes]] = defaultdict(list)
    for block in file.blocks:
        if block.type == "locals":
            for name, one in block.attributes.items():
                found["local", name].append(file.data[one.start : one.end])
        else:
            found[block.type, *block.labels].append(file.data[block.start : block.end])
    return found


class Log:
    def __init__(self, repository: Repository, paths: frozenset[Path]) -> None:
        self._repository, self.paths = repository, paths
        self.revisions: list[Revision] = []
        self._index: dict[Key, list[int]] = defaultdict(list)
        self._touches: dict[tuple[int, Key], list[Touch]] = defaultdict(list)
        self._is_whole = False
        self._changed_under = cache(self._changed_headers_under)
        self._changed = cache(self._changed_headers)
        self._declared = cache(self._read_declared)
        self.covers = cache(lambda path: any(path.is_relative_to(own) for own in paths))

    def after(self, position: int, interests: Interests) -> int | None:
        """The position of the next commit that changes anything of interest."""
        while True:
            lists = (self._index[key] for key in interests.keys if key in self._index)
            following = [found[bisect_right(found, position)] for found in lists if found[-1] > position]
            if following:
                position = min(following)
                if any(self._matters(position, key, interests) for key in interests.keys):
                    return position
            elif not self._read_more():
                return None

    def _read_more(self) -> bool:
        if len(self.revisions) >= MOST_COMMITS:
            raise HistoryError(f"tfsift looks back no further than {MOST_COMMITS:,} commits")
        more = [] if self._is_whole else self._repository.revisions(self.paths)
        for position, revision in enumerate(more, len(self.revisions)):
            for touch in revision.touches:
                for key in keys_of(touch):
                    if (position, key) not in self._touches:
                        self._index[key].append(position)
                    self._touches[position, key].append(touch)
        self.revisions += more
        self._is_whole = not more
        return bool(more)

    def _matters(self, position: int, key: Key, interests: Interests) -> bool:
        if (position, key) not in self._touches:
            return False
        changed = self._changed_under(position, key) if key[0] in (_SOURCES, _OVERRIDES) else None
        return changed is None or not changed.isdisjoint(interests.headers)

    def _changed_headers_under(self, position: int, key: Key) -> set[Header] | None:
        changes = [self._changed(touch) for touch in self._touches[position, key]]
        return None if None in changes else {header for changed in changes for header in changed or ()}

    def _changed_headers(self, touch: Touch) -> set[Header] | None:
        try:
            old, new = (self._declared(touch.path, side) if side else {} for side in (touch.old, touch.new))
        except SourceError:
            return None
        changed = {header for header in old.keys() | new.keys() if old.get(header) != new.get(header)}
        return changed | {header[:1] for header in changed}

    def _read_declared(self, path: Path, object_id: str) -> dict[Header, int]:
        declared = _declared(SourceFile(path, self._repository.content(object_id)))
        return {header: hash(tuple(texts)) for header, texts in declared.items()}
