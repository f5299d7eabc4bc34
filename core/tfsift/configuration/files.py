"""The interface through which the library reads files."""

from pathlib import Path
from typing import Protocol


class Files(Protocol):
    def names(self, folder: Path) -> list[str]:
        """The sorted names of the files in a folder; none if it is missing."""

    def folders(self, folder: Path) -> list[str]: ...

    def read(self, path: Path) -> bytes | None:
        """The same bytes on every call, so that one review sees one version of a file. None if it is missing."""

    def start_if_large(self, path: Path) -> bytes:
        """The first bytes of a file that may not be worth reading whole. Nothing for any other."""

    def real(self, path: Path) -> Path:
        """The absolute path with symbolic links followed."""

    def is_executable(self, path: Path) -> bool: ...
