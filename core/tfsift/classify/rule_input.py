"""What a rule is given: one difference, with its source, its history and what the catalog knows of it."""

import hashlib
from collections.abc import Iterator
from typing import Any

from tfsift.changed_by.authorship import Authorship
from tfsift.classify.context import Context
from tfsift.classify.equivalence import difference_in_spelling
from tfsift.classify.value_history import HistoryResult, ValueHistory, history_of_value
from tfsift.configuration.value import Origins, Value
from tfsift.plan.differences import SET, Difference, ResourceDiff, leaf_differences
from tfsift.plan.format import NULL, decode_attributes, decode_value
from tfsift.plan.model import Plan
from tfsift.providers.catalog import keys_in_set, provider_of
from tfsift.providers.traits import GuardSource, Traits, TypeKnowledge
from tfsift.secrets.credentials import is_secret_name
from tfsift.values.documents import edits, read_pair
from tfsift.values.equality import UNKNOWN, agrees, has_unknown, is_empty, same
from tfsift.values.members import members_apart
from tfsift.values.paths import Steps, dotted
from tfsift.values.spellings import Reading, SpellingContext


def _only_restores_state(config: Any, live: Any, state: Any) -> bool:
    """Whether apply would only put back what the state holds. A plan may take other parts from the live value."""
    if all(isinstance(side, dict) for side in (config, live, state)):
        names = (name for name in config | live if not same(config.get(name), live.get(name)))
        return all(_only_restores_state(config.get(name), live.get(name), state.get(name)) for name in names)
    if all(isinstance(side, list) for side in (config, live, state)) and len(config) == len(live) == len(state):
        return all(
            same(planned, now) or _only_restores_state(planned, now, stored)
            for planned, now, stored in zip(config, live, state, strict=True)
        )
    return agrees(config, state)


def _only_adds_empty_fields(stored: Any, configured: str) -> bool:
    """Whether the state has the configured document as an API prints it, with the empty fields that it fills in."""
    pair = read_pair(stored, configured)
    if pair is None or pair[0].comments != pair[1].comments:
        return False
    return all(is_empty(old) and new is None for _, old, new in edits(pair[0].content, pair[1].content))


def _project_or_account(plan: Plan, provider: str) -> str | None:
    """The one that a provider's objects in the plan are in. With several, a text that is equal to none of them."""
    found = set()
    for resource in plan.resources:
        if provider_of(resource.type) == provider and resource.mode != "data":
            attributes = decode_attributes(resource.change.before) or {}
            project, arn = (decode_value(attributes.get(name, NULL)) for name in ("project", "arn"))
            found.add(str(project) if project else "".join(str(arn).split(":")[4:5]))
    return " or ".join(sorted(found - {"", "aws"})) or None


