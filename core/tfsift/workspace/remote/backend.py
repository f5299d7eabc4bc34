"""A root's `cloud` block or `remote` backend, as `init` recorded it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tfsift.configuration.tree import Configuration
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

    def __repr__(self) -> str:
        return f"RemoteBackend({self.host}/{self.organization}/{self.workspace})"


class _Settings(msgspec.Struct):
    hostname: str | None = None
    organization: str | None = None
    token: str | None = None
    workspaces: dict[str, Any] | None = None


class _Backend(msgspec.Struct):
    type: str = ""
    config: msgspec.Raw = msgspec.Raw(b"{}")


class _BackendFile(msgspec.Struct):
    backend: _Backend | None = None


def selected_workspace(data_dir: Path, env: Mapping[str, str]) -> str:
    selected = (read_if_there(data_dir / "environment") or b"").decode(errors="replace").strip()
    return env.get("TF_WORKSPACE") or selected or "default"


def remote_backend(data_dir: Path, env: Mapping[str, str]) -> RemoteBackend | None:
    """None for any other backend, and before `init`."""
    try:
        backend = msgspec.json.decode(read_if_there(data_dir / BACKEND_FILE) or b"{}", type=_BackendFile).backend
        if backend is None or backend.type not in ("cloud", "remote"):
            return None
        settings = msgspec.json.decode(backend.config, type=_Settings)
    except msgspec.DecodeError:  # the binary says what is wrong with it
        return None
    is_cloud_block, workspaces = backend.type == "cloud", settings.workspaces or {}
    defaults = env if is_cloud_block else {}
    return RemoteBackend(
        (settings.hostname or defaults.get("TF_CLOUD_HOSTNAME") or _DEFAULT_HOST).lower(),
        settings.organization or defaults.get("TF_CLOUD_ORGANIZATION") or "",
        workspaces.get("name") or (workspaces.get("prefix") or "") + selected_workspace(data_dir, env),
        is_cloud_block,
        settings.token,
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
