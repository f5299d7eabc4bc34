"""Weighs a finding against who the audit log says wrote the value."""

from collections.abc import Sequence
from typing import NamedTuple

from tfsift.changed_by.authorship import Authorship, ChangedBy, WriterKind
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.words import fits_wildcards, listed

_ASKS_WHO = (Cause.GUARDED_DRIFT, Cause.DRIFT, Cause.REMOVED_ENTRY, Cause.UNTOUCHED)


class AuditEvidence(NamedTuple):
    found: Authorship
    action: str
    has_drifted: bool
    """The state has another value, so no apply of this state wrote the live one."""


def is_witness(found: Authorship | None, principals: Sequence[str]) -> bool:
    """Whether only the cloud's own services, or the catalog's `principals`, have sent the value.

    If anyone else has sent it too, it may have been in the configuration.
    """

    def is_trusted(by: ChangedBy) -> bool:
        is_listed = any(fits_wildcards(pattern, name) for pattern in principals for name in by.principals)
        return is_listed or by.kind is WriterKind.SERVICE

    return bool(found and found.changed_by and all(map(is_trusted, (found.changed_by, *found.repeated_by))))


def weigh_writer(evidence: AuditEvidence, finding: Finding) -> Finding:
    """Names the writer. A person's write is never noise."""
    found = evidence.found
    writers = (found.changed_by,) if found.changed_by else found.suspects
    if finding.verdict is Verdict.NOISE and not finding.has_logged_witness and any(by.is_person for by in writers):
        outcome = "`ignore_changes` covers it" if evidence.action == "drift" else "apply would undo that"
        finding = Finding(Verdict.UNSURE, Cause.DRIFT, f"Changed outside Terraform; {outcome}.")
    if by := found.changed_by:
        finding = _with_writer(evidence, finding, by)
        others = sorted({other.phrase for other in found.repeated_by if other.name != by.name})
        if others and finding.verdict is not Verdict.NOISE:
            return finding.with_note(f"The same value was also sent by {listed(others)}.")
        return finding
    if found.suspects:
        finding = finding.with_note(f"It may be from {listed([by.phrase for by in found.suspects])}.")
    elif by := found.last_touched_by:
        finding = finding.with_note(f"The resource was last touched by {by.phrase}{_details(by)}.")
    if found.command:
        advice = filter(None, (finding.advice, f"To see who changed it: {found.command}"))
        finding = finding._replace(advice=" ".join(advice))
    return finding


def _with_writer(evidence: AuditEvidence, finding: Finding, by: ChangedBy) -> Finding:
    # With no day, the rows that a service wrote read alike and are shown together.
    details = "" if finding.verdict is Verdict.NOISE else _details(by)
    finding = finding.with_note(f"{'Deleted' if evidence.action == 'create' else 'Written'} by {by.phrase}{details}.")
    if by.kind is WriterKind.TERRAFORM:
        if not evidence.has_drifted:
            return finding.with_note("That was an earlier apply, perhaps of another branch or configuration.")
        finding = finding.with_note("So another configuration, or another branch of this one, was applied to it.")
        if finding.verdict is Verdict.UNSURE:
            return finding._replace(advice="Find that configuration before you apply, or the two undo each other.")
    elif finding.verdict is Verdict.UNSURE and finding.cause in _ASKS_WHO and not finding.link:
        then = "undo it by hand" if evidence.action == "drift" else "apply"
        return finding._replace(advice=f"Find out why. Then {then}, or write the change into the configuration.")
    return finding


def _details(by: ChangedBy) -> str:
    day = f" on {by.day}" if by.day else ""
    return f"{day} ({by.call})" if by.call else day
