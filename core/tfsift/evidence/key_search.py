"""Searches a whole repository for anything that may set a tag, label or metadata key.

The search is by text, so it sees every branch of an expression and every variable file, whether or not a plan used it.
Each file is read once, into an index of its words.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from tfsift.configuration.tree import Configuration
from tfsift.evidence.budget import NotReadYetError
from tfsift.evidence.own_files import own_files
from tfsift.evidence.repository import HistoryError, Repository
from tfsift.patterns import lazy

_IGNORE = lazy(
    rb"""ignore_(?:changes|annotations|labels|defined_tags)"?\s*[=:]\s*\[(?:"[^"\n]*+"|\[[^\]]*+\]|[^\]])*+\]"""
    rb"""|ignore_tags"?\s*:?\s*\{[^{}]*+\}"""
)
_WORD = lazy(r"[\w.:/@+-]+")
_BEFORE_A_VARIABLE = lazy(r"(?<![\w.:/@+-])([\w.:/@+-]++)(?=\$[{(\w]|%[sv\[]|\{\{)")
_AFTER_A_VARIABLE = lazy(r"(?:\}|%[sv])([\w.:/@+-]+)")
_SHORTEST_PART = 4


class WordIndex:
    """The words of some files, in lower case, each with the first file that has it."""

    def __init__(self, files: Iterable[tuple[Path, bytes]]) -> None:
        self._words: dict[str, Path] = {}
        self._starts: dict[str, Path] = {}
        self._ends: dict[str, Path] = {}
        last_path, seen = None, set[bytes]()
        for path, data in files:
            if path != last_path:
                last_path, seen = path, set()
            # Revisions of one file come together, and share most of their lines.
            lines = set((_IGNORE.sub(b"", data) if b"ignore_" in data else data).splitlines()) - seen
            seen |= lines
            self._add(path, b"\n".join(line for line in lines if not _is_remark(line)))

    def _add(self, path: Path, data: bytes) -> None:
        text = _folded(data.decode(errors="replace"))
        words = set(_WORD.findall(text))
        # In YAML a colon follows the key.
        words.update([word.rstrip(":") for word in words if word.endswith(":")])
        for index, found in (
            (self._words, words),
            (self._starts, _BEFORE_A_VARIABLE.findall(text)),
            (self._ends, _AFTER_A_VARIABLE.findall(text)),
        ):
            for word in found:
                index.setdefault(word, path)

    def file_with(self, key: str) -> Path | None:
        """A file that has the key, or a part of it that an expression may complete."""
        return next(filter(None, self._matches(_folded(key))), None)

    def _matches(self, key: str) -> Iterator[Path | None]:
        words = _WORD.findall(key)
        if words and all(word in self._words for word in words):
            yield self._words[max(words, key=len)]
        for length in range(_SHORTEST_PART, len(key) + 1):
            yield self._starts.get(key[:length])
            yield self._ends.get(key[-length:])
        prefix = key.rpartition("/")[0]
        if prefix:  # as in join("/", ["kubernetes.io/cluster", var.name])
            yield self._words.get(prefix) if "/" in prefix else None
            yield self._words.get(f"{prefix}/")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _is_remark(line: bytes) -> bool:
    """A comment, unless it looks like an argument that was switched off."""
    return line.lstrip().startswith((b"#", b"//")) and not re.search(rb"=|:\s", line)


_last_history: dict[tuple[Path, frozenset[str]], WordIndex | str] = {}
"""The latest index of a repository's history, or why there is none. Roots and later plans share it."""


class KeySearch:
    def __init__(self, repository: Repository, configuration: Configuration) -> None:
        self._repository, self._configuration = repository, configuration

    @cached_property
    def _own(self) -> WordIndex:
        return WordIndex(own_files(self._configuration))

    @cached_property
    def _uncommitted(self) -> WordIndex:
        return WordIndex(self._repository.uncommitted_files())

    @cached_property
    def _history(self) -> WordIndex | str:
        version = (self._repository.top, self._repository.tips())
        found = _last_history.get(version)
        if found is None:
            try:
                found = WordIndex(self._repository.committed_files())
            except NotReadYetError:
                raise
            except HistoryError as error:
                found = str(error)
            _last_history.clear()
            _last_history[version] = found
        return found

    def in_own_files(self, key: str) -> str | None:
        """The name of a file of this root module that may set the key. This is quick."""
        path = self._own.file_with(key)
        return self._configuration.named(path) if path else None

    def anywhere(self, key: str) -> str | None:
        """The same for the working tree, every ref and every reflog entry. Raises HistoryError if one is unreadable."""
        if path := self._own.file_with(key) or self._uncommitted.file_with(key):
            return self._configuration.named(path)
        if isinstance(self._history, str):
            raise HistoryError(self._history)
        path = self._history.file_with(key)
        return f"a revision of {self._configuration.named(path)}" if path else None
