"""Functions of strings. Go and Python count and change letters alike only in ASCII, so other text is left unknown."""

import posixpath
import re
import warnings
from collections.abc import Callable
from typing import Any

from tfsift.configuration import conversion as c
from tfsift.configuration.value import OBJECT, TUPLE, InvalidError, NotKnownError, Value, from_plain, origins_of

TEMPLATE = "${}"
_SPACE = " \t\n\r\v\f"
_LONGEST_MATCHED = 1000
_UNSUPPORTED_REGEX = r"\[:|\\[^dDsSwWb\W]|\(\?(?!:|P<)|\{,|[*+}]\)[*+{]|\|[^()]*\)[*+]|[*+?}]\+"
"""Syntax that Go and Python read differently, or that may take Python very long to match."""


def plain_text(value: Value) -> str:
    if not (found := c.text(value)).isascii():
        raise NotKnownError
    return found


def _pattern(source: str, subject: str) -> re.Pattern[str]:
    is_plain = (source + subject).isascii() and "\v" not in subject and not ("$" in source and "\n" in subject)
    if not is_plain or len(subject) > _LONGEST_MATCHED or re.search(_UNSUPPORTED_REGEX, source):
        raise NotKnownError
    try:
        with warnings.catch_warnings(action="error"):
            pattern = re.compile(source, re.A)
    except (re.error, Warning, OverflowError):
        raise NotKnownError from None
    if any(not found[0] for found in pattern.finditer(subject)):
        raise NotKnownError
    return pattern


def _replace(subject: Value, old: Value, new: Value) -> str:
    text, wanted, replacement = c.text(subject), c.text(old), c.text(new)
    if not (len(wanted) > 1 and wanted[0] == wanted[-1] == "/"):
        return text.replace(wanted, replacement)
    pattern = _pattern(wanted[1:-1], text)

    def expanded(found: re.Match[str]) -> str:
        groups = {str(index): found[index] for index in range(pattern.groups + 1)} | found.groupdict()
        reference = r"\$(?:(\$)|(\w+)|\{(\w+)\})"
        return re.sub(
            reference, lambda match: match[1] or groups.get(match[2] or match[3]) or "", replacement, flags=re.A
        )

    return pattern.sub(expanded, text)


def _captures(found: re.Match[str]) -> Value:
    named, count = found.groupdict(), found.re.groups
    if named and len(named) != count:
        raise InvalidError
    return from_plain(named or (list(found.groups()) if count else found[0]), kinds=(TUPLE, OBJECT))


def _regexall(pattern: Value, subject: Value) -> Value:
    found = _pattern(c.text(pattern), c.text(subject)).finditer(c.text(subject))
    return Value([_captures(match) for match in found], origins_of([pattern, subject]), kind="list")


def _regex(pattern: Value, subject: Value) -> Value:
    if not (found := c.items(_regexall(pattern, subject))):
        raise InvalidError
    return found[0]


def _format(layout: Value, *values: Value) -> str:
    waiting = list(reversed(values))

    def filled(verb: re.Match[str]) -> str:
        if verb[0] == "%%":
            return "%"
        if not verb[3]:
            raise NotKnownError
        if not waiting:
            raise InvalidError
        value = waiting.pop()
        if verb[3] == "d":
            return (f"%{verb[1]}{verb[2]}d") % c.whole(value)
        is_plain = isinstance(value.data, str | bool) or (type(value.data) is int and abs(value.data) < 10**6)
        if verb[1] or verb[2] or (verb[3] == "v" and not is_plain):
            raise NotKnownError
        return c.text(value)

    result = re.sub(r"%%|%(0?)([1-9][0-9]?|)([sdv])|%", filled, c.text(layout))
    if waiting:
        raise InvalidError
    return result


def _formatlist(layout: Value, *values: Value) -> list[str]:
    lengths = {len(value.data) for value in values if isinstance(value.data, list)}
    if (
        len(lengths) > 1
        or (0 in lengths and not isinstance(layout.data, str))
        or not all(value.is_known and value.data is not None for value in values)
    ):
        raise NotKnownError
    rounds = range(lengths.pop() if lengths else 1)
    return [
        _format(layout, *(value.data[n] if isinstance(value.data, list) else value for value in values)) for n in rounds
    ]


def _substr(subject: Value, offset: Value, length: Value) -> str:
    text, start, count = plain_text(subject), c.whole(offset), c.whole(length)
    if "\r\n" in text or (start < 0 and not count):
        raise NotKnownError
    return text[start:] if count < 0 else text[start:][:count]


def _split(separator: Value, subject: Value) -> list[str]:
    return c.text(subject).split(c.text(separator)) if c.text(separator) else list(plain_text(subject))


def _indent(spaces: Value, subject: Value) -> str:
    if not 0 <= c.whole(spaces) < 1000:
        raise NotKnownError
    return c.text(subject).replace("\n", "\n" + " " * c.whole(spaces))


def _join(separator: Value, first: Value, *others: Value) -> str:
    return c.text(separator).join(c.text(member) for listed in (first, *others) for member in c.items(listed))


def _trimspace(subject: Value) -> str:
    text = c.text(subject)
    if text.strip() != text.strip(_SPACE):
        raise NotKnownError
    return text.strip()


def _basename(path: Value) -> str:
    if not (text := c.text(path)):
        return "."
    return text.rstrip("/").rpartition("/")[2] or "/"


def _dirname(path: Value) -> str:
    folder, slash, _ = c.text(path).rpartition("/")
    return posixpath.normpath(folder + slash).replace("//", "/")


TABLE: dict[str, Callable[..., Any]] = {
    TEMPLATE: lambda *parts: "".join(map(c.text, parts)),
    "basename": _basename,
    "chomp": lambda subject: c.text(subject).rstrip("\r\n"),
    "dirname": _dirname,
    "endswith": lambda subject, end: c.text(subject).endswith(c.text(end)),
    "format": _format,
    "formatlist": _formatlist,
    "indent": _indent,
    "join": _join,
    "lower": lambda subject: plain_text(subject).lower(),
    "pathexpand": lambda path: path._replace(data=c.text(path), kind=""),
    "regex": _regex,
    "regexall": _regexall,
    "replace": _replace,
    "split": _split,
    "startswith": lambda subject, start: c.text(subject).startswith(c.text(start)),
    "strcontains": lambda subject, part: c.text(part) in c.text(subject),
    "substr": _substr,
    "title": lambda subject: re.sub(r"\b[a-z]", lambda letter: letter[0].upper(), plain_text(subject)),
    "trim": lambda subject, characters: c.text(subject).strip(c.text(characters)),
    "trimprefix": lambda subject, start: c.text(subject).removeprefix(c.text(start)),
    "trimspace": _trimspace,
    "trimsuffix": lambda subject, end: c.text(subject).removesuffix(c.text(end)),
    "upper": lambda subject: plain_text(subject).upper(),
}
