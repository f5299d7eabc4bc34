"""Which of an object's values say which object it is. No schema tells, so its ID and its attributes' names do."""

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from tfsift.providers.catalog import matches
from tfsift.values.equality import UNKNOWN, has_unknown, is_blank, member_key
from tfsift.values.paths import Key, Steps, dotted

Facts = dict[Steps, Hashable]

_IDS = ("id", "arn", "self_link")
_NAMES = ("name", "metadata.name", "*manifest.metadata.name", "identifier", "cidr_block", "filename")
_SCOPES = (
    *("region", "location", "zone", "availability_zone", "project", "account_id", "*namespace"),
    *("type", "manifest.kind", "engine", "ami"),
)
_LINKS = ("*_id", "*_arn", "*_name", "*_prefix", "role", "user", "group", "member", "bucket", "cluster", "network")
_SEEDS = ("keepers", "triggers", "triggers_replace", "input", "seed")
_SETTINGS = ("*kms*", "*role_arn", "display_name", "*parameter_group_name")
"""Named like links, but changed in place."""
_REMARKS = ("*tags", "*tags_all", "*labels", "*annotations", "description")
_NAME_TAG: Steps = ("tags", Key("Name"))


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
            yield from ((_NAME_TAG, value["Name"]),) if value.get("Name") else ()
            yield at, UNKNOWN if has_unknown(value) else member_key(value)
        elif has_unknown(value):
            yield at, UNKNOWN
        elif value is False or value == 0 or not is_blank(value):
            yield at, member_key(value) if value else None  # a provider stores false, 0 and null for each other


class Identity(NamedTuple):
    """For one resource type."""

    in_id: frozenset[Steps]
    ends_id: frozenset[Steps]

    @classmethod
    def of(cls, objects: Iterable[Facts]) -> "Identity":
        in_id, ends_id = set[Steps](), set[Steps]()
        for facts in objects:
            ids = [text for name in _IDS if isinstance(text := facts.get((name,)), str)]
            for steps, value in facts.items():
                if isinstance(value, str) and steps != _NAME_TAG and not matches(_REMARKS, dotted(steps)):
                    holders = [text for text in ids if value in text and _is_part(value, text)]
                    in_id.update([steps] if holders else [])
                    ends_id.update(steps for text in holders if text.endswith(value))
        return cls(frozenset(in_id), frozenset(ends_id))

    def names(self, steps: Steps) -> bool:
        """Whether the value singles the object out among those with the same links."""
        attribute = dotted(steps)
        is_name = steps == _NAME_TAG or steps in self.ends_id or matches(_NAMES, attribute)
        return is_name and not matches(_SCOPES, attribute)

    def links(self, steps: Steps) -> bool:
        """Whether the value ties the object to another, or is what it was made from."""
        attribute = dotted(steps)
        is_link = len(steps) == 1 and matches(_LINKS + _SEEDS, attribute)
        return is_link and not matches(_SETTINGS + _SCOPES, attribute)

    def identifies(self, steps: Steps) -> bool:
        return steps in self.in_id or self.names(steps) or self.links(steps) or matches(_SCOPES, dotted(steps))


def is_remark(steps: Steps) -> bool:
    return steps != _NAME_TAG and matches(_REMARKS, dotted(steps))


def _is_part(value: str, text: str) -> bool:
    ends = [(at, at + len(value)) for at in (text.find(value), text.rfind(value))]
    return any(not re.search(r"[^\W_]", text[max(start - 1, 0) : start] + text[end : end + 1]) for start, end in ends)
