"""Which findings, and which unread source, the waivers in `.tfsift.toml` cover."""

import datetime
from collections.abc import Sequence

from tfsift.audit.findings import AuditFinding
from tfsift.audit.unread import NOT_READ, Unread
from tfsift.configuration.settings import Waiver
from tfsift.plan.addresses import block_address
from tfsift.words import fits_wildcards


def _reason_and_note(
    waivers: Sequence[Waiver], kind: str, address: str, path: str, today: datetime.date
) -> tuple[str | None, str]:
    """The reason of a waiver that holds, or else a sentence about one that has expired."""
    named = [
        waiver
        for waiver in waivers
        if waiver.kind == kind
        and any(fits_wildcards(waiver.address, name) for name in (address, block_address(address)))
        and fits_wildcards(waiver.path, path)
    ]
    for waiver in named:
        if waiver.expires is None or today <= waiver.expires:
            return waiver.reason, ""
    return None, f" Its waiver expired on {named[-1].expires}." if named else ""


def with_waiver(finding: AuditFinding, waivers: Sequence[Waiver], today: datetime.date) -> AuditFinding:
    """A finding that is waived has its reason, and no fix."""
    reason, note = _reason_and_note(waivers, finding.kind, finding.address, finding.path, today)
    return finding._replace(why=finding.why + note, waived=reason, fix=() if reason else finding.fix)


def unread_with_waiver(part: Unread, waivers: Sequence[Waiver], today: datetime.date) -> Unread:
    if part.address is None:
        return part
    reason, note = _reason_and_note(waivers, NOT_READ, part.address, "", today)
    return part._replace(why=part.why + note, waived=reason)
