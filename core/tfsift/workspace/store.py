"""The `.tfsift/` folder: marks, ticks, history and undo records. It ignores itself in git."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from tfsift.errors import TfsiftError
from tfsift.remedies.offers import Mark
from tfsift.workspace.disk import os_problem, replace_file

FORMAT_VERSION = 1
JOURNAL = "writing.json"
_FOLDER = ".tfsift"
_LOCK_SECONDS = 30
_T = TypeVar("_T")


class SavedMark(Struct, frozen=True):
    mark: Mark
    real: bool = False
    """The row was a real change when it was marked. If it has become one since, the mark no longer holds."""


class _Marks(Struct):
    format_version: int = FORMAT_VERSION
    marks: list[SavedMark] = []


class Ticks(Struct):
    format_version: int = FORMAT_VERSION
    salt: str = msgspec.field(default_factory=lambda: os.urandom(16).hex())
    rows: dict[str, str] = {}


class _Version(Struct):
    format_version: int


def has_unfinished_write(root: Path) -> bool:
    return (root / _FOLDER / JOURNAL).exists()


class Store:
    def __init__(self, root: Path, workspace: str, messages: list[str]) -> None:
        self.folder, self._messages = root / _FOLDER, messages
        self._workspace = "".join(char if char.isalnum() or char in "-_" else f"%{ord(char):02x}" for char in workspace)

    def per_workspace(self, kind: str) -> Path:
        return self.folder / f"{kind}-{self._workspace}.json"

    def read(self, path: Path, shape: type[_T]) -> _T | None:
        try:
            data = path.read_bytes()
            if msgspec.json.decode(data, type=_Version).format_version > FORMAT_VERSION:
                raise TfsiftError(f"{path} was written by a newer tfsift.", "Upgrade tfsift, or delete the file.")
            return msgspec.json.decode(data, type=shape)
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return None
        except (msgspec.DecodeError, UnicodeError, RecursionError, IsADirectoryError):
            self.set_aside(path)
            return None

    def set_aside(self, path: Path) -> None:
        aside = path.with_name(f"{path.name}.damaged-{os.urandom(3).hex()}")
        with contextlib.suppress(OSError):
            path.rename(aside)
        self._messages.append(f"{path.name} in {path.parent} was damaged, and is set aside as {aside.name}.")

    def prepare(self) -> None:
        if self.folder.is_symlink() or self.folder.is_file():
            self.set_aside(self.folder)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            replace_file(self.folder / ".gitignore", b"*\n")

    def write(self, path: Path, content: Struct) -> None:
        self.prepare()
        replace_file(path, msgspec.json.encode(content), 0o600)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other instances in this folder out. A failure to write inside becomes a clear error."""
        from filelock import FileLock, Timeout

        try:
            self.prepare()
            with FileLock(self.folder / "lock", timeout=_LOCK_SECONDS):
                yield
        except Timeout:
            raise TfsiftError("Another tfsift is writing in this folder.", "Try again when it has finished.") from None
        except OSError as error:
            where = error.filename or self.folder
            raise TfsiftError(
                f"Cannot write {where}: {os_problem(error)}.",
                "Nothing was changed. Free some disk space or fix the permissions, then try again.",
            ) from None

    def marks(self) -> list[SavedMark]:
        return (self.read(self.per_workspace("marks"), _Marks) or _Marks()).marks

    def ticks(self) -> Ticks:
        return self.read(self.per_workspace("seen"), Ticks) or Ticks()

    def change_marks(self, add: Iterable[SavedMark], remove: Iterable[Mark]) -> None:
        """Saves only the difference, so that two instances keep each other's marks."""
        new, gone = {(saved.mark.address, saved.mark.path): saved for saved in add}, set(remove)
        with self.locked():
            kept = [
                saved
                for saved in self.marks()
                if saved.mark not in gone and (saved.mark.address, saved.mark.path) not in new
            ]
            self.write(self.per_workspace("marks"), _Marks(marks=[*kept, *new.values()]))
