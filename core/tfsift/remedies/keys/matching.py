"""Which old index each item of a shifted list had."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from tfsift.configuration.evaluate import Scope
from tfsift.configuration.tree import Declared
from tfsift.configuration.value import as_text
from tfsift.errors import RefusedError
from tfsift.hcl.code import key_text
from tfsift.hcl.native import parse_expression
from tfsift.plan.addresses import parse_address
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of, live_values, planned_values
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.counted_lists import CountedList, name_of
from tfsift.remedies.move.endpoints import Endpoint, endpoint_of, text_of
from tfsift.remedies.move.identity import facts_of
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps, format_path, value_at

Instances = dict[int, dict[Endpoint, ResourceChange]]
"""For each index, its resources by the rest of their addresses, which is empty unless a module is counted."""

_KEY_FIELDS = ("key", "name", "id")


def instances_of(remedy_context: RemedyContext, declared: Declared) -> dict[Endpoint, Instances]:
    """A counted block in each instance of its module."""
    name, found = name_of(declared.declaration), defaultdict[Endpoint, Instances](lambda: defaultdict(dict))
    by_block = remedy_context.plan.by_block
    for call, _ in remedy_context.sharing(declared):
        address, depth = call.prefix + name, 2 * len(call.names) + 1
        blocks = [block for block in by_block if block.startswith(f"{address}.")] if "module." in name else [address]
        for resource in (instance for block in blocks for instance in by_block.get(block, [])):
            endpoint = endpoint_of(resource.address)
            if endpoint and endpoint[depth][1:-1].isdecimal():
                found[endpoint[:depth]][int(endpoint[depth][1:-1])][endpoint[depth + 1 :]] = resource
    return {whole: dict(sorted(by_index.items())) for whole, by_index in found.items()}


def indexes(instances: Instances, but: str) -> list[int]:
    """The indexes with an action other than `but`: "create" gives the old indexes, and "delete" the new ones."""
    return [
        index
        for index, resources in instances.items()
        if any(action_of(resource.change) != but for resource in resources.values())
    ]


def items_of(remedy_context: RemedyContext, listed: CountedList, whole: Endpoint, instances: Instances) -> list[Any]:
    address = parse_address(text_of((*whole[:-1], "any.thing")))
    call, count = address and remedy_context.configuration.call(address.calls), len(indexes(instances, "delete"))
    if not (address and call and count):
        return []
    items = remedy_context.context.evaluator.value(
        parse_expression(listed.items.encode()), Scope(call, address.module)
    ).plain
    if not isinstance(items, list):
        raise RefusedError(
            f"tfsift cannot work out {listed.items}, and keys must be known when planning.",
            "Write the for_each by hand.",
        )
    if len(items) != count:
        raise RefusedError(f"{listed.items} does not have one item for each planned instance.", "Plan again.")
    return items


def keys_of(listed: CountedList, items: list[Any]) -> list[str] | None:
    """The items' keys; None unless they are all known and unique."""
    keys = [as_text(value_at(item, (listed.field,)) if listed.field else item) for item in items]
    return list(map(str, keys)) if None not in keys and len(set(keys)) == len(keys) else None


def with_key(listed: CountedList, lists: list[list[Any]]) -> CountedList:
    """Chooses the attribute that gives the items unique keys in every instance of the module."""
    everything = [item for items in lists for item in items]
    first = next((item for item in everything if isinstance(item, dict)), {})
    fields = sorted(
        (name for name in first if key_text(name) == name and not isinstance(first[name], bool)),
        key=lambda name: (name not in _KEY_FIELDS, not name.endswith(_KEY_FIELDS), not isinstance(first[name], str)),
    )
    for field in fields or [""]:
        keyed = listed._replace(field=field, is_text=all(isinstance(item, str) for item in everything))
        if all(keys_of(keyed, items) is not None for items in lists):
            return keyed
    raise RefusedError(
        f"The items of {listed.items} give no keys: they repeat, or are not known until apply.",
        "Give each item a name of its own, and try again.",
    )


class IndexShift:
    """How a list's items moved between indexes, in one instance of the module."""

    def __init__(self, remedy_context: RemedyContext, instances: Instances, keys: list[str]) -> None:
        self._remedy_context, self._instances, self._keys = remedy_context, instances, keys
        self._live, self._planned = (
            {
                index: {
                    (rest, steps): value
                    for rest, resource in resources.items()
                    for steps, value in _facts(read(resource))
                }
                for index, resources in instances.items()
            }
            for read in (live_values, planned_values)
        )
        self.origins = self._origins()
        """The old index of each new one that had any."""

    def _match_by(self, place: tuple[Endpoint, Steps]) -> dict[int, int]:
        """Maps new indexes to old ones by one attribute; empty unless that tells all instances apart."""
        old = [(self._live[index].get(place), index) for index in indexes(self._instances, "create")]
        new = [(self._planned[index].get(place), index) for index in indexes(self._instances, "delete")]
        holders = dict(old)
        if len(holders) < len(old) or len(dict(new)) < len(new) or UNKNOWN in dict(new):
            return {}
        return {index: holders[value] for value, index in new if value in holders and value is not None}

    def _origins(self) -> dict[int, int]:
        changing = {
            place: None
            for index, planned in self._planned.items()
            for place, value in planned.items()
            if self._live[index] and self._live[index].get(place) != value
        }
        forcing = {
            (rest, path[0])
            for resources in self._instances.values()
            for rest, resource in resources.items()
            for path in resource.change.replace_paths or ()
            if path
        }

        def has_key(place: tuple[Endpoint, Steps]) -> bool:
            return all(key in str(self._planned[index].get(place)) for index, key in enumerate(self._keys))

        def rank(place: tuple[Endpoint, Steps]) -> tuple[bool, bool, bool, int]:
            return has_key(place), (place[0], place[1][0]) in forcing, place in changing, len(self._match_by(place))

        # Where the names stay, a setting that takes a neighbour's value is an edit and no shift.
        named = filter(has_key, self._planned.get(0, ()))
        best = max(filter(self._match_by, [*changing, *named]), key=rank, default=None)
        found = self._match_by(best) if best else {}
        taken = set(found.values())
        for index, resources in self._instances.items():  # one that is edited where it stands stays what it is
            stays = any(action_of(resource.change) in ("no-op", "update") for resource in resources.values())
            if index not in found and index not in taken and stays:
                found[index] = index
        return found

    def check_nothing_goes_by_position(self) -> None:
        context = self._remedy_context.context
        for new, old in self.origins.items():
            if new == old:
                continue
            for (rest, steps), value in self._planned[new].items():
                if value == self._live[new].get((rest, steps)) != self._live[old].get((rest, steps)):
                    source = context.argument(self._instances[new][rest].address, steps)
                    if source and not any(origin.kind == "resource" for origin in source.all_origins):
                        raise RefusedError(
                            f"{format_path(steps)} goes by an item's position, so the items that stay would change.",
                            "Make it a part of each item, with its live value, and try again.",
                        )


def _facts(values: Any) -> Iterator[tuple[Steps, Hashable]]:
    """The values by path, with each map entry listed too, since a list's item often goes into one tag."""
    yield from facts_of(values).items()
    if not isinstance(values, dict):
        return
    for name, inner in values.items():
        if isinstance(inner, dict):
            yield from (((name, key), value) for key, value in inner.items() if isinstance(value, str))