class RuleInput:
    __slots__ = (
        "_guard",
        "_history",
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
        self._guard: tuple[str | None] | None = None
        self._history: ValueHistory | None = None
        if self.traits.team_spellings:
            self.traits = self.traits._replace(spellings=self.spellings_of(self.traits))
        if difference.stop_reason:
            unordered = difference.stop_reason == SET
            self.drifted = state is not live and not agrees(state, live, unordered)
            self.edited = not (agrees(config, state, True) if unordered else _only_restores_state(config, live, state))
        else:
            # An empty tag is a tag, but an empty argument is an absent one.
            exact = self.key is not None
            self.drifted = not same(state, live) and (exact or bool(state or live))
            self.edited = config is not UNKNOWN and not same(config, state) and (exact or bool(config or state))
            # The state may hold the API's spelling of what is configured, which does not make drift an edit.
            is_both = self.edited and self.drifted and isinstance(config, str)
            if is_both and (self.alike(config, state) or _only_adds_empty_fields(state, config)):
                is_seen = self.history.result in (HistoryResult.EDITED, HistoryResult.CHANGED)
                self.edited = is_seen or self.history.is_cut_short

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
    def history(self) -> ValueHistory:
        return self.read_history(is_real=False)

    def read_history(self, is_real: bool) -> ValueHistory:
        """A row that is real by the plan alone gets a smaller budget."""
        if self._history is None:
            self._history = history_of_value(self.context, self.diff, self.difference, self.alike, is_real)
        return self._history

    @property
    def authorship(self) -> Authorship | None:
        """What the audit log says of the live value, if it was asked."""
        return self.context.authorships.rows.get((self.address, self.difference.steps))

    @property
    def untouched(self) -> bool:
        """Whether the history proves that nobody edited anything behind the value."""
        return self.history.result is HistoryResult.UNCHANGED

    @property
    def evidence(self) -> str:
        """What makes the value `untouched`, as a part of a sentence."""
        return self.history.summary

    def spellings_of(self, traits: Traits) -> frozenset[str]:
        """The respellings of the value or of a part of it. A team's own cannot lift a guard."""
        if traits.team_spellings and not self.guard:
            return traits.spellings | traits.team_spellings
        return traits.spellings

    def live_attribute(self, name: str) -> Any:
        """Another attribute of the live object. One that shows no project or account is in that of the rest."""
        value = self.diff.live((name,))
        if value is None and name in ("project", "account_id"):
            provider = provider_of(self.knowledge.type)
            return self.context.once(("home", provider), lambda: _project_or_account(self.context.plan, provider))
        return value

    def alike(self, configured: str, stored: Any) -> bool:
        """Whether `stored` may be the API's spelling of the configured text, or its SHA-1 digest."""
        kinds = self.traits.spellings
        place = SpellingContext(self.name, kinds, live_attribute=self.live_attribute, reading=Reading.GENEROUS)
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
        if self._guard is None:
            self._guard = (self._find_guard(),)
        return self._guard[0]

    def _find_guard(self) -> str | None:
        difference, traits = self.difference, self.traits
        if difference.sensitive or (self.key is not None and is_secret_name(self.key)):
            return traits.guard if traits.guard and traits.guard_source is GuardSource.CATALOG else "secret"
        if traits.guard_source is GuardSource.TYPE and self._is_respelling():
            return None
        areas = [traits.guard]
        if difference.stop_reason:
            inner = {dotted(steps) for steps, _, _ in leaf_differences(difference.live, difference.config)}
            areas += [self.knowledge.traits(f"{difference.attribute}.{path}").guard for path in sorted(inner) if path]
        if "secret" in areas:
            return "secret"
        return next(filter(None, areas), None) or ("access" if self.policy_naming_key() else None)

    def policy_naming_key(self) -> str | None:
        """The address or file of a policy or selector that names one of the keys that differ."""
        places = (self.context.access_keys.named_by(map_name, key) for map_name, key in self._differing_keys())
        return next(filter(None, places), None)

    def _differing_keys(self) -> Iterator[tuple[str, str]]:
        """Each with the name of its map."""
        difference, field = self.difference, self.traits.key_field
        if self.key is not None:
            yield self.name, self.key
        elif field:
            extra, missing = members_apart(difference.live, difference.config)
            yield from ((self.name, key) for key in keys_in_set([*extra, *missing], field))
        elif difference.stop_reason:
            for steps, live, config in leaf_differences(difference.live, difference.config):
                names = [self.name, *(step for step in steps if isinstance(step, str))]
                if len(names) > 1:
                    yield names[-2], names[-1]
                for whole_map in (live, config):
                    if isinstance(whole_map, dict):
                        yield from ((names[-1], key) for key in whole_map)

    def _is_respelling(self) -> bool:
        live, config = self.difference.live, self.difference.config
        return self.alike(config, live) if isinstance(config, str) and config else is_empty(live) and is_empty(config)

    def beside(self, name: str) -> Steps:
        """The path of this key in another map of the same block."""
        steps = self.difference.steps
        return (*steps[:-2], name, steps[-1])
