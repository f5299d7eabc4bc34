"""The workspaces of a root module's backend, and which of them have state."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.values.paths import value_at
from tfsift.workspace.remote.backend import Backend, recorded_backend

if TYPE_CHECKING:
    from tfsift.workspace.binary import Binary

Workspaces = dict[str, bool]
"""Whether each has state."""

_WITH_ONE_WORKSPACE = ("http",)


class _StoredObjects(msgspec.Struct):
    resources: list[msgspec.Raw] | None = None
    encrypted_data: msgspec.Raw = msgspec.Raw()


def _has_objects(state: bytes) -> bool:
    try:
        decoded = msgspec.json.decode(state, type=_StoredObjects)
    except msgspec.DecodeError:
        return bool(state.strip())
    return bool(decoded.resources or decoded.encrypted_data)


def _file_has_objects(path: Path) -> bool:
    try:
        return _has_objects(path.read_bytes())
    except FileNotFoundError:
        return False
    except OSError:
        return True


def _declared_backend(source: Configuration) -> Backend:
    with suppress(TfsiftError):
        for settings in source.root.module.blocks("terraform"):
            for block in (*settings.blocks("backend"), *settings.blocks("cloud")):
                return Backend((*block.labels, block.type)[0])
    return Backend()


def is_initialised(source: Configuration) -> bool:
    return recorded_backend(source.data_dir) is not None


def workspaces_on_disk(source: Configuration) -> Workspaces | None:
    """None if only the backend can tell."""
    backend = recorded_backend(source.data_dir) or _declared_backend(source)
    names_its_workspace = backend.type == "remote" and value_at(backend.config, ("workspaces", "name"))
    if backend.type in _WITH_ONE_WORKSPACE or names_its_workspace:
        return {"default": True}
    if backend.type != "local":
        return None
    settings = backend.config or {}
    folder = source.folder / (settings.get("workspace_dir") or "terraform.tfstate.d")
    states = {name: folder / name / "terraform.tfstate" for name in source.files.folders(folder)}
    states["default"] = source.folder / (settings.get("path") or "terraform.tfstate")
    if len(states) == 1:  # spares reading a large state
        return {"default": states["default"].exists()}
    return {name: _file_has_objects(path) for name, path in states.items()}


def workspaces_in_backend(binary_for: Callable[[str], "Binary"], selected: str, reviewed: set[str]) -> Workspaces:
    """Asks the backend. The states of the `reviewed` workspaces are not read."""
    lines = binary_for(selected).output("workspace list").decode(errors="replace").splitlines()
    names = [line[2:].strip() for line in lines if line.startswith(("* ", "  ")) and line.strip()]
    if len(names) < 2:  # HCP Terraform lists its one workspace by another name
        return {"default" if names == ["default"] else selected: True}
    return {name: name in reviewed or _has_objects(binary_for(name).output("state pull")) for name in names}
