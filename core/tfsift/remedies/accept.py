"""Accept: where no patch is possible, a record in `.tfsift.toml` that lets the gate pass one change."""

from tfsift.classify.change import Change
from tfsift.configuration.settings import FILE_NAME, Acceptance
from tfsift.errors import RefusedError
from tfsift.remedies.acceptances import fingerprints, is_acceptable
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import Record
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.targets import nearest, rows_at


def _row_to_accept(remedy_context: RemedyContext, mark: Mark) -> Change:
    rows = remedy_context.unplanned_by_address.get(mark.address, [])
    if not rows or mark.address in remedy_context.by_address:
        rows = [*rows_at(remedy_context, mark.address), *rows]
    matching = [row for row in rows if row.path == mark.path]
    if not matching:
        raise RefusedError(
            f"The plan has no change at {mark.address} {mark.path}.",
            nearest(mark.path or "", [row.path or "" for row in rows]),
        )
    row = next(filter(is_acceptable, matching), None)
    if row is None:
        raise RefusedError(
            "A real change or a destroy cannot be accepted: the record would also let the next one through.",
            "Apply it, or take it out of the configuration.",
        )
    return row


def accept(remedy_context: RemedyContext, mark: Mark) -> Offer:
    row, secrets = _row_to_accept(remedy_context, mark), remedy_context.context.secrets
    if secrets.scrub(f"{row.address} {row.path}") != f"{row.address} {row.path}":
        raise RefusedError(f"The address or key holds a secret, which would end up in {FILE_NAME}.", "Rename it.")
    reason, dangers = secrets.scrub(mark.reason or row.why), remedy_context.dangers.of(row)
    entry = Acceptance(
        address=row.address,
        path=row.path or "",
        cause=row.first_cause.value,
        action="replace" if row.action == "replace" else "",
        values=() if mark.any_value else fingerprints(remedy_context.context, row),
        dangers=tuple(dict.fromkeys(danger.name for danger in dangers)),
        reason=reason,
        expires=mark.expires,
    )
    warnings = [f"The check will pass although this {danger.text}." for danger in dangers]
    if entry.action:
        warnings.append("The check will pass this replacement each time that it is planned for this cause.")
    caveats = [] if row.action == "drift" else ["The change stays in the plan, and apply carries it out."]
    if row.path and not entry.values:
        caveats.append("It also covers any later value, unless that brings a new danger.")
    summary = f"recorded in {FILE_NAME}" + (f" until {mark.expires}" if mark.expires else "")
    return Offer(mark, summary, (row,), tuple(warnings), tuple(caveats), intents=(Record(entry),), reason=reason)


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    return [Mark(Remedy.ACCEPT, row.address, row.path)] if is_acceptable(row) else []
