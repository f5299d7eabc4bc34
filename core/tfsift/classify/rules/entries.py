"""Entries of tag, label, annotation and metadata maps."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.providers.traits import Traits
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


def dropped_default(rule_input: RuleInput) -> Finding | None:
    """Once a default tag is gone from the provider, a refresh files it under the resource's own, as if foreign."""
    difference = rule_input.difference
    if rule_input.key is None or difference.state is not None or difference.config is not None or difference.absorbed:
        return None
    if not (merged := _merged(rule_input)):
        return None
    if rule_input.diff.state(merged) is None:
        wanted = rule_input.diff.config(merged)
        is_adopted = wanted is not None and wanted is not UNKNOWN and wanted != difference.live
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults now set this key.") if is_adopted else None
    if rule_input.diff.config(merged) is None:
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults no longer set this key, so apply removes it.")
    if rule_input.diff.state(merged) == rule_input.diff.config(merged):
        return Finding(
            Verdict.UNSURE, Cause.DRIFT, "This default tag was overwritten outside Terraform; apply would undo that."
        )
    if rule_input.diff.config(merged) is UNKNOWN:
        return Finding(
            Verdict.UNSURE,
            Cause.UNKNOWN_VALUE,
            "The provider's defaults set this key, and they are unknown until apply.",
        )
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
    return Finding(
        Verdict.NOISE,
        Cause.HIDDEN_KEY,
        f"The configuration sets this key, but the provider's {setting.block} hides it, so every plan adds it again.",
        f"Narrow {setting.block} so that it leaves this key out. Until then, edits of its value never reach the cloud.",
    )


def _is_unconfigured_entry(rule_input: RuleInput) -> bool:
    return (
        rule_input.key is not None
        and rule_input.difference.config is None
        and rule_input.traits.is_entry_map
        and not rule_input.guard
    )


def _added_outside(traits: Traits) -> str:
    by = f", probably by {traits.owner.name}" if traits.owner else ""
    return f"Added outside Terraform{by}; apply would remove it."


def foreign_entry(rule_input: RuleInput) -> Finding | None:
    if not _is_unconfigured_entry(rule_input) or _is_respelled(rule_input):
        return None
    if rule_input.difference.state is None:
        return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, _added_outside(rule_input.traits))
    owner = rule_input.traits.owner
    if owner and owner.exclusive:
        why = f"{owner.name} writes keys like this one, and no person can; apply would remove it."
        return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, why[0].upper() + why[1:])
    if rule_input.untouched:
        finding = Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, _added_outside(rule_input.traits), cites_history=True)
        return finding.with_note(f"No revision sets it: the source is {rule_input.evidence}.")
    return None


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
    """The same, where the tags are a set of blocks."""
    field, difference = rule_input.traits.key_field, rule_input.difference
    if field is None or rule_input.guard:
        return None
    extra, missing = members_apart(difference.live, difference.config)
    keys = tuple(sorted(str(member.get(field)) for member in extra if isinstance(member, dict)))
    if missing or not keys:
        return None
    if rule_input.edited and not rule_input.untouched:
        return _REMOVED
    traits = rule_input.knowledge.traits(difference.attribute, keys[0])
    return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, _added_outside(traits), keys=keys)


def removed_entry(rule_input: RuleInput) -> Finding | None:
    if rule_input.key is None or rule_input.difference.config is not None or rule_input.difference.state is None:
        return None
    if not rule_input.traits.is_entry_map:
        return None
    owner = rule_input.traits.owner
    return _REMOVED.with_note(f"Keys like it often come from {owner.name}.") if owner else _REMOVED
