"""Finds the place that a person would edit: the innermost part of a value's source that accounts for a difference."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any

import msgspec

from tfsift.configuration.comparison import fingerprint, matches_stored
from tfsift.configuration.partial import Value
from tfsift.evidence.revision_evaluator import READ
from tfsift.hcl.expressions import Expression, List, Literal, Object, Template
from tfsift.plan.format import decode_value

_DEEPEST = 200
_MOST_SEARCHED = 100_000_000
_INTERPOLATION = re.compile(rb"[$%]\{.*\}")
_FindLine = Callable[[list[bytes]], int | None]


def against_revision(old: Value, new: Value) -> list[Expression]:
    """The sites on the way to what differs from an earlier revision, the innermost first."""
    sites = []
    for _ in range(_DEEPEST):
        sites.append(_at_line(new.site, _unlike_revision(old.site)))
        pair = next((pair for pair in _counterparts(old, new) if fingerprint(pair[0]) != fingerprint(pair[1])), None)
        if pair is None:
            break
        old, new = pair
    return [site for site in reversed(sites) if site]


def _counterparts(old: Value, new: Value) -> Iterator[tuple[Value, Value]]:
    # A member that a function has made, as `split` does, leads nowhere: its inputs do.
    yield from (pair for pair in _members(old, new) if pair[1].inputs or _is_written_out(pair[1].site))
    if old.operation == new.operation and len(old.inputs) == len(new.inputs):
        yield from zip(old.inputs, new.inputs, strict=True)
    elif new.inputs and new.inputs[-1].data is new.data and new.operation != "absent":  # it only passes a value on
        yield old, new.inputs[-1]


def _is_written_out(site: Expression | None) -> bool:
    """A bare `Expression` is a place in a file of data."""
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


def _unlike_revision(earlier: Expression | None) -> _FindLine:
    def find(lines: list[bytes]) -> int | None:
        if earlier is None:
            return None
        olds = earlier.data[earlier.start : earlier.end].splitlines()
        olds = olds[1:-1] if olds and olds[0].startswith(b"<<") else olds
        pairs = enumerate(zip_longest(map(_dense, olds), map(_dense, lines)))
        return next((min(index, len(lines) - 1) for index, (old, new) in pairs if old != new), None)

    return find


def _unlike_state(stored: Any) -> _FindLine:
    def find(lines: list[bytes]) -> int | None:
        kept = _dense(stored.encode(errors="replace")) if isinstance(stored, str) else b""
        if not kept or len(kept) * len(lines) > _MOST_SEARCHED:
            return None
        written = enumerate(_INTERPOLATION.split(_dense(line)) for line in lines)
        return next((index for index, pieces in written if not all(piece in kept for piece in pieces)), None)

    return find


def _dense(text: bytes) -> bytes:
    """Without what changes when a document is laid out anew, or an item is added after this one."""
    return b"".join(text.split()).replace(b",", b"")


def _members(old: Value, new: Value) -> Iterator[tuple[Value, Value]]:
    if isinstance(old.data, dict) and isinstance(new.data, dict):
        yield from ((old.data[key], new.data[key]) for key in new.data if key in old.data)
        yield from ((Value(), new.data[key]) for key in new.data if key not in old.data)
    elif isinstance(old.data, list) and isinstance(new.data, list):
        olds, news = ({fingerprint(one): one for one in side.data} for side in (old, new))
        gone = [one for key, one in olds.items() if key not in news]
        came = [one for key, one in news.items() if key not in olds]
        yield from zip([*gone, Value()], came, strict=False)


def against_state(stored: Any, new: Value) -> list[Expression]:
    """The same with no history: the sites on the way to the first part that the state lacks."""
    sites = []
    for _ in range(_DEEPEST):
        sites.append(_at_line(new.site, _unlike_state(stored)))
        if (pair := _differing(stored, new)) is None:
            break
        stored, new = pair
    return [site for site in (*reversed(sites), *_sites_behind(new)) if site]


def _differing(stored: Any, new: Value) -> tuple[Any, Value] | None:
    if new.operation == "jsonencode" and isinstance(stored, str):
        try:
            return decode_value(stored), new.inputs[0]
        except (msgspec.DecodeError, RecursionError):
            return None
    if new.operation == READ and new.inputs and stored is not None:
        return None, new.inputs[0]
    if isinstance(new.data, dict) and isinstance(stored, dict):
        pairs = ((stored.get(key), one) for key, one in new.data.items())
        return next((pair for pair in pairs if not matches_stored(pair[1], pair[0], is_exact=False)), None)
    if isinstance(new.data, list) and isinstance(stored, list) and len(stored) * len(new.data) < 10_000:
        came = [one for one in new.data if not any(matches_stored(one, other, is_exact=False) for other in stored)]
        gone = [other for other in stored if not any(matches_stored(one, other, is_exact=False) for one in new.data)]
        return (gone[0] if len(gone) == 1 else None, came[0]) if came else None
    return None


def _sites_behind(value: Value) -> Iterator[Expression | None]:
    """For a value that is put together where nobody can edit it."""
    queue, seen = [value], 0
    while queue and (seen := seen + 1) < _DEEPEST:
        one = queue.pop(0)
        yield one.site
        queue += islice(chain(reversed(one.inputs), one.parts), _DEEPEST)
