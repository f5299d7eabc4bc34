"""Files that a session makes beside the source."""

from pathlib import Path

from tfsift.errors import TfsiftError
from tfsift.workspace.disk import os_problem, replace_file


def save_patch_file(target: Path, diff: bytes) -> None:
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(diff)
        else:
            replace_file(target.resolve(), diff)
    except OSError as error:
        raise TfsiftError(f"Cannot write {target}: {os_problem(error)}.", "Choose another place.") from None
