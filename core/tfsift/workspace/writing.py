"""Writes a patch to all of its files or to none, and takes a write back.

Each write first records how to reverse itself. While that record is named `writing.json` the write is unfinished,
and the next run that finds it rolls the write back.
"""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from tfsift.errors import TfsiftError
from tfsift.hcl.checking import breaks_syntax
from tfsift.patch.patch import FileChange
from tfsift.patch.reversing import Reverse, restored, reverse_of
from tfsift.workspace.disk import read_if_there, replace_file, stage, staging_path
from tfsift.workspace.store import JOURNAL, Store

_KEPT_WRITES = 20


class _WrittenFile(Struct):
    name: str
    """The path from the root module."""
    old: str | None
    new: str
    """Checksums; `old` is None for a file that the write created."""
    reverse: list[tuple[int, int, bytes]]
    """Only the bytes that the write removed, less any secret."""
    borrowed: list[tuple[int, int, int]] = []
    """See `Reverse`."""


class _UndoRecord(Struct):
    format_version: int = 1
    files: list[_WrittenFile] = []
    folders: list[str] = []
    """Those that the write created, outermost first."""


def _checksum(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


class Writer:
    def __init__(self, root: Path, repository: Path, store: Store) -> None:
        self._root, self._repository, self._store = root, repository, store
        self._journal = store.folder / JOURNAL

    def _path(self, name: str) -> Path:
        path = Path(os.path.realpath(self._root / name))
        if not path.is_relative_to(self._repository):
            raise TfsiftError(
                f"{path} is outside the repository.", f"If {self._store.folder} names it, delete that folder."
            )
        return path

    def _records(self) -> list[Path]:
        return sorted(self._store.folder.glob("undo-" + "[0-9]" * 8 + ".json"))

    def write(self, files: Sequence[FileChange], is_verified: bool = False) -> None:
        """The binary has parsed a verified patch, which spares the time to load python-hcl2."""
        unparsed = () if is_verified else files
        if broken := next((file for file in unparsed if breaks_syntax(file.path, file.old, file.new)), None):
            raise TfsiftError(
                f"The patch would leave {broken.name} as invalid HCL, which is a bug in tfsift.",
                "Nothing was written. Save the patch to a file and repair it by hand, and please report this.",
            )
        with self._store.locked():
            self._roll_back()
            for file in files:
                self._check(file)
            missing = {parent for file in files for parent in file.path.parents if not parent.exists()}
            written = [
                _WrittenFile(
                    os.path.relpath(file.path, self._root),
                    _checksum(file.old),
                    _checksum(file.new) or "",
                    *reverse_of(file),
                )
                for file in files
            ]
            folders = [os.path.relpath(folder, self._root) for folder in sorted(missing)]
            self._store.write(self._journal, _UndoRecord(files=written, folders=folders))
            try:
                for file in files:
                    file.path.parent.mkdir(parents=True, exist_ok=True)
                    stage(file.path, staging_path(file.path), file.new, 0o777 if file.executable else 0o666)
                for file in files:
                    staging_path(file.path).replace(file.path)
                records = self._records()
                number = int(records[-1].stem.removeprefix("undo-")) + 1 if records else 1
                self._journal.rename(self._store.folder / f"undo-{number:08}.json")
            except BaseException:
                self._roll_back()
                raise
            for old in records[: -_KEPT_WRITES + 1]:
                old.unlink()

    def _check(self, file: FileChange) -> None:
        if self._path(os.path.relpath(file.path, self._root)) != file.path or read_if_there(file.path) != file.old:
            raise TfsiftError(
                f"{file.name} has changed since tfsift read it.", "Nothing was written. Plan again; the marks are kept."
            )
        if file.old is not None and not (file.path.stat().st_mode & 0o222 and os.access(file.path, os.W_OK)):
            raise TfsiftError(
                f"{file.name} is read-only.", "Nothing was written. Make it writable, or save a patch file."
            )

    def recover(self) -> list[str]:
        """Rolls back a write that was cut short, and returns the messages for the user."""
        with self._store.locked():
            edited = self._roll_back()
        if edited is None:
            return []
        exception = f", except in {', '.join(edited)}, which changed since" if edited else ""
        return [f"An earlier write was cut short, and has been rolled back{exception}."]

    def undo(self) -> list[str]:
        nothing = TfsiftError("There is no write to undo in this folder.", "Name the root module with -C, or use git.")
        if not self._records():
            raise nothing
        with self._store.locked():
            self._roll_back()
            path = next(reversed(self._records()), None)
            record = path and self._store.read(path, _UndoRecord)
            if not (path and record):
                raise nothing
            for file in record.files:
                if _checksum(read_if_there(self._path(file.name))) not in (file.new, file.old):
                    raise TfsiftError(
                        f"{file.name} has been edited since the write.",
                        "Nothing was undone. Revert that edit first, or use git.",
                    )
            path.rename(self._journal)
            self._roll_back()
            return [file.name for file in record.files]

    def _roll_back(self) -> list[str] | None:
        """Rolls back an unfinished write, and returns the files skipped as edited since. None if there is none."""
        record = self._store.read(self._journal, _UndoRecord)
        if record is None:
            return None
        edited = []
        for file in record.files:  # first, since that makes room on a full disk
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                staging_path(self._path(file.name)).unlink()
        for file in record.files:
            path = self._path(file.name)
            data = read_if_there(path)
            if data is None or _checksum(data) != file.new:
                if _checksum(data) != file.old:
                    edited.append(file.name)
            elif file.old is None:
                path.unlink()
            elif _checksum(old := restored(data, Reverse(file.reverse, file.borrowed))) == file.old:
                replace_file(path, old)
            else:
                edited.append(file.name)
        for folder in reversed(record.folders):
            with contextlib.suppress(OSError):
                self._path(folder).rmdir()
        self._journal.unlink()
        return edited
