"""Files that a session makes beside the source."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from tfsift.errors import TfsiftError
from tfsift.workspace.disk import os_problem, replace_file, scratch_folder


def save_patch_file(target: Path, diff: bytes) -> None:
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(diff)
        else:
            replace_file(target.resolve(), diff)
    except OSError as error:
        raise TfsiftError(f"Cannot write {target}: {os_problem(error)}.", "Choose another place.") from None


@contextlib.contextmanager
def scratch_copy(folder: Path, name: str) -> Iterator[Path]:
    """Only the bytes are copied, so that a read-only folder gives a writable copy."""
    with scratch_folder() as scratch:
        for file in (path for path in folder.rglob("*") if path.is_file()):
            copy = scratch / name / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes())
        yield scratch / name
