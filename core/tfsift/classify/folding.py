"""Tells the differences that need a row from those that only follow from another."""

from tfsift.classify.provenance import HistoryResult
from tfsift.classify.rule_input import RuleInput, agrees
from tfsift.classify.rules.cascade import upstream_of
from tfsift.classify.rules.equivalent import spelling_of
from tfsift.plan.differences import SET, Difference
from tfsift.providers import schemas
from tfsift.values.equality import UNKNOWN, is_blank, is_empty
from tfsift.values.paths import Steps


def by_path(differences: list[Difference]) -> dict[Steps, Difference | None]:
    """Each difference at its path, and None at the paths that only lead to one."""
    found = dict.fromkeys(one.steps[:length] for one in differences for length in range(1, len(one.steps)))
    return found | {one.steps: one for one in differences}


def follows_its_source(
    difference: Difference, sources: tuple[str, ...], others: dict[Steps, Difference | None]
) -> bool:
    """Whether a map like `tags_all` differs only as the map that it is computed from does."""
    steps = difference.steps
    base, tail = (steps[:-2], steps[-1:]) if difference.key is not None else (steps[:-1], ())
    for name in sources:
        wanted = (*base, name, *tail)
        if wanted in others:
            return True
        for length in range(1, len(wanted)):
            # A map that only flips between null and empty accounts for no key.
            if (other := others.get(wanted[:length])) and (other.live or other.config or difference.config is UNKNOWN):
                return True
    return False


def is_derived(subject: RuleInput, replaced: bool) -> bool:
    difference = subject.difference
    if schemas.COMPUTED_ONLY in subject.traits.flags and (subject.unknown or not subject.traits.derived_from):
        return True
    if subject.unknown and (
        difference.config is UNKNOWN or agrees(difference.config, difference.live, difference.stop_reason == SET)
    ):
        return _is_computed(subject, replaced)
    if subject.key is None and is_empty(difference.live) and is_empty(difference.config):
        return "verbatim" not in subject.traits.spellings
    return replaced and not difference.forces_replacement and _follows_from_replacement(subject)


def is_planned_by_provider(subject: RuleInput) -> bool:
    difference = subject.difference
    is_computed = schemas.COMPUTED_ONLY in subject.traits.flags and not subject.unknown
    return (
        is_computed and bool(difference.live and difference.config) and not subject.drifted and not spelling_of(subject)
    )


def is_given_up(subject: RuleInput) -> bool:
    """Whether a value is left to the provider only since an edit took its argument out."""
    if not subject.unknown or is_blank(subject.difference.live) or subject.traits.derived_from:
        return False
    return schemas.COMPUTED_ONLY not in subject.traits.flags and subject.provenance.story is HistoryResult.EDITED


def _is_computed(subject: RuleInput, replaced: bool) -> bool:
    """Whether the provider, and not the configuration, leaves a value unknown."""
    difference = subject.difference
    configured = subject.context.is_configured(subject.address, difference.steps)
    if subject.traits.derived_from:
        return replaced
    # A replacement makes unknown only what the provider can compute.
    by_replacement = replaced and not difference.forces_replacement and not _is_plain_argument(subject)
    if configured is None:
        return subject.name == "id" or by_replacement
    if not configured:
        # The plan's copy of the configuration leaves dynamic blocks out.
        maybe_dynamic = isinstance(difference.live, list) and not subject.context.declared(subject.address)
        return replaced or not maybe_dynamic or schemas.OPTIONAL_COMPUTED in subject.traits.flags
    if upstream_of(subject) or any(origin.kind == "function" for origin in subject.origins):
        return False
    is_null = subject.source is not None and subject.source.data is None
    return is_null or by_replacement or (difference.config is not UNKNOWN and subject.source is not None)


def _is_plain_argument(subject: RuleInput) -> bool:
    """Whether the schema rules out that the provider computes a value. For a block it does not tell."""
    maybe_computed = {schemas.OPTIONAL_COMPUTED, schemas.LIST, schemas.SET, schemas.OBJECT} & set(subject.traits.flags)
    return subject.knowledge.shape is not None and not maybe_computed and bool(subject.difference.live)


def _follows_from_replacement(subject: RuleInput) -> bool:
    """A new object starts from the configuration alone, so what the API had filled in seems to go away."""
    difference = subject.difference
    if subject.key is not None:
        # Only the `effective_` maps hold other people's keys that no other map shows.
        return subject.name.startswith("effective_") and difference.config is None
    if not difference.config:
        if subject.drifted and difference.live:
            return False
        is_filled_in = schemas.OPTIONAL_COMPUTED in subject.traits.flags or subject.name == "id"
        # An issue about an empty block is one about a block that the API supplies.
        is_filled_in |= any(issue.config == [] for issue in subject.traits.issues)
        return is_blank(difference.live) or (
            is_filled_in and not subject.context.is_configured(subject.address, difference.steps)
        )
    if agrees(difference.config, difference.live, difference.stop_reason == SET) or spelling_of(subject):
        return True
    return not subject.edited and not subject.drifted
