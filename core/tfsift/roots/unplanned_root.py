"""What the source alone tells of an edit's effect on a root that has no plan here."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tfsift.configuration.root_values import auto_loaded_files
from tfsift.configuration.tree import Configuration
from tfsift.errors import TfsiftError
from tfsift.remedies.intents import HideKey, IgnorePath, Intent
from tfsift.remedies.key_usage import KeyPattern
from tfsift.roots.other_root import pattern_of
from tfsift.values.paths import Key

_PLAN_OR_STATE = re.compile(rb'"(?:format|terraform)_version"')
_DECODERS = {b"yamldecode": (".yaml", ".yml"), b"jsondecode": (".json",)}
_DEEPEST = 2


def ignored_key(intent: Intent) -> KeyPattern | None:
    """The key of a map that an edit ignores, if that is all that it does."""
    if isinstance(intent, HideKey):
        return pattern_of(intent)
    if isinstance(intent, IgnorePath) and isinstance(key := intent.steps[-1], Key):
        return KeyPattern(str(key))
    return None


class UnplannedRoot:
    def __init__(self, source: Configuration) -> None:
        self._source = source
        self._setters: dict[KeyPattern, str | None] = {}

    @cached_property
    def _texts(self) -> dict[Path, bytes]:
        """Its variable files, its source, and the data files that it may decode."""
        source, texts = self._source, {}
        with suppress(TfsiftError):  # a broken file hides the modules after it
            for path in (*source.run.variable_files, *auto_loaded_files(source), *source.wrapper_files):
                texts[path] = self._read(path)
            modules = dict.fromkeys([source.root.module, *(call.module for call in source.calls)])
            for module in modules:
                texts |= {file.path: file.data for file in module.sources}
            code = b"".join(texts.values())
            suffixes = tuple(suffix for name, suffixes in _DECODERS.items() if name in code for suffix in suffixes)
            for path in self._data_files(source.folder, suffixes) if suffixes else ():
                if not _PLAN_OR_STATE.search((data := self._read(path))[:200]):
                    texts[path] = data
        return texts

    def _read(self, path: Path) -> bytes:
        with suppress(TfsiftError):
            return self._source.files.read(path) or b""
        return b""

    def _data_files(self, folder: Path, suffixes: Sequence[str], depth: int = 0) -> Iterator[Path]:
        files = self._source.files
        yield from (folder / name for name in files.names(folder) if name.endswith(tuple(suffixes)))
        for name in files.folders(folder):
            if depth < _DEEPEST and not name.startswith("."):
                yield from self._data_files(folder / name, suffixes, depth + 1)

    def file_that_sets(self, key: KeyPattern) -> str | None:
        """The first file that gives the key a value, by its path from the top of the repository."""
        if key not in self._setters:
            rest = rb'[^\s"=]*' if key.is_prefix else b""
            word = re.compile(rb"(?<![\w-])" + re.escape(key.text.encode()) + rest + rb"""["']?\s*[=:]""")
            found = next((path for path, text in self._texts.items() if word.search(text)), None)
            self._setters[key] = os.path.relpath(found, self._source.repository) if found else None
        return self._setters[key]
