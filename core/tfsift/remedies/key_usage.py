"""Finds the blocks that set or read a map key. An ignore must not change what they get."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from tfsift.configuration.references import Usage
from tfsift.configuration.tree import Declared, Provider
from tfsift.configuration.value import Value
from tfsift.hcl.text import NAME, STRING, unescape
from tfsift.plan.addresses import block_address, parse_address
from tfsift.plan.differences import mask_of
from tfsift.plan.format import NULL, ResourceChange, decode_attributes, decode_value
from tfsift.providers.catalog import ProviderIgnore, keys_in_set
from tfsift.remedies.context import RemedyContext
from tfsift.values.equality import marked_at
from tfsift.values.paths import Key, Steps, parse_path, value_at

ReadPath = tuple[str | int | None, ...]
"""The path that a reference reads. None stands for a step that is computed."""

_STEP = re.compile(rf"\.({NAME})|\[({STRING})\]|\[(\d+)\]|\.(\d+)|\[(?:[^][]|\[[^][]*\])*\]|\.\*")
_NEXT_ARGUMENT = re.compile(rf"\s*,\s*({STRING})\s*[,)]")
_LOOKUP = re.compile(rb"\blookup\(\s*\Z")


def path_read(usage: Usage, after_names: int) -> ReadPath:
    """The steps of a reference after its first few names. The key of a `lookup()` around it counts as one more."""
    data, start = usage.block.file.data, usage.reference.start
    text = data[start : start + 1000].decode(errors="replace").replace('\\"', '"')
    position = len(".".join(usage.reference.names[:after_names]))
    steps: list[str | int | None] = []
    while step := _STEP.match(text, position):
        name, key, index, position = step[1], step[2], step[3] or step[4], step.end()
        steps.append(name or (int(index) if index else _constant_key(key)))
    if _LOOKUP.search(data, max(start - 100, 0), start) and (argument := _NEXT_ARGUMENT.match(text, position)):
        steps.append(_constant_key(argument[1]))
    return tuple(steps)


def _constant_key(quoted: str | None) -> str | None:
    return None if quoted is None or "${" in quoted or "%{" in quoted else unescape(quoted[1:-1])


def may_read(path: ReadPath, steps: Steps) -> bool:
    """Whether a reference with this path reads the value at `steps`, a part of it, or something that holds it."""
    return all(read is None or read == step for read, step in zip(path, steps, strict=False))


class KeyPattern(NamedTuple):
    text: str
    is_prefix: bool = False

    def matches(self, key: object) -> bool:
        return isinstance(key, str) and (key.startswith(self.text) if self.is_prefix else key == self.text)


def maps_under_settings(remedy_context: RemedyContext, resource_type: str) -> list[tuple[Steps, ProviderIgnore]]:
    """The maps of a type in which a provider's setting hides keys."""

    def find() -> list[tuple[Steps, ProviderIgnore]]:
        knowledge = remedy_context.context.knowledge(resource_type)
        traits = {path: knowledge.traits(path) for entry in knowledge.catalog.provider_ignore for path in entry.paths}
        return [
            (parse_path(path.replace(".", "[0].")), its_traits.provider_ignore)
            for path, its_traits in traits.items()
            if its_traits.provider_ignore and not its_traits.derived_from
        ]

    return remedy_context.context.once(("maps", resource_type), find)


def _planned(resource: ResourceChange, steps: Steps) -> Any:
    return value_at(decode_value((decode_attributes(resource.change.after) or {}).get(str(steps[0]), NULL)), steps[1:])


def planned_keys(
    remedy_context: RemedyContext, instances: list[ResourceChange], steps: Steps
) -> tuple[set[str], list[str]]:
    """The keys that the instances are planned to have, and the addresses of those whose map is unknown."""
    keys: set[str] = set()
    unknown = []
    for instance in instances:
        field = remedy_context.context.knowledge(instance.type).traits(str(steps[0])).key_field
        value, mask = _planned(instance, steps), marked_at(mask_of(instance.change.after_unknown), steps)
        if mask is True:
            unknown.append(instance.address)
        if field:
            keys.update(keys_in_set(value, field))
        keys.update(*(side for side in (value, mask) if isinstance(side, dict)))
    return keys, unknown


