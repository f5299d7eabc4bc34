"""Which attributes identify an object. No schema says so: it is told from its ID and from `providers/identity.toml`."""

import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from msgspec import Struct

from tfsift.providers.catalog import Patterns, matches, read_data
from tfsift.values.equality import UNKNOWN, has_unknown, is_blank, member_key
from tfsift.values.paths import Key, Steps, dotted

Facts = dict[Steps, Hashable]

_NAME_TAG: Steps = ("tags", Key("Name"))


class _Attributes(Struct, frozen=True, forbid_unknown_fields=True):
    """The lists of `providers/identity.toml`."""

    ids: tuple[str, ...]
    names: Patterns
    scopes: Patterns
    links: Patterns
    seeds: Patterns
    settings: Patterns
    descriptive: Patterns
    renamed_in_place: Patterns
    stored_prefixes: tuple[str, ...]


@cache
def _attributes() -> _Attributes:
    return read_data(".", "identity", _Attributes)


def facts_of(values: Any) -> Facts:
    """The values that are set, by path. A value that is not wholly known is UNKNOWN."""
    return dict(_facts(values, ())) if isinstance(values, dict) else {}


def _facts(values: dict[str, Any], steps: Steps) -> Iterator[tuple[Steps, Hashable]]:
    for name, value in values.items():
        at = (*steps, name)
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
            yield from _facts(value[0], (*at, 0))
        elif isinstance(value, dict) and at in (("manifest",), ("manifest", "metadata")):
            yield from _facts(value, at)
        elif isinstance(value, dict) and at == _NAME_TAG[:1]:
            if value.get("Name"):
                yield _NAME_TAG, value["Name"]
            yield at, UNKNOWN if has_unknown(value) else member_key(value)
        elif has_unknown(value):
            yield at, UNKNOWN
        elif value is False or value == 0 or not is_blank(value):
            yield at, member_key(value) if value else None  # a provider stores false, 0 and null for each other


class Identity(NamedTuple):
    """The identifying attributes of one resource type: those found in its objects' IDs, and at their ends."""

    in_id: frozenset[Steps]
    ends_id: frozenset[Steps]

    @classmethod
    def of(cls, objects: Iterable[Facts]) -> "Identity":
        in_id, ends_id = set[Steps](), set[Steps]()
        for facts in objects:
            ids = [text for name in _attributes().ids if isinstance(text := facts.get((name,)), str)]
            for steps, value in facts.items():
                if isinstance(value, str) and steps != _NAME_TAG and not is_descriptive(steps):
                    holders = [text for text in ids if value in text and _is_part(value, text)]
                    if holders:
                        in_id.add(steps)
                    ends_id.update(steps for text in holders if text.endswith(value))
        return cls(frozenset(in_id), frozenset(ends_id))

    def names(self, steps: Steps) -> bool:
        """Whether the value singles the object out among those with the same links."""
        attribute = dotted(steps)
        is_name = steps == _NAME_TAG or steps in self.ends_id or matches(_attributes().names, attribute)
        return is_name and not matches(_attributes().scopes, attribute)

    def links(self, steps: Steps) -> bool:
        """Whether the value ties the object to another, or is what it was made from."""
        attribute = dotted(steps)
        is_link = len(steps) == 1 and matches(_attributes().links + _attributes().seeds, attribute)
        return is_link and not matches(_attributes().settings + _attributes().scopes, attribute)

    def identifies(self, steps: Steps) -> bool:
        return (
            steps in self.in_id
            or self.names(steps)
            or self.links(steps)
            or matches(_attributes().scopes, dotted(steps))
        )


def is_descriptive(steps: Steps) -> bool:
    """Whether an attribute only describes the object, as tags and descriptions do."""
    return steps != _NAME_TAG and matches(_attributes().descriptive, dotted(steps))


def is_renamed_in_place(resource_type: str) -> bool:
    return matches(_attributes().renamed_in_place, resource_type)


def short_form(text: str) -> str:
    """A link or a name without the prefix that a provider may store with it, as in `b/assets`."""
    return re.sub(f"^(?:{'|'.join(_attributes().stored_prefixes)})", "", text)


def _is_part(value: str, text: str) -> bool:
    """Whether `value` stands in `text` as a whole word."""
    ends = [(at, at + len(value)) for at in (text.find(value), text.rfind(value))]
    return any(not re.search(r"[^\W_]", text[max(start - 1, 0) : start] + text[end : end + 1]) for start, end in ends)
