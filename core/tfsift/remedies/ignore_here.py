"""Ignore here: the narrowest valid path in one block's `lifecycle.ignore_changes`."""

from collections.abc import Iterator

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.configuration.tree import Declared
from tfsift.providers.recipes import own_ignore_for
from tfsift.remedies import computed_fields, terragrunt
from tfsift.remedies.alternatives import OtherRemedyError
from tfsift.remedies.context import RemedyContext, vendoring_caveats, warnings_for
from tfsift.remedies.intents import IgnorePath
from tfsift.remedies.keep_references import kept_configured
from tfsift.remedies.live_values import harm_of_ignoring
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer, Remedy
from tfsift.remedies.targets import Target, ignorable, is_open_to_ignore, why_whole
from tfsift.values.paths import Key, dotted, format_path
from tfsift.words import counted

_Rows = tuple[Change, ...]


def guard_of(remedy_context: RemedyContext, target: Target) -> str | None:
    """The guarded area that an ignore of the path reaches, even where nothing in it differs today."""
    assert target.row.resource
    knowledge = remedy_context.context.knowledge(target.row.resource.type)
    last = target.steps[-1]
    if isinstance(last, Key):
        return remedy_context.context.guard_of_key(knowledge.type, dotted(target.steps), last)
    return remedy_context.context.once(
        ("guard", knowledge.type, target.steps), lambda: knowledge.guard_inside(dotted(target.steps))
    )


def row_caveats(target: Target) -> Iterator[str]:
    row = target.row
    if target.steps != row.steps:
        yield f"All of {format_path(target.steps)} is ignored, later edits included."
    elif why := why_whole(row):
        yield f"{why}. All of it is ignored, later edits included."
    if row.first_cause.policy.better_fixed and row.advice:
        yield row.advice
    if row.action == "replace" and not row.destroys:
        yield "Something else forces this replacement, and a new object takes the configured value again."


def _reach_caveats(remedy_context: RemedyContext, declared: Declared) -> Iterator[str]:
    instances, calls = len(remedy_context.instances(declared)), len(remedy_context.sharing(declared))
    if calls > 1:
        yield f"It applies to {counted(instances, 'instance')} of the block, in {calls} calls of its module."
    elif instances > 1:
        yield f"It applies to {counted(instances, 'instance')} of the block."


def ignore_here(remedy_context: RemedyContext, mark: Mark) -> Offer:
    target = ignorable(remedy_context, mark)
    row, steps = target
    assert row.resource and row.difference
    if remedy_context.context.knowledge(row.resource.type).traits(row.difference.attribute).derived_from:
        raise OtherRemedyError(
            f"The provider computes {steps[0]} from its defaults, and ignoring it leaves a difference that never ends.",
            "Change the provider's defaults.",
            Remedy.IGNORE_GLOBALLY,
        )
    if setting := own_ignore_for(row.resource.type, str(steps[0])):
        return computed_fields.offer(remedy_context, mark, setting)
    declared = remedy_context.declared(row.address)
    holder = declared.declaration.ignore_holder
    file = terragrunt.ignore_file(remedy_context.configuration, declared)
    vendored = remedy_context.vendoring(declared, file, mark.vendor)
    silences, unblocked, warnings = remedy_context.once(
        ("silenced here", declared.declaration, steps), lambda: _reach(remedy_context, declared, target)
    )
    reason, place = reason_for(remedy_context, mark, row), remedy_context.configuration.place(holder)
    if declared.declaration.already_ignores(steps):
        return Offer(mark, f"already ignored at {place}", silences, caveats=(PLAN_IS_OLDER,))
    place = place if file == holder.file.path else f"{file.name}, which overrides the unit's remote source"
    kept = kept_configured(remedy_context, declared, steps)
    return Offer(
        mark,
        f"ignore_changes at {place}",
        silences,
        warnings,
        (*row_caveats(target), *_reach_caveats(remedy_context, declared), *kept.caveats, *vendoring_caveats(vendored)),
        intents=(*vendored, IgnorePath(declared, steps, reason), *kept.intents),
        reason=reason,
        unblocked=unblocked,
        edits_shared_file=remedy_context.is_shared(declared, file),
    )


def _reach(remedy_context: RemedyContext, declared: Declared, target: Target) -> tuple[_Rows, _Rows, tuple[str, ...]]:
    """The rows that the ignore silences, those of them that only follow from others, and its warnings."""
    direct = remedy_context.rows(declared, target.steps)
    unblocked = remedy_context.unblocked_by(direct)
    return (*direct, *unblocked), unblocked, ignore_warnings(remedy_context, direct, guard_of(remedy_context, target))


def ignore_warnings(remedy_context: RemedyContext, silenced: list[Change], guard: str | None) -> tuple[str, ...]:
    harms = dict.fromkeys(harm_of_ignoring(remedy_context.context, row) for row in silenced)
    return (*warnings_for(silenced, guard), *filter(None, harms))


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    return [Mark(Remedy.IGNORE_HERE, row.address, row.path)] if is_open_to_ignore(row) else []


def reason_for(remedy_context: RemedyContext, mark: Mark, row: Change) -> str:
    """The comment that goes with a new ignore."""
    return remedy_context.context.secrets.scrub(
        _default_reason(remedy_context, row) if mark.reason is None else mark.reason
    )


def _default_reason(remedy_context: RemedyContext, row: Change) -> str:
    assert row.resource and row.difference
    key = row.keys[0] if row.keys else row.difference.key
    traits = remedy_context.context.knowledge(row.resource.type).traits(row.difference.attribute, key)
    if row.first_cause is Cause.FOREIGN_ENTRY and traits.owner:
        return f"Set outside Terraform, probably by {traits.owner.name}."
    controller = remedy_context.context.controlled_by.get((row.address, row.steps), traits.controller)
    if row.first_cause is Cause.CONTROLLER and controller:
        return f"Managed by {controller.owner}."
    if row.first_cause is Cause.KNOWN_ISSUE and row.link:
        return f"Known issue: {row.link}"
    return row.first_cause.policy.comment
