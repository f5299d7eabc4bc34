"""The API and the configuration spell one value in two ways."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.equivalence import PADDING, difference_in_spelling
from tfsift.classify.rule_input import RuleInput
from tfsift.plan.differences import DYNAMIC, SET
from tfsift.values.spellings import Reading, SpellingContext


def spelling_of(rule_input: RuleInput, reading: Reading = Reading.PLAIN) -> str | None:
    """What the two values differ in, if they have one meaning. That does not tell who respelled them."""
    difference, kinds = rule_input.difference, rule_input.traits.spellings
    live, config = difference.live, difference.config
    if (type(live) is not type(config) and live and config) or isinstance(live, int) or "verbatim" in kinds:
        return None

    def kinds_at(inner: str) -> frozenset[str]:
        # With no schema, the last name may be a field or a map's key.
        path = difference.attribute + inner
        holder, _, name = path.rpartition(".")
        as_attribute, as_key = rule_input.knowledge.traits(path), rule_input.knowledge.traits(holder, name)
        return rule_input.spellings_of(as_attribute) | rule_input.spellings_of(as_key)

    place = SpellingContext(
        f"{rule_input.name}_{rule_input.key}" if rule_input.key and reading is Reading.GENEROUS else rule_input.name,
        kinds,
        rule_input.key is not None,
        rule_input.live_attribute,
        kinds_at,
        reading=reading,
    )
    unordered = difference.stop_reason == SET or "unordered" in kinds
    found = difference_in_spelling(live, config, place, unordered, padded=difference.stop_reason != DYNAMIC)
    return None if found not in (None, PADDING) and rule_input.guard == "secret" else found


def equivalent(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    if rule_input.key is not None and (difference.live is None or difference.config is None):
        return None
    cites_history = False
    if found := spelling_of(rule_input, Reading.KNOWN):
        evidence = "this API is known to reformat the value"
    elif rule_input.drifted and not rule_input.edited and (found := spelling_of(rule_input)):
        evidence = "the configuration still has the spelling that is in the state"
    # The history is the slowest to ask.
    elif (found := spelling_of(rule_input, Reading.GENEROUS)) and rule_input.untouched:
        evidence, cites_history = f"the source is {rule_input.evidence}", True
    else:
        return None
    why = f"The values mean the same and differ only in {found}; {evidence}."
    return Finding(Verdict.NOISE, Cause.EQUIVALENT, why, cites_history=cites_history)
