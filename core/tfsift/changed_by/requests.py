"""A logged write, and its request in a form that can be compared with a resource's values."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from tfsift.changed_by.authorship import ChangedBy
from tfsift.values.documents import read_pair

FieldPath = tuple[str, ...]
_WRAPPERS = ("items", "item", "content", "value", "member")
_API_ADDRESS = re.compile(r"https://[\w.-]+\.googleapis\.com/(?:\w+/)+?(?=projects/)")


class WriteMode(Enum):
    """What a request does with the keys or members that it lists."""

    ADDS = auto()
    REMOVES = auto()
    REPLACES = auto()


class RequestMember(NamedTuple):
    """An innermost object or list item, with the plain values of all that it lies in."""

    path: FieldPath
    texts: Counter[str]


class LoggedWrite:
    """A call that is not known to have failed. Its request is never shown or stored."""

    def __init__(self, by: ChangedBy, seconds: float, call: str, mode: WriteMode, request: Any) -> None:
        self.by, self.seconds, self.mode, self.request = by, seconds, mode, request
        self.call = squashed(call)
        self.has_ended = True
        """False for a long operation whose outcome is not in the log."""
        self.changed_keys: dict[str, bool] = {}
        """Keys of a metadata map that the log names without a value, each with whether it is there afterwards."""

    @cached_property
    def nodes(self) -> list[tuple[FieldPath, Any]]:
        """Every value in the request, with the names that lead to it."""
        return list(_nodes((), self.request))

    @cached_property
    def members(self) -> list[RequestMember]:
        return list(_members((), self.request, Counter()))


def squashed(name: str) -> str:
    """One spelling for `desired_count`, `desiredCount` and `DesiredCount`."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def verb_of(call: str) -> str:
    found = re.match(r"[A-Za-z][a-z]*", call)
    return found[0].lower() if found else ""


def is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list)


def text_of(value: Any) -> str:
    """One spelling for a value in a plan and in a request: a log may give `"true"` as a boolean, or reflow a policy."""
    if value is None or isinstance(value, bool):
        return {None: "", True: "true", False: "false"}[value]
    if isinstance(value, int | float | Decimal):
        return f"{Decimal(str(value)).normalize():f}"
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    if text.lstrip().startswith("{") and (pair := read_pair(text, text)):
        return json.dumps(pair[0].content, sort_keys=True, default=str)
    return _API_ADDRESS.sub("", text)


def _inside(path: FieldPath, field: str) -> FieldPath:
    name = squashed(field)
    return path if name in _WRAPPERS else (*path, name)


def _nodes(path: FieldPath, value: Any) -> Iterator[tuple[FieldPath, Any]]:
    yield path, value
    if isinstance(value, dict):
        for field, inner in value.items():
            yield from _nodes(_inside(path, field), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _nodes(path, inner)


def _members(path: FieldPath, value: Any, around: Counter[str]) -> Iterator[RequestMember]:
    if isinstance(value, list):
        for inner in value:
            yield from _members(path, inner, around)
    elif isinstance(value, dict):
        texts = around + Counter(text_of(inner) for inner in value.values() if is_plain(inner))
        yield RequestMember(path, texts)
        for field, inner in value.items():
            if not is_plain(inner):
                yield from _members(_inside(path, field), inner, texts)
    else:
        yield RequestMember(path, around + Counter([text_of(value)]))


def entries_in(value: Any, is_item: bool = False) -> Iterator[tuple[str, str | None]]:
    """The keys and values of a map, in any of the forms that APIs give one. A bare key has the value None."""
    if isinstance(value, list):
        for inner in value:
            if is_plain(inner):
                yield text_of(inner), None
            else:
                yield from entries_in(inner, is_item=True)
    elif isinstance(value, dict):
        fields = {squashed(field).removeprefix("tag"): inner for field, inner in value.items()}
        if "key" in fields and ("value" in fields or (is_item and len(fields) == 1)):
            yield text_of(fields["key"]), text_of(fields["value"]) if "value" in fields else None
        elif all(map(is_plain, value.values())):
            yield from ((key, text_of(inner)) for key, inner in value.items())
        else:
            for inner in value.values():
                yield from entries_in(inner)
