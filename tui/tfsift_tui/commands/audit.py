"""`tfsift audit`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping

import msgspec

from tfsift import Review, TfsiftError
from tfsift.audit.findings import AuditFinding
from tfsift.words import counted
from tfsift_tui.commands.shared import deliver, failed_roots, open_plan, say, session_of
from tfsift_tui.reports.as_text import print_lines


def _lines(findings: list[AuditFinding], offer_patch: bool) -> Iterator[tuple[str, str]]:
    for finding in findings:
        kind = f"{finding.kind}, fixable" if finding.fix else finding.kind
        yield f"{finding.file}:{finding.line}  {finding.full_address}  [{kind}]", "bold"
        yield f"    {finding.why}", ""
    fixable = sum(bool(finding.fix) for finding in findings)
    yield f"{counted(len(findings), 'finding')}." if findings else "No findings.", "bold"
    if fixable and offer_patch:
        yield f"-o FILE writes a patch for {fixable} of them, and --write edits the files.", ""


def _json(reviews: Mapping[str, Review], findings: list[AuditFinding]) -> bytes:
    rows = [
        {
            "kind": finding.kind,
            "root": finding.root,
            "address": reviews[finding.root].scrub_address(finding.address),
            "file": finding.file,
            "line": finding.line,
            "why": reviews[finding.root].scrub(finding.why),
            "fixable": bool(finding.fix),
        }
        for finding in findings
    ]
    return msgspec.json.format(msgspec.json.encode({"format_version": 1, "findings": rows}), indent=1) + b"\n"


def run(options: Namespace) -> int:
    if options.no_plan and options.plan:
        raise TfsiftError("--no-plan was given together with a PLAN.", "Leave out one or the other.")
    session = session_of(options)
    session.set_this_root_only(options.this_root_only)
    if options.no_plan:
        session.take(session.read_source(), saved_marks=False)
    else:
        open_plan(session)
    failed, findings = failed_roots(session), session.audit()
    wants_patch = options.write or options.output is not None
    if options.output != "-" and options.format == "json":
        sys.stdout.buffer.write(_json(session.current.reviews.by_root, findings))
    elif options.output != "-":
        print_lines(session.scrub, _lines(findings, offer_patch=not wants_patch))
    if failed:
        return 1
    if wants_patch:
        draft = session.audit_draft(findings)
        say(
            "Patch unverified. Plan again to see that it works." if draft.patch.files else "There is nothing to change."
        )
        deliver(session, draft, options)
    return 2 if findings else 0
