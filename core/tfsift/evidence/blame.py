"""Finds the place that a person would edit: the innermost part of a value's source that accounts for a difference."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from tfsift.configuration.comparison import fingerprint, matches_stored
from tfsift.configuration.value import Value
from tfsift.evidence.revision_evaluator import READ
from tfsift.hcl.expressions import Expression, List, Literal, Object, Template
from tfsift.values.documents import read_document
from tfsift.values.members import members_apart

_DEEPEST = 200
_MOST_COMPARED = 10_000
_MOST_SEARCHED = 100_000_000
_INTERPOLATION = re.compile(rb"[$%]\{.*\}")
_FindLine = Callable[[list[bytes]], int | None]


class Divergence(NamedTuple):
    sites: list[Expression]
    """Those on the way to what differs, the innermost first."""
    old: Value
    new: Value
    """The innermost parts that differ."""


def against_revision(old: Value, new: Value) -> Divergence:
    sites = []
    for _ in range(_DEEPEST):
        sites.append(_at_line(new.site, _line_differing_from(old.site)))
        pair = next((pair for pair in _counterparts(old, new) if fingerprint(pair[0]) != fingerprint(pair[1])), None)
        if pair is None:
            break
        old, new = pair
    return Divergence([site for site in reversed(sites) if site], old, new)


def only_in(value: Value, other: Value) -> Iterator[Expression]:
    """Where the members that `other` lacks are spelled out, and what they are made of, the nearest first."""
    queue = [value]
    if isinstance(value.data, dict) and isinstance(other.data, dict):
        queue = [member for key, member in value.data.items() if key not in other.data]
    elif isinstance(value.data, list) and isinstance(other.data, list):
        queue = list(members_apart(value.data, other.data, fingerprint)[0])
    for part in islice(queue, _DEEPEST):  # it grows on the way
        if part.operation == "absent":
            continue
        if part.site and _is_written_out(part.site):
            yield part.site
        queue += islice(part.parts if isinstance(part.data, dict | list) else reversed(part.inputs), _DEEPEST)


def _counterparts(old: Value, new: Value) -> Iterator[tuple[Value, Value]]:
    # A member that a function has made, as `split` does, leads nowhere: its inputs do.
    yield from (pair for pair in _member_pairs(old, new) if pair[1].inputs or _is_written_out(pair[1].site))
    if old.operation == new.operation and len(old.inputs) == len(new.inputs):
        yield from zip(old.inputs, new.inputs, strict=True)
    elif new.inputs and new.inputs[-1].data is new.data and new.operation != "absent":  # it only passes a value on
        yield old, new.inputs[-1]


def _is_written_out(site: Expression | None) -> bool:
    """Whether the value is spelled out there. A bare `Expression` is a place in a data file."""
    return isinstance(site, Literal | Template | List | Object) or type(site) is Expression


def _at_line(site: Expression | None, find: _FindLine) -> Expression | None:
    """In a text of many lines, such as a heredoc or a template's file, the one that `find` picks."""
    if site is None or not _is_written_out(site) or isinstance(site, List | Object):
        return site
    lines = site.data[site.start : site.end].splitlines(keepends=True)
    skipped = len(lines) > 2 and lines[0].startswith(b"<<")
    index = find(lines[1:-1] if skipped else lines) if len(lines) > 1 else None
    if index is None:
        return site
    return Expression(site.data, site.start + sum(map(len, lines[: index + skipped])), site.end)


def _line_differing_from(earlier: Expression | None) -> _FindLine:
    def find(lines: list[bytes]) -> int | None:
        if earlier is None:
            return None
        olds = earlier.data[earlier.start : earlier.end].splitlines()
        olds = olds[1:-1] if olds and olds[0].startswith(b"<<") else olds
        for plain in (_without_layout, bytes.rstrip):  # the layout may be all that changed
            for index, (old, new) in enumerate(zip_longest(map(plain, olds), map(plain, lines))):
                if old != new:
                    return min(index, len(lines) - 1)
        return None

    return find


def _line_missing_from(stored: Any) -> _FindLine:
    def find(lines: list[bytes]) -> int | None:
        kept = _without_layout(stored.encode(errors="replace")) if isinstance(stored, str) else b""
        if not kept or len(kept) * len(lines) > _MOST_SEARCHED:
            return None
        written = enumerate(_INTERPOLATION.split(_without_layout(line)) for line in lines)
        return next((index for index, pieces in written if not all(piece in kept for piece in pieces)), None)

    return find


def _without_layout(text: bytes) -> bytes:
    """Drops white space and commas, which change when a document is reformatted or an item is appended."""
    return b"".join(text.split()).replace(b",", b"")


def _member_pairs(old: Value, new: Value) -> Iterator[tuple[Value, Value]]:
    if isinstance(old.data, dict) and isinstance(new.data, dict):
        yield from ((old.data[key], new.data[key]) for key in new.data if key in old.data)
        yield from ((Value(), new.data[key]) for key in new.data if key not in old.data)
    elif isinstance(old.data, list) and isinstance(new.data, list):
        removed, added = members_apart(old.data, new.data, fingerprint)
        yield from zip([*removed, Value()], added, strict=False)


def against_state(stored: Any, new: Value) -> list[Expression]:
    """The same with no history: the sites on the way to the first part that the state lacks."""
    sites = []
    for _ in range(_DEEPEST):
        sites.append(_at_line(new.site, _line_missing_from(stored)))
        if (pair := _first_differing_part(stored, new)) is None:
            break
        stored, new = pair
    return [site for site in (*reversed(sites), *_sites_behind(new)) if site]


def _first_differing_part(stored: Any, new: Value) -> tuple[Any, Value] | None:
    def matches(part: Value, stored_part: Any) -> bool:
        return matches_stored(part, stored_part, is_exact=False)

    if new.operation == "jsonencode" and isinstance(stored, str):
        document = read_document(stored, allow_repeated_keys=True)
        if document is None and isinstance(new.inputs[0].data, dict | list):
            return None
        return document, new.inputs[0]
    if new.operation == READ and new.inputs and stored is not None:
        return None, new.inputs[0]
    if isinstance(new.data, dict) and isinstance(stored, dict):
        return next(
            ((stored.get(key), part) for key, part in new.data.items() if not matches(part, stored.get(key))), None
        )
    if isinstance(new.data, list) and isinstance(stored, list) and len(stored) * len(new.data) < _MOST_COMPARED:
        added = [member for member in new.data if not any(matches(member, old) for old in stored)]
        removed = [old for old in stored if not any(matches(member, old) for member in new.data)]
        if added:
            return removed[0] if len(removed) == 1 else None, added[0]
    return None


def _sites_behind(value: Value) -> Iterator[Expression | None]:
    """The sites of a value's inputs, for when the value itself is built where nobody can edit it."""
    queue, seen = [value], 0
    while queue and (seen := seen + 1) < _DEEPEST:
        part = queue.pop(0)
        yield part.site
        queue += islice(chain(reversed(part.inputs), part.parts), _DEEPEST)
