"""`tfsift audit`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping

import msgspec

from tfsift import Review, TfsiftError
from tfsift.audit import Audit
from tfsift.audit.findings import AuditFinding
from tfsift.words import counted, listed
from tfsift_tui.commands.shared import (
    deliver,
    failed_roots,
    open_plan,
    print_document,
    printing_messages,
    say,
    session_of,
)
from tfsift_tui.reports.as_text import print_lines


def _lines(
    findings: list[AuditFinding], waived: list[AuditFinding], is_whole: bool, offer_patch: bool
) -> Iterator[tuple[str, str]]:
    for finding in findings:
        kind = f"{finding.kind}, fixable" if finding.fix else finding.kind
        yield f"{finding.file}:{finding.line}  {finding.full_address}  [{kind}]", "bold"
        yield f"    {finding.why}", ""
    fixable = sum(bool(finding.fix) for finding in findings)
    total = counted(len(findings), "finding") if findings else "No findings"
    if not is_whole:
        total += " in what could be read"
    yield f"{total}; {len(waived)} waived." if waived else f"{total}.", "bold"
    if fixable and offer_patch:
        yield f"-o FILE writes a patch for {fixable} of them, and --write edits the files.", ""
    if meant := next((finding for finding in findings if not finding.fix), None):
        yield "To keep one that is meant, add it to .tfsift.toml with a reason:", ""
        yield "  [[waive]]", "dim"
        for key, value in {"kind": meant.kind, "address": meant.address, "path": meant.path, "reason": ""}.items():
            yield f"  {key} = {json.dumps(value, ensure_ascii=False)}", "dim"


def _rows(reviews: Mapping[str, Review], findings: list[AuditFinding]) -> list[dict[str, object]]:
    return [
        {
            "kind": finding.kind,
            "root": finding.root,
            "address": reviews[finding.root].scrub_address(finding.address),
            "path": reviews[finding.root].scrub(finding.path),
            "file": finding.file,
            "line": finding.line,
            "why": reviews[finding.root].scrub(finding.why),
            "fixable": bool(finding.fix),
            "waived": finding.waived and reviews[finding.root].scrub(finding.waived),
        }
        for finding in findings
    ]


def _json(
    reviews: Mapping[str, Review],
    findings: list[AuditFinding],
    waived: list[AuditFinding],
    unread: list[tuple[str, str]],
) -> bytes:
    report = {
        "format_version": 1,
        "findings": _rows(reviews, findings),
        "waived": _rows(reviews, waived),
        "unread": [{"root": root, "why": why} for root, why in unread],
    }
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"


def _say_unread(found: Audit) -> None:
    roots_by_reason: dict[str, list[str]] = {}
    for root, why in found.unread:
        roots_by_reason.setdefault(why, []).append(root)
    for why, roots in roots_by_reason.items():
        say(f"Not read: {why}" if roots == ["."] else f"Not read in {', '.join(roots)}: {why}")
    for kind, names in found.gaps.items():
        say(f"{kind}: {listed(sorted(names))}.")


def run(options: Namespace) -> int:
    if options.no_plan and options.plan:
        raise TfsiftError("--no-plan was given together with a PLAN.", "Leave out one or the other.")
    session = session_of(options)
    session.set_this_root_only(options.this_root_only)
    if options.no_plan:
        with printing_messages(session.messages):
            session.take(session.read_source(), saved_marks=False)
    else:
        open_plan(session)
    failed_roots(session)
    found = session.audit()
    _say_unread(found)
    unread = [(root.name, root.failure) for root in session.current.reviews.roots if root.failure] + found.unread
    findings = [finding for finding in found.findings if not finding.waived]
    waived = [finding for finding in found.findings if finding.waived]
    wants_patch = options.write or options.output is not None
    if options.output != "-" and options.format == "json":
        print_document(_json(session.current.reviews.by_root, findings, waived, unread).decode())
    elif options.output != "-":
        print_lines(session.scrub, _lines(findings, waived, not unread, offer_patch=not wants_patch))
    if unread:
        return 1
    if wants_patch:
        draft = session.audit_draft(findings)
        say(
            "Patch unverified. Plan again to see that it works." if draft.patch.files else "There is nothing to change."
        )
        deliver(session, draft, options)
    return 2 if findings else 0
