"""Two parts of one configuration that undo each other."""

import re
from collections import defaultdict
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.competing_resources import MEND_THE_OWNER, owner_against, texts_in
from tfsift.classify.context import Context
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.modules import Module
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.attribute_names import attribute_names
from tfsift.providers.recipes import Recipe
from tfsift.values.equality import member_key
from tfsift.values.members import members_apart


def _owners(context: Context, resource_type: str, identity: tuple[str, ...]) -> dict[Any, list[str]]:
    owners = defaultdict(list)
    for resource in context.plan.by_type.get(resource_type, []):
        values = live_values(resource) or {}
        if resource.change.actions != ("delete",) and any(values.get(name) for name in identity):
            owners[member_key([values.get(name) for name in identity])].append(resource.address)
    return owners


def two_owners(rule_input: RuleInput) -> Finding | None:
    entry, context, kind = rule_input.traits.sole_owner, rule_input.context, rule_input.knowledge.type
    if entry is None:
        return None
    owners = context.once(("owners", kind, entry.identity), lambda: _owners(context, kind, entry.identity))
    identity = member_key([rule_input.diff.live((name,)) for name in entry.identity])
    other = next((address for address in owners.get(identity, []) if address != rule_input.address), None)
    if other is None:
        return None
    return Finding(
        Verdict.UNSURE, Cause.TWO_OWNERS, f"{other} owns the same collection, so each apply undoes the other's."
    )


def _texts_set_by(rival: ResourceChange) -> set[str]:
    """What is live and stays. A rival that owns the whole collection also reads other people's entries."""
    live, planned = texts_in(live_values(rival)), planned_values(rival)
    return live & texts_in(planned) if planned and rival.change.actions == ("update",) else live


def _by_text(rivals: list[ResourceChange]) -> dict[str, list[tuple[str, set[str]]]]:
    index = defaultdict(list)
    for rival in rivals:
        texts = _texts_set_by(rival)
        for text in texts:
            index[text].append((rival.address, texts))
    return index


def _rival_in_plan(rule_input: RuleInput, kind: str, entries: list[Any]) -> str | None:
    context, path = rule_input.context, rule_input.difference.steps[:1]
    if not (rivals := context.plan.by_type.get(kind)):
        return None
    index = context.once(("rivals", kind), lambda: _by_text(rivals))
    parent = texts_in([rule_input.diff.live((name,)) for name in attribute_names().inline_parent])
    if rule_input.key is not None:  # a key under a prefix goes by its whole path
        for name in sorted(parent):
            if found := index.get(name + rule_input.key):
                return found[0][0]
    named = [texts_in(entry) for entry in entries]
    for address, texts in (rival for name in sorted(parent) for rival in index.get(name, [])):
        if address == rule_input.address or not any(len(entry & texts) * 2 > len(entry) for entry in named):
            continue
        only_reads_it = path[0] in (live_values(context.plan.by_address[address]) or {})
        if not (only_reads_it and context.is_configured(address, path) is False):
            return address
    return None


def _rival_in_source(rule_input: RuleInput, kind: str) -> str | None:
    declared = rule_input.context.declared(rule_input.address)
    if declared is None or kind in rule_input.context.plan.by_type:
        return None
    reference = ".".join(declared.declaration.block.labels) + "."
    module = declared.call.module
    rival = rule_input.context.once(("referrers", module, kind), lambda: _referrers(module, kind)).get(reference)
    return rival and declared.call.prefix + rival


def _referrers(module: Module, kind: str) -> dict[str, str]:
    """For each resource that the blocks of one type mention, the first of them."""
    found: dict[str, str] = {}
    for declaration in module.declared("resource"):
        if declaration.block.labels[0] != kind:
            continue
        for layer in declaration.layers:
            for reference in re.findall(r"[\w-]+\.[\w-]+\.", layer.text):
                found.setdefault(reference, ".".join(declaration.block.labels))
    return found


def _advice(rule_input: RuleInput, recipe: Recipe) -> str | None:
    """A block that sets no entries has nothing to split."""
    steps = rule_input.difference.steps[:1]
    if rule_input.context.is_configured(rule_input.address, steps) is not False:
        return None
    if recipe.parent_sets:
        return f"Set {' and '.join(recipe.parent_sets)}, so that this resource leaves {recipe.path} to the other."
    return f"Ignore {recipe.path} here, so that this resource leaves it to the other."


def inline_against_standalone(rule_input: RuleInput) -> Finding | None:
    difference = rule_input.difference
    is_entry = rule_input.key is not None and difference.config is None
    if not (is_entry or difference.stop_reason):
        return None
    recipe = rule_input.knowledge.recipes.get(difference.attribute)
    if recipe is None:
        return None
    extra, missing = ([rule_input.key], []) if is_entry else members_apart(difference.live, difference.config)
    if not extra or (missing and rule_input.edited):
        return None
    for kind in (recipe.child_type(rule_input.knowledge.type), *recipe.rivals):
        rival = _rival_in_plan(rule_input, kind, extra)
        if not (rival or is_entry or missing):
            rival = _rival_in_source(rule_input, kind)
        if rival:
            why = f"{rival} adds an entry that this argument leaves out, so they undo each other on every apply."
            return Finding(Verdict.UNSURE, Cause.INLINE_CONFLICT, why, _advice(rule_input, recipe))
    return None


def standalone_against_inline(rule_input: RuleInput) -> Finding | None:
    """The other half of that fight: the owner's last apply has taken this resource's entries away."""
    difference = rule_input.difference
    if not (difference.stop_reason and rule_input.drifted) or rule_input.edited:
        return None
    _, missing = members_apart(difference.live, difference.config)
    why = owner_against(rule_input.context, rule_input.diff.resource) if missing else None
    return Finding(Verdict.UNSURE, Cause.TWO_OWNERS, why, MEND_THE_OWNER) if why else None
