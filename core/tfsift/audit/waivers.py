"""Which findings the waivers in `.tfsift.toml` cover."""

import datetime
from collections.abc import Sequence

from tfsift.audit.findings import AuditFinding
from tfsift.configuration.settings import Waiver
from tfsift.plan.addresses import block_address
from tfsift.words import fits_wildcards


def _names(waiver: Waiver, finding: AuditFinding) -> bool:
    addresses = finding.address, block_address(finding.address)
    return (
        waiver.kind == finding.kind
        and any(fits_wildcards(waiver.address, address) for address in addresses)
        and fits_wildcards(waiver.path, finding.path)
    )


def with_waiver(finding: AuditFinding, waivers: Sequence[Waiver], today: datetime.date) -> AuditFinding:
    """A finding that is waived has its reason, and no fix."""
    named = [waiver for waiver in waivers if _names(waiver, finding)]
    for waiver in named:
        if waiver.expires is None or today <= waiver.expires:
            return finding._replace(waived=waiver.reason, fix=())
    if named:
        return finding._replace(why=f"{finding.why} Its waiver expired on {named[-1].expires}.")
    return finding
