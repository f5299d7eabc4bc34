"""Ignore here for a resource that has its own list of what others may change, where `ignore_changes` does not work."""

from collections.abc import Iterator

from tfsift.classify.change import Change
from tfsift.errors import RefusedError
from tfsift.hcl import expressions as e
from tfsift.hcl.code import literal
from tfsift.hcl.locators import locator_of
from tfsift.hcl.setters import Edit
from tfsift.plan.differences import leaf_differences
from tfsift.plan.model import live_values, planned_values
from tfsift.providers.recipes import OwnIgnore
from tfsift.remedies.context import RemedyContext, vendoring_caveats, warnings_for
from tfsift.remedies.offers import PLAN_IS_OLDER, Mark, Offer
from tfsift.values.equality import UNKNOWN, same
from tfsift.values.paths import Steps, format_path, parse_path, starts_with, value_at
from tfsift.words import listed


def _drifted(own: OwnIgnore, row: Change, present: list[Steps]) -> Iterator[Steps]:
    """The fields that apply would put back, less those that the author has just edited."""
    assert row.resource
    live, planned = live_values(row.resource), planned_values(row.resource)
    for steps, _, wanted in leaf_differences(live.get(own.path), planned.get(own.path)):
        was, now = (value_at(side.get(own.source), steps) for side in (live, planned))
        if steps and wanted is not UNKNOWN and same(was, now) and not any(starts_with(steps, p) for p in present):
            yield steps


def offer(remedy_context: RemedyContext, mark: Mark, own: OwnIgnore) -> Offer:
    declared = remedy_context.declared(mark.address)
    holder = declared.declaration.holder(own.argument) or declared.declaration.block
    vendored = remedy_context.vendoring(declared, holder.file.path, mark.vendor)
    written, place = holder.value(own.argument), remedy_context.configuration.place(holder)
    texts = [e.constant_text(item) for item in written.items] if isinstance(written, e.List) else list(own.defaults)
    if None in texts or not isinstance(written, e.List | None):
        raise RefusedError(f"The {own.argument} at {place} is computed.", "Add the field to it by hand.")
    rows = remedy_context.rows(declared, (own.path,))
    present = [parse_path(str(text)) for text in texts]
    fields = sorted({format_path(steps) for row in rows for steps in _drifted(own, row, present)})
    if not fields and written and any(any(_drifted(own, row, [])) for row in rows):
        return Offer(mark, f"already in {own.argument}", (), caveats=(PLAN_IS_OLDER,))
    if not fields:
        raise RefusedError(f"No field of {own.path} differs but for an edit of {own.source}.", "Apply the edit.")
    if any(remedy_context.context.secrets.scrub(field) != field for field in fields):
        raise RefusedError(
            "A key holds a secret, which would end up in the source.", "Remove the key where it was set."
        )
    at = locator_of(holder, (own.argument,))
    edits = [Edit("add", at, literal(one)) for one in fields] if written else [Edit("set", at, literal(texts + fields))]
    edited = {row.address for row in remedy_context.rows(declared, (own.source,))}
    gone = [row for row in rows if row.address not in edited]
    addresses = [one.address for one in remedy_context.instances(declared)]
    return Offer(
        mark,
        f"{own.argument} at {place}",
        tuple(gone),
        (*warnings_for(gone), *_guarded(own, fields)),
        (
            f"Others may then change {listed(fields)}; your own edits of that still apply.",
            f"The new plan holds one update, which stores {own.argument}.",
            *vendoring_caveats(vendored),
        ),
        intents=(*vendored, *edits),
        reveals=tuple(addresses),
    )


def _guarded(own: OwnIgnore, fields: list[str]) -> Iterator[str]:
    if others := [field for field in fields if field not in own.harmless]:
        yield f"Changes that others make to {listed(others)} will not show in any plan."