def written_somewhere(remedy_context: RemedyContext, pattern: KeyPattern) -> bool:
    def search() -> bool:
        modules = {call.module for call in remedy_context.configuration.calls}
        word = re.compile(
            rb"(?<![\w-])" + re.escape(pattern.text.encode()) + (b"" if pattern.is_prefix else rb'"?\s*[=:]')
        )
        texts = (source.data for module in modules for source in module.sources)
        in_source = any(pattern.text.encode() in text and word.search(text) for text in texts)
        return in_source or pattern.text in repr(remedy_context.plan.variables)

    return remedy_context.context.once(("written", pattern), search)


def _may_hold(remedy_context: RemedyContext, value: Value | None, pattern: KeyPattern) -> bool:
    if value is None or value.data is None:
        return False
    if isinstance(value.data, dict) and any(map(pattern.matches, value.data)):
        return True
    return (value.rest is not None or not isinstance(value.data, dict)) and written_somewhere(remedy_context, pattern)


def _from_source(
    remedy_context: RemedyContext, declared: Declared, steps: Steps, addresses: list[str]
) -> Iterator[Value | None]:
    for address in addresses or [declared.address]:
        if parsed := parse_address(address):
            yield remedy_context.context.evaluator.argument(parsed, steps)


def sets_key(remedy_context: RemedyContext, declared: Declared, steps: Steps, pattern: KeyPattern) -> bool:
    """Whether a block, in one call of its module, puts a matching key into the map at `steps`."""
    if not declared.declaration.mentions(str(steps[0])):
        return False
    instances = remedy_context.plan.by_block.get(declared.address, [])
    keys, unknown = remedy_context.context.once(
        ("keys", declared, steps), lambda: planned_keys(remedy_context, instances, steps)
    )
    matching = filter(pattern.matches, keys) if pattern.is_prefix else keys & {pattern.text}
    # A key that the block ignores is in the planned value whether or not the block sets it.
    if any(not declared.declaration.already_ignores((*steps, Key(key))) for key in matching):
        return True
    switched_off = declared.address not in remedy_context.plan.by_block and written_somewhere(remedy_context, pattern)
    if not (unknown or switched_off) or declared.declaration.already_ignores((*steps, Key(pattern.text))):
        return False
    return any(
        _may_hold(remedy_context, value, pattern) for value in _from_source(remedy_context, declared, steps, unknown)
    )


def sets_volatile_key(remedy_context: RemedyContext, declared: Declared, steps: Steps) -> bool:
    if not remedy_context.context.has_moving_inputs:
        return False
    first = [instance.address for instance in remedy_context.plan.by_block.get(declared.address, [])[:1]]
    values = _from_source(remedy_context, declared, steps[:-1], first)
    entries = (value.data.get(steps[-1]) for value in values if value and isinstance(value.data, dict))
    return any(origin.kind == "function" for entry in entries if entry for origin in entry.all_origins)


def in_defaults(remedy_context: RemedyContext, provider: Provider, derived: str, pattern: KeyPattern) -> bool:
    """Whether the provider's default tags have the key. A volatile one does not count: hiding it is its only cure."""
    defaults = remedy_context.context.defaults(provider, derived)
    if isinstance(defaults.data, dict):
        steady = {k: v for k, v in defaults.data.items() if not any(o.kind == "function" for o in v.all_origins)}
        defaults = defaults._replace(data=steady)
    return _may_hold(remedy_context, defaults, pattern)


def reads_key(remedy_context: RemedyContext, data: Declared, name: str, pattern: KeyPattern) -> bool:
    """Whether a data source's map has the key and is used, so that hiding the key would change other values."""
    if data.declaration.mentions(pattern.text):
        return True

    def by_block() -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for stored in remedy_context.plan.state_resources():
            if stored.mode == "data":
                found.setdefault(block_address(stored.address), []).append(stored.values)
        return found

    stored = remedy_context.context.once(("data sources",), by_block).get(data.address, [])
    maps = [value_at(decode_value(values), (name,)) for values in stored]
    if not any(pattern.matches(key) for entries in maps if isinstance(entries, dict) for key in entries):
        return False
    usages = data.call.module.references.to("data", *data.declaration.block.labels, in_any_block=True)
    is_repeated = any(data.declaration.value(word) for word in ("count", "for_each"))
    for usage in usages:
        path = path_read(usage, 3)[1:] if is_repeated else path_read(usage, 3)
        key = path[1] if len(path) > 1 else None
        if may_read(path, (name,)) and (key is None or pattern.matches(key)):
            return True
    return False
