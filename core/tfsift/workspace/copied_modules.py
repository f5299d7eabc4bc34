"""Makes the binary read a private copy's modules, and not the user's.

`init` records each module's folder with its links resolved. Behind a link that can be an absolute path, or a folder
to which the link does not lead in the copy.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from tfsift.configuration.tree import Configuration
from tfsift.workspace.copied_tree import CopiedTree
from tfsift.workspace.disk import read_if_there


@contextlib.contextmanager
def modules_in_the_copy(source: Configuration, tree: CopiedTree) -> Iterator[None]:
    """Points the copy's modules.json at the copy for as long as the binary runs. `source` is the copy's."""
    manifest = tree.of(source.data_dir / "modules/modules.json")
    entries = _entries(manifest)
    moved = [entry | {"Dir": _folder(entry, source, tree)} for entry in entries]
    if moved != entries:
        manifest.write_bytes(msgspec.json.encode({"Modules": moved}))
    try:
        yield
    finally:  # tfsift itself reads the copy under the original's paths
        prefix = f"{tree.top}/"
        entries = _entries(manifest)
        restored = [entry | {"Dir": entry["Dir"].replace(prefix, "/", 1)} for entry in entries]
        if restored != entries:
            manifest.write_bytes(msgspec.json.encode({"Modules": restored}))


def _entries(manifest: Path) -> list[dict[str, Any]]:
    try:
        modules = msgspec.json.decode(read_if_there(manifest) or b"", type=dict[str, list[dict[str, Any]]])
    except msgspec.DecodeError:
        return []
    return [entry for entry in modules.get("Modules", []) if isinstance(entry.get("Dir"), str)]


def _folder(entry: dict[str, Any], source: Configuration, tree: CopiedTree) -> str:
    recorded: str = entry["Dir"]
    # A unit's modules are copied into its working copy, with their links followed.
    call = source.call(tuple(str(entry.get("Key")).split("."))) if not source.wrapper_files else None
    if call and not call.downloads and source.files.real(source.in_root(recorded)) != call.module.folder:
        is_absolute = Path(recorded).is_absolute()
        recorded = str(call.module.folder) if is_absolute else os.path.relpath(call.module.folder, source.folder)
    if not Path(recorded).is_absolute():
        return recorded
    folder = Path(os.path.realpath(recorded))
    is_copied = folder.is_relative_to(source.repository) or tree.of(folder).is_dir()
    return str(tree.of(folder)) if is_copied else recorded
