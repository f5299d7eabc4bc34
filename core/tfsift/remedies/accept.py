"""Accept: where no patch is possible, a record in `.tfsift.toml` that lets the gate pass one change."""

import datetime

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.configuration.settings import FILE_NAME, Acceptance
from tfsift.errors import RefusedError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.intents import Record
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.remedies.targets import nearest, rows_at


def _is_acceptable(row: Change) -> bool:
    is_asked_for = row.verdict is Verdict.REAL or bool(row.hidden)
    return not is_asked_for and row.action != "delete" and row.first_cause.policy.acceptable


def covers(acceptance: Acceptance, row: Change, today: datetime.date) -> bool:
    return (
        _is_acceptable(row)
        and (acceptance.address, acceptance.path) == (row.address, row.path or "")
        and acceptance.cause in (row.cause, row.first_cause)
        and (row.action != "replace" or acceptance.action == "replace")
        and (acceptance.expires is None or today <= acceptance.expires)
    )


def accept(remedy_context: RemedyContext, mark: Mark) -> Offer:
    rows = rows_at(remedy_context, mark.address)
    matching = [row for row in rows if row.path == mark.path]
    if not matching:
        raise RefusedError(
            f"The plan has no change at {mark.address} {mark.path}.",
            nearest(mark.path or "", [r.path or "" for r in rows]),
        )
    row = next(filter(_is_acceptable, matching), None)
    if row is None:
        raise RefusedError(
            "A real change or a destroy cannot be accepted: the record would also let the next one through.",
            "Apply it, or take it out of the configuration.",
        )
    secrets = remedy_context.context.secrets
    if secrets.scrub(f"{row.address} {row.path}") != f"{row.address} {row.path}":
        raise RefusedError(f"The address or key holds a secret, which would end up in {FILE_NAME}.", "Rename it.")
    reason = secrets.scrub(mark.reason or row.why)
    entry = Acceptance(
        address=row.address,
        path=row.path or "",
        cause=row.first_cause.value,
        action="replace" if row.action == "replace" else "",
        reason=reason,
        expires=mark.expires,
    )
    warnings: tuple[str, ...] = ()
    if entry.action:
        warnings = ("The gate will pass this replacement each time that it is planned for this cause.",)
    summary = f"recorded in {FILE_NAME}" + (f" until {mark.expires}" if mark.expires else "")
    caveat = "The change stays in the plan, and apply carries it out."
    return Offer(mark, summary, (row,), warnings, (caveat,), intents=(Record(entry),), reason=reason)


def choices(remedy_context: RemedyContext, row: Change) -> list[Mark]:
    return [Mark(Remedy.ACCEPT, row.address, row.path)] if _is_acceptable(row) else []
