"""Entries of tag, label, annotation and metadata maps."""

from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.drift import AREAS
from tfsift.classify.witnesses import ExtraKey, file_that_may_set, witness_of
from tfsift.configuration.comparison import matches_stored
from tfsift.providers.catalog import keys_in_set
from tfsift.values.equality import UNKNOWN
from tfsift.values.members import members_apart
from tfsift.values.paths import Steps

_REMOVED = Finding(
    Verdict.UNSURE,
    Cause.REMOVED_ENTRY,
    "Apply would remove this key. Either it left the configuration, or an earlier apply saved someone else's key.",
)


def _merged(rule_input: RuleInput) -> Steps | None:
    """This key's path in the map where the provider adds its default tags."""
    for name, sources in rule_input.knowledge.catalog.derived.items():
        if sources == (rule_input.name,):
            return rule_input.beside(name)
    return None


def _planned_default(rule_input: RuleInput, merged: Steps) -> Any:
    """The key's value in a map such as `tags_all`. Where one unknown value hides that whole map, the source tells."""
    if rule_input.diff.config(merged[:-1]) is not UNKNOWN:
        return rule_input.diff.config(merged)
    context, declared = rule_input.context, rule_input.context.declared(rule_input.address)
    defaults = declared and context.from_source(lambda: context.defaults(context.provider(declared), str(merged[-2])))
    value = defaults.get(rule_input.key) if defaults else None
    return value.plain if value else None


def dropped_default(rule_input: RuleInput) -> Finding | None:
    """A key of the provider's default tags that changes. The plan files it under the resource's own, as if foreign."""
    difference = rule_input.difference
    if rule_input.key is None or difference.config is not None or not (merged := _merged(rule_input)):
        return None
    stored, wanted = rule_input.diff.state(merged), _planned_default(rule_input, merged)
    if difference.state is not None or difference.absorbed or stored is None:
        if wanted is None or wanted is UNKNOWN or wanted == difference.live:
            return None
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults now set this key.")
    if wanted is None:
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults no longer set this key, so apply removes it.")
    if wanted is UNKNOWN:
        why = "The provider's defaults set this key, and they are unknown until apply."
        return Finding(Verdict.UNSURE, Cause.UNKNOWN_VALUE, why)
    if stored == wanted:
        why = "This default tag was overwritten outside Terraform; apply would undo that."
        return Finding(Verdict.UNSURE, Cause.DRIFT, why)
    return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults change this key.")


def repeated_default(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    if (
        rule_input.key is None
        or rule_input.drifted
        or difference.live is not None
        or not (merged := _merged(rule_input))
    ):
        return None
    if not rule_input.diff.live(merged) == rule_input.diff.config(merged) == difference.config:
        return None
    why = "The provider's defaults already give this key the same value, so the object does not change."
    return Finding(Verdict.NOISE, Cause.REPEATED_DEFAULT, why)


def hidden_key(rule_input: RuleInput) -> Finding | None:
    setting = rule_input.traits.provider_ignore
    if (
        rule_input.key is None
        or rule_input.difference.live is not None
        or setting is None
        or setting.misses_stored_keys
    ):
        return None
    if not rule_input.context.hidden_keys(rule_input.address, setting).hides(rule_input.key):
        return None
    advice = (
        f"Narrow {setting.block} so that it leaves this key out. Until then, edits of its value never reach the cloud."
    )
    if _differs_from_state(rule_input):
        why = f"The configuration changes this key, but the provider's {setting.block} hides it from every plan."
        return Finding(Verdict.REAL, Cause.EDIT, why, advice)
    why = f"The configuration sets this key, but the provider's {setting.block} hides it, so every plan adds it again."
    return Finding(Verdict.NOISE, Cause.HIDDEN_KEY, why, advice)


def _differs_from_state(rule_input: RuleInput) -> bool:
    """Whether the state has another value than the source, apart from what `timestamp()` or `uuid()` changes."""
    state = rule_input.difference.state
    if state is None or not (rule_input.edited or rule_input.unknown):
        return False
    source = rule_input.source
    if source and source.samples:
        return not matches_stored(source, state)
    return rule_input.edited


def _extra_key(rule_input: RuleInput) -> ExtraKey | None:
    """The row's key, if it is in a map of tags or the like and apply would remove it."""
    difference, traits = rule_input.difference, rule_input.traits
    if rule_input.key is None or difference.config is not None or not traits.is_entry_map:
        return None
    return ExtraKey(rule_input.key, difference.state is not None, traits.owner)


def foreign_entry(rule_input: RuleInput) -> Finding | None:
    key = _extra_key(rule_input)
    if key is None or rule_input.guard or _is_respelled(rule_input):
        return None
    return witness_of(rule_input, key)


def _is_respelled(rule_input: RuleInput) -> bool:
    """Some APIs give a configured key back in another case."""

    def configured() -> set[str]:
        keys = rule_input.diff.config(steps)
        return {key.lower() for key in keys} if isinstance(keys, dict) else set()

    steps, is_in_state = rule_input.difference.steps[:-1], rule_input.difference.state is not None
    return is_in_state and (rule_input.key or "").lower() in rule_input.context.once(
        ("keys", rule_input.diff, steps), configured
    )


def foreign_blocks(rule_input: RuleInput) -> Finding | None:
    """Foreign keys where the tags are a set of blocks. Each needs a witness."""
    field, difference = rule_input.traits.key_field, rule_input.difference
    if field is None or rule_input.guard:
        return None
    extra, missing = members_apart(difference.live, difference.config)
    names = sorted(set(keys_in_set(extra, field)))
    if missing or not names or not set(keys_in_set(difference.config, field)).isdisjoint(names):
        return None
    stored = keys_in_set(difference.state, field)
    findings = []
    for name in names:
        traits = rule_input.knowledge.traits(difference.attribute, name)
        key = ExtraKey(name, name in stored, traits.owner)
        findings.append(witness_of(rule_input, key))
        if findings[-1] is None:
            return _without_witness(rule_input, key)
    assert findings[0]
    return findings[0]._replace(keys=tuple(names))


def removed_entry(rule_input: RuleInput) -> Finding | None:
    key = _extra_key(rule_input)
    return _without_witness(rule_input, key) if key and key.is_in_state else None


def _without_witness(rule_input: RuleInput, key: ExtraKey) -> Finding:
    finding = _REMOVED
    if area := rule_input.guard:
        finding = finding.with_note(f"It concerns {AREAS[area]}.")
    if file := file_that_may_set(rule_input, key):
        finding = finding.with_note(f"The key is also in {file}.")
        return finding._replace(advice="If the last apply used that, plan with it too. Otherwise ignore the key.")
    if key.owner:
        finding = finding.with_note(f"Keys like it often come from {key.owner.name}.")
    if rule_input.untouched:
        return finding._replace(advice="Find out who set it: an apply from another checkout leaves no commit here.")
    return finding
