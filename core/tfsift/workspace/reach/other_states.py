"""Signs that a root module has states beyond the workspaces of the backend that it is set up with here."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.hcl import expressions as e
from tfsift.workspace.remote.backend import recorded_backend

_LOCATION = (
    *("path", "key", "prefix", "bucket", "address", "container_name", "storage_account_name"),
    *("conn_str", "schema_name", "secret_suffix", "namespace", "organization"),
)
"""The settings that say where a backend keeps its state."""
_ENVIRONMENT = re.compile(
    r"(?<![a-z])((pre|non)?prod(uction)?|prd|live|stag(e|ing)|stg|dev(elopment)?|test|qa|uat|sandbox)(?![a-z])", re.I
)


def _recorded_location(source: Configuration) -> dict[str, object]:
    backend = recorded_backend(source.data_dir)
    settings = (backend and backend.config) or {}
    return {name: settings[name] for name in _LOCATION if settings.get(name)}


def is_set_up_from_outside(source: Configuration) -> bool:
    """Whether `init` was told where the state is, as with `-backend-config`. It may be told otherwise elsewhere."""
    written: dict[str, object] = {}
    with suppress(TfsiftError):
        for settings in source.root.module.blocks("terraform"):
            for block in (*settings.blocks("backend"), *settings.blocks("cloud")):
                written |= {name: e.constant_text(block.value(name)) for name in _LOCATION}
    return any(written.get(name) != value for name, value in _recorded_location(source).items())


def has_several_state_files(source: Configuration) -> bool:
    """As `-state` leaves them."""
    return sum(name.endswith(".tfstate") for name in source.files.names(source.folder)) > 1


def is_named_for_an_environment(source: Configuration, path: Path) -> bool:
    return _ENVIRONMENT.search(source.shown(path)) is not None


def other_backend_files(source: Configuration, paths: Iterable[Path]) -> list[Path]:
    """Those of the files that would give `init` another state than it has here."""
    recorded, found = _recorded_location(source), []
    for path in paths:
        is_backend_file = path.suffix == ".tfbackend" or (
            "backend" in source.shown(path) and path.suffix in (".hcl", ".conf", ".config", ".tfvars")
        )
        if is_backend_file and path.name != ".terraform.lock.hcl":
            with suppress(TfsiftError):
                body = source.sources.at(path).body
                given = {name: e.constant_text(body.value(name)) for name in recorded}
                if any(text not in (None, recorded[name]) for name, text in given.items()):
                    found.append(path)
    return found
