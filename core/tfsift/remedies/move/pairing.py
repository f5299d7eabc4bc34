"""Finds the destroys and creates that are one object. A pair is certain only if it is the one match on both sides."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from tfsift.classify.causes import Cause
from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.partial import Value, as_text
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.move.endpoints import Endpoint, endpoint_of, text_of
from tfsift.remedies.move.identity import Facts, Identity, facts_of, is_remark
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps

_MOST_CHOICES = 9


class _Wait(NamedTuple):
    """An unknown value that is another resource's attribute, perhaps with text around it."""

    address: str
    attribute: str
    around: tuple[str, ...]


def _pieces(value: Value) -> list[Value]:
    is_template = value.data is UNKNOWN and value.operation == TEMPLATE
    return [piece for part in value.inputs for piece in _pieces(part)] if is_template else [value]


def _wait_of(value: Value) -> _Wait | None:
    pieces = _pieces(value)
    texts = [as_text(piece.data) for piece in pieces]
    if texts.count(None) != 1:
        return None
    at = texts.index(None)
    origin, *others = pieces[at].all_origins or (None,)
    around = ("".join(map(str, texts[:at])), "".join(map(str, texts[at + 1 :])))
    return _Wait(origin.name, origin.attribute, around) if origin and origin.attribute and not others else None


