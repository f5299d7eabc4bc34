"""The comment that goes with a new ignore."""

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.offers import Mark


def reason_for(remedy_context: RemedyContext, mark: Mark, row: Change) -> str:
    return remedy_context.context.secrets.scrub(
        _default_reason(remedy_context, row) if mark.reason is None else mark.reason
    )


def _default_reason(remedy_context: RemedyContext, row: Change) -> str:
    assert row.resource and row.difference
    key = row.keys[0] if row.keys else row.difference.key
    traits = remedy_context.context.knowledge(row.resource.type).traits(row.difference.attribute, key)
    if row.first_cause is Cause.FOREIGN_ENTRY and traits.owner:
        return f"Set outside Terraform, probably by {traits.owner.name}."
    if row.first_cause is Cause.CONTROLLER and traits.controller:
        return f"Managed by {traits.controller.owner}."
    if row.first_cause is Cause.KNOWN_ISSUE:
        return f"Known issue: {row.link}"
    return row.first_cause.policy.comment
