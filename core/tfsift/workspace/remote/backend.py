"""A root's `cloud` block or `remote` backend, as `init` recorded it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.hcl.source import Block
from tfsift.workspace.disk import read_if_there

BACKEND_FILE = "terraform.tfstate"
"""In the data folder, this holds the backend's settings and no objects."""
_DEFAULT_HOST = "app.terraform.io"


class RemoteBackend(NamedTuple):
    host: str
    organization: str
    workspace: str
    """The server's name for the selected workspace."""
    is_cloud_block: bool
    """Then `terraform.workspace` is that name. Under the `remote` backend it depends on the version."""
    token: str | None
    takes_any_workspace: bool
    """A `cloud` block with no `name` plans the workspace that TF_WORKSPACE names."""

    def is_on(self, host: str) -> bool:
        return self.host.removesuffix(":443") == host.lower().removesuffix(":443")

    def __repr__(self) -> str:
        return f"RemoteBackend({self.host}/{self.organization}/{self.workspace})"


class _Settings(msgspec.Struct):
    hostname: str | None = None
    organization: str | None = None
    token: str | None = None
    workspaces: dict[str, Any] | None = None


class Backend(msgspec.Struct):
    type: str = "local"
    config: dict[str, Any] | None = None


class _BackendFile(msgspec.Struct):
    backend: Backend | None = None


def recorded_backend(data_dir: Path) -> Backend | None:
    """The backend of any type that `init` has set up. If the record is damaged, the binary says so."""
    try:
        return msgspec.json.decode(read_if_there(data_dir / BACKEND_FILE) or b"{}", type=_BackendFile).backend
    except (msgspec.DecodeError, TfsiftError):
        return None


def selected_workspace(data_dir: Path, env: Mapping[str, str]) -> str:
    selected = (read_if_there(data_dir / "environment") or b"").decode(errors="replace").strip()
    return env.get("TF_WORKSPACE") or selected or "default"


def remote_backend(data_dir: Path, env: Mapping[str, str]) -> RemoteBackend | None:
    """None for any other backend, and before `init`."""
    backend = recorded_backend(data_dir)
    if backend is None or backend.type not in ("cloud", "remote"):
        return None
    try:
        settings = msgspec.convert(backend.config or {}, _Settings)
    except msgspec.ValidationError:
        return None
    is_cloud_block, workspaces = backend.type == "cloud", settings.workspaces or {}
    defaults = env if is_cloud_block else {}
    return RemoteBackend(
        (settings.hostname or defaults.get("TF_CLOUD_HOSTNAME") or _DEFAULT_HOST).lower(),
        settings.organization or defaults.get("TF_CLOUD_ORGANIZATION") or "",
        workspaces.get("name") or (workspaces.get("prefix") or "") + selected_workspace(data_dir, env),
        is_cloud_block,
        settings.token,
        is_cloud_block and not workspaces.get("name"),
    )


def remote_blocks(source: Configuration) -> list[Block]:
    """The `cloud` and `backend "remote"` blocks of the root module."""
    inner = (block for settings in source.root.module.blocks("terraform") for block in settings.blocks())
    return [block for block in inner if block.type == "cloud" or (block.type, *block.labels) == ("backend", "remote")]


def host_of(source: Configuration, env: Mapping[str, str]) -> str:
    """The server for a run that is given by its ID alone. It needs no `init`."""
    if backend := remote_backend(source.data_dir, env):
        return backend.host
    named = (e.constant_text(block.value("hostname")) for block in remote_blocks(source))
    return (next(filter(None, named), None) or env.get("TF_CLOUD_HOSTNAME") or _DEFAULT_HOST).lower()
