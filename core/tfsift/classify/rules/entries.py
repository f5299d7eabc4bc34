"""Entries of tag, label, annotation and metadata maps."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.providers.traits import Traits
from tfsift.values.equality import UNKNOWN, members_apart
from tfsift.values.paths import Steps

_REMOVED = Finding(
    Verdict.UNSURE,
    Cause.REMOVED_ENTRY,
    "Apply would remove this key. Either it left the configuration, or an earlier apply saved someone else's key.",
)


def _merged(subject: RuleInput) -> Steps | None:
    """This key's path in the map where the provider adds its default tags."""
    for name, sources in subject.knowledge.catalog.derived.items():
        if sources == (subject.name,):
            return subject.beside(name)
    return None


def dropped_default(subject: RuleInput) -> Finding | None:
    """Once a default tag is gone from the provider, a refresh files it under the resource's own, as if foreign."""
    difference = subject.difference
    if subject.key is None or difference.state is not None or difference.config is not None or difference.absorbed:
        return None
    if not (merged := _merged(subject)):
        return None
    if subject.diff.state(merged) is None:
        wanted = subject.diff.config(merged)
        is_adopted = wanted is not None and wanted is not UNKNOWN and wanted != difference.live
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults now set this key.") if is_adopted else None
    if subject.diff.config(merged) is None:
        return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults no longer set this key, so apply removes it.")
    if subject.diff.state(merged) == subject.diff.config(merged):
        return Finding(
            Verdict.UNSURE, Cause.DRIFT, "This default tag was overwritten outside Terraform; apply would undo that."
        )
    if subject.diff.config(merged) is UNKNOWN:
        return Finding(
            Verdict.UNSURE,
            Cause.UNKNOWN_VALUE,
            "The provider's defaults set this key, and they are unknown until apply.",
        )
    return Finding(Verdict.REAL, Cause.EDIT, "The provider's defaults change this key.")


def repeated_default(subject: RuleInput) -> Finding | None:
    difference = subject.difference
    if subject.key is None or subject.drifted or difference.live is not None or not (merged := _merged(subject)):
        return None
    if not subject.diff.live(merged) == subject.diff.config(merged) == difference.config:
        return None
    why = "The provider's defaults already give this key the same value, so the object does not change."
    return Finding(Verdict.NOISE, Cause.REPEATED_DEFAULT, why)


def hidden_key(subject: RuleInput) -> Finding | None:
    setting = subject.traits.provider_ignore
    if subject.key is None or subject.difference.live is not None or setting is None or setting.misses_stored_keys:
        return None
    if not subject.context.hidden_keys(subject.address, setting).hides(subject.key):
        return None
    return Finding(
        Verdict.NOISE,
        Cause.HIDDEN_KEY,
        f"The configuration sets this key, but the provider's {setting.block} hides it, so every plan adds it again.",
        f"Narrow {setting.block} so that it leaves this key out. Until then, edits of its value never reach the cloud.",
    )


def _is_unconfigured_entry(subject: RuleInput) -> bool:
    return (
        subject.key is not None
        and subject.difference.config is None
        and subject.traits.is_entry_map
        and not subject.guard
    )


def _added_outside(traits: Traits) -> str:
    by = f", probably by {traits.owner.name}" if traits.owner else ""
    return f"Added outside Terraform{by}; apply would remove it."


def foreign_entry(subject: RuleInput) -> Finding | None:
    if not _is_unconfigured_entry(subject) or _is_respelled(subject):
        return None
    if subject.difference.state is None:
        return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, _added_outside(subject.traits))
    owner = subject.traits.owner
    if owner and owner.exclusive:
        why = f"{owner.name} writes keys like this one, and no person can; apply would remove it."
        return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, why[0].upper() + why[1:])
    if subject.untouched:
        why = f"{_added_outside(subject.traits)} No revision sets it: the source is {subject.evidence}."
        return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, why)
    return None


def _is_respelled(subject: RuleInput) -> bool:
    """Some APIs give a configured key back in another case."""

    def configured() -> set[str]:
        keys = subject.diff.config(steps)
        return {key.lower() for key in keys} if isinstance(keys, dict) else set()

    steps, is_in_state = subject.difference.steps[:-1], subject.difference.state is not None
    return is_in_state and (subject.key or "").lower() in subject.context.once(
        ("keys", subject.diff, steps), configured
    )


def foreign_blocks(subject: RuleInput) -> Finding | None:
    """The same, where the tags are a set of blocks."""
    field, difference = subject.traits.key_field, subject.difference
    if field is None or subject.guard:
        return None
    extra, missing = members_apart(difference.live, difference.config)
    keys = tuple(sorted(str(member.get(field)) for member in extra if isinstance(member, dict)))
    if missing or not keys:
        return None
    if subject.edited and not subject.untouched:
        return _REMOVED
    traits = subject.knowledge.traits(difference.attribute, keys[0])
    return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, _added_outside(traits), keys=keys)


def removed_entry(subject: RuleInput) -> Finding | None:
    if subject.key is None or subject.difference.config is not None or subject.difference.state is None:
        return None
    if not subject.traits.is_entry_map:
        return None
    owner = subject.traits.owner
    return _REMOVED._replace(why=f"{_REMOVED.why} Keys like it often come from {owner.name}.") if owner else _REMOVED
