"""The files of one commit, at the paths that they would have if it were checked out."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from tfsift.configuration.files import Files

Tree = dict[bytes, tuple[bytes, bytes]]
"""Each entry's mode and object ID, by its name."""
LINK, _FOLDER, _SUBMODULE, _EXECUTABLE = b"120000", b"40000", b"160000", b"100755"
_MOST_LINKS = 20


class RevisionFiles:
    def __init__(
        self,
        top: Path,
        root: str,
        tree: Callable[[str], Tree],
        content: Callable[[str], bytes],
        checked_out: Callable[[tuple[str, ...], str], bytes],
        disk: Files,
        untracked: Path,
    ) -> None:
        self._top, self._root, self._tree, self._content = top.parts, root, tree, content
        self._checked_out, self._disk, self._untracked = checked_out, disk, untracked.parts
        self._entry = cache(self._look_up)
        self._resolved = cache(self._resolve)

    def _is_on_disk(self, parts: tuple[str, ...]) -> bool:
        return parts[: len(self._top)] != self._top or parts[: len(self._untracked)] == self._untracked

    def _look_up(self, parts: tuple[str, ...]) -> tuple[bytes, bytes]:
        if len(parts) <= len(self._top):
            return _FOLDER, bytes.fromhex(self._root)
        return self._listed(parts[:-1]).get(os.fsencode(parts[-1]), (b"", b""))

    def _listed(self, parts: tuple[str, ...]) -> Tree:
        mode, object_id = self._entry(parts)
        return self._tree(object_id.hex()) if mode == _FOLDER else {}

    def _resolve(self, parts: tuple[str, ...], links: int = 0) -> tuple[str, ...]:
        if len(parts) <= 1:
            return parts
        folder = self._resolved(parts[:-1], links)
        parts = (folder[:-1] or folder) if parts[-1] == ".." else (*folder, parts[-1])
        if self._is_on_disk(parts) or links > _MOST_LINKS or (entry := self._entry(parts))[0] != LINK:
            return parts
        return self._resolved(Path(*folder, os.fsdecode(self._content(entry[1].hex()))).parts, links + 1)

    def start_if_large(self, path: Path) -> bytes:
        return b""

    def real(self, path: Path) -> Path:
        parts = self._resolved(path.parts, 0)
        if self._is_on_disk(parts):
            return self._disk.real(Path(*parts))
        return path if parts == path.parts else Path(*parts)

    def _named(self, folder: Path, folders: bool) -> list[str]:
        def is_folder(name: bytes, mode: bytes) -> bool:
            target = self._resolved((*folder.parts, os.fsdecode(name)), 0) if mode == LINK else None
            return (self._entry(target)[0] if target else mode) in (_FOLDER, _SUBMODULE)

        entries = self._listed(self._resolved(folder.parts, 0)).items()
        return sorted(os.fsdecode(name) for name, (mode, _) in entries if is_folder(name, mode) == folders)

    def names(self, folder: Path) -> list[str]:
        return self._disk.names(folder) if self._is_on_disk(folder.parts) else self._named(folder, folders=False)

    def folders(self, folder: Path) -> list[str]:
        return self._disk.folders(folder) if self._is_on_disk(folder.parts) else self._named(folder, folders=True)

    def read(self, path: Path) -> bytes | None:
        if self._is_on_disk(parts := self._resolved(path.parts, 0)):
            return self._disk.read(path)
        mode, object_id = self._entry(parts)
        return self._checked_out(parts, object_id.hex()) if mode.startswith(b"100") else None

    def is_executable(self, path: Path) -> bool:
        return self._entry(path.parts)[0] == _EXECUTABLE
