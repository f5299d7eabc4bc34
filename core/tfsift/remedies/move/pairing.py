"""Finds the destroys and creates that are one object. A pair is certain only if it is the one match on both sides."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from tfsift.classify.causes import Cause
from tfsift.configuration.functions.texts import TEMPLATE
from tfsift.configuration.value import Value, as_text
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.move.endpoints import Endpoint, endpoint_of, text_of
from tfsift.remedies.move.identity import Facts, Identity, facts_of, is_descriptive, short_form
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Steps

MOST_CHOICES = 9


class _PendingReference(NamedTuple):
    """An unknown value that is another resource's attribute, perhaps with text around it."""

    address: str
    attribute: str
    around: tuple[str, ...]


def _template_parts(value: Value) -> list[Value]:
    is_template = value.data is UNKNOWN and value.operation == TEMPLATE
    return [piece for part in value.inputs for piece in _template_parts(part)] if is_template else [value]


def _pending_reference(value: Value) -> _PendingReference | None:
    pieces = _template_parts(value)
    texts = [as_text(piece.data) for piece in pieces]
    if texts.count(None) != 1:
        return None
    at = texts.index(None)
    origin, *others = pieces[at].all_origins or (None,)
    around = ("".join(map(str, texts[:at])), "".join(map(str, texts[at + 1 :])))
    return (
        _PendingReference(origin.name, origin.attribute, around) if origin and origin.attribute and not others else None
    )


