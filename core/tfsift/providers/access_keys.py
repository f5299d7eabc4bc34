"""Finds the tag, label and metadata keys that a text's policies and selectors name: `access_keys.toml`."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct

from tfsift.patterns import Words, lazy
from tfsift.providers.catalog import Patterns, matches, read_data

_ESCAPE = lazy(r'\\+(u[0-9a-fA-F]{4}|[n"/])')
_NEXT_OBJECT = lazy(r"^(?=---|(?:resource|data|module|variable|locals|output)\b)", re.M)
_ASSIGNMENT = lazy(r"""["']?[ \t]*[:=]?[ \t]*""")
_BRACKET = lazy(r"[\[\]{}()]")
_SCALAR = lazy(r'"[^"]*"|.*')
_LINE = lazy(r"\n([ \t]*)(.*)")
_WORD = lazy(r"[\w./-]+")
_EXPRESSION = lazy(r"\$(?:\{|$)|%[sv]")
_QUOTED = lazy(r'"([^"&]+)[^"]*"')  # Tencent Cloud puts the value after an `&`


class _Condition(Struct, frozen=True, forbid_unknown_fields=True):
    """One policy language's way to name a key."""

    hints: tuple[str, ...]
    """In lower case. A text with none of these is not searched."""
    pattern: str
    """Its group is the key, or a list of keys in quotes."""
    maps: Patterns
    """The names of the maps that hold such keys."""
    needs: str = ""
    """A regular expression that the text must have too."""


class _Selectors(Struct, frozen=True, forbid_unknown_fields=True):
    kinds: tuple[str, ...]
    """In lower case: a part of the type or kind of each object whose selectors control access."""
    names: str
    """A regular expression for the end of a selector's name."""
    maps: Patterns


class _AccessKeys(Struct, frozen=True, forbid_unknown_fields=True):
    condition: tuple[_Condition, ...]
    selectors: _Selectors


class NamedKey(NamedTuple):
    key: str
    """In lower case, since some policy languages ignore case."""
    maps: Patterns
    is_start: bool = False
    """An expression gives the rest of the key."""


@cache
def _data() -> _AccessKeys:
    return read_data(".", "access_keys", _AccessKeys)


@cache
def hints() -> tuple[str, ...]:
    """A text that names a key has one of these, in any case."""
    return *(hint for condition in _data().condition for hint in condition.hints), *_data().selectors.kinds


@cache
def hints_for(map_name: str) -> tuple[str, ...]:
    """Those of `hints` that can name a key of such a map."""
    conditions = (condition for condition in _data().condition if matches(condition.maps, map_name))
    kinds = _data().selectors.kinds if matches(_data().selectors.maps, map_name) else ()
    return *(hint for condition in conditions for hint in condition.hints), *kinds


@cache
def _hint_search(wanted: tuple[str, ...]) -> Words:
    return Words(wanted)


def keys_named_in(data: bytes, wanted: tuple[str, ...] | None = None) -> frozenset[NamedKey]:
    """`data` is HCL, JSON or YAML, and may hold any of those in a string. It is searched if it has a `wanted` hint."""
    has_hint = _hint_search(wanted or hints()).any_in(data.lower())
    return _keys_in_text(data.decode(errors="replace")) if has_hint else frozenset()


@lru_cache(maxsize=256)
def _keys_in_text(escaped: str) -> frozenset[NamedKey]:
    text = unicodedata.normalize("NFC", _ESCAPE.sub(_unescape, escaped))
    return frozenset((*_in_conditions(text), *_in_selectors(text)))


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code.startswith("u"):
        return chr(int(code[1:], 16))
    return "\n" if code == "n" else code


def _in_conditions(text: str) -> Iterator[NamedKey]:
    lower = text.lower()
    for condition in _data().condition:
        if not any(hint in lower for hint in condition.hints) or not re.search(condition.needs, text):
            continue
        for found in re.findall(condition.pattern, text):
            # In YAML with no quotes, the value follows the key.
            for key in _QUOTED.findall(found) or [found.partition(": ")[0].strip().removesuffix(":")]:
                start, *rest = _EXPRESSION.split(key)
                yield NamedKey(start.lower(), condition.maps, bool(rest))


def _in_selectors(text: str) -> Iterator[NamedKey]:
    """Every word in a selector counts as a key, since each kind of object writes its selectors in its own way."""
    selectors = _data().selectors
    for part in _NEXT_OBJECT.split(text):
        lower = part.lower()
        if not any(kind in lower for kind in selectors.kinds):
            continue
        end = 0
        for name in re.finditer(rf"(?:{selectors.names})\b", part, re.I):
            if name.start() >= end:
                start, end = _value_after(part, name)
                for word in _WORD.findall(part, start, end):
                    # Cilium writes a namespace's label as `io.cilium.k8s.namespace.labels.team`.
                    yield NamedKey(word.lower().rpartition(".labels.")[2], selectors.maps)


def _value_after(text: str, name: re.Match[str]) -> tuple[int, int]:
    """Where the value of an argument, block or field starts and ends."""
    assignment = _ASSIGNMENT.match(text, name.end())
    assert assignment
    start = assignment.end()
    if text.startswith(("{", "[", '"{', "jsonencode(", "yamlencode(", "merge("), start):
        depth = 0
        for bracket in _BRACKET.finditer(text, start):
            depth += 1 if bracket[0] in "[{(" else -1
            if depth == 0:
                return start, bracket.end()
        return start, len(text)
    if not text.startswith(("\n", "\r"), start):
        scalar = _SCALAR.match(text, start)
        assert scalar
        return start, scalar.end()
    # In YAML, the value is the lines that are indented further. A list need not be.
    own_line = text[text.rfind("\n", 0, name.start()) + 1 : name.start()]
    indent = len(own_line) - len(own_line.lstrip(" \t-"))
    for line in _LINE.finditer(text, start):
        is_list_item = len(line[1]) == indent and line[2].startswith("-")
        if line[2].strip() and len(line[1]) <= indent and not is_list_item:
            return start, line.start()
    return start, len(text)
