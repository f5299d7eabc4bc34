"""The tag, label and metadata keys on which access depends, because a policy or a selector names them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.tree import Configuration
from tfsift.evidence.key_search import WordIndex
from tfsift.evidence.own_files import FindFiles, own_files, texts_of
from tfsift.plan.model import Plan
from tfsift.providers.access_keys import NamedKey, hints, hints_for, keys_named_in
from tfsift.providers.catalog import Patterns, matches


class _OpenKey(NamedTuple):
    """The start of a key that an expression completes, as in `aws:ResourceTag/acme:${var.key}`."""

    start: str
    maps: Patterns
    file: Path


class AccessKeys:
    """Reads the plan and the source once, when the first key is asked for."""

    def __init__(self, plan: Plan, configuration: Configuration, find_files: FindFiles) -> None:
        """`find_files` is needed as a policy is often in another root module than the objects that it covers."""
        self._plan, self._configuration, self._find_files = plan, configuration, find_files
        self._words: dict[Path, WordIndex] = {}
        self._places = cache(self._find_places)

    def named_by(self, map_name: str, key: str) -> str | None:
        """The address or file of a policy or selector that names a key of such a map."""
        wanted = hints_for(map_name)
        if not wanted:
            return None
        key = key.lower()
        for maps, place in self._places(wanted).get(key, {}).items():
            if matches(maps, map_name):
                return place
        for start, maps, file in self._open_keys:
            if key.startswith(start) and matches(maps, map_name) and self._is_beside(file, key.removeprefix(start)):
                return self._configuration.named(file)
        return None

    def _is_beside(self, file: Path, text: str) -> bool:
        """Whether a file that may give a value to an expression of `file` has the text."""
        is_own = file in self._own_files
        folder = self._configuration.folder if is_own else file.parent
        if folder not in self._words:
            files = self._configuration.files
            beside = texts_of(files, (folder / name for name in files.names(folder)))
            self._words[folder] = WordIndex(self._own_files.items() if folder == self._configuration.folder else beside)
        return self._words[folder].file_with(text) is not None

    def _find_places(self, wanted: tuple[str, ...]) -> dict[str, dict[Patterns, str]]:
        """Of the plan's many texts, only those with a `wanted` hint are searched."""
        found: dict[str, dict[Patterns, str]] = defaultdict(dict)
        in_plan = ((address, keys_named_in(text, wanted)) for address, text in self._texts_of_plan())
        in_files = ((self._configuration.named(path), keys) for path, keys in self._keys_by_file.items() if keys)
        for place, keys in chain(in_plan, in_files):
            for named in keys:
                if not named.is_start:
                    found[named.key].setdefault(named.maps, place)
        return found

    @cached_property
    def _open_keys(self) -> list[_OpenKey]:
        files = self._keys_by_file.items()
        return [_OpenKey(named.key, named.maps, path) for path, keys in files for named in keys if named.is_start]

    @cached_property
    def _own_files(self) -> dict[Path, bytes]:
        return dict(own_files(self._configuration))

    @cached_property
    def _keys_by_file(self) -> dict[Path, frozenset[NamedKey]]:
        files = chain(self._own_files.items(), self._find_files(hints()))
        return {path: keys_named_in(data) for path, data in files}

    def _texts_of_plan(self) -> Iterator[tuple[str, bytes]]:
        for resource in self._plan.resources:
            for side in {bytes(resource.change.before), bytes(resource.change.after)}:
                yield resource.address, resource.type.encode() + side
        for stored in self._plan.state_resources():
            if stored.address not in self._plan.by_address:  # a data source, or what a targeted plan leaves out
                yield stored.address, stored.type.encode() + bytes(stored.values)
        for address, configured in self._plan.configured.items():
            yield address, address.encode() + bytes(configured.expressions)
