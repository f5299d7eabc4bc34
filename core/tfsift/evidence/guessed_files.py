"""The variable files that a plan may have been given, which it does not name.

A line that was deleted from one leaves the variable at its default, and nothing then points to the file.
"""

from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from tfsift.configuration.files import Files
from tfsift.configuration.modules import is_source_name
from tfsift.configuration.root_values import RootValues, is_automatic
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import SourceFile

_DEEPEST = 3
_MOST_FOLDERS = 200


class GuessedFiles:
    def __init__(self, today: Configuration, planned: dict[str, Any], values: RootValues) -> None:
        self._today, self._planned, self._values = today, planned, values
        self._are_known = bool(today.run.variable_files or today.wrapper_files or not planned)

    @cached_property
    def _unexplained(self) -> set[str]:
        return {name for name in self._planned if not self._values.explains(name, self._values.files)}

    @cached_property
    def _nearby(self) -> list[Path]:
        """The variable files in and below the root, then around the folders above it, but not in other modules."""
        if self._are_known:
            return []
        files, root = self._today.files, self._today.folder
        above = [folder for folder in root.parents if folder.is_relative_to(self._today.repository)]
        found: list[Path] = []
        seen: set[Path] = set()
        for start in [root, *above] if self._unexplained else [root]:
            queue = deque([(start, 0)])
            while queue and len(seen) < _MOST_FOLDERS:
                folder, depth = queue.popleft()
                if folder in seen:
                    continue
                seen.add(folder)
                if depth and any(map(is_source_name, files.names(folder))):
                    continue
                found += self._optional_in(files, folder)
                inner = files.folders(folder) if depth < _DEEPEST else []
                queue += ((folder / name, depth + 1) for name in inner if not name.startswith("."))
        return found

    def _optional_in(self, files: Files, folder: Path) -> Iterator[Path]:
        names = (name for name in files.names(folder) if not (folder == self._today.folder and is_automatic(name)))
        return filter(is_variable_file, (folder / name for name in names))

    @cached_property
    def _paths(self) -> list[Path]:
        unnamed = (path for path in self._nearby if path not in self._values.named)
        return [path for path in unnamed if self._may_be_given(self._today, path)]

    def _may_be_given(self, revision: Configuration, path: Path, apart_from: str = "") -> bool:
        """Whether a file gives a value that nothing else explains, or is in the root and agrees with the plan."""
        try:
            file = revision.sources.at(path)
            written = file.body.attributes if file.data.strip() else {}
        except TfsiftError:
            return False
        names = {name for name in written if name in self._planned and name != apart_from}
        fitting = {name for name in names if self._values.explains(name, [file])}
        return bool(fitting & self._unexplained) or (fitting == names and path.is_relative_to(self._today.folder))

    @cached_property
    def files(self) -> list[SourceFile]:
        return list(map(self._today.sources.at, self._paths))

    @cached_property
    def folders(self) -> set[Path]:
        """Where such a file may have been, if it is gone."""
        own = (path for path in self._nearby if path.is_relative_to(self._today.folder))
        return set() if self._are_known else {self._today.folder, *(path.parent for path in (*own, *self._paths))}

    def in_revision(self, revision: Configuration, name: str) -> list[SourceFile]:
        """Those that may have set a variable then."""
        then = {path for folder in self.folders for path in self._optional_in(revision.files, folder)}
        gone = (path for path in sorted(then.difference(self._nearby)) if self._may_be_given(revision, path, name))
        return [file for file in map(revision.sources.at, (*self._paths, *gone)) if file.may_have_values]
