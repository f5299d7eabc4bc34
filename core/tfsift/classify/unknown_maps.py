"""One unknown value makes the plan show a whole map as unknown. The source tells which key it is."""

from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.cascade import unknown_upstream
from tfsift.configuration.functions import VOLATILE
from tfsift.configuration.provider_settings import HiddenKeys
from tfsift.configuration.value import Value, as_text
from tfsift.plan.differences import Difference
from tfsift.providers.schemas import MAP
from tfsift.values.equality import UNKNOWN
from tfsift.values.paths import Key, value_at


def by_key(rule_input: RuleInput) -> tuple[list[Difference], bool] | None:
    """The differences of the map's keys, and whether others may hide in it. None if no key can be named."""
    whole = rule_input.difference
    if whole.config is not UNKNOWN or whole.sensitive or rule_input.key is not None:
        return None
    if MAP not in rule_input.traits.flags and not rule_input.traits.is_entry_map:
        return None
    source = rule_input.source
    if source is None or not isinstance(source.data, dict):
        return None
    if unknown_upstream(rule_input.context, source.rest or ()):  # the map itself is unknown, so no key can be ignored
        return None
    live = whole.live if isinstance(whole.live, dict) else {}
    found, named, unread = [], False, source.rest is not None
    for key in sorted(source.data | live):
        # Apply honours `ignore_changes`, though a plan with an unknown map cannot show that.
        if rule_input.context.is_ignored(rule_input.address, (*whole.steps, Key(key))):
            continue
        value = source.at(key) if key in source.data else Value(None if source.rest is None else UNKNOWN)
        if value.data is UNKNOWN and not _is_unknown_in_plan(rule_input, value):
            unread = True
            continue
        named |= value.data is UNKNOWN
        found += _difference(rule_input, key, value)
    return (found, unread) if named else None


def changed_defaults(rule_input: RuleInput) -> tuple[list[Difference], bool]:
    """In an unknown map like `tags_all` that gets no row: the keys that the provider's defaults change.

    The flag says that some of the defaults could not be worked out.
    """
    context, whole = rule_input.context, rule_input.difference
    declared = context.declared(rule_input.address)
    if declared is None or whole.sensitive or not isinstance(whole.live, dict):
        return [], False
    provider = context.from_source(lambda: context.provider(declared))
    defaults = provider and context.once(
        ("defaults", provider, whole.attribute),
        lambda: context.from_source(lambda: context.defaults(provider, whole.attribute)),
    )
    if not defaults or not isinstance(defaults.data, dict):
        return [], not defaults or defaults.data is not None
    unknowns = (value for value in defaults.parts if value.data is UNKNOWN)
    is_unread = defaults.rest is not None or not all(_is_unknown_in_plan(rule_input, value) for value in unknowns)
    own = rule_input.traits.derived_from[:1]
    differences = [
        difference
        for key, value in defaults.data.items()
        if value.data is not UNKNOWN or _is_unknown_in_plan(rule_input, value)
        for difference in _difference(rule_input, key, value)
    ]
    if not differences:
        return [], is_unread
    source, setting = context.argument(rule_input.address, own), rule_input.traits.provider_ignore
    # A key that the resource sets, or that a refresh has filed under the resource's own, has its row there.
    written = source.data if source and isinstance(source.data, dict) else {}
    own_keys = {*written, *(rule_input.diff.live(own) or ())}
    hidden = context.hidden_keys(rule_input.address, setting) if setting else HiddenKeys()
    return [
        difference
        for difference in differences
        if difference.key not in own_keys and not hidden.hides(difference.key or "")
    ], is_unread


def _difference(rule_input: RuleInput, key: str, value: Value) -> list[Difference]:
    whole, step = rule_input.difference, Key(key)
    state, live = value_at(whole.state, (step,)), value_at(whole.live, (step,))
    wanted = as_text(value.data) if isinstance(live, str) and value.data is not UNKNOWN else value.plain
    return (
        []
        if wanted == live
        else [rule_input.diff.difference((*whole.steps, step), whole.attribute, state, live, wanted)]
    )


def _is_unknown_in_plan(rule_input: RuleInput, value: Value) -> bool:
    origins = value.all_origins
    from_function = any(o.kind == "function" and o.name in VOLATILE for o in origins)
    return from_function or bool(unknown_upstream(rule_input.context, origins))
