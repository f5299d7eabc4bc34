"""Keeps which declarations each commit changes, in the user's cache folder.

The file holds git's object IDs and digests of the declarations' names: no value, name or path.
"""

import contextlib
import os
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path

import msgspec

from tfsift import __version__
from tfsift.evidence.repository import Compared
from tfsift.workspace.disk import replace_file

_MOST_KEPT = 50_000
_FEWEST_TO_SAVE = 50
"""Comparing fewer files again is as quick as writing the cache."""
_CHECKSUM_SIZE = 16


def _checksum(data: bytes) -> bytes:
    """With the version in it, what another release wrote reads as damaged."""
    return blake2b(data, digest_size=_CHECKSUM_SIZE, key=__version__.encode()).digest()


class HistoryCache:
    def __init__(self, path: Path) -> None:
        self._path, self.compared = path, Compared()
        with contextlib.suppress(OSError, msgspec.DecodeError):
            data = path.read_bytes()
            if data[:_CHECKSUM_SIZE] == _checksum(data[_CHECKSUM_SIZE:]):
                self.compared = msgspec.msgpack.decode(data[_CHECKSUM_SIZE:], type=Compared)
        self._saved = len(self.compared)

    def save(self) -> None:
        if len(self.compared) < self._saved + _FEWEST_TO_SAVE:
            return
        for oldest in list(self.compared)[:-_MOST_KEPT]:
            self.compared.pop(oldest, None)
        self._saved, data = len(self.compared), msgspec.msgpack.encode(self.compared)
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(self._path, _checksum(data) + data, 0o600)


@lru_cache(maxsize=4)
def cache_of(repository: Path) -> HistoryCache:
    """Other roots and later plans of this run share it."""
    import platformdirs

    name = blake2b(os.fsencode(repository), digest_size=12).hexdigest()
    return HistoryCache(platformdirs.user_cache_path("tfsift") / f"history-{name}.bin")
