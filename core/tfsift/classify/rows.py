"""Turns a plan into rows."""

from collections.abc import Iterator

from msgspec.structs import replace

from tfsift.classify import unknown_maps, whole_resources
from tfsift.classify.cascades import Cascades
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding
from tfsift.classify.context import Context
from tfsift.classify.folding import by_path, follows_its_source, is_derived, is_given_up, is_planned_by_provider
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules import finding_for, hidden_edits
from tfsift.plan.differences import Difference, ResourceDiff
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import action_of
from tfsift.values.equality import UNKNOWN, marked, marked_at
from tfsift.values.paths import format_path
from tfsift.words import listed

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
    for change in changes:
        change.root = context.root
    _blame_reads(changes)
    Cascades(changes).name_roots()
    return changes


def _row(
    address: str, action: str, finding: Finding, resource: ResourceChange | None = None, path: str | None = None
) -> Change:
    verdict, cause, why, advice, link, follows, keys, hidden, unread, commit = finding
    head = (address, action, path, verdict, cause, why, None, advice or cause.policy.advice, link, resource)
    return Change(*head, None, None, follows, keys, (), cause, hidden, unread, commit)


def _blame_reads(changes: list[Change]) -> None:
    """A data source that is read at apply holds the edit that shows in what is made from it."""
    edited = {upstream.address: row for row in changes if row.hidden for upstream in row.follows}
    for row in changes if edited else ():
        if row.action == "read" and (user := edited.get(row.address)):
            row.verdict, row.cause, row.first_cause, row.advice = Verdict.REAL, Cause.EDIT, Cause.EDIT, None
            row.why, row.commit = f"{row.why} It holds the edit of {user.address}.", user.commit


def _resource_rows(context: Context, resource: ResourceChange) -> list[Change]:
    action = action_of(resource.change)
    rows = []
    if action != "update" or resource.previous_address or resource.change.importing is not None:
        findings = whole_resources.findings(context, resource, action)
        rows = [_row(resource.address, shown, finding, resource) for shown, finding in findings]
    if action in ("update", "replace"):
        rows += _attribute_rows(context, resource, action, explained=any(row.destroys for row in rows))
        if not any(row.destroys if action == "replace" else row.action == action for row in rows):
            rows.append(_row(resource.address, action, whole_resources.UNEXPLAINED, resource))
    elif rows and rows[-1].cause is Cause.VANISHED:
        _add_edits_of_vanished(context, resource, rows[-1])
    return rows


def _add_edits_of_vanished(context: Context, resource: ResourceChange, row: Change) -> None:
    """Creating an object again is a replacement of the one in the state, and may carry edits as that would."""
    drift = context.plan.drift_of(resource)
    assert drift is not None
    change = replace(resource.change, before=drift.change.before, before_sensitive=drift.change.before_sensitive)
    rows = _attribute_rows(context, replace(resource, change=change), "replace", explained=True)
    if edits := [one for one in rows if one.verdict is Verdict.REAL and one.difference]:
        row.verdict, row.cause, row.first_cause, row.commit = Verdict.REAL, Cause.EDIT, Cause.EDIT, edits[0].commit
        row.why += f" It will also differ in {listed([one.path or '' for one in edits])}. {edits[0].why}"
        row.hidden = tuple(edit for one in edits for edit in hidden_edits.edits_in(one))