class Pairing:
    def __init__(self, remedy_context: RemedyContext) -> None:
        self._context = remedy_context.context
        wholes = [(row, row.resource) for row in remedy_context.changes if row.resource and row.resource.mode != "data"]
        gone = [resource for row, resource in wholes if row.action == "delete" and not resource.deposed]
        new = [resource for row, resource in wholes if row.action == "create" and row.first_cause is Cause.NEW]
        types = {resource.type for resource in gone} & {resource.type for resource in new}
        self.gone = {
            resource.address: resource for resource in gone if resource.type in types and endpoint_of(resource.address)
        }
        self.new = {
            resource.address: resource for resource in new if resource.type in types and endpoint_of(resource.address)
        }
        self.live = {address: facts_of(live_values(resource)) for address, resource in self.gone.items()}
        self._by_type: dict[str, list[str]] = defaultdict(list)
        for address, resource in self.gone.items():
            self._by_type[resource.type].append(address)
        self.identities = {
            name: Identity.of(self.live[address] for address in addresses) for name, addresses in self._by_type.items()
        }
        self._indexes: dict[tuple[str, tuple[Steps, ...]], dict[Hashable, list[str]]] = {}
        self._references: dict[str, dict[Steps, _PendingReference | None]] = {}
        self.wanted = {address: self._configured(resource) for address, resource in self.new.items()}
        """The planned values of each create, with those filled in that come from an object that moves too."""
        self._respell_live_values()

    def _respell_live_values(self) -> None:
        """Gives a destroyed object's identifying value a create's spelling, if the two differ only in a prefix."""
        spellings: dict[tuple[str, Steps, str], set[str]] = defaultdict(set)
        for address, facts in self.wanted.items():
            name = self.new[address].type
            for steps, value in facts.items():
                if isinstance(value, str) and self.identities[name].identifies(steps):
                    spellings[name, steps, short_form(value)].add(value)
        for address, facts in self.live.items():
            for steps, value in facts.items():
                if isinstance(value, str):
                    wanted = spellings.get((self.gone[address].type, steps, short := short_form(value)), set())
                    if len(wanted) == 1 and short in (value, *wanted):
                        (facts[steps],) = wanted

    def _configured(self, resource: ResourceChange) -> Facts:
        """A create's known values. It records the identifying ones that are set but unknown, to fill in later."""
        identity, facts = self.identities[resource.type], {}
        references = self._references[resource.address] = {}
        for steps, value in facts_of(planned_values(resource)).items():
            if value is not UNKNOWN:
                facts[steps] = value
            elif identity.identifies(steps):
                source = self._context.argument(resource.address, steps)
                if source and source.data is not None:
                    references[steps] = _pending_reference(source)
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
        """The destroyed objects that a create may be, and whether the matching values identify an object."""
        identity, facts = self.identities[self.new[address].type], self.wanted[address]
        set_values = [steps for steps, value in facts.items() if value is not None]
        if any(map(identity.names, set_values)):
            return self._matching(address, filter(identity.identifies, set_values)), True
        found = self._matching(address, facts) or self._matching(address, (s for s in facts if not is_descriptive(s)))
        return found, any(map(identity.links, set_values))

    def _fill_in(self, address: str, origins: dict[str, str]) -> bool:
        """Fills in a create's unknown values from moved objects. True if all that identify it are now known."""
        for steps, reference in self._references[address].items():
            value = (
                self.live[origins[reference.address]].get((reference.attribute,))
                if reference and reference.address in origins
                else None
            )
            if reference and isinstance(value, str):
                self.wanted[address][steps] = value.join(reference.around)
        return self._references[address].keys() <= self.wanted[address].keys()

    def _upstream(self, address: str) -> list[str]:
        return [
            reference.address
            for reference in self._references[address].values()
            if reference and reference.address in self.new
        ]

    @cached_property
    def certain(self) -> dict[str, str]:
        """The new address of each object that has surely moved."""
        order = list(self.new)
        with contextlib.suppress(CycleError):
            order = list(TopologicalSorter({address: self._upstream(address) for address in order}).static_order())
        origins = self._by_values(order)
        origins |= self._by_place(order, origins)
        return {old: new for new, old in origins.items()}

    def _siblings_by_affixes(
        self, name: str, steps: Steps, sibling: str, attribute: str
    ) -> dict[tuple[str, ...], list[str]]:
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
        siblings_by_affixes, found = cache(self._siblings_by_affixes), dict[str, str]()
        for address, references in self._references.items():
            for steps, reference in references.items():
                if reference and reference.address in self.new and any(reference.around):
                    index = siblings_by_affixes(
                        self.new[address].type, steps, endpoint_of(reference.address)[-2], reference.attribute
                    )
                    if len(index.get(reference.around, ())) == 1:
                        found[reference.address] = index[reference.around][0]
        return found

    def _by_values(self, order: list[str]) -> dict[str, str]:
        likely: dict[str, str] = {}
        proven: set[str] = set()
        claims: Counter[str] = Counter()
        shared: dict[int, list[str]] = {}
        suffixes = self._suffixes()
        for address in order:
            is_known = self._fill_in(address, likely)
            found, is_distinctive = self._candidates(address)
            if found and address in suffixes:
                found = [suffixes[address]]
            if len(found) > 1:
                shared[id(found)] = found
            elif found and is_known:
                likely[address] = found[0]
                claims[found[0]] += 1
                if is_distinctive:  # a name with a random suffix also shows where the suffix came from
                    references = self._references[address].values()
                    proven.update(
                        [address],
                        (reference.address for reference in references if reference and any(reference.around)),
                    )
        claims.update(other for found in shared.values() for other in found)
        origins: dict[str, str] = {}
        for address in order:
            if address in proven and claims[likely[address]] == 1 and origins.keys() >= set(self._upstream(address)):
                origins[address] = likely[address]
        return origins

    def _by_place(self, order: list[str], known: dict[str, str]) -> dict[str, str]:
        """Pairs by address the objects that values do not identify: in a moved module, or only gaining a key."""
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
        """The identifying attributes in which a destroy and a create differ."""
        identifies, live = self.identities[self.new[new].type].identifies, self.live[old]
        set_values = ((steps, value) for steps, value in self.wanted[new].items() if value is not None)
        return [steps for steps, value in set_values if identifies(steps) and live.get(steps) != value]

    @cached_property
    def possible(self) -> dict[str, list[tuple[str, str]]]:
        """For each address that is in no certain pair, the pairs that a person might choose, best first."""
        paired = {*self.certain, *self.certain.values()}
        scored: dict[str, list[tuple[float, str, str]]] = defaultdict(list)
        for new, facts in self.wanted.items():
            if new in paired:
                continue
            names = [steps for steps in facts if self.identities[self.new[new].type].names(steps)]
            pool = self._candidates(new)[0] or self._matching(new, names)
            for old in (address for address in pool[: MOST_CHOICES * 5] if address not in paired):
                share = sum(self.live[old].get(steps) == value for steps, value in facts.items()) / (len(facts) or 1)
                if names or share > 0.5 or not facts:
                    scored[old].append((-share, old, new))
                    scored[new].append((-share, old, new))
        return {address: [pair[1:] for pair in sorted(pairs)[:MOST_CHOICES]] for address, pairs in scored.items()}
