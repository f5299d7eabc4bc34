"""Values that are unknown because something they come from changes."""

from collections.abc import Iterable

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding, Upstream
from tfsift.classify.context import Context
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.value import Origin
from tfsift.plan.addresses import block_address, parse_address
from tfsift.plan.differences import mask_of
from tfsift.plan.format import ResourceChange, decode_value
from tfsift.values.equality import UNKNOWN, leaves, marked, marked_at
from tfsift.values.paths import Steps


def instances(context: Context, name: str) -> list[ResourceChange]:
    if exact := context.plan.by_address.get(name):
        return [exact]
    return context.plan.by_block.get(block_address(name), [])


def _is_unknown(resource: ResourceChange, attribute: str | None) -> bool:
    mask = mask_of(resource.change.after_unknown)
    if resource.change.actions == ("read",):
        return True
    return marked(marked_at(mask, (attribute,)) if attribute else mask)


def unknown_upstream(context: Context, origins: Iterable[Origin]) -> dict[Upstream, str]:
    """The attributes among `origins` that the plan does not know yet, each with where it is mentioned."""
    return {
        Upstream(resource.address, origin.attribute): origin.via
        for origin in sorted(origins, key=str)
        if origin.is_block
        for resource in instances(context, origin.name)
        if _is_unknown(resource, origin.attribute)
    }


def origins_in_plan(context: Context, address: str, steps: Steps) -> list[Origin]:
    """With no source: the plan's direct references, or else the dependencies that the state recorded."""
    parsed, expressions = parse_address(address), context.plan.expressions(address) or {}
    own = expressions.get(str(steps[0])) if steps else expressions
    names = [text for text in leaves(own) if isinstance(text, str)]
    origins = []
    for name in names if parsed else []:
        head, _, attribute = name.rpartition(".")
        if parsed and (target := parse_address(head)) and not target.module:
            origins.append(Origin("resource", str(target._replace(module=parsed.module)), attribute.partition("[")[0]))
    if unknown_upstream(context, origins) or (steps and own == {}):
        return origins
    stored = context.plan.state.get(address)
    return [Origin("resource", name) for name in (decode_value(stored.depends_on) if stored else None) or []]


def upstream_of(rule_input: RuleInput) -> dict[Upstream, str]:
    context = rule_input.context
    if context.declared(rule_input.address):
        return unknown_upstream(context, rule_input.origins)
    return unknown_upstream(context, origins_in_plan(context, rule_input.address, rule_input.difference.steps))


def following(upstream: dict[Upstream, str]) -> Finding:
    (address, attribute), via = next(iter(upstream.items()))
    source = address + (f".{attribute}" if attribute else "") + (f", through {via}" if via else "")
    why = f"Unknown until apply: it comes from {source}."
    return Finding(Verdict.UNSURE, Cause.CASCADE, why, follows=tuple(upstream), mentions=(address,))


def cascade(rule_input: RuleInput) -> Finding | None:
    upstream = upstream_of(rule_input)
    return following(upstream) if upstream else None


def untraced(rule_input: RuleInput) -> Finding | None:
    """An unknown value whose source, if it has one, is not in this plan."""
    names = sorted({origin.name for origin in rule_input.origins if origin.is_block})
    absent = [
        name for name in names if not instances(rule_input.context, name) and name not in rule_input.context.plan.state
    ]
    if absent:
        why = f"Unknown until apply: it comes from {absent[0]}, which this plan has no value for."
        return Finding(Verdict.UNSURE, Cause.CASCADE, why, follows=(Upstream(absent[0], None),), mentions=(absent[0],))
    if rule_input.difference.config is not UNKNOWN:
        return None
    needs = "" if rule_input.context.declared(rule_input.address) else "; tfsift needs the source to tell why"
    return Finding(
        Verdict.UNSURE,
        Cause.UNKNOWN_VALUE,
        f"Unknown until apply, so the plan does not show whether it changes{needs}.",
    )
