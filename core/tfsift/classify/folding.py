"""Tells the differences that need a row from those that only follow from another."""

from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.cascade import upstream_of
from tfsift.classify.rules.equivalent import spelling_of
from tfsift.classify.value_history import HistoryResult
from tfsift.plan.differences import SET, Difference
from tfsift.providers import schemas
from tfsift.values.equality import UNKNOWN, agrees, is_blank, is_empty
from tfsift.values.paths import Steps


def by_path(differences: list[Difference]) -> dict[Steps, Difference | None]:
    """Each difference at its path, and None at the paths that only lead to one."""
    found = dict.fromkeys(
        difference.steps[:length] for difference in differences for length in range(1, len(difference.steps))
    )
    return found | {difference.steps: difference for difference in differences}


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


def is_derived(rule_input: RuleInput, replaced: bool) -> bool:
    difference = rule_input.difference
    if schemas.COMPUTED_ONLY in rule_input.traits.flags and (rule_input.unknown or not rule_input.traits.derived_from):
        return True
    if rule_input.unknown and (
        difference.config is UNKNOWN or agrees(difference.config, difference.live, difference.stop_reason == SET)
    ):
        return _is_computed(rule_input, replaced)
    if rule_input.key is None and is_empty(difference.live) and is_empty(difference.config):
        return "verbatim" not in rule_input.traits.spellings
    return replaced and not difference.forces_replacement and _follows_from_replacement(rule_input)


def is_planned_by_provider(rule_input: RuleInput) -> bool:
    difference = rule_input.difference
    is_computed = schemas.COMPUTED_ONLY in rule_input.traits.flags and not rule_input.unknown
    return (
        is_computed
        and bool(difference.live and difference.config)
        and not rule_input.drifted
        and not spelling_of(rule_input)
    )


def is_given_up(rule_input: RuleInput) -> bool:
    """Whether a value is left to the provider only since an edit took its argument out."""
    if not rule_input.unknown or is_blank(rule_input.difference.live) or rule_input.traits.derived_from:
        return False
    return schemas.COMPUTED_ONLY not in rule_input.traits.flags and rule_input.history.result is HistoryResult.EDITED


def _is_computed(rule_input: RuleInput, replaced: bool) -> bool:
    """Whether the provider, and not the configuration, leaves a value unknown."""
    difference = rule_input.difference
    configured = rule_input.context.is_configured(rule_input.address, difference.steps)
    if rule_input.traits.derived_from:
        return replaced
    # A replacement makes unknown only what the provider can compute.
    by_replacement = replaced and not difference.forces_replacement and not _is_plain_argument(rule_input)
    if configured is None:
        return rule_input.name == "id" or by_replacement
    if not configured:
        # The plan's copy of the configuration leaves dynamic blocks out.
        maybe_dynamic = isinstance(difference.live, list) and not rule_input.context.declared(rule_input.address)
        return replaced or not maybe_dynamic or schemas.OPTIONAL_COMPUTED in rule_input.traits.flags
    if upstream_of(rule_input) or any(origin.kind == "function" for origin in rule_input.origins):
        return False
    is_null = rule_input.source is not None and rule_input.source.data is None
    return is_null or by_replacement or (difference.config is not UNKNOWN and rule_input.source is not None)


def _is_plain_argument(rule_input: RuleInput) -> bool:
    """Whether the schema rules out that the provider computes a value. For a block it does not tell."""
    maybe_computed = {schemas.OPTIONAL_COMPUTED, schemas.LIST, schemas.SET, schemas.OBJECT} & set(
        rule_input.traits.flags
    )
    return rule_input.knowledge.shape is not None and not maybe_computed and bool(rule_input.difference.live)


def _follows_from_replacement(rule_input: RuleInput) -> bool:
    """A new object starts from the configuration alone, so what the API had filled in seems to go away."""
    difference = rule_input.difference
    if rule_input.key is not None:
        # Only the `effective_` maps hold other people's keys that no other map shows.
        return rule_input.name.startswith("effective_") and difference.config is None
    if not difference.config:
        if rule_input.drifted and difference.live:
            return False
        is_filled_in = schemas.OPTIONAL_COMPUTED in rule_input.traits.flags or rule_input.name == "id"
        # An issue about an empty block is one about a block that the API supplies.
        is_filled_in |= any(issue.config == [] for issue in rule_input.traits.issues)
        return is_blank(difference.live) or (
            is_filled_in and not rule_input.context.is_configured(rule_input.address, difference.steps)
        )
    if agrees(difference.config, difference.live, difference.stop_reason == SET) or spelling_of(rule_input):
        return True
    return not rule_input.edited and not rule_input.drifted
