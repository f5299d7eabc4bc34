"""Tells by its words whether a name is that of a secret. The words are in `providers/secret_names.toml`."""

import re
from collections.abc import Iterable, Mapping
from enum import IntEnum
from fnmatch import translate
from functools import cache, lru_cache
from typing import Any

from msgspec import Struct

from tfsift.patterns import lazy
from tfsift.providers.catalog import read_data

_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|(?<=[a-z])[./]")
_DOMAIN = lazy(r"^(?:[a-z0-9-]+\.)+(?:io|com|org|net|dev|sh)/")
# The working directory, and IAM's actions, tag conditions and claims of an identity provider.
_NAME_OF_NO_SECRET = lazy(
    r"(?:OLD)?PWD$|[a-z0-9-]+:(?:[A-Z]\w*/|(?:Get|Put|Create|Delete|Update|List|Change|Rotate)[A-Z])"
    r"|[\w.-]+\.[a-z]{2,3}(?:/[\w/-]+)?:\w+$"
)
_VALUE_FIELD = lazy(r"(?:^|_)values?$|Values?$|^(?:content|data)$")
_LABEL_FIELD = lazy(r"(?:^|_)(?:name|key|path|variable)$|(?:Name|Key|Path)$|^filename$")
_LONGEST_NAME = 200


class NameKind(IntEnum):
    """What a name says of its value."""

    PUBLIC = 0
    """It is an identifier, a digest or a public key."""
    PLAIN = 1
    LIKELY = 2
    """It is a secret unless it is made of words."""
    SECRET = 3


class _Words(Struct, frozen=True, forbid_unknown_fields=True):
    secret: frozenset[str]
    endings: tuple[str, ...]
    likely: frozenset[str]
    folders: frozenset[str]
    about: frozenset[str]
    harmless: frozenset[str]
    public: frozenset[str]


@cache
def _words() -> _Words:
    return read_data(".", "secret_names", _Words)


@lru_cache(maxsize=1 << 14)
def _guess(name: str) -> NameKind:
    if _NAME_OF_NO_SECRET.match(name):
        return NameKind.PLAIN
    known, parts = _words(), [part.lower() for part in _WORD.findall(_DOMAIN.sub("", name))]
    kind, previous = NameKind.PLAIN, ""
    for index, word in enumerate(parts):
        pair, previous = previous + word, word
        following = parts[index + 1 :]
        is_folder = word in known.folders and following[:1] in (["."], ["/"])
        if pair in known.harmless or word in known.harmless:
            kind = NameKind.PUBLIC if kind is NameKind.PLAIN else kind
        elif not known.about.isdisjoint(following):
            continue
        elif word in known.secret or pair in known.secret or word.endswith(known.endings) or is_folder:
            return NameKind.SECRET
        elif word in known.likely or pair in known.likely:
            kind = NameKind.LIKELY
    if kind is NameKind.PLAIN and not known.public.isdisjoint(parts[-2:]):
        return NameKind.PUBLIC
    return kind


def _any_of(patterns: Iterable[str]) -> re.Pattern[str] | None:
    source = "|".join(map(translate, patterns))
    return re.compile(source, re.I) if source else None


class Names:
    """`secret` and `not_secret` are a team's own names, in which `*` stands for any text."""

    def __init__(self, secret: Iterable[str] = (), not_secret: Iterable[str] = ()) -> None:
        self.secret, self.not_secret = frozenset(secret), frozenset(not_secret)
        self._secret, self._not_secret = _any_of(self.secret), _any_of(self.not_secret)

    def kind(self, name: str) -> NameKind:
        name = name[-_LONGEST_NAME:]
        if self.is_listed(name):
            return NameKind.SECRET
        return NameKind.PUBLIC if _matches(self._not_secret, name) else _guess(name)

    def is_listed(self, name: str) -> bool:
        """Whether the team calls it a secret."""
        return _matches(self._secret, name)

    def of_member(self, members: Mapping[str, Any], key: str, parent: str = "") -> str:
        """The name that tells what a member of an object is: its key, a sibling's value, or the map's name with it."""
        if is_named_by_sibling(key):
            labels = [label for field, label in members.items() if isinstance(label, str) and _is_label(field)]
            if labels:
                return max([*labels, key] if self.kind(key) > NameKind.PLAIN else labels, key=self.kind)
        if key == "secret" and not members.keys().isdisjoint(("version", "items", "role")):  # a reference to one
            return ""
        if not parent or self.kind(parent) <= NameKind.PLAIN or isinstance(members[key], dict):
            return key
        return f"{parent}.{key}" if self.kind(key) is NameKind.PLAIN else key


DEFAULT_NAMES = Names()


def _matches(pattern: re.Pattern[str] | None, name: str) -> bool:
    """A pattern may match the whole name, or one step of a path."""
    return pattern is not None and any(map(pattern.match, (name, *re.split(r"[./]", name))))


@lru_cache(maxsize=4096)
def is_named_by_sibling(key: str) -> bool:
    return _VALUE_FIELD.search(key) is not None


@lru_cache(maxsize=4096)
def _is_label(key: str) -> bool:
    return _LABEL_FIELD.search(key) is not None
