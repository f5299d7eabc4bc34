"""`tfsift audit`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping

import msgspec

from tfsift import Review, TfsiftError
from tfsift.audit.concerns import Concern
from tfsift.words import counted
from tfsift_tui.commands.shared import deliver, failed_roots, open_plan, say, session_of
from tfsift_tui.reports.as_text import print_lines


def _lines(concerns: list[Concern], offer_patch: bool) -> Iterator[tuple[str, str]]:
    for one in concerns:
        yield f"{one.file}:{one.line}  {one.full_address}  [{one.kind}{', fixable' if one.fix else ''}]", "bold"
        yield f"    {one.why}", ""
    fixable = sum(bool(one.fix) for one in concerns)
    yield f"{counted(len(concerns), 'finding')}." if concerns else "No findings.", "bold"
    if fixable and offer_patch:
        yield f"-o FILE writes a patch for {fixable} of them, and --write edits the files.", ""


def _json(reviews: Mapping[str, Review], concerns: list[Concern]) -> bytes:
    findings = [
        {
            "kind": c.kind,
            "root": c.root,
            "address": reviews[c.root].scrub_address(c.address),
            "file": c.file,
            "line": c.line,
            "why": reviews[c.root].scrub(c.why),
            "fixable": bool(c.fix),
        }
        for c in concerns
    ]
    return msgspec.json.format(msgspec.json.encode({"format_version": 1, "findings": findings}), indent=1) + b"\n"


def run(options: Namespace) -> int:
    if options.no_plan and options.plan:
        raise TfsiftError("--no-plan was given together with a PLAN.", "Leave out one or the other.")
    session = session_of(options)
    if options.no_plan:
        session.take(session.read_source(), saved_marks=False)
    else:
        open_plan(session)
    has_failed, concerns = failed_roots(session), session.audit()
    wants_patch = options.write or options.output is not None
    if options.output != "-" and options.format == "json":
        sys.stdout.buffer.write(_json(session.current.reviews.by_root, concerns))
    elif options.output != "-":
        print_lines(session.scrub, _lines(concerns, offer_patch=not wants_patch))
    if has_failed:
        return 1
    if wants_patch:
        draft = session.audit_draft(concerns)
        say(
            "Patch unverified. Plan again to see that it works." if draft.patch.files else "There is nothing to change."
        )
        deliver(session, draft, options)
    return 2 if concerns else 0
