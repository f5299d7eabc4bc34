"""The schemas of the project's own providers, kept per user under a checksum of the lock file."""

import contextlib
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tfsift.configuration.tree import LOCK_FILE
from tfsift.providers.catalog import provider_of
from tfsift.providers.schemas import Schemas, Table, bundled_table, shapes_from_schema
from tfsift.workspace.disk import read_if_there, replace_file

if TYPE_CHECKING:
    from tfsift.workspace.binary import Binary

_LOCKED = re.compile(r'provider "([^"]+)" \{\s*version\s*=\s*"([^"]+)"')


@lru_cache(maxsize=8)
def _decoded(path: Path, _version: int) -> Schemas:
    """Roots with the same providers share one copy."""
    return Schemas(msgspec.json.decode(path.read_bytes(), type=Table).types)


class SchemaCache:
    def __init__(self, root: Path) -> None:
        self._locked = sorted(_LOCKED.findall((read_if_there(root / LOCK_FILE) or b"").decode(errors="replace")))

    def _path(self) -> Path:
        import hashlib

        import platformdirs

        name = hashlib.sha256(repr(self._locked).encode()).hexdigest()[:24]
        return platformdirs.user_cache_path("tfsift") / f"schemas-2-{name}.json"

    def load(self) -> Schemas | None:
        try:
            return _decoded(self._path(), self._path().stat().st_mtime_ns) if self._locked else None
        except (OSError, msgspec.DecodeError):
            return None

    def _versions(self) -> dict[str, str]:
        return {source.rpartition("/")[2]: version for source, version in self._locked}

    def differs_from_bundled(self) -> bool:
        return any(bundled_table(name).version != version for name, version in self._versions().items())

    def is_needed_for(self, types: set[str]) -> bool:
        """Whether the bundled tables lack one of these types, or are of another major version."""
        versions = self._versions()
        if not versions:
            return False
        for resource_type in types:
            provider = provider_of(resource_type)
            table = bundled_table(provider)
            major = versions.get(provider, table.version).partition(".")[0]
            if resource_type not in table.types or major != table.version.partition(".")[0]:
                return True
        return False

    def fetch(self, binary: "Binary") -> Schemas:
        data = msgspec.json.encode({"types": shapes_from_schema(binary.output("providers schema", "-json"))})
        with contextlib.suppress(OSError):
            self._path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self._path(), data)
        return Schemas(msgspec.json.decode(data, type=Table).types)
