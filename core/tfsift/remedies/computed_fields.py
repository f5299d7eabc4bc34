"""Ignore here, for a resource on which `ignore_changes` does not work and an argument like `computed_fields` does."""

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


def _drifted_fields(setting: OwnIgnore, row: Change, present: list[Steps]) -> Iterator[Steps]:
    """The fields that apply would put back, less those that the author has just edited."""
    assert row.resource
    live, planned = live_values(row.resource), planned_values(row.resource)
    for steps, _, wanted in leaf_differences(live.get(setting.path), planned.get(setting.path)):
        was, now = (value_at(side.get(setting.source), steps) for side in (live, planned))
        if steps and wanted is not UNKNOWN and same(was, now) and not any(starts_with(steps, p) for p in present):
            yield steps


def offer(remedy_context: RemedyContext, mark: Mark, setting: OwnIgnore) -> Offer:
    declared = remedy_context.declared(mark.address)
    holder = declared.declaration.holder(setting.argument) or declared.declaration.block
    vendored = remedy_context.vendoring(declared, holder.file.path, mark.vendor)
    written, place = holder.value(setting.argument), remedy_context.configuration.place(holder)
    texts = [e.constant_text(item) for item in written.items] if isinstance(written, e.List) else list(setting.defaults)
    if None in texts or not isinstance(written, e.List | None):
        raise RefusedError(f"The {setting.argument} at {place} is computed.", "Add the field to it by hand.")
    rows = remedy_context.rows(declared, (setting.path,))
    present = [parse_path(str(text)) for text in texts]
    fields = sorted({format_path(steps) for row in rows for steps in _drifted_fields(setting, row, present)})
    if not fields and written and any(any(_drifted_fields(setting, row, [])) for row in rows):
        return Offer(mark, f"already in {setting.argument}", (), caveats=(PLAN_IS_OLDER,))
    if not fields:
        raise RefusedError(
            f"No field of {setting.path} differs but for an edit of {setting.source}.", "Apply the edit."
        )
    if any(remedy_context.context.secrets.scrub(field) != field for field in fields):
        raise RefusedError(
            "A key holds a secret, which would end up in the source.", "Remove the key where it was set."
        )
    at = locator_of(holder, (setting.argument,))
    edits = (
        [Edit("add", at, literal(field)) for field in fields] if written else [Edit("set", at, literal(texts + fields))]
    )
    edited = {row.address for row in remedy_context.rows(declared, (setting.source,))}
    gone = [row for row in rows if row.address not in edited]
    addresses = [instance.address for instance in remedy_context.instances(declared)]
    return Offer(
        mark,
        f"{setting.argument} at {place}",
        tuple(gone),
        (*warnings_for(gone), *_field_warnings(setting, fields)),
        (
            f"Others may then change {listed(fields)}; your own edits of that still apply.",
            f"The new plan holds one update, which stores {setting.argument}.",
            *vendoring_caveats(vendored),
        ),
        intents=(*vendored, *edits),
        reveals=tuple(addresses),
    )


def _field_warnings(setting: OwnIgnore, fields: list[str]) -> Iterator[str]:
    if others := [field for field in fields if field not in setting.harmless]:
        yield f"Changes that others make to {listed(others)} will not show in any plan."