class Pairing:
    def __init__(self, remedy_context: RemedyContext) -> None:
        self._context = remedy_context.context
        wholes = [(row, row.resource) for row in remedy_context.changes if row.resource and row.resource.mode != "data"]
        gone = [one for row, one in wholes if row.action == "delete" and not one.deposed]
        new = [one for row, one in wholes if row.action == "create" and row.first_cause is Cause.NEW]
        types = {one.type for one in gone} & {one.type for one in new}
        self.gone = {one.address: one for one in gone if one.type in types and endpoint_of(one.address)}
        self.new = {one.address: one for one in new if one.type in types and endpoint_of(one.address)}
        self.live = {address: facts_of(live_values(one)) for address, one in self.gone.items()}
        self._by_type: dict[str, list[str]] = defaultdict(list)
        for address, one in self.gone.items():
            self._by_type[one.type].append(address)
        self.identities = {
            name: Identity.of(self.live[address] for address in some) for name, some in self._by_type.items()
        }
        self._indexes: dict[tuple[str, tuple[Steps, ...]], dict[Hashable, list[str]]] = {}
        self._waits: dict[str, dict[Steps, _Wait | None]] = {}
        self.wanted = {address: self._configured(one) for address, one in self.new.items()}
        """The planned values of each create, with those filled in that come from an object that moves too."""

    def _configured(self, resource: ResourceChange) -> Facts:
        """Unknown values stay only where they would identify the object and the author has set them."""
        identity, facts = self.identities[resource.type], {}
        waits = self._waits[resource.address] = {}
        for steps, value in facts_of(planned_values(resource)).items():
            if value is not UNKNOWN:
                facts[steps] = value
            elif identity.identifies(steps) and (source := self._context.argument(resource.address, steps)):
                waits |= {steps: _wait_of(source)} if source.data is not None else {}
        return facts

    def _matching(self, address: str, paths: Iterable[Steps]) -> list[str]:
        """The destroyed objects that have a create's values at these paths."""
        name, ordered = self.new[address].type, tuple(paths)
        if (name, ordered) not in self._indexes:
            index = self._indexes[name, ordered] = {}
            for other in self._by_type[name]:
                index.setdefault(tuple(map(self.live[other].get, ordered)), []).append(other)
        return self._indexes[name, ordered].get(tuple(self.wanted[address][steps] for steps in ordered), [])

    def _candidates(self, address: str) -> tuple[list[str], bool]:
        """The objects that a create may be, and whether the values that match say anything about that."""
        identity, facts = self.identities[self.new[address].type], self.wanted[address]
        told = [steps for steps, value in facts.items() if value is not None]
        if any(map(identity.names, told)):
            return self._matching(address, filter(identity.identifies, told)), True
        found = self._matching(address, facts) or self._matching(address, (s for s in facts if not is_remark(s)))
        return found, any(map(identity.links, told))

    def _fill_in(self, address: str, origins: dict[str, str]) -> bool:
        """Whether all that identifies a create is now known."""
        for steps, wait in self._waits[address].items():
            value = (
                self.live[origins[wait.address]].get((wait.attribute,)) if wait and wait.address in origins else None
            )
            if wait and isinstance(value, str):
                self.wanted[address][steps] = value.join(wait.around)
        return self._waits[address].keys() <= self.wanted[address].keys()

    def _upstream(self, address: str) -> list[str]:
        return [wait.address for wait in self._waits[address].values() if wait and wait.address in self.new]

    @cached_property
    def certain(self) -> dict[str, str]:
        """The new address of each object that has surely moved."""
        order = list(self.new)
        with contextlib.suppress(CycleError):
            order = list(TopologicalSorter({address: self._upstream(address) for address in order}).static_order())
        origins = self._by_values(order)
        origins |= self._by_place(order, origins)
        return {old: new for new, old in origins.items()}

    def _namesakes(self, name: str, steps: Steps, sibling: str, attribute: str) -> dict[tuple[str, ...], list[str]]:
        """Destroyed siblings by the text around their attribute in the value of a destroyed object."""
        found = defaultdict(list)
        for address in self._by_type[name]:
            end, text = endpoint_of(address), self.live[address].get(steps)
            for other in {text_of((*end[:-2], sibling, key)) for key in (end[-1], "")} & self.live.keys():
                if isinstance(text, str) and isinstance(part := self.live[other].get((attribute,)), str) and part:
                    found[tuple(text.split(part))].append(other)
        return found

    def _suffixes(self) -> dict[str, str]:
        """Objects that are all alike, such as random suffixes, told apart by the names that they went into."""
        namesakes, found = cache(self._namesakes), dict[str, str]()
        for address, waits in self._waits.items():
            for steps, wait in waits.items():
                if wait and wait.address in self.new and any(wait.around):
                    index = namesakes(self.new[address].type, steps, endpoint_of(wait.address)[-2], wait.attribute)
                    found |= {wait.address: index[wait.around][0]} if len(index.get(wait.around, ())) == 1 else {}
        return found

    def _by_values(self, order: list[str]) -> dict[str, str]:
        likely: dict[str, str] = {}
        proven: set[str] = set()
        claims: Counter[str] = Counter()
        shared: dict[int, list[str]] = {}
        suffixes = self._suffixes()
        for address in order:
            is_known = self._fill_in(address, likely)
            found, is_telling = self._candidates(address)
            found = [suffixes[address]] if address in suffixes and found else found
            if len(found) > 1:
                shared[id(found)] = found
            elif found and is_known:
                likely[address] = found[0]
                claims[found[0]] += 1
                if is_telling:  # a name with a random suffix also shows where the suffix came from
                    waits = self._waits[address].values()
                    proven.update([address], (wait.address for wait in waits if wait and any(wait.around)))
        claims.update(other for found in shared.values() for other in found)
        origins: dict[str, str] = {}
        for address in order:
            if address in proven and claims[likely[address]] == 1 and origins.keys() >= set(self._upstream(address)):
                origins[address] = likely[address]
        return origins

    def _by_place(self, order: list[str], known: dict[str, str]) -> dict[str, str]:
        """Objects whose values say too little, in a module that is known to have moved, or that only gain a key."""
        ends = [(endpoint_of(new), endpoint_of(old)) for new, old in known.items()]
        modules = {(new[:-2], old[:-2]) for new, old in ends if new[-2:] == old[-2:]}
        news, olds = (Counter(pair[side] for pair in modules) for side in (0, 1))
        was = {new: old for new, old in modules if news[new] == olds[old] == 1}
        gone: dict[Endpoint, str] = {endpoint_of(address): address for address in self.gone}
        siblings = Counter(endpoint_of(address)[:-1] for address in self.new)
        origins, taken = dict(known), set(known.values())
        for address in order:
            end = endpoint_of(address)
            keyless = gone.get((*end[:-1], "")) if siblings[end[:-1]] == 1 else None
            old = gone.get((*was[end[:-2]], *end[-2:])) if end[:-2] in was else keyless
            if old and old not in taken and address not in origins and origins.keys() >= set(self._upstream(address)):
                self._fill_in(address, origins)
                if not self.differing(old, address):
                    origins[address] = old
                    taken.add(old)
        return origins

    def differing(self, old: str, new: str) -> list[Steps]:
        """The identifying values that say that these are two objects."""
        identifies, live = self.identities[self.new[new].type].identifies, self.live[old]
        told = ((steps, value) for steps, value in self.wanted[new].items() if value is not None)
        return [steps for steps, value in told if identifies(steps) and live.get(steps) != value]

    @cached_property
    def possible(self) -> dict[str, list[tuple[str, str]]]:
        """For each address that is in no certain pair, the pairs that a person might choose, best first."""
        paired = {*self.certain, *self.certain.values()}
        scored: dict[str, list[tuple[float, str, str]]] = defaultdict(list)
        for new, facts in self.wanted.items():
            names = [steps for steps in facts if self.identities[self.new[new].type].names(steps)]
            pool = () if new in paired else self._candidates(new)[0] or self._matching(new, names)
            for old in (one for one in pool[: _MOST_CHOICES * 5] if one not in paired):
                share = sum(self.live[old].get(steps) == value for steps, value in facts.items()) / (len(facts) or 1)
                for address in (old, new) if names or share > 0.5 or not facts else ():
                    scored[address].append((-share, old, new))
        return {address: [pair[1:] for pair in sorted(some)[:_MOST_CHOICES]] for address, some in scored.items()}
