"""Finds the files that match a pattern of `fileset()`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tfsift.configuration.files import Files
from tfsift.configuration.value import NotKnownError

_ALTERNATIVES = re.compile(r"\{([^{}]*)\}")
_TOKEN = re.compile(r"\*+|\[(\^?)([^]!^\[][^]\[]*)\]|.", re.S)
_MOST_PATTERNS = 100
_MOST_FOLDERS = 5000
_ANY_FOLDERS = "**"


def matching_files(
    files: Files, top: Path, pattern: str, enter: Callable[[Path], None], real: Callable[[Path], Path]
) -> list[str]:
    """The sorted paths from `top`. `enter` is called with each folder before it is listed; `real` follows links."""
    search = _FolderWalk(files, enter, real)
    found: set[str] = set()
    for alternative in _without_alternatives(pattern):
        parts = [part for part in alternative.split("/") if part not in ("", ".")]
        if "\\" in alternative or ".." in parts or not parts:
            raise NotKnownError
        if parts[-1] == _ANY_FOLDERS:
            parts.append("*")
        found.update(search.below(top, "", tuple(parts)))
    return sorted(found)


def _without_alternatives(pattern: str) -> list[str]:
    """`*.{yaml,yml}` as two patterns."""
    waiting, done = [pattern], []
    while waiting:
        text = waiting.pop()
        if found := _ALTERNATIVES.search(text):
            waiting += [text[: found.start()] + choice + text[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(text)
        if len(waiting) + len(done) > _MOST_PATTERNS:
            raise NotKnownError
    return done


def _compiled(part: str) -> re.Pattern[str]:
    def translated(token: re.Match[str]) -> str:
        if token[2]:
            return f"[{token[1]}{re.escape(token[2]).replace(re.escape('-'), '-')}]"
        if token[0] in "[{}":  # unclosed, or a class that releases read differently
            raise NotKnownError
        return {"*": ".*", "?": "."}.get(token[0][0], re.escape(token[0]))

    try:
        return re.compile(_TOKEN.sub(translated, part), re.S)
    except re.error:
        raise NotKnownError from None


class _FolderWalk:
    def __init__(self, files: Files, enter: Callable[[Path], None], real: Callable[[Path], Path]) -> None:
        self._files, self._enter, self._real = files, enter, real
        self._seen: set[tuple[str, tuple[str, ...]]] = set()

    def below(self, folder: Path, prefix: str, parts: tuple[str, ...]) -> Iterator[str]:
        if (prefix, parts) in self._seen:
            return
        self._seen.add((prefix, parts))
        if len(self._seen) > _MOST_FOLDERS:
            raise NotKnownError
        part, rest = parts[0], parts[1:]
        if rest and not re.search(r"[*?\[{}]", part):
            yield from self.below(self._real(folder / part), f"{prefix}{part}/", rest)
            return
        self._enter(folder)
        fits = _compiled(part).fullmatch
        if not rest:
            yield from (prefix + name for name in self._files.names(folder) if fits(name))
            return
        if part == _ANY_FOLDERS:
            yield from self.below(folder, prefix, rest)
            rest = parts
        for name in filter(fits, self._files.folders(folder)):
            if self._real(folder / name) != folder / name:  # releases differ on whether links are followed
                raise NotKnownError
            yield from self.below(folder / name, f"{prefix}{name}/", rest)
