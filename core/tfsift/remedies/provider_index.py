"""Indexes of one provider's blocks and rows, shared by all global rules so that each rule is cheap."""

from collections import defaultdict
from functools import cached_property

from tfsift.classify.change import Change
from tfsift.configuration.tree import Declared, Provider
from tfsift.hcl.expressions import constant_text
from tfsift.plan.format import ResourceChange, decode_attributes, decode_value
from tfsift.plan.model import live_values
from tfsift.providers import schemas
from tfsift.providers.catalog import ProviderIgnore, provider_of
from tfsift.remedies import key_usage
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.key_usage import KeyPattern
from tfsift.values.paths import Key, Steps, dotted, value_at

_Place = tuple[Declared, Steps]


class ProviderIndex:
    """The resource blocks, data sources, provider blocks and rows of one provider."""

    def __init__(self, remedy_context: RemedyContext, name: str) -> None:
        self.remedy_context, self.context, self.name = remedy_context, remedy_context.context, name

    @classmethod
    def of(cls, remedy_context: RemedyContext, name: str) -> "ProviderIndex":
        return remedy_context.once(("provider index", name), lambda: cls(remedy_context, name))

    def _everywhere(self, mode: str) -> list[Declared]:
        return [
            block
            for block in self.remedy_context.configuration.everywhere(mode)
            if provider_of(block.type) == self.name
        ]

    @cached_property
    def blocks(self) -> list[Declared]:
        return self._everywhere("resource")

    @cached_property
    def data_sources(self) -> list[Declared]:
        return self._everywhere("data")

    def tag_readers(self, pattern: KeyPattern) -> list[Declared]:
        """The data sources that may have a matching tag."""
        return self.data_sources if pattern.text in self._data_texts else []

    @cached_property
    def _data_texts(self) -> str:
        stored = (resource.values for resource in self.remedy_context.plan.state_resources() if resource.mode == "data")
        maps = (value_at(decode_value(values), ("tags",)) for values in stored if b'"tags"' in bytes(values))
        keys = {key for tags in maps if isinstance(tags, dict) for key in tags}
        return "\n".join({*keys, *(layer.text for data in self.data_sources for layer in data.declaration.layers)})

    @cached_property
    def order(self) -> dict[Declared, int]:
        return {declared: index for index, declared in enumerate(self.blocks)}

    @cached_property
    def by_kind(self) -> dict[tuple[Provider, str], list[Declared]]:
        found = defaultdict(list)
        for declared in self.blocks:
            found[self.context.provider(declared), declared.type].append(declared)
        return dict(found)

    @cached_property
    def by_provider(self) -> dict[Provider, list[Declared]]:
        """The root's provider blocks count even with nothing under them, for the sake of resources added later."""
        root = self.remedy_context.configuration.root
        named = (block for block in root.module.blocks("provider") if block.labels == (self.name,))
        found: dict[Provider, list[Declared]] = {
            Provider(root, self.name, constant_text(b.value("alias"))): [] for b in named
        }
        for declared in self.blocks:
            found.setdefault(self.context.provider(declared), []).append(declared)
        return found

    @cached_property
    def provider_blocks(self) -> list[list[Provider]]:
        """For each provider block, what it configures: one provider in each call of its module."""
        calls = self.remedy_context.configuration.calls
        blocks = dict.fromkeys((provider.call.module, provider.name, provider.alias) for provider in self.by_provider)
        return [[Provider(c, name, alias) for c in calls if c.module is module] for module, name, alias in blocks]

    @cached_property
    def without_source(self) -> list[ResourceChange]:
        """Instances in modules that `init` has not fetched."""
        blocks = self.remedy_context.plan.by_block
        known = {declared.address for declared in self.blocks}
        instances = (instance for address, block in blocks.items() if address not in known for instance in block)
        return [
            instance for instance in instances if instance.mode != "data" and provider_of(instance.type) == self.name
        ]

    @cached_property
    def _rows_by_key(self) -> dict[str | None, list[Change]]:
        rows = defaultdict(list)
        for row in self.remedy_context.changes:
            if row.difference and row.resource and provider_of(row.resource.type) == self.name:
                for key in row.keys or (row.difference.key,):
                    rows[key].append(row)
        return dict(rows)

    def rows_with(self, pattern: KeyPattern) -> list[Change]:
        keys = filter(pattern.matches, self._rows_by_key) if pattern.is_prefix else [pattern.text]
        return list(dict.fromkeys(row for key in keys for row in self._rows_by_key.get(key, [])))

    @cached_property
    def unread_maps(self) -> list[Change]:
        return [row for row in self._rows_by_key.get(None, []) if row.unread_entries]

    def _places(self, provider: Provider, argument: str) -> dict[str | None, list[_Place]]:
        """The maps under a provider's setting by the keys that they hold, and under None those that may hold any."""
        places: dict[str | None, list[_Place]] = defaultdict(list)
        for declared in self.by_provider.get(provider, []):
            instances = self.remedy_context.plan.by_block.get(declared.address, [])
            for steps, setting in key_usage.maps_under_settings(self.remedy_context, declared.type):
                if setting.argument == argument and declared.declaration.mentions(str(steps[0])):
                    keys, unknown = key_usage.planned_keys(self.remedy_context, instances, steps)
                    for key in keys:
                        places[key].append((declared, steps))
                    if unknown or not instances:
                        places[None].append((declared, steps))
        return places

    def setter(self, provider: Provider, argument: str, pattern: KeyPattern) -> Declared | None:
        """A block under a provider that sets a matching key."""
        places = self.context.once(("places", provider, argument), lambda: self._places(provider, argument))
        keys = filter(pattern.matches, places) if pattern.is_prefix else [pattern.text]
        candidates = (place for key in (*keys, None) for place in places.get(key, []))
        return next(
            (block for block, steps in candidates if key_usage.sets_key(self.remedy_context, block, steps, pattern)),
            None,
        )

    def _bare_maps(self, provider: Provider, setting: ProviderIgnore) -> dict[str, str]:
        found: dict[str, str] = {}
        for declared in self.by_provider.get(provider, []):
            maps = key_usage.maps_under_settings(self.remedy_context, declared.type)
            for steps in (steps for steps, other in maps if other.argument == setting.argument):
                for instance in self.remedy_context.plan.by_block.get(declared.address, []):
                    live = value_at(live_values(instance), steps) or {}
                    kept = key_usage.planned_keys(self.remedy_context, [instance], steps)[0].intersection(live)
                    if all(declared.declaration.already_ignores((*steps, Key(key))) for key in kept):
                        found |= dict.fromkeys(live, instance.address)
        return found

    def bare_holder(self, provider: Provider, setting: ProviderIgnore, pattern: KeyPattern) -> str | None:
        """An instance whose map has a matching key and no configured one, so hiding it makes the map look unset."""
        holders = self.context.once(("bare", provider, setting), lambda: self._bare_maps(provider, setting))
        keys = filter(pattern.matches, holders) if pattern.is_prefix else [pattern.text]
        return next(filter(None, map(holders.get, keys)), None)

    def setter_without_source(self, argument: str, pattern: KeyPattern) -> ResourceChange | None:
        """An instance that may set a matching key, under a provider that cannot be told."""
        for instance in self.without_source:
            for steps, setting in key_usage.maps_under_settings(self.remedy_context, instance.type):
                keys, unknown = key_usage.planned_keys(self.remedy_context, [instance], steps)
                if setting.argument == argument and (unknown or any(map(pattern.matches, keys))):
                    return instance
        return None

    def is_stamped(self, steps: Steps) -> bool:
        """Whether any block gives a key a value such as timestamp()."""
        remedy_context = self.remedy_context
        if not (
            self.context.has_moving_inputs and key_usage.written_somewhere(remedy_context, KeyPattern(str(steps[-1])))
        ):
            return False
        blocks = (block for block in self.blocks if block.declaration.mentions(str(steps[0])))
        return self.context.once(
            ("stamped", self.name, steps),
            lambda: any(key_usage.sets_volatile_key(remedy_context, block, steps) for block in blocks),
        )

    def has_map(self, resource_type: str, steps: Steps) -> bool:
        return self.context.once(("has map", resource_type, steps), lambda: self._has_map(resource_type, steps))

    def _has_map(self, resource_type: str, steps: Steps) -> bool:
        knowledge = self.context.knowledge(resource_type)
        instances = self.remedy_context.plan.by_type.get(resource_type, [])
        existing = next((instance for instance in instances if decode_attributes(instance.change.before)), None)
        if knowledge.shape is None:
            return existing is not None and isinstance(value_at(live_values(existing), steps), dict)
        # The plan knows the provider's real version, which a bundled table may not match.
        if existing is not None and steps[0] not in (decode_attributes(existing.change.before) or {}):
            return False
        for length, step in enumerate((*steps[1:], Key("")), 1):
            kind = schemas.MAP if isinstance(step, Key) else schemas.LIST if isinstance(step, int) else schemas.OBJECT
            traits = knowledge.traits(dotted(steps[:length]))
            is_settable = kind in traits.flags and schemas.COMPUTED_ONLY not in traits.flags and not traits.derived_from
            if not (is_settable or isinstance(steps[length - 1], int)):
                return False
        return True
