"""What remains when nothing points away from the configuration."""

from collections import Counter
from itertools import islice

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.value import Value
from tfsift.plan.differences import UNSHAPED
from tfsift.providers.schemas import COMPUTED_ONLY
from tfsift.values.documents import Document, DocumentChange, edits, read_pair
from tfsift.values.equality import member_key

_MOST_PLACES = 3
_MOST_EDITS = 200


def reordered(rule_input: RuleInput) -> Finding | None:
    live, config = rule_input.difference.live, rule_input.difference.config
    if rule_input.difference.stop_reason != UNSHAPED or not (isinstance(live, list) and isinstance(config, list)):
        return None
    if Counter(map(member_key, live)) != Counter(map(member_key, config)):
        return None
    why = "Only the order differs, and with no schema for this attribute tfsift cannot tell whether order matters."
    return Finding(Verdict.UNSURE, Cause.REORDERED, why)


def by_provider(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    if rule_input.traits.derived_from:
        return None
    if COMPUTED_ONLY in rule_input.traits.flags:
        return Finding(
            Verdict.UNSURE, Cause.PROVIDER_CHANGE, "The provider plans this itself; no configuration can set it."
        )
    is_new_value = difference.state is None and len(difference.steps) == 1 and isinstance(difference.config, str | int)
    if is_new_value and rule_input.context.is_configured(rule_input.address, difference.steps) is False:
        why = "The configuration does not set this; the provider adds a default, as after an import or an upgrade."
        return Finding(Verdict.UNSURE, Cause.PROVIDER_CHANGE, why)
    return None


def lost_in_replacement(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    if difference.config != [] or difference.forces_replacement or not rule_input.diff.forcing:
        return None
    if not (difference.live and isinstance(difference.live, list) and isinstance(difference.live[0], dict)):
        return None
    if rule_input.context.is_configured(rule_input.address, difference.steps):
        return None
    why = "The replacement is made without this block. Either it left the configuration, or the API had filled it in."
    return Finding(Verdict.UNSURE, Cause.DROPPED_BLOCK, why)


def edit(rule_input: RuleInput) -> Finding:
    return Finding(Verdict.REAL, Cause.EDIT, what_changes(rule_input))


def what_changes(rule_input: RuleInput, earlier: Value | None = None) -> str:
    """`earlier` is what the source gave before the edit, where that is known."""
    difference = rule_input.difference
    old = earlier.data if earlier and isinstance(earlier.data, str) else difference.live
    if rule_input.traits.derived_from:
        what = "The provider's default tags or labels change this key"
    elif not difference.sensitive and (pair := read_pair(old, difference.config)):
        what = f"The configuration changes {_places(*pair, may_be_filled_in=old is difference.live)} in this document"
    else:
        verb = "removes" if difference.config is None else "sets" if difference.state is None else "changes"
        what = f"The configuration {verb} it"
    also = "; it also changed outside Terraform, and apply overwrites that" if rule_input.drifted else ""
    return f"{what}{also}."


def _is_field(change: DocumentChange) -> bool:
    return bool(change.steps) and isinstance(change.steps[-1], str)


def _places(old: Document, new: Document, may_be_filled_in: bool) -> str:
    """An API adds fields of its own, so one that only the live document has is not named beside a certain edit."""
    found = list(islice(edits(old.content, new.content), _MOST_EDITS))
    certain = [change for change in found if change.new is not None or not _is_field(change)]
    places = list(dict.fromkeys(change.place for change in (certain if may_be_filled_in and certain else found)))
    listed = ", ".join(places[:_MOST_PLACES]) + (" and more" if places[_MOST_PLACES:] else "")
    return listed or ("the comments" if old.comments != new.comments else "the spelling")
