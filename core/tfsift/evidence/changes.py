"""Says in the same terms what a commit changes and what a value depends on, so that the two can be matched."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tfsift.configuration.modules import is_override, is_source_name
from tfsift.configuration.root_values import is_automatic
from tfsift.errors import SourceError
from tfsift.evidence.repository import Touch
from tfsift.hcl.locators import is_variable_file
from tfsift.hcl.source import SourceFile
from tfsift.patterns import lazy

Header = tuple[str, ...]
"""A block's type and labels, `("local", NAME)`, or the name of a variable in a variable file."""
Key = tuple[str, str, Header]
"""A kind of change, a path, and the declaration that changes. With no header, it may be any."""

FILE, IN_FOLDER, LINKS, GONE_VARIABLES = "file", "in folder", "links", "gone variables"
SOURCES, OVERRIDES, VARIABLES, AUTO_VARIABLES = "sources", "overrides", "variables", "auto variables"
BY_HEADER = frozenset((SOURCES, OVERRIDES, VARIABLES, AUTO_VARIABLES))
"""The kinds for which a file's two revisions are compared, to see which declarations differ."""
ANY_LINK: Key = (LINKS, "", ())

_BEFORE_A_DECLARATION = lazy(rb"\n(?=[A-Za-z_])")
_ANY_SOURCE, _ANY_VARIABLE_FILE = Path("any.tf"), Path("any.tfvars.json")
_MOST_REMEMBERED = 100_000
_Declared = frozenset[tuple[Header, int]]
"""Each declaration's header, and the hash of its text."""
_UNREAD: _Declared = frozenset([((), 0)])
_pieces_read: dict[tuple[bool, bool], dict[int, _Declared | None]] = defaultdict(dict)
"""For each syntax, by the hash of a piece's text."""


def keys_of(touch: Touch) -> tuple[Key, ...]:
    """Each with no header."""
    return _keys_of(str(touch.path), touch.old is not None, touch.new is not None, touch.is_link)


@lru_cache(maxsize=4096)
def _keys_of(path: str, was_there: bool, is_there: bool, is_link: bool) -> tuple[Key, ...]:
    folder, name = os.path.split(path)
    places = [(FILE, path), (VARIABLES, path), (IN_FOLDER, folder)]
    if was_there != is_there:  # a `fileset` above may match it
        places += [(IN_FOLDER, str(above)) for above in Path(folder).parents]
    if is_source_name(name):
        places += [(SOURCES, path), (SOURCES, folder)]
        if is_override(name) or (".tofu" in name and not (was_there and is_there)):
            places.append((OVERRIDES, folder))
    if is_automatic(name):
        places.append((AUTO_VARIABLES, folder))
    if not is_there and is_variable_file(Path(path)):
        places.append((GONE_VARIABLES, folder))
    if is_link:
        places.append((LINKS, ""))
    return tuple((kind, place, ()) for kind, place in places)


def changed_headers(path: Path, old: bytes, new: bytes, has_variables: bool) -> set[Header]:
    """The declarations that differ between two revisions of a file. The empty header stands for any."""
    is_json = path.name.endswith(".json")
    before, after = _parts(old, is_json, has_variables), _parts(new, is_json, has_variables)
    if before is None or after is None:
        return {()}
    if is_override(path.name):  # the order of its blocks counts too
        differing = {header for part in (*before, *after) for header, _ in part}
    else:
        removed, added = ({pair for part in parts for pair in part} for parts in (before - after, after - before))
        differing = {header for header, _ in removed ^ added}
    return differing if has_variables else differing | {header[:1] for header in differing}


@lru_cache(maxsize=32)
def _parts(data: bytes, is_json: bool, has_variables: bool) -> frozenset[_Declared] | None:
    """A file's declarations, read in pieces since its revisions share most of those. None if it cannot be read."""
    pieces = [data] if is_json else _BEFORE_A_DECLARATION.split(data)
    known = _pieces_read[is_json, has_variables]
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    alone = list(map(known.get, map(hash, pieces)))
    parts: list[_Declared | None] = []
    start, count = 0, 1
    alone.append(None)
    while start < len(pieces):
        if count == 1 and alone[start] is not None:
            end = alone.index(None, start)
            parts += alone[start:end]
            start = end
            continue
        text = b"\n".join(pieces[start : start + count])
        declared = known.get(hash(text), _UNREAD)
        if declared is _UNREAD:
            declared = known[hash(text)] = _declared(text, is_json, has_variables)
        if declared is not None:
            parts.append(declared)
            start, count = start + count, 1
        elif start + count < len(pieces):  # the cut may be inside a heredoc or a comment
            count *= 2
        else:
            return None
    return frozenset(filter(None, parts))


def _declared(text: bytes, is_json: bool, has_variables: bool) -> _Declared | None:
    if not text.strip():
        return frozenset()
    file = SourceFile(_ANY_VARIABLE_FILE if has_variables else _ANY_SOURCE, text, is_json)
    try:
        return None if file.is_encrypted else frozenset(_hashes(file, has_variables))
    except SourceError:
        return None


def _hashes(file: SourceFile, has_variables: bool) -> Iterator[tuple[Header, int]]:
    if has_variables:
        for name, assignment in file.body.attributes.items():
            yield (name,), hash(file.data[assignment.start : assignment.end])
        return
    for block in file.blocks:
        if block.type == "locals":
            for name, local in block.attributes.items():
                yield ("local", name), hash(file.data[local.start : local.end])
        else:
            yield (block.type, *block.labels), hash(file.data[block.start : block.end])
