"""Copies a repository's files to a scratch folder, and keeps the copy up to date."""

import os
import shutil
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.workspace.disk import Disk

LARGEST_TREE = 2 * 1024**3
NOT_COPIED = {".git", ".terraform", ".tfsift", ".terragrunt-cache", ".venv"}
VERSION_FILES = (".tool-versions", ".terraform-version", ".opentofu-version", ".tfswitchrc", "mise.toml", ".mise.toml")
"""A version manager's shim looks for these in the working folder and above it."""
_STATE_FILES = ("terraform.tfstate", ".terraform.tfstate")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class CopiedTree:
    """Each file is copied to its absolute path below `top`, so that `../` still leads to the same file."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.changed: set[Path] = set()
        """The files in which the copy was made to differ from the original."""
        self.versions: dict[Path, tuple[int, int, int]] = {}
        """The size, mtime and ctime of each original."""
        self._copies: dict[Path, tuple[int, int, int]] = {}
        self._folders: set[Path] = set()

    def of(self, path: Path) -> Path:
        """Where the copy of `path` is."""
        return self.top / path.relative_to(path.anchor)

    def work_folder(self, name: str) -> Path:
        """A folder for other runs of the binary. It is below the root module, so a shim chooses the same version."""
        return self.of(self._configuration.folder) / ".tfsift" / name

    def holds(self, path: Path) -> bool:
        return path in self.changed or path.parent in self._folders

    def copy(self, configuration: Configuration) -> None:
        """Makes the copy equal to the original again, and copies only what that takes."""
        self._configuration, self._bytes_left = configuration, LARGEST_TREE
        self._earlier, self.versions, self.changed, self._folders = self.versions, {}, set(), set()
        outside = [call.module.folder for call in configuration.calls if not call.downloads]
        for folder in (configuration.repository, configuration.data_dir / "modules", *sorted(outside)):
            if folder.is_dir():
                self._copy_folder(folder)
        for path in (folder / name for folder in configuration.repository.parents for name in VERSION_FILES):
            if os.path.isfile(path) and os.access(path, os.R_OK):  # noqa: PTH113 - never raises
                self._copy_file(path, self.of(path))

    def leaves_out(self, path: Path) -> bool:
        """Whether a file of the repository is not copied, such as what `init` has installed."""
        inside = (part for part in (path, *path.parents) if part.parent.is_relative_to(self._configuration.repository))
        return any(map(self._is_left_out, inside))

    def _is_left_out(self, path: Path) -> bool:
        configuration = self._configuration
        if path.name in NOT_COPIED or path == configuration.data_dir or path == self.top.parent.parent:
            return True
        return path.name.startswith(_STATE_FILES) and path.parent == configuration.folder

    def _copy_folder(self, folder: Path) -> None:
        if folder in self._folders:
            return
        self._folders.add(folder)
        copy = self.of(folder)
        if copy.is_symlink() or copy.is_file():
            copy.unlink()
        copy.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir()}
        for name in {path.name for path in copy.iterdir()} - names:
            if not self._is_left_out(folder / name):
                remove(copy / name)
        for path in (folder / name for name in names):
            if self._is_left_out(path):
                continue
            if path.is_symlink():
                self.link(path, Path(os.path.realpath(path)))
            elif path.is_dir():
                self._copy_folder(path)
            elif path.is_file():
                self._copy_file(path, copy / path.name)

    def _copy_file(self, path: Path, copy: Path) -> None:
        status = path.stat()
        self.versions[path] = _version(status)
        self._bytes_left -= status.st_size
        if self._bytes_left < 0:
            raise TfsiftError(
                f"The repository is larger than {LARGEST_TREE // 1024**3} GiB, too much to copy.", "Plan it yourself."
            )
        is_current = self._earlier.get(path) == self.versions[path]
        if not (is_current and copy.exists() and self._copies.get(path) == _version(copy.lstat())):
            remove(copy)
            shutil.copy2(path, copy)
            self._copies[path] = _version(copy.lstat())

    def link(self, path: Path, target: Path) -> None:
        """Copies a symbolic link so that it stays inside the copy.

        It must not lead to the user's files: `init` rewrites the lock file, and a data source may write.
        """
        is_inside = target.is_relative_to(self._configuration.repository)
        remove(self.of(path))
        if is_inside or not path.is_relative_to(target):
            self.of(path).symlink_to(self.of(target))
        if is_inside or path.is_relative_to(target):
            return
        if target.is_dir():
            self._copy_folder(target)
        elif target.is_file():
            self.of(target).parent.mkdir(parents=True, exist_ok=True)
            self._copy_file(target, self.of(target))

    def clear(self, path: Path) -> Path:
        """Removes a file from the copy, and returns the path at which to write another version of it."""
        self.changed.add(path)
        remove(self.of(path))
        return self.of(path)


class CopiedFiles(Disk):
    """The copy's files, under the paths of their originals."""

    def __init__(self, tree: CopiedTree) -> None:
        super().__init__()
        self._tree = tree

    def _listed(self, folder: Path, folders: bool) -> list[str]:
        return super()._listed(self._tree.of(folder), folders)

    def read(self, path: Path) -> bytes | None:
        """A variable file may lie outside what was copied."""
        copy = self._tree.of(path)
        return super().read(copy if self._tree.holds(path) or copy.exists() else path)

    def real(self, path: Path) -> Path:
        found = super().real(self._tree.of(path))
        return path.anchor / found.relative_to(self._tree.top) if found.is_relative_to(self._tree.top) else found

    def is_executable(self, path: Path) -> bool:
        return super().is_executable(self._tree.of(path))
