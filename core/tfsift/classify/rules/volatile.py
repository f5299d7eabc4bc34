"""Inputs that change with no edit: the clock, random functions, and data sources that follow the latest."""

import re

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.value import Origin
from tfsift.hcl.expressions import Literal
from tfsift.plan.addresses import parse_address
from tfsift.providers.attribute_names import attribute_names
from tfsift.providers.catalog import catalog_for, matches, provider_of


def _may_be_edited_too(rule_input: RuleInput) -> bool:
    """False if the live value has all the text that is fixed. Failing that, the history must show no edit."""
    source, live = rule_input.source, rule_input.difference.live
    if source is not None and source.samples is not None:
        if matches_stored(source, live):
            return False
        if not (rule_input.drifted and matches_stored(source, rule_input.difference.state)):
            return True
    return live is None or not rule_input.untouched


def volatile(rule_input: RuleInput) -> Finding | None:
    if not rule_input.context.has_moving_inputs:
        return None
    origin = min((origin for origin in rule_input.origins if origin.kind == "function"), default=None)
    if origin is None or (not rule_input.unknown and origin.name != "plantimestamp"):
        return None
    difference = rule_input.difference
    call = f"{origin.name}() in {origin.via}" if origin.via else f"{origin.name}()"
    names = attribute_names()
    has_trigger_name = re.search(names.trigger, f"{difference.attribute} {rule_input.key}")
    is_trigger = has_trigger_name or "verbatim" in rule_input.traits.spellings
    if is_trigger or (rule_input.key is not None and "template" in difference.attribute):
        why = f"{call} changes this trigger on every plan, which may be what the author wants."
        return Finding(Verdict.UNSURE, Cause.VOLATILE, why, "An ignore would stop whatever the trigger runs.")
    is_label = rule_input.traits.is_entry_map if rule_input.key is not None else re.search(names.label, rule_input.name)
    if not is_label or rule_input.guard:
        return Finding(Verdict.UNSURE, Cause.VOLATILE, f"{call} gives it a new value on every plan.")
    if not _may_be_edited_too(rule_input):
        return Finding(Verdict.NOISE, Cause.VOLATILE, f"{call} gives it a new value on every plan.")
    if difference.live is None:
        return Finding(
            Verdict.REAL, Cause.EDIT, f"The configuration sets it, from {call}, which will then change on every plan."
        )
    doubt = "the live value does not fit the text around that"
    if not (rule_input.source and rule_input.source.samples):
        doubt = "not all of the rest can be seen in the live value"
    return Finding(Verdict.UNSURE, Cause.VOLATILE, f"{call} changes it on every plan, but {doubt}.")


def _what_moves(rule_input: RuleInput, origin: Origin) -> str | None:
    address, declared = parse_address(origin.name), rule_input.context.declared(origin.name)
    if address is None or declared is None:
        return None
    declaration = declared.declaration
    flags = [declaration.value(name) for name in attribute_names().most_recent]
    if any(flag is not None and not (isinstance(flag, Literal) and not flag.value) for flag in flags):
        return "the most recent match"
    for entry in catalog_for(provider_of(address.type)).moving_data:
        if matches(entry.types, address.type) and not any(map(declaration.holder, entry.unless_set)):
            return entry.gives
    return None


def moving_data(rule_input: RuleInput) -> Finding | None:
    if not rule_input.context.has_moving_inputs:
        return None
    data_sources = (origin for origin in rule_input.origins if origin.kind == "data")
    for origin in sorted(data_sources, key=lambda origin: origin.name):
        if what := _what_moves(rule_input, origin):
            why = f"It comes from {origin.name}, which gives {what}, so it can change with no edit."
            return Finding(Verdict.UNSURE, Cause.MOVING_DATA, why)
    return None
