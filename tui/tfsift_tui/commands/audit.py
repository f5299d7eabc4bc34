"""`tfsift audit`."""

import json
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping

import msgspec

from tfsift import Review, TfsiftError
from tfsift.audit.findings import AuditFinding
from tfsift.audit.unread import NOT_READ, UNIT_SOURCE, Unread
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


def _waiver(**keys: str) -> Iterator[tuple[str, str]]:
    yield "  [[waive]]", "dim"
    for key, value in (keys | {"reason": ""}).items():
        yield f"  {key} = {json.dumps(value, ensure_ascii=False)}", "dim"


def _names(names: Iterable[str]) -> str:
    return listed(sorted(set(names)))


def _across_roots(findings: list[AuditFinding]) -> list[list[AuditFinding]]:
    """Roots that share a module have the same finding, which is shown once."""
    same: dict[tuple[object, ...], list[AuditFinding]] = {}
    for one in findings:
        same.setdefault((one.file, one.line, one.address, one.kind, one.why, bool(one.fix)), []).append(one)
    return list(same.values())


def _lines(
    findings: list[AuditFinding], waived: list[AuditFinding], unread: list[Unread], offer_patch: bool
) -> Iterator[tuple[str, str]]:
    shown = _across_roots(findings)
    for finding, *others in shown:
        kind = f"{finding.kind}, fixable" if finding.fix else finding.kind
        yield f"{finding.file}:{finding.line}  {finding.address if others else finding.full_address}  [{kind}]", "bold"
        yield f"    {finding.why}", ""
        if others:
            yield f"    In {_names(one.root for one in (finding, *others))}.", "dim"
    missing = [part for part in unread if not part.waived]
    total = counted(len(shown), "finding") if findings else "No findings"
    if unread:
        total += " in what was read"
    waivers = len(_across_roots(waived)) + len({part.address for part in unread if part.waived})
    yield f"{total}; {waivers} waived." if waivers else f"{total}.", "bold"
    if (fixable := sum(bool(same[0].fix) for same in shown)) and offer_patch and not missing:
        yield f"-o FILE writes a patch for {fixable} of them, and --write edits the files.", ""
    if meant := next((finding for finding in findings if not finding.fix), None):
        yield "To keep an ignore that is meant, add this to .tfsift.toml, with a reason:", ""
        yield from _waiver(kind=meant.kind, address=meant.address, path=meant.path)
    if missing:
        yield "The audit fails, because some source was not read.", "bold"
    if patterns := _patterns({part.address for part in missing if part.address}):
        yield "To audit without it, add this to .tfsift.toml, with a reason:", ""
        for pattern in patterns:
            yield from _waiver(kind=NOT_READ, address=pattern)


def _patterns(addresses: set[str]) -> list[str]:
    """One for each kind of block: its only address, or `module.*` and the like."""
    by_block: dict[str, list[str]] = {}
    for address in sorted(addresses):
        by_block.setdefault(address.partition(".")[0], []).append(address)
    return [f"{block}.*" if len(same) > 1 else same[0] for block, same in by_block.items()]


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
    unread: list[Unread],
) -> bytes:
    report = {
        "format_version": 1,
        "findings": _rows(reviews, findings),
        "waived": _rows(reviews, waived),
        "unread": [
            {
                "root": part.root,
                "address": part.address,
                "why": part.why,
                "waived": part.waived and reviews[part.root].scrub(part.waived),
            }
            for part in unread
        ],
    }
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"


def _say_unread(unread: list[Unread]) -> None:
    by_reason: dict[str, list[Unread]] = {}
    for part in unread:
        if not part.waived:
            by_reason.setdefault(part.why, []).append(part)
    for why, parts in by_reason.items():
        addresses, names = _names(part.address for part in parts if part.address), [part.root for part in parts]
        is_whole_root = parts[0].address in (None, UNIT_SOURCE)
        roots = ", ".join(names) if is_whole_root else _names(names)
        place = "" if roots == "." else f" in {roots}"
        say(f"Not read{place}: {addresses}. {why}" if addresses else f"Not read{place}: {why}")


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
    _say_unread(found.unread)
    if found.assumed_local:
        say(f"Read from the local `source`, though the environment may choose another: {listed(found.assumed_local)}.")
    unread = [Unread(root.failure, root=root.name) for root in session.current.reviews.roots if root.failure]
    unread += found.unread
    findings = [finding for finding in found.findings if not finding.waived]
    waived = [finding for finding in found.findings if finding.waived]
    wants_patch = options.write or options.output is not None
    if options.output != "-" and options.format == "json":
        print_document(_json(session.current.reviews.by_root, findings, waived, unread).decode())
    elif options.output != "-":
        print_lines(session.scrub, _lines(findings, waived, unread, offer_patch=not wants_patch))
    if not all(part.waived for part in unread):
        if wants_patch:
            say("No patch was made, because some source was not read.")
        return 1
    if wants_patch:
        draft = session.audit_draft(findings)
        say(
            "Patch unverified. Plan again to see that it works." if draft.patch.files else "There is nothing to change."
        )
        deliver(session, draft, options)
    return 2 if findings else 0
