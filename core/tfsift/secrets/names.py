"""Tells by its words whether a name is that of a secret. The words are in `providers/secret_names.toml`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from fnmatch import translate
from functools import cache, lru_cache
from itertools import takewhile
from typing import Any

from msgspec import Struct

from tfsift.patterns import lazy
from tfsift.providers.catalog import read_data
from tfsift.values.equality import UNKNOWN

_WORD = lazy(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|(?<=[a-z])[./]")
_DOMAIN = lazy(r"^(?:[a-z0-9-]+\.)+(?:io|com|org|net|dev|sh)/")
# The working directory, and IAM's actions, tag conditions and claims of an identity provider.
_NAME_OF_NO_SECRET = lazy(
    r"(?:OLD)?PWD$|[a-z0-9-]+:(?:[A-Z]\w*/|(?:Get|Put|Create|Delete|Update|List|Change|Rotate)[A-Z])"
    r"|[\w.-]+\.[a-z]{2,3}(?:/[\w/-]+)?:\w+$"
)
_VALUE_FIELD = lazy(r"(?:^|_)values?$|Values?$|^(?:content|data)$")
_LABEL_FIELD = lazy(r"(?:^|_)(?:name|key|path|header)$|(?:Name|Key|Path)$|^filename$")
_OPTION = lazy(r"--?(?!no-|ask-)[A-Za-z][\w.-]+")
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
    formats: frozenset[str]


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
        following = list(takewhile(lambda later: later not in ("for", "of"), parts[index + 1 :]))
        is_folder = word in known.folders and following[:1] in (["."], ["/"])
        is_secret = word in known.secret or pair in known.secret or word.endswith(known.endings) or is_folder
        if pair in known.harmless or word in known.harmless:
            kind = NameKind.PUBLIC if kind is NameKind.PLAIN else kind
        elif not known.about.isdisjoint(following):
            if is_secret and following[-1] not in known.about:  # `TOKEN_VAULT_PROD` may be either
                kind = NameKind.LIKELY
        elif is_secret:
            return NameKind.SECRET
        elif word in known.likely or pair in known.likely:
            kind = NameKind.LIKELY
    telling = [word for word in parts if word not in known.formats]
    return NameKind.PUBLIC if kind is NameKind.PLAIN and not known.public.isdisjoint(telling[-1:]) else kind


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
        if not (self._secret or self._not_secret):
            return _guess(name)
        if self.is_listed(name):
            return NameKind.SECRET
        return NameKind.PUBLIC if _matches(self._not_secret, name) else _guess(name)

    def is_listed(self, name: str) -> bool:
        """Whether the team calls it a secret."""
        return _matches(self._secret, name)

    def of_member(self, members: Mapping[str, Any], key: str, parent: str = "") -> str:
        """The name that tells what a member of an object is: its key, a sibling's value, or the map's name with it."""
        if members.get("kind") == "Secret" and key in ("data", "stringData"):  # a Kubernetes manifest
            return "secrets"
        if is_named_by_sibling(key) and not isinstance(members[key], dict):
            labels = [label for field, label in members.items() if isinstance(label, str) and _is_label(field)]
            if labels:
                return max([*labels, key] if self.kind(key) > NameKind.PLAIN else labels, key=self.kind)
        if key == "secret" and not members.keys().isdisjoint(("version", "items", "role")):  # a reference to one
            return ""
        if not parent or self.kind(parent) <= NameKind.PLAIN or isinstance(members[key], dict):
            return key
        return f"{parent}.{key}" if self.kind(key) is NameKind.PLAIN else key

    def of_item(self, items: Sequence[Any], index: int, name: str) -> str:
        """The same for a member of a list: the option before it in a command line, or else the list's name."""
        item, before = items[index], items[index - 1] if index else None
        if isinstance(item, dict):  # a block's fields have names of their own, whatever the block is called
            return name if item.keys() == {"value"} else ""
        if isinstance(before, str) and _OPTION.fullmatch(before) and not str(item).startswith("-"):
            return max(name, before, key=self.kind)
        return name

    def of_leaves(self, value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
        """Each string and number in a value, with the name that tells what it is."""
        if isinstance(value, dict):
            for key, inner in value.items():
                if inner and inner is not True:
                    yield from self.of_leaves(inner, self.of_member(value, key, name))
        elif isinstance(value, list):
            for index, inner in enumerate(value):
                yield from self.of_leaves(inner, self.of_item(value, index, name))
        elif value is not None and value is not UNKNOWN and not isinstance(value, bool):
            yield name, value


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
