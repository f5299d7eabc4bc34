"""Finds the declarations in which two revisions of a file differ."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from tfsift.configuration.modules import is_override
from tfsift.errors import SourceError
from tfsift.evidence.changes import Header
from tfsift.hcl.mask import BadSyntaxError, mask
from tfsift.hcl.members import members_in
from tfsift.hcl.source import SourceFile

_ANY_SOURCE, _ANY_VARIABLE_FILE = Path("any.tf"), Path("any.tfvars.json")
_LOCALS = ("locals",)
_Texts = dict[Header, list[bytes]]


class _Declared(NamedTuple):
    texts: _Texts
    cuts: list[int]
    """The starts of lines that are outside any block, string or comment. The first is 0."""


class FileComparer:
    """Compares the revisions of one file. Given the newest first, it reads only the part that each commit changes."""

    def __init__(self, name: str, has_variables: bool) -> None:
        self._is_json, self._is_override, self._has_variables = name.endswith(".json"), is_override(name), has_variables
        self._last, self._cuts = b"", [0]
        """The older revision of the last pair."""
        self.syntax = f"{self._is_json:d}{self._is_override:d}{has_variables:d}"
        """All that the answers depend on, apart from the two revisions."""

    def changed_headers(self, old: bytes, new: bytes) -> set[Header]:
        """The empty header stands for any."""
        try:
            before, after = self._differing_parts(old, new)
            if self._is_override:  # the order of its blocks counts too
                differing = _with_locals_apart(before, {}).keys() | _with_locals_apart(after, {}).keys()
            else:
                if not self._has_variables:
                    before, after = _with_locals_apart(before, after), _with_locals_apart(after, before)
                differing = {header for header in before | after if before.get(header) != after.get(header)}
        except (SourceError, BadSyntaxError):
            return {()}
        return differing if self._has_variables else differing | {header[:1] for header in differing}

    def _differing_parts(self, old: bytes, new: bytes) -> tuple[_Texts, _Texts]:
        if new == self._last and not (self._is_json or self._is_override):
            try:
                return self._between_cuts(old, new)
            except (SourceError, BadSyntaxError):  # the part may open a comment or a heredoc that ends later
                pass
        after, before = self._read(new), self._read(old)
        self._last, self._cuts = old, before.cuts
        return before.texts, after.texts

    def _between_cuts(self, old: bytes, new: bytes) -> tuple[_Texts, _Texts]:
        """Leaves out what the two have in common at their start and at their end."""
        cuts, view, shift = self._cuts, memoryview(new), len(old) - len(new)
        first = bisect_left(cuts, True, key=lambda cut: not old.startswith(view[:cut])) - 1
        start = cuts[first]
        # The line break before a cut is compared too, so that the cut starts a line in both.
        lowest = bisect_left(cuts, max(start + 1, start + 1 - shift))
        last = bisect_left(cuts, True, lowest, key=lambda cut: old.endswith(view[cut - 1 :]))
        end = cuts[last] if last < len(cuts) else len(new)
        after, before = self._read(new[start:end]), self._read(old[start : end + shift])
        self._cuts = cuts[:first] + [start + cut for cut in before.cuts] + [cut + shift for cut in cuts[last:]]
        self._last = old
        return before.texts, after.texts

    def _read(self, data: bytes) -> _Declared:
        return _declared(data, self._is_json, self._has_variables)


@lru_cache(maxsize=4)
def _declared(data: bytes, is_json: bool, has_variables: bool) -> _Declared:
    texts: _Texts = {}
    cuts = [0]
    file = SourceFile(_ANY_VARIABLE_FILE if has_variables else _ANY_SOURCE, data, is_json)
    for header, start, end in _spans(file, has_variables) if data and not data.isspace() else ():
        texts.setdefault(header, []).append(data[start:end])
        if start and data[start - 1] == ord("\n"):
            cuts.append(start)
    return _Declared(texts, cuts)


def _spans(file: SourceFile, has_variables: bool) -> Iterator[tuple[Header, int, int]]:
    if file.is_encrypted:
        raise SourceError(file.path, 1, "this file is encrypted")
    if not file.is_json and has_variables:
        yield from _attributes_in(file.data, file.masked)
    elif not file.is_json:
        yield from ((header, start, end) for header, start, _, end in file.top_level)
    elif has_variables:
        yield from (((found.name,), found.start, found.end) for found in file.body.attributes.values())
    else:
        for block in file.blocks:
            if block.type == "locals":
                yield from ((("local", found.name), found.start, found.end) for found in block.attributes.values())
            else:
                yield (block.type, *block.labels), block.start, block.end


def _attributes_in(data: bytes, masked: str) -> Iterator[tuple[Header, int, int]]:
    for start, name_end, value_start, value, is_block in members_in(masked):
        if not is_block:
            yield (data[start:name_end].decode(errors="replace"),), start, value_start + len(value)


def _with_locals_apart(texts: _Texts, other: _Texts) -> _Texts:
    """With each local in place of the `locals` blocks. One that `other` has too is not read."""
    if _LOCALS not in texts:
        return texts
    apart, own = dict(texts), list(texts[_LOCALS])
    del apart[_LOCALS]
    for shared in other.get(_LOCALS, ()):
        if shared in own:
            own.remove(shared)
    for header, text in sorted([local for block in own for local in _locals_in(block)]):
        apart.setdefault(header, []).append(text)
    return apart


@lru_cache(maxsize=16)
def _locals_in(block: bytes) -> list[tuple[Header, bytes]]:
    masked = mask(block)
    inside = slice(masked.index("{") + 1, -1)
    body = block[inside]
    return [(("local", *name), body[start:end]) for name, start, end in _attributes_in(body, masked[inside])]