def _attribute_rows(context: Context, resource: ResourceChange, action: str, explained: bool) -> list[Change]:
    knowledge = context.knowledge(resource.type)
    diff = ResourceDiff(resource, context.plan.drift_of(resource), knowledge.shape)
    differences = diff.differences()
    paths, replaced = by_path(differences), action == "replace"
    kept: list[RuleInput] = []
    derived: list[RuleInput] = []
    folded_maps: list[Difference] = []
    unread: list[tuple[RuleInput, Finding]] = []
    for difference in differences:
        sources = knowledge.traits(difference.attribute).derived_from
        follows = sources and follows_its_source(difference, sources, paths)
        if sources and difference.config is UNKNOWN and (follows or replaced):
            folded_maps.append(difference)
        if not follows:
            if context.was_drift and context.was_drift(resource.address, difference):
                # An apply has saved the drift in the state since; the configuration has not moved.
                difference.state, difference.absorbed = difference.config, True
            rule_input = RuleInput(context, diff, knowledge, difference)
            (derived if is_derived(rule_input, replaced) else kept).append(rule_input)
    if derived and not explained and not any(s.difference.forces_replacement or not replaced for s in kept):
        # Nothing else accounts for the action, so what looked derived is its cause.
        causes = [s for s in derived if (s.difference.forces_replacement if replaced else not s.unknown)]
        kept += [s for s in causes if not s.unknown] or causes
    for whole in folded_maps:
        if whole.attribute in knowledge.catalog.defaults and all(s.difference is not whole for s in kept):
            changed, is_unread = unknown_maps.changed_defaults(rule_input := RuleInput(context, diff, knowledge, whole))
            kept += [RuleInput(context, diff, knowledge, difference) for difference in changed]
            unread += [(rule_input, _UNREAD_KEYS)] if is_unread and not rule_input.provenance.is_unedited else []
    found = [pair for pair in _findings(kept) if not (replaced and _is_phantom(*pair))] + unread
    if derived and not replaced and all(finding.verdict is Verdict.NOISE for _, finding in found):
        # Noise does not account for a new value that the provider works out, such as a rendered manifest.
        shown = set(kept)
        planned = [s for s in derived if s not in shown and (is_planned_by_provider(s) or is_given_up(s))]
        kept += planned
        found += _findings(planned)
    shown = set(kept)
    folded = tuple(format_path(s.difference.steps) for s in derived if s not in shown)
    rows = []
    for rule_input, finding in found:
        difference = rule_input.difference
        row = _row(resource.address, action, finding, resource, format_path(difference.steps))
        row.difference, row.guard, row.folded = difference, rule_input.guard, folded
        if difference.absorbed:
            row.why += " An earlier plan saw it drift."
        rows.append(row)
    return rows or ([] if replaced or differences else list(_sensitivity_rows(diff)))


def _is_phantom(rule_input: RuleInput, finding: Finding) -> bool:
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
        for difference in named[0]:
            entry = RuleInput(rule_input.context, rule_input.diff, rule_input.knowledge, difference)
            yield entry, finding_for(entry)
        if named[1] and not rule_input.provenance.is_unedited:
            yield rule_input, _UNREAD_KEYS


def _sensitivity_rows(diff: ResourceDiff) -> Iterator[Change]:
    names = sorted({name for mask in diff.masks if isinstance(mask, dict) for name in mask})
    for name in names:
        before, after = (marked_at(mask, (name,)) for mask in diff.masks)
        if before != after and (marked(before) or marked(after)):
            row = _row(diff.resource.address, "update", _SENSITIVITY, diff.resource, name)
            value = diff.live((name,))
            row.difference = Difference((name,), name, value, value, value, sensitive=True)
            yield row


def _other_rows(context: Context) -> Iterator[Change]:
    document = context.plan.document
    for deferred in document.deferred_changes or []:
        why = f"Terraform puts this off until a later plan ({deferred.reason.replace('_', ' ')})."
        finding = Finding(Verdict.UNSURE, Cause.DEFERRED, why)
        yield _row(deferred.resource_change.address, "deferred", finding, deferred.resource_change)
    for address in dict.fromkeys(invocation.address for invocation in document.action_invocations or []):
        yield _row(address, "invoke", Finding(Verdict.REAL, Cause.INVOKED, "Apply runs this action."))
    for name, values in (document.output_changes or {}).items():
        if (action := action_of(values)) != "no-op":
            yield _row(f"output.{name}", action, whole_resources.output_finding(context, name, values))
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
            yield _row(drift.address, "refresh", finding, drift)
