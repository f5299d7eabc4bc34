"""One difference under examination."""

import hashlib
from collections import Counter
from collections.abc import Hashable
from typing import Any

from tfsift.classify.context import Context
from tfsift.classify.equivalence import difference_in_spelling
from tfsift.classify.provenance import HistoryResult, Provenance, provenance_of
from tfsift.configuration.partial import Origins, Value
from tfsift.plan.differences import SET, Difference, ResourceDiff, leaf_differences
from tfsift.providers.traits import TypeKnowledge
from tfsift.secrets.credentials import is_secret_name
from tfsift.values.equality import UNKNOWN, has_unknown, member_key, same
from tfsift.values.paths import Steps, dotted
from tfsift.values.spellings import Reading, SpellingContext

_Unknowns = frozenset[str] | None
"""The attributes of a set's member that are not all known; None for a member that is no block and not all known."""


def agrees(wanted: Any, actual: Any, unordered: bool = False) -> bool:
    """Whether a value is what was asked for, given padding with empty values and parts not known yet."""
    if wanted is UNKNOWN or (not wanted and not actual):
        return True
    if isinstance(wanted, dict) and isinstance(actual, dict):
        return all(agrees(wanted.get(name), actual.get(name)) for name in wanted | actual)
    if isinstance(wanted, list) and isinstance(actual, list) and len(wanted) == len(actual):
        if not unordered:
            return all(map(agrees, wanted, actual))
        return Counter(map(member_key, wanted)) == Counter(map(member_key, actual)) or _members_agree(wanted, actual)
    return same(wanted, actual)


def _restores(config: Any, live: Any, state: Any) -> bool:
    """Whether all that apply would change goes back to the state. A plan may take other parts from the live value."""
    if all(isinstance(one, dict) for one in (config, live, state)):
        names = (name for name in config | live if not same(config.get(name), live.get(name)))
        return all(_restores(config.get(name), live.get(name), state.get(name)) for name in names)
    if all(isinstance(one, list) for one in (config, live, state)) and len(config) == len(live) == len(state):
        return all(same(one[0], one[1]) or _restores(*one) for one in zip(config, live, state, strict=True))
    return agrees(config, state)


def _members_agree(wanted: list[Any], actual: list[Any]) -> bool:
    """Whether each member agrees with one of the other set. It compares only those whose known parts are alike."""
    asked: dict[_Unknowns, dict[Hashable, list[Any]]] = {}
    for one in wanted:
        unknowns = _unknowns_in(one)
        asked.setdefault(unknowns, {}).setdefault(_outline(one, unknowns), []).append(one)
    found: dict[tuple[_Unknowns, Hashable], list[Any]] = {}
    for other in actual:
        keys = [(unknowns, _outline(other, unknowns)) for unknowns in asked]
        if not any(agrees(one, other) for unknowns, key in keys for one in asked[unknowns].get(key, ())):
            return False
        for key in keys:
            found.setdefault(key, []).append(other)
    return all(
        any(agrees(one, other) for other in found.get((unknowns, key), ()))
        for unknowns, groups in asked.items()
        for key, group in groups.items()
        for one in group
    )


def _unknowns_in(member: Any) -> _Unknowns:
    if isinstance(member, dict):
        return frozenset(name for name, value in member.items() if has_unknown(value))
    return None if has_unknown(member) else frozenset()


def _outline(value: Any, unknowns: _Unknowns = frozenset()) -> Hashable:
    """Equal for two values that agree."""
    if unknowns is None or not value:
        return None
    if isinstance(value, dict):
        parts = ((name, _outline(inner)) for name, inner in value.items() if name not in unknowns)
        return frozenset(part for part in parts if part[1] is not None) or None
    return tuple(map(_outline, value)) if isinstance(value, list) else value


class RuleInput:
    __slots__ = (
        "_provenance",
        "_source",
        "context",
        "diff",
        "difference",
        "drifted",
        "edited",
        "key",
        "knowledge",
        "traits",
        "unknown",
    )

    def __init__(self, context: Context, diff: ResourceDiff, knowledge: TypeKnowledge, difference: Difference) -> None:
        self.context, self.diff, self.knowledge, self.difference = context, diff, knowledge, difference
        self.key = difference.key
        self.traits = knowledge.traits(difference.attribute, self.key)
        state, live, config = difference.state, difference.live, difference.config
        self.unknown = has_unknown(config)
        self._source: tuple[Value | None] | None = None
        self._provenance: Provenance | None = None
        if difference.stop_reason:
            unordered = difference.stop_reason == SET
            self.drifted = state is not live and not agrees(state, live, unordered)
            self.edited = not (agrees(config, state, True) if unordered else _restores(config, live, state))
        else:
            # An empty tag is a tag, but an empty argument is an absent one.
            exact = self.key is not None
            self.drifted = not same(state, live) and (exact or bool(state or live))
            self.edited = config is not UNKNOWN and not same(config, state) and (exact or bool(config or state))
            # The state may hold the API's spelling of what is configured, which does not make drift an edit.
            if self.edited and self.drifted and isinstance(config, str) and self.alike(config, state):
                self.edited = self.provenance.story in (HistoryResult.EDITED, HistoryResult.CHANGED)

    @property
    def address(self) -> str:
        return self.diff.resource.address

    @property
    def name(self) -> str:
        return self.difference.attribute.rpartition(".")[2]

    @property
    def source(self) -> Value | None:
        """The configured value as the source gives it."""
        if self._source is None:
            self._source = (self.context.argument(self.address, self.difference.steps),)
        return self._source[0]

    @property
    def provenance(self) -> Provenance:
        if self._provenance is None:
            self._provenance = provenance_of(self.context, self.diff, self.difference, self.alike)
        return self._provenance

    @property
    def untouched(self) -> bool:
        """Whether the history proves that nobody edited anything behind the value."""
        return self.provenance.story is HistoryResult.UNCHANGED

    @property
    def evidence(self) -> str:
        """What makes the value `untouched`, as a part of a sentence."""
        return self.provenance.said

    def alike(self, configured: str, stored: Any) -> bool:
        """Whether an API may well have stored a text in this way."""
        kinds = self.traits.spellings
        place = SpellingContext(self.name, kinds, own=lambda name: self.diff.live((name,)), reading=Reading.GENEROUS)
        if not isinstance(stored, str) or "verbatim" in kinds:
            return False
        digest = hashlib.sha1(configured.encode(errors="replace"), usedforsecurity=False).hexdigest()
        return stored == digest or difference_in_spelling(stored, configured, place) is not None

    @property
    def origins(self) -> Origins:
        return self.source.all_origins if self.source else frozenset()

    @property
    def guard(self) -> str | None:
        """The area of access, network, secret or the like that the differing values belong to."""
        difference = self.difference
        if difference.sensitive or (self.key is not None and is_secret_name(self.key)):
            return self.traits.guard or "secret"
        if self.traits.guard or not difference.stop_reason:
            return self.traits.guard
        inner = (dotted(steps) for steps, _, _ in leaf_differences(difference.live, difference.config))
        guards = (self.knowledge.traits(f"{difference.attribute}.{path}").guard for path in inner if path)
        return next(filter(None, guards), None)

    def beside(self, name: str) -> Steps:
        """The path of this key in another map of the same block."""
        steps = self.difference.steps
        return (*steps[:-2], name, steps[-1])
