"""The rules, in order. The first that has a finding gives the cause."""

from collections.abc import Callable

from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules import (
    cascade,
    drift,
    edit,
    entries,
    equivalent,
    known_issue,
    ownership,
    rewritten,
    shift,
    volatile,
)

Rule = Callable[[RuleInput], Finding | None]

FOR_UNKNOWN_VALUES: tuple[Rule, ...] = (
    entries.hidden_key,
    cascade.cascade,
    volatile.volatile,
    known_issue.known_issue,
    cascade.untraced,
)
RULES: tuple[Rule, ...] = (
    equivalent.equivalent,
    known_issue.known_issue,
    ownership.two_owners,
    ownership.inline_against_standalone,
    ownership.standalone_against_inline,
    entries.repeated_default,
    entries.dropped_default,
    entries.hidden_key,
    entries.foreign_entry,
    entries.foreign_blocks,
    entries.removed_entry,
    volatile.volatile,
    drift.controller,
    drift.other,
    volatile.moving_data,
    shift.shifted_index,
    edit.reordered,
    edit.by_provider,
    edit.lost_in_replacement,
    rewritten.rewritten,
)


def first_finding(rule_input: RuleInput) -> Finding:
    rules = FOR_UNKNOWN_VALUES + RULES if rule_input.unknown else RULES
    for rule in rules:
        if finding := rule(rule_input):
            return finding
    return edit.edit(rule_input)
