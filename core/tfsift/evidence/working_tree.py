"""How the files on disk differ from HEAD, and which of them no commit has."""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.configuration.tree import Configuration
from tfsift.evidence.changes import Key, keys_of
from tfsift.evidence.reads import Interest
from tfsift.evidence.repository import Touch
from tfsift.hcl.locators import is_variable_file


class WorkingTree:
    def __init__(self, top: Path, configuration: Configuration, committed: Files) -> None:
        self._top, self._configuration = top, configuration
        self._disk, self._committed = configuration.files, committed
        self.differs = lru_cache(maxsize=1024)(self._differs)
        self.has_submodule = lru_cache(maxsize=1024)(self._has_submodule)
        self._changes = cache(self._changes_at)
        self._is_in_submodule: Callable[[str], bool] = cache(self._has_own_repository)
        self._is_in_no_commit = cache(self._lacks_commit)
        self._names = cache(lambda folder: frozenset(self._disk.names(folder)))

    def _differs(self, interest: Interest) -> bool:
        return any(not self._changes(path).isdisjoint(interest.keys) for path in interest.paths)

    def _has_submodule(self, interest: Interest) -> bool:
        return any(map(self._is_in_submodule, interest.paths))

    def first_in_no_commit(self, interests: Iterable[Interest]) -> Path | None:
        """Such a file, which git often ignores, may have said anything when it was last applied."""
        deciding = (path for interest in interests for path in interest.deciding)
        return min(map(Path, filter(self._is_in_no_commit, deciding)), default=None)

    def _has_own_repository(self, name: str) -> bool:
        path = Path(name)
        if not path.is_relative_to(self._top) or path == self._top:
            return False
        is_top = ".git" in self._names(path) or ".git" in self._disk.folders(path)
        return is_top or self._is_in_submodule(str(path.parent))

    def _lacks_commit(self, name: str) -> bool:
        path = Path(name)
        is_own = path.name in self._names(path.parent) and path not in self._configuration.wrapper_files
        return is_own and self._committed.read(self._committed.real(path)) is None

    def _changes_at(self, name: str) -> set[Key]:
        """The keys of the changes to a file, or to a folder's names and source."""
        path, disk, committed = Path(name), self._disk, self._committed
        now, then = self._names(path), set(committed.names(path))
        if now or then or (path.name not in self._names(path.parent) and path.name in disk.folders(path.parent)):
            compared = {path / inner for inner in now | then if _is_configuration(path / inner)}
            changed = {path / inner for inner in now ^ then}.difference(compared)
            changed.update(path / inner for inner in set(committed.folders(path)).difference(disk.folders(path)))
        else:
            compared, changed = {path}, set()
        changed.update(file for file in compared if disk.read(disk.real(file)) != committed.read(committed.real(file)))
        return {key for file in changed for key in keys_of(Touch(file, None, None, disk.real(file) != file))}


def _is_configuration(path: Path) -> bool:
    return is_source_name(path.name) or is_automatic(path.name) or is_variable_file(path)
