"""Writes one file's change as `git apply` takes it."""

import base64
import hashlib
import re
import string
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tfsift.patch.line_diff import Replaced, lines_of, replacements

_CONTEXT = 3
_LENGTH_CODES = (string.ascii_uppercase + string.ascii_lowercase).encode()


class Diff(NamedTuple):
    text: bytes
    is_masked: bool
    """If so, it can be shown but not applied."""


class Lines(NamedTuple):
    actual: list[bytes]
    shown: list[bytes]


class _MaskedLine(bytes):
    pass


def _name(side: str, name: str) -> bytes:
    raw = f"{side}/{name}".encode(errors="surrogateescape")
    escaped = re.sub(rb"[^ !#-\[\]-~]", lambda match: b"\\%03o" % match[0][0], raw)
    return b'"%b"' % escaped if escaped != raw else raw


def _lines(sign: bytes, lines: Lines, start: int, end: int) -> Iterator[bytes]:
    for actual, shown in zip(lines.actual[start:end], lines.shown[start:end], strict=True):
        line = sign + shown + (b"" if shown.endswith(b"\n") else b"\n\\ No newline at end of file\n")
        yield line if shown == actual else _MaskedLine(line)


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _hunks(old: Lines, new: Lines) -> Iterator[bytes]:
    """Context stops short of a line with a secret. Git needs one line after a hunk, so that one stays."""

    def is_secret(line: int) -> bool:
        return old.shown[line] != old.actual[line]

    count = len(old.actual)
    groups: list[list[Replaced]] = []
    for change in replacements(old.actual, new.actual):
        between = range(groups[-1][-1].old_end, change.old_start) if groups else None
        if between is not None and len(between) <= 2 * _CONTEXT and not any(map(is_secret, between[1:])):
            groups[-1].append(change)
        else:
            groups.append([change])
    for group in groups:
        first, last = group[0], group[-1]
        top, bottom = first.old_start, min(last.old_end + 1, count)
        while top > max(first.old_start - _CONTEXT, 0) and not is_secret(top - 1):
            top -= 1
        while bottom < min(last.old_end + _CONTEXT, count) and not is_secret(bottom):
            bottom += 1
        top = 0 if top == bottom == 1 else top  # git reads an empty range there as the start of the file
        new_range = _range(first.new_start - first.old_start + top, last.new_end + bottom - last.old_end)
        yield b"@@ -%b +%b @@\n" % (_range(top, bottom), new_range)
        for change in group:
            yield from _lines(b" ", old, top, change.old_start)
            yield from _lines(b"-", old, change.old_start, change.old_end)
            yield from _lines(b"+", new, change.new_start, change.new_end)
            top = change.old_end
        yield from _lines(b" ", old, top, bottom)


def _blob(data: bytes | None) -> bytes:
    return (
        b"0" * 40
        if data is None
        else hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest().encode()
    )


def _binary(old: bytes | None, new: bytes) -> Iterator[bytes]:
    yield b"index %b..%b\nGIT binary patch\nliteral %d\n" % (_blob(old), _blob(new), len(new))
    packed = zlib.compress(new)
    for start in range(0, len(packed), len(_LENGTH_CODES)):
        chunk = packed[start : start + len(_LENGTH_CODES)]
        yield bytes([_LENGTH_CODES[len(chunk) - 1]]) + base64.b85encode(chunk, pad=True) + b"\n"
    yield b"\n"


def is_binary(data: bytes | None) -> bool:
    return b"\0" in (data or b"")


def unified(name: str, old: bytes | None, new: bytes, executable: bool, mask: Callable[[bytes], bytes]) -> Diff:
    """`mask` gives a text without its secrets, line for line."""
    before, after = _name("a", name), _name("b", name)
    pieces = [b"diff --git %b %b\n" % (before, after)]
    if old is None:
        pieces.append(b"new file mode 100%b\n" % (b"755" if executable else b"644"))
    if is_binary(new) or is_binary(old):
        pieces += _binary(old, new)
    elif old or new:
        tab = b"\t" if " " in name else b""
        pieces.append(b"--- %b\n+++ %b\n" % (b"/dev/null" if old is None else before + tab, after + tab))
        pieces += _hunks(*(Lines(lines_of(data), lines_of(mask(data))) for data in (old or b"", new)))
    return Diff(b"".join(pieces), any(isinstance(piece, _MaskedLine) for piece in pieces))
