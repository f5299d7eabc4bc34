"""Turns a plan into rows."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfsift.classify import unknown_maps, whole_resources
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding
from tfsift.classify.context import Context
from tfsift.classify.folding import by_path, follows_its_source, is_derived, is_given_up, is_planned_by_provider
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.verdict import finding_for, new_row, value_row, with_edits_of_vanished, with_other_rows
from tfsift.plan.differences import Difference, ResourceDiff
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of
from tfsift.values.equality import UNKNOWN, marked, marked_at
from tfsift.values.paths import format_path

_UNREAD_KEYS = Finding(
    Verdict.UNSURE,
    Cause.UNKNOWN_VALUE,
    "The plan shows this whole map as unknown, and tfsift could not work out every other key from the source.",
    "Ignore the unknown key and plan again, to see whether other keys change.",
    may_hide_edit=True,
)
_SENSITIVITY = Finding(
    Verdict.NOISE, Cause.SENSITIVITY, "The value stays the same; only whether it counts as sensitive changes."
)


def classify(context: Context) -> list[Change]:
    changes: list[Change] = []
    for resource in context.plan.resources:
        values = resource.change
        if resource.mode == "ephemeral":  # OpenTofu lists that it opens one, which changes nothing
            continue
        if values.actions != ("no-op",) or resource.previous_address or values.importing is not None:
            changes += _resource_rows(context, resource)
    changes += _other_rows(context)
    return with_other_rows(context, changes)


def _resource_rows(context: Context, resource: ResourceChange) -> list[Change]:
    action = action_of(resource.change)
    rows = []
    if action != "update" or resource.previous_address or resource.change.importing is not None:
        findings = whole_resources.findings(context, resource, action)
        rows = [new_row(context, resource.address, shown, finding, resource) for shown, finding in findings]
    if action in ("update", "replace"):
        rows += _attribute_rows(context, resource, action, explained=any(row.destroys for row in rows))
        if not any(row.destroys if action == "replace" else row.action == action for row in rows):
            rows.append(new_row(context, resource.address, action, whole_resources.UNEXPLAINED, resource))
    elif rows and rows[-1].cause is Cause.VANISHED:
        rows[-1] = with_edits_of_vanished(rows[-1], _rows_as_replacement(context, resource))
    return rows


def _rows_as_replacement(context: Context, resource: ResourceChange) -> list[Change]:
    """Creating a vanished object again replaces the one in the state, and may carry edits as a replacement would."""
    drift = context.plan.drift_of(resource)
    assert drift is not None
    change = replace(resource.change, before=drift.change.before, before_sensitive=drift.change.before_sensitive)
    return _attribute_rows(context, replace(resource, change=change), "replace", explained=True)


def _attribute_rows(context: Context, resource: ResourceChange, action: str, explained: bool) -> list[Change]:
    """`explained` says that another row already accounts for the action."""
    diff = ResourceDiff(resource, context.plan.drift_of(resource), context.knowledge(resource.type).shape)
    differences, replaced = diff.differences(), action == "replace"
    kept, derived, unknown_merged_maps = _sort_differences(context, diff, differences, replaced)
    if derived and not explained:
        kept += _causes_among_derived(kept, derived, replaced)
    unread: list[tuple[RuleInput, Finding]] = []
    for whole in unknown_merged_maps:
        if all(rule_input.difference is not whole for rule_input in kept):
            merged_map = _rule_input(context, diff, whole)
            changed, is_unread = unknown_maps.changed_defaults(merged_map)
            kept += [_rule_input(context, diff, difference) for difference in changed]
            if is_unread:
                unread.append((merged_map, _UNREAD_KEYS))
    found = [pair for pair in _findings(kept) if not (replaced and _is_filled_in_by_api(*pair))] + unread
    shown = set(kept)
    folded = [rule_input for rule_input in derived if rule_input not in shown]
    if folded and not replaced and all(finding.verdict is Verdict.NOISE for _, finding in found):
        # Noise does not account for a new value that the provider works out, such as a rendered manifest.
        planned = [value for value in folded if is_planned_by_provider(value) or is_given_up(value)]
        found += _findings(planned)
        shown.update(planned)
    folded_paths = tuple(format_path(value.difference.steps) for value in folded if value not in shown)
    if not (found or replaced or differences):
        return list(_sensitivity_rows(context, diff))
    return [value_row(rule_input, action, finding, folded_paths) for rule_input, finding in found]


def _rule_input(context: Context, diff: ResourceDiff, difference: Difference) -> RuleInput:
    return RuleInput(context, diff, context.knowledge(diff.resource.type), difference)


def _sort_differences(
    context: Context, diff: ResourceDiff, differences: list[Difference], replaced: bool
) -> tuple[list[RuleInput], list[RuleInput], list[Difference]]:
    """Those that need a row, those that the provider derives, and the unknown maps such as `tags_all`."""
    knowledge, paths = context.knowledge(diff.resource.type), by_path(differences)
    kept, derived, unknown_merged_maps = [], [], []
    for difference in differences:
        sources = knowledge.traits(difference.attribute).derived_from
        follows = sources and follows_its_source(difference, sources, paths)
        is_unknown_map = sources and difference.config is UNKNOWN and difference.attribute in knowledge.catalog.defaults
        if is_unknown_map and (follows or replaced):
            unknown_merged_maps.append(difference)
        if follows:
            continue
        _restore_earlier_drift(context, diff, difference)
        rule_input = RuleInput(context, diff, knowledge, difference)
        if is_derived(rule_input, replaced):
            derived.append(rule_input)
        else:
            kept.append(rule_input)
    return kept, derived, unknown_merged_maps


def _restore_earlier_drift(context: Context, diff: ResourceDiff, difference: Difference) -> None:
    if context.was_drift and context.was_drift(diff.resource.address, difference):
        # An apply has saved the drift in the state since; the configuration has not moved.
        difference.state, difference.absorbed = difference.config, True


def _causes_among_derived(kept: list[RuleInput], derived: list[RuleInput], replaced: bool) -> list[RuleInput]:
    """Where nothing else accounts for the action, what looked derived is its cause."""
    if not replaced:
        return [] if kept else [value for value in derived if not value.unknown]
    if any(value.difference.forces_replacement for value in kept):
        return []
    forcing = [value for value in derived if value.difference.forces_replacement]
    return [value for value in forcing if not value.unknown] or forcing


def _is_filled_in_by_api(rule_input: RuleInput, finding: Finding) -> bool:
    """A new object lacks what the API had filled in, until the API fills it in again."""
    is_dropped = (
        not rule_input.difference.config and not rule_input.difference.forces_replacement and not rule_input.drifted
    )
    return is_dropped and rule_input.key is None and finding.verdict is Verdict.UNSURE and rule_input.untouched


def _findings(rule_inputs: list[RuleInput]) -> Iterator[tuple[RuleInput, Finding]]:
    for rule_input in rule_inputs:
        named = unknown_maps.by_key(rule_input) if rule_input.difference.config is UNKNOWN else None
        if named is None:
            yield rule_input, finding_for(rule_input)
            continue
        differences, is_unread = named
        for difference in differences:
            _restore_earlier_drift(rule_input.context, rule_input.diff, difference)
            entry = RuleInput(rule_input.context, rule_input.diff, rule_input.knowledge, difference)
            yield entry, finding_for(entry)
        if is_unread:
            yield rule_input, _UNREAD_KEYS


def _sensitivity_rows(context: Context, diff: ResourceDiff) -> Iterator[Change]:
    names = sorted({name for mask in diff.masks if isinstance(mask, dict) for name in mask})
    for name in names:
        before, after = (marked_at(mask, (name,)) for mask in diff.masks)
        if before != after and (marked(before) or marked(after)):
            value = diff.live((name,))
            difference = Difference((name,), name, value, value, value, sensitive=True)
            yield new_row(context, diff.resource.address, "update", _SENSITIVITY, diff.resource, difference)


def _other_rows(context: Context) -> Iterator[Change]:
    document = context.plan.document
    for deferred in document.deferred_changes or []:
        why = f"Terraform defers this until a later plan ({deferred.reason.replace('_', ' ')})."
        finding = Finding(Verdict.UNSURE, Cause.DEFERRED, why)
        yield new_row(context, deferred.resource_change.address, "deferred", finding, deferred.resource_change)
    for address in dict.fromkeys(invocation.address for invocation in document.action_invocations or []):
        yield new_row(context, address, "invoke", Finding(Verdict.REAL, Cause.INVOKED, "Apply runs this action."))
    for name, values in (document.output_changes or {}).items():
        if (action := action_of(values)) != "no-op":
            yield new_row(context, f"output.{name}", action, whole_resources.output_finding(context, name, values))
    if not context.plan.resources:
        yield from _refresh_rows(context)


def _refresh_rows(context: Context) -> Iterator[Change]:
    """A refresh-only plan has drift and no changes: applying it writes the drift into the state."""
    for drift in context.plan.drift:
        if action_of(drift.change) == "no-op":
            yield from _resource_rows(context, drift)
        else:
            what = "no longer exists" if action_of(drift.change) == "delete" else "changed outside Terraform"
            finding = Finding(
                Verdict.UNSURE,
                Cause.REFRESHED,
                f"The object {what}; applying this plan only records that in the state.",
            )
            yield new_row(context, drift.address, "refresh", finding, drift)
