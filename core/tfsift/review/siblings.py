"""Whether another resource of the plan accounts for a value: a rule in its group, a policy on its role."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import Plan, live_values
from tfsift.providers.catalog import matches
from tfsift.providers.recipes import recipe_for
from tfsift.providers.risks import risks
from tfsift.values.documents import read_pair
from tfsift.values.equality import leaves, member_key
from tfsift.values.members import members_apart

_IDENTITIES = ("id", "arn", "name", "bucket", "url", "self_link", "object_id")
_OWN_FIELDS = ("name", "description", "tags", "tags_all", "labels")
_SHORTEST_TELLING = 8
"""A shorter value, such as `default`, may be in another resource by chance."""


def _fact(value: Any) -> Hashable:
    if isinstance(value, str) and (pair := read_pair(value, value)):
        return member_key(pair[0].content)
    text = str(value).lower()
    return risks().synonyms.get(text, text)


class _Sibling:
    def __init__(self, resource: ResourceChange, values: dict[str, Any]) -> None:
        self.type, self.address, self.values = resource.type, resource.address, values

    @cached_property
    def facts(self) -> set[Hashable]:
        switched_on = {name for name, value in self.values.items() if value is True}
        return {_fact(leaf) for leaf in leaves(self.values) if leaf} | switched_on | set(self.type.split("_"))

    def contradicts(self, attribute: str) -> bool:
        pairs = (pair[::step] for pair in risks().opposites for step in (1, -1))
        return any(own in attribute and other in self.facts for own, other in pairs)

    def has_field(self, name: str, value: Any) -> bool:
        own = self.values.get(name)
        if name in self.values and not isinstance(own, list | dict):
            # Where a rule covers all ports, one type says 0 and another -1.
            return (own in (None, "", 0, -1) and not value) or _fact(own) == _fact(value)
        return not value or isinstance(value, bool) or _fact(value) in self.facts


class Siblings:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._found: dict[str, tuple[list[_Sibling], dict[Hashable, list[_Sibling]]]] = {}

    @cached_property
    def _by_reference(self) -> dict[str, list[_Sibling]]:
        index = defaultdict(list)
        for resource in self._plan.by_address.values():
            if resource.mode != "data" and (values := live_values(resource)):
                sibling, peers = _Sibling(resource, values), risks().peers
                fields = [value for name, value in values.items() if name not in _OWN_FIELDS and name not in peers]
                for text in {leaf for leaf in leaves(fields) if isinstance(leaf, str) and leaf}:
                    index[text].append(sibling)
        return index

    def _of(self, parent: ResourceChange) -> tuple[list[_Sibling], dict[Hashable, list[_Sibling]]]:
        """The resources that name the parent, and the same by each of their facts."""
        if parent.address not in self._found:
            values = live_values(parent) or {}
            names = {values[name] for name in _IDENTITIES if isinstance(values.get(name), str)}
            naming = {one.address: one for name in names for one in self._by_reference.get(name, ())}
            siblings = [one for one in naming.values() if one.type != parent.type]
            by_fact = defaultdict(list)
            for one in siblings:
                is_own_peer = any(one.values.get(name) in names for name in risks().peers)
                for fact in one.facts | ({"self"} if is_own_peer else set()):
                    by_fact[fact].append(one)
            self._found[parent.address] = siblings, by_fact
        return self._found[parent.address]

    def unexplained(self, parent: ResourceChange, drift: Difference) -> tuple[Any, Any] | None:
        """The old and the live value, less what siblings account for; None if that is all."""
        siblings, by_fact = self._of(parent)
        top, old, new = str(drift.steps[0]), drift.state, drift.live
        mirror = next((m for m in risks().mirror if top in m.paths and matches(m.types, parent.type)), None)
        setters = [one for one in siblings if mirror and matches((mirror.paths[top],), one.type)]
        key = mirror and mirror.key
        if setters and not key:
            return None

        def is_explained(member: Any) -> bool:
            if key and isinstance(member, dict):
                return any(one.values.get(key) == member.get(key) for one in setters)
            return all(
                any(
                    not one.contradicts(top) and all(one.has_field(name, value) for name, value in fields.items())
                    for one in min((by_fact.get(fact, []) for fact in facts), key=len, default=siblings)
                    if all(fact in one.facts or (fact == "self" and one in by_fact["self"]) for fact in facts)
                )
                for facts, fields in _claims(member)
            )

        if isinstance(new or old, list):
            gone, come = members_apart(old, new)
            explained = {member_key(member) for member in come if is_explained(member)}
            kept = [member for member in new or () if member_key(member) not in explained]
            # The state of a parent is one apply behind: it still lists the entry of a sibling that has been removed.
            if explained or key or recipe_for(parent.type, drift.attribute):
                stale = set(map(member_key, gone))
                old, gone = [member for member in old or () if member_key(member) not in stale], []
            return (old, kept) if gone or len(come) > len(explained) or not (come or old != drift.state) else None
        if drift.key is not None:
            is_set_by_sibling = any(_fact(new) in one.facts or not new for one in by_fact.get(_fact(drift.key), ()))
        else:
            is_telling = isinstance(new, str) and len(new) >= _SHORTEST_TELLING
            holders = by_fact.get(_fact(new), ()) if new and not isinstance(new, dict) else ()
            is_set_by_sibling = any(is_telling or (not old and top in one.values) for one in holders)
        return None if is_set_by_sibling and new is not None else (old, new)


def _claims(member: Any) -> Iterator[tuple[list[Hashable], dict[str, Any]]]:
    """What one sibling must hold. An API merges rules that differ only in their source, so each source counts alone."""
    if not isinstance(member, dict):
        yield [_fact(member)], {}
        return
    fields = {name: value for name, value in member.items() if not isinstance(value, list | dict) and name != "self"}
    shared = [_fact(value) for value in fields.values() if value and not isinstance(value, bool)]
    inner = leaves([value for value in member.values() if isinstance(value, list | dict)])
    sources = [_fact(leaf) for leaf in inner if leaf and leaf is not True] + ["self"] * bool(member.get("self"))
    if sources:
        yield from (([source, *shared], fields) for source in sources)
    else:
        yield shared, fields
