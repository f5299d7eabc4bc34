"""Follows the attributes, indexes and splats after a value, as in `.tags["Name"]` or `[*].id`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tfsift.configuration import conversion as c
from tfsift.configuration.functions.collections import chosen
from tfsift.configuration.value import LIST, SET, TUPLE, InvalidError, NotKnownError, Value, unknown
from tfsift.values.equality import UNKNOWN


class SplatStep(NamedTuple):
    is_full: bool
    may_fail: bool


Step = Value | SplatStep


@lru_cache(maxsize=4096)
def dotted_step(name: str) -> Value:
    return Value(name, operation=".")


def walk(value: Value, steps: Sequence[Step]) -> Value:
    for count, step in enumerate(steps):
        if isinstance(step, Value):
            value = _index(value, step)
            continue
        rest = steps[count + 1 :]
        taken = (
            len(rest) if step.is_full else next((n for n, later in enumerate(rest) if not _is_dotted(later)), len(rest))
        )
        if taken and step.may_fail and value.data == [] and value.kind != TUPLE:  # the members' type decides
            return unknown("[*]", [value])
        return walk(_splat(value, rest[:taken]), rest[taken:])
    return value


def _is_dotted(step: Step) -> bool:
    return isinstance(step, Value) and (step.operation == "." or bool(step.site and step.site.text.startswith(".")))


def _splat(value: Value, steps: Sequence[Step]) -> Value:
    if value.data is UNKNOWN or (value.data is None and value.kind):
        return unknown("[*]", [value, *(step if isinstance(step, Value) else Value("*") for step in steps)])
    if isinstance(value.data, list):
        members, kind = c.items(value), LIST if value.kind == SET else value.kind
    else:
        members, kind = [] if value.data is None else [value], TUPLE
    return Value([walk(member, steps) for member in members], value.origins, kind=kind)


def _index(value: Value, key: Value) -> Value:
    if key.operation == "." and type(value.data) is dict and key.data in value.data:
        member: Value = value.data[key.data]
        return member.via(value.origins).placed(value.site)
    try:
        if value.data is UNKNOWN or key.data is UNKNOWN:
            raise NotKnownError
        is_list = isinstance(value.data, list) and value.kind != SET and key.operation != "."
        found = value.get(c.whole(key) if is_list else c.text(key))
    except NotKnownError:
        return unknown("[]", [value, key]).placed(value.site)
    if found is None:
        raise InvalidError(value, key)
    return found if key.operation == "." else chosen(found, "[]", key)
