"""Splits a resource's change into differences, each at the narrowest path that `ignore_changes` can name."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Any

from msgspec import Raw, Struct

from tfsift.plan.format import NULL, ResourceChange, decode_attributes, decode_value
from tfsift.providers import schemas
from tfsift.providers.catalog import catalog_for, matches, provider_of
from tfsift.values.equality import UNKNOWN, is_empty, marked, marked_at, member_key, same, with_unknowns
from tfsift.values.paths import Key, Steps, starts_with, value_at

SET, UNSHAPED, DYNAMIC, RESIZED, REORDERED = "set", "unshaped", "dynamic", "resized", "reordered"


class Difference(Struct, gc=False):
    """One path with its three values: in the last state, live now, and as configured."""

    steps: Steps
    attribute: str
    """The path without indexes and keys."""
    state: Any
    live: Any
    config: Any
    stop_reason: str | None = None
    """Why the path stops at a collection: SET, UNSHAPED (no schema), DYNAMIC (type), RESIZED or REORDERED (list)."""
    forces_replacement: bool = False
    sensitive: bool = False
    absorbed: bool = False
    """`state` is what an earlier plan knew. The state itself now holds the live value."""

    @property
    def key(self) -> str | None:
        last = self.steps[-1]
        return last if isinstance(last, Key) else None

    def __repr__(self) -> str:
        return f"Difference({self.steps!r})"


def mask_of(raw: Raw) -> Any:
    """A mask, or None where it marks nothing, which is quick to see."""
    return decode_value(raw) if b"true" in bytes(raw) else None


def _innermost(replace_paths: list[list[Any] | str]) -> list[Steps]:
    """Providers may name both a block and the attribute in it that forces the replacement."""
    paths = [(path,) if isinstance(path, str) else tuple(path) for path in replace_paths]
    outer = {path[:length] for path in paths for length in range(len(path))}
    return [path for path in paths if path not in outer]


class ResourceDiff:
    """One resource's values. Only the attributes whose bytes differ are decoded."""

    def __init__(self, resource: ResourceChange, drift: ResourceChange | None, shape: schemas.Shape | None) -> None:
        change = resource.change
        self.resource, self.shape = resource, shape or {}
        self._live: dict[str, Raw] = decode_attributes(change.before) or {}
        self._config: dict[str, Raw] = decode_attributes(change.after) or {}
        self._state: dict[str, Raw] = (drift and decode_attributes(drift.change.before)) or self._live
        self._unknown = mask_of(change.after_unknown) or {}
        self._values: dict[tuple[int, str], Any] = {}
        self.masks = (mask_of(change.before_sensitive), mask_of(change.after_sensitive))
        self.forcing = _innermost(change.replace_paths) if change.replace_paths else []

    def _decoded(self, side: dict[str, Raw], name: str) -> Any:
        """Kept, as each key of a map may ask."""
        if (key := (id(side), name)) not in self._values:
            value = decode_value(side.get(name, NULL))
            is_planned = side is self._config
            self._values[key] = with_unknowns(value, marked_at(self._unknown, (name,))) if is_planned else value
        return self._values[key]

    def live(self, steps: Steps) -> Any:
        return value_at(self._decoded(self._live, str(steps[0])), steps[1:])

    def state(self, steps: Steps) -> Any:
        return value_at(self._decoded(self._state, str(steps[0])), steps[1:])

    def config(self, steps: Steps) -> Any:
        return value_at(self._decoded(self._config, str(steps[0])), steps[1:])

    def differences(self) -> list[Difference]:
        live, config, unknown = self._live, self._config, self._unknown
        names = [name for name, raw in config.items() if raw != live.get(name, NULL)]
        if unknown or live.keys() != config.keys():
            gone = [name for name, raw in live.items() if name not in config and raw != NULL]
            pending = [name for name, mask in unknown.items() if marked(mask)] if isinstance(unknown, dict) else []
            names = sorted({*names, *gone, *pending})
        found: list[Difference] = []
        for name in names:
            now, wanted = decode_value(live.get(name, NULL)), decode_value(config.get(name, NULL))
            if unknown:
                wanted = with_unknowns(wanted, marked_at(unknown, (name,)))
            state = now if self._state is live else decode_value(self._state.get(name, NULL))
            self._walk((name,), name, state, now, wanted, found)
        return found

    def difference(self, steps: Steps, attribute: str, state: Any, live: Any, config: Any) -> Difference:
        found = Difference(steps, attribute, state, live, config)
        if self.forcing:
            found.forces_replacement = any(
                starts_with(steps, path) or starts_with(path, steps) for path in self.forcing
            )
        if self.masks != (None, None):
            found.sensitive = any(marked(marked_at(mask, steps)) for mask in self.masks)
        return found

    def _walk(self, steps: Steps, attribute: str, state: Any, live: Any, config: Any, found: list[Difference]) -> None:
        if same(live, config):
            return
        count = len(found)
        kind = self._kind(steps, attribute, live, config)
        if kind == schemas.MAP:
            old, now, wanted = state if isinstance(state, dict) else {}, live or {}, config or {}
            for key in sorted(now | wanted):
                if not same(now.get(key), wanted.get(key)):
                    at = (*steps, Key(key))
                    found.append(self.difference(at, attribute, old.get(key), now.get(key), wanted.get(key)))
        elif kind == schemas.OBJECT:
            for name in sorted(live | config):
                inner = (value_at(state, (name,)), live.get(name), config.get(name))
                self._walk((*steps, name), f"{attribute}.{name}", *inner, found)
        elif kind == schemas.LIST:
            for index, pair in enumerate(zip(live, config, strict=True)):
                self._walk((*steps, index), attribute, value_at(state, (index,)), *pair, found)
        if len(found) == count and kind not in (schemas.OBJECT, schemas.LIST):
            found.append(self.difference(steps, attribute, state, live, config))
            found[-1].stop_reason = None if kind == schemas.MAP else kind

    def _kind(self, steps: Steps, attribute: str, live: Any, config: Any) -> str | None:
        """How to go into a value, or why not to."""
        sample = config if is_empty(live) and config is not None else live
        if not isinstance(sample, dict | list) or config is UNKNOWN:
            return None
        flags = self.shape.get(attribute, "")
        if schemas.DYNAMIC in flags:
            return DYNAMIC
        if schemas.SET in flags:
            return SET
        # The keys and the length of a secret collection are secret too.
        if schemas.SENSITIVE in flags or any(marked_at(mask, steps) is True for mask in self.masks if mask):
            return None
        if any(side is not None and type(side) is not type(sample) for side in (live, config)):
            return DYNAMIC
        if isinstance(sample, list):
            if schemas.LIST not in flags:
                return UNSHAPED
            if len(live or ()) != len(config or ()):
                return RESIZED
            if not (sample and all(isinstance(item, dict) for item in sample)):
                return None
            return REORDERED if len(sample) > 1 and self._is_reordered(attribute, live, config) else schemas.LIST
        if schemas.MAP in flags or (
            flags in ("", schemas.ACCESS) and self._looks_like_a_tag_map(attribute, live, config)
        ):
            return schemas.MAP
        if schemas.OBJECT in flags or isinstance(steps[-1], int):
            return None if live is None or config is None else schemas.OBJECT
        return UNSHAPED

    def _is_reordered(self, attribute: str, live: list[Any], config: list[Any]) -> bool:
        """Whether the same blocks come in another order. What only the provider sets stays at its index."""

        def key(block: Any) -> Hashable:
            names = [name for name in block if schemas.COMPUTED_ONLY not in self.shape.get(f"{attribute}.{name}", "")]
            return member_key({name: block[name] for name in names})

        if not all(isinstance(block, dict) for block in config):
            return False
        now, wanted = list(map(key, live)), list(map(key, config))
        return now != wanted and Counter(now) == Counter(wanted)

    def _looks_like_a_tag_map(self, attribute: str, live: Any, config: Any) -> bool:
        catalog, name = catalog_for(provider_of(self.resource.type)), attribute.rpartition(".")[2]
        texts = all(
            isinstance(value, str) or value is UNKNOWN for side in (live, config) for value in (side or {}).values()
        )
        return texts and (matches(catalog.entry_maps, name) or name in catalog.derived)


def leaf_differences(old: Any, new: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any, Any]]:
    """The innermost places where two values differ, with no regard to a schema."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in sorted(old | new):
            step = key if key.isidentifier() else Key(key)
            if (key in old) != (key in new):
                yield (*steps, step), old.get(key), new.get(key)
            else:
                yield from leaf_differences(old[key], new[key], (*steps, step))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from leaf_differences(before, after, (*steps, index))
    elif not same(old, new):
        yield steps, old, new
