"""Reading files once, replacing them atomically, and private scratch folders."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from tfsift.errors import TfsiftError

LARGEST_SOURCE = 64 * 1024**2
_LARGE = 256 * 1024
_SCRATCH = "tfsift-scratch-"


def os_problem(error: OSError) -> str:
    return (error.strerror or str(error)).rstrip(".").lower()


class Disk:
    """The file system as one review sees it: each file is read only once."""

    def __init__(self) -> None:
        self._read: dict[Path, bytes | None] = {}
        self._real: dict[Path, Path] = {}

    def _listed(self, folder: Path, folders: bool) -> list[str]:
        try:
            with os.scandir(folder) as entries:
                return sorted(entry.name for entry in entries if (entry.is_dir() if folders else entry.is_file()))
        except OSError:
            return []

    def names(self, folder: Path) -> list[str]:
        return self._listed(folder, folders=False)

    def folders(self, folder: Path) -> list[str]:
        return self._listed(folder, folders=True)

    def read(self, path: Path) -> bytes | None:
        if path not in self._read:
            self._read[path] = read_if_there(path)
        return self._read[path]

    def start_if_large(self, path: Path) -> bytes:
        return b"" if path in self._read else start_if_large(path)

    def real(self, path: Path) -> Path:
        if path not in self._real:
            self._real[path] = Path(os.path.realpath(path))
        return self._real[path]

    def is_executable(self, path: Path) -> bool:
        return path.exists() and bool(path.stat().st_mode & 0o100)


def read_if_there(path: Path) -> bytes | None:
    try:
        if path.stat().st_size > LARGEST_SOURCE:
            raise TfsiftError(
                f"{path} is larger than {LARGEST_SOURCE // 1024**2} MiB, the most that tfsift reads.", "Split it."
            )
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise TfsiftError(f"Cannot read {path}: {os_problem(error)}.", "Check its permissions.") from None


def start_if_large(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        if path.stat().st_size > _LARGE:
            with path.open("rb") as file:
                return file.read(4096)
    return b""


def repository_of(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), None)


def staging_path(path: Path) -> Path:
    """Where a file's new content is written first. Terraform skips names that start with a dot."""
    return path.with_name(f".{path.name}.tfsift-new")


def stage(path: Path, staged: Path, data: bytes, mode: int) -> None:
    """Writes `data` durably to `staged`, with the mode and owner of `path` if that exists."""
    staged.unlink(missing_ok=True)
    existing = path.stat() if path.exists() else None
    with os.fdopen(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if existing else mode), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if existing:
        with contextlib.suppress(OSError, AttributeError):
            os.chown(staged, existing.st_uid, existing.st_gid)
        staged.chmod(existing.st_mode & 0o7777)


def replace_file(path: Path, data: bytes, mode: int = 0o666) -> None:
    staged = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tfsift-new")
    try:
        stage(path, staged, data, mode)
        staged.replace(path)
    finally:
        with contextlib.suppress(OSError):
            staged.unlink()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """A lock that ends with the process. Raises OSError if another process has it."""
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder that only this user can read, removed afterwards, or by the next run if this one is killed."""
    import shutil
    import tempfile

    try:
        parent = Path(tempfile.gettempdir())
        folder = tempfile.TemporaryDirectory(prefix=_SCRATCH, ignore_cleanup_errors=True)
    except OSError as error:
        cause = f"Cannot make a scratch folder: {os_problem(error)}."
        raise TfsiftError(cause, "Set TMPDIR to a folder with free space.") from None
    with folder as name, contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError, ImportError):  # where folders cannot be locked, none is swept
            stack.enter_context(_locked(Path(name)))
            for abandoned in parent.glob(f"{_SCRATCH}*/files"):
                with contextlib.suppress(OSError), _locked(abandoned.parent):
                    shutil.rmtree(abandoned.parent)
        files = Path(name, "files").resolve()
        files.mkdir()
        yield files
