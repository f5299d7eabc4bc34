"""Undoes escapes and encodings, since a secret may lie under any mix of them."""

import binascii
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator

from tfsift.patterns import lazy
from tfsift.secrets.archives import unpacked

Span = tuple[int, int]

_DIGIT = "[A-Za-z0-9+/_-]"
# base64, on one line or wrapped. Hexadecimal uses the same digits.
RUN = lazy(rf"""(?:{_DIGIT}{{40,}}+\r?\n[ \t]*+)++(?:{_DIGIT}++=*(?![^\s"']))?|{_DIGIT}{{8,}}+={{0,2}}""")
_BASE64 = lazy(r"[A-Za-z0-9+/]{8,}={0,2}|[A-Za-z0-9+/]{7}=|[A-Za-z0-9+/]{6}==")
_HEX = lazy(rb"[0-9a-fA-F]{12,}")
_GZIP_START = b"H4sI"
_STANDARD = bytes.maketrans(b"-_", b"+/")
_READABLE = lazy("[^\x00-\x08\x0e-\x1f\ufffd]{6,}")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


def _backslashed(match: re.Match[str]) -> str:
    escape = match[0]
    if len(escape) == 2:
        return _CONTROLS.get(escape[1], escape[1])
    if escape[1] == "u":
        return bytes.fromhex(escape.replace("\\u", "")).decode("utf-16-be", "replace")
    return chr(min(int(escape[2:], 16), 0x10FFFF))


def _percent(match: re.Match[str]) -> str:
    return bytes.fromhex(match[0].replace("%", "")).decode(errors="replace")


def _entity(match: re.Match[str]) -> str:
    import html

    return html.unescape(match[0])


_H = "[0-9a-fA-F]"
_ESCAPES: list[tuple[str, re.Pattern[str], Callable[[re.Match[str]], str]]] = [
    (
        "\\",
        lazy(rf"\\(?:u[dD][89abAB]{_H}{{2}}\\u{_H}{{4}}|u{_H}{{4}}|U{_H}{{8}}|x{_H}{{2}}|[nrtbf]|\W)"),
        _backslashed,
    ),
    ("%", lazy(rf"%[c-fC-F]{_H}(?:%[89abAB]{_H}){{1,3}}|%{_H}{{2}}"), _percent),
    ("&", lazy(r"&#?\w{1,8};"), _entity),
]


class Unescaped:
    """A text with one layer of one kind of escapes undone."""

    def __init__(self, source: str, escape: re.Pattern[str], undo: Callable[[re.Match[str]], str]) -> None:
        self._source, self._escape, self._undo = source, escape, undo
        self.text = escape.sub(undo, source)

    def in_source(self, spans: Iterable[Span]) -> Iterator[Span]:
        if not (spans := list(spans)):
            return
        starts, shifts = [], [0]
        for match in self._escape.finditer(self._source):
            starts.append(match.start() - shifts[-1])
            shifts.append(shifts[-1] + len(match[0]) - len(self._undo(match)))
        for start, end in spans:
            yield start + shifts[bisect_right(starts, start - 1)], end + shifts[bisect_left(starts, end)]


def unescaped(text: str) -> Iterator[Unescaped]:
    for sign, escape, undo in _ESCAPES:
        if sign in text and (reading := Unescaped(text, escape, undo)).text != text:
            yield reading


def requoted(secret: str) -> set[str]:
    """The secret as YAML, SQL, CSV, a shell, HCL and a web form quote it. These escapes cannot be told in a text."""
    changes = [("'", "''"), ('"', '""'), ("'", "'\\''"), ("'", "'\"'\"'"), ("$", "$$"), (" ", "+")]
    in_hcl = secret.replace("${", "$${").replace("%{", "%%{")
    return {secret, in_hcl, *(secret.replace(old, new) for old, new in changes if old in secret)}


def decoded_base64(text: str) -> str | None:
    if len(text) % 4 or not _BASE64.fullmatch(text):
        return None
    try:
        return binascii.a2b_base64(text).decode()
    except (binascii.Error, UnicodeDecodeError):
        return None


def decoded_text(run: str) -> str | None:
    """The text that a run of base64 holds, gzipped or not. None if it holds other bytes."""
    digits = run.encode().translate(_STANDARD, b"=")
    if len(digits) % 4 == 1:
        return None
    data = binascii.a2b_base64(digits + b"==")
    if digits.startswith(_GZIP_START):
        data = unpacked(data).content[len(data) + 1 :].removesuffix(b"\1")
    text = data.decode(errors="replace")
    return text if _READABLE.fullmatch(text) else None


def decoded_run(run: str) -> str:
    """What is readable in a match of RUN. Other text may be joined to its front, so it is read from each offset."""
    digits = run.encode().translate(_STANDARD, b" \t\r\n=")
    skips = sorted({0, 1, 2, 3, max(digits.find(_GZIP_START), 0)})
    readings = [binascii.a2b_base64(digits[skip:] + b"AAA"[: (skip - len(digits)) % 4]) for skip in skips]
    for found in _HEX.findall(digits):
        readings += [binascii.a2b_hex(part[: len(part) & ~1]) for part in (found, found[1:])]
    return readable(b"\1".join(unpacked(reading).content for reading in readings))


def readable(data: bytes) -> str:
    """The stretches of text in some bytes. Without its zeros, most UTF-16 reads as UTF-8."""
    return "\n".join(_READABLE.findall(data.replace(b"\0", b"").decode(errors="replace")))
