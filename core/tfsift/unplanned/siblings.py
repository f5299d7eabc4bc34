"""Whether another resource of the plan accounts for a value: a rule in its group, a policy on its role."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import Plan, live_values
from tfsift.providers.attribute_names import attribute_names
from tfsift.providers.catalog import matches
from tfsift.providers.recipes import recipes_for
from tfsift.providers.risks import risks
from tfsift.values.documents import read_pair
from tfsift.values.equality import leaves, member_key
from tfsift.values.members import members_apart

_SHORTEST_DISTINCTIVE = 8
"""A shorter value, such as `default`, may be in another resource by chance."""


def _fact(value: Any) -> Hashable:
    """A value in a form that is equal wherever two resource types spell it differently."""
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
        return any(word in attribute and opposite in self.facts for word, opposite in pairs)

    def has_field(self, name: str, value: Any) -> bool:
        actual = self.values.get(name)
        if name in self.values and not isinstance(actual, list | dict):
            # Where a rule covers all ports, one type says 0 and another -1.
            return (actual in (None, "", 0, -1) and not value) or _fact(actual) == _fact(value)
        return not value or isinstance(value, bool) or _fact(value) in self.facts


class Siblings:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._found: dict[str, tuple[list[_Sibling], dict[Hashable, list[_Sibling]]]] = {}

    @cached_property
    def _by_reference(self) -> dict[str, list[_Sibling]]:
        index, skipped = defaultdict(list), {*attribute_names().descriptive, *risks().peers}
        for resource in self._plan.by_address.values():
            if resource.mode != "data" and (values := live_values(resource)):
                sibling = _Sibling(resource, values)
                fields = [value for name, value in values.items() if name not in skipped]
                for text in {leaf for leaf in leaves(fields) if isinstance(leaf, str) and leaf}:
                    index[text].append(sibling)
        return index

    def _of(self, parent: ResourceChange) -> tuple[list[_Sibling], dict[Hashable, list[_Sibling]]]:
        """The resources that refer to the parent, and the same indexed by each of their facts."""
        if parent.address not in self._found:
            values = live_values(parent) or {}
            names = {values[name] for name in attribute_names().identity if isinstance(values.get(name), str)}
            referring = {other.address: other for name in names for other in self._by_reference.get(name, ())}
            siblings = [other for other in referring.values() if other.type != parent.type]
            by_fact = defaultdict(list)
            for sibling in siblings:
                facts = sibling.facts
                if any(sibling.values.get(name) in names for name in risks().peers):
                    facts = facts | {"self"}
                for fact in facts:
                    by_fact[fact].append(sibling)
            self._found[parent.address] = siblings, by_fact
        return self._found[parent.address]

    def unexplained(self, parent: ResourceChange, drift: Difference) -> tuple[Any, Any] | None:
        """The old and the live value, less what siblings account for; None if that is all."""
        siblings, _ = self._of(parent)
        attribute, old, new = str(drift.steps[0]), drift.state, drift.live
        mirrors = (entry for entry in risks().mirror if attribute in entry.paths and matches(entry.types, parent.type))
        key, setters = None, []
        if mirror := next(mirrors, None):
            key = mirror.key
            setters = [sibling for sibling in siblings if matches((mirror.paths[attribute],), sibling.type)]
        if setters and not key:
            return None
        if not isinstance(new or old, list):
            return None if new is not None and self._sets_value(parent, drift) else (old, new)

        def is_explained(member: Any) -> bool:
            if key and isinstance(member, dict):
                return any(setter.values.get(key) == member.get(key) for setter in setters)
            return all(self._holds(parent, attribute, facts, fields) for facts, fields in _claims(member))

        removed, added = members_apart(old, new)
        explained = {member_key(member) for member in added if is_explained(member)}
        kept = [member for member in new or () if member_key(member) not in explained]
        # The state of a parent is one apply behind: it still lists the entry of a sibling that has been removed.
        if explained or key or drift.attribute in recipes_for(parent.type):
            stale = set(map(member_key, removed))
            old, removed = [member for member in old or () if member_key(member) not in stale], []
        has_same_members = not added and old == drift.state
        return (old, kept) if removed or len(added) > len(explained) or has_same_members else None

    def _holds(self, parent: ResourceChange, attribute: str, facts: list[Hashable], fields: dict[str, Any]) -> bool:
        """Whether one sibling has all of these facts and fields."""
        siblings, by_fact = self._of(parent)
        for sibling in min((by_fact.get(fact, []) for fact in facts), key=len, default=siblings):
            if (
                all(fact in sibling.facts or (fact == "self" and sibling in by_fact["self"]) for fact in facts)
                and not sibling.contradicts(attribute)
                and all(sibling.has_field(name, value) for name, value in fields.items())
            ):
                return True
        return False

    def _sets_value(self, parent: ResourceChange, drift: Difference) -> bool:
        """Whether a sibling sets a live value that is not a list."""
        _, by_fact = self._of(parent)
        live = drift.live
        if drift.key is not None:
            return any(_fact(live) in sibling.facts or not live for sibling in by_fact.get(_fact(drift.key), ()))
        if not live or isinstance(live, dict):
            return False
        is_distinctive = isinstance(live, str) and len(live) >= _SHORTEST_DISTINCTIVE
        return any(
            is_distinctive or (not drift.state and str(drift.steps[0]) in sibling.values)
            for sibling in by_fact.get(_fact(live), ())
        )


def _claims(member: Any) -> Iterator[tuple[list[Hashable], dict[str, Any]]]:
    """What one sibling must hold. An API merges rules that differ only in their source, so each source counts alone."""
    if not isinstance(member, dict):
        yield [_fact(member)], {}
        return
    fields = {name: value for name, value in member.items() if not isinstance(value, list | dict) and name != "self"}
    shared = [_fact(value) for value in fields.values() if value and not isinstance(value, bool)]
    inner = leaves([value for value in member.values() if isinstance(value, list | dict)])
    sources = [_fact(leaf) for leaf in inner if leaf and leaf is not True]
    if member.get("self"):
        sources.append("self")
    if sources:
        yield from (([source, *shared], fields) for source in sources)
    else:
        yield shared, fields
