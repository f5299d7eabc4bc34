"""`tfsift patch`: marks in, a patch out."""

from argparse import Namespace
from collections.abc import Iterator

from msgspec.structs import replace

from tfsift import Mark, Offer, Remedy, Status, TfsiftError, Verdict, Verification
from tfsift.session import REMEDIES, Session, is_on
from tfsift.words import counted
from tfsift_tui.commands.shared import deliver, failed_roots, open_plan, progress_line, say, session_of
from tfsift_tui.reports.wording import mark_name, name_of, verification_lines

_FAILED_VERIFICATION = 3
_MOST_ROWS = 20
_UNTRIED = Verification(Status.UNVERIFIED, "Only a new plan shows that it works: add --verify.")


def _named_marks(session: Session, options: Namespace) -> Iterator[Mark]:
    for remedy, operands in options.marks:
        fields = {field: text for (_, field), text in zip(REMEDIES[remedy].operands, operands, strict=True)}
        prefix = options.prefix if remedy is Remedy.IGNORE_GLOBALLY else None
        mark = Mark(remedy, fields.pop("address"), fields.pop("path", None) or None, options.vendor, prefix)
        yield session.located(replace(mark, reason=options.reason, **fields))


def _propose(session: Session, options: Namespace) -> None:
    if options.marks or options.certain or options.suggested:
        certain = (mark for remedy in options.certain for mark in session.certain(remedy))
        session.propose([*_named_marks(session, options), *certain], options.suggested)
        return
    session.propose(None)
    if not session.current.decisions.marks:
        flags = ", ".join(flag for entry in REMEDIES.values() for flag in (entry.flag, entry.all_flag) if flag)
        raise TfsiftError(
            "There are no marks: none was given, and the app has saved none that fits this plan.",
            f"Pass --suggested or one of {flags}, or mark rows in `tfsift review`.",
        )


def _describe(session: Session, offer: Offer) -> None:
    mark = offer.mark
    lines = [f"{mark_name(mark)}: {offer.summary}; covers {counted(len(offer.silences), 'change')}"]
    others = [row for row in offer.silences if not is_on(mark, row)]
    others.sort(key=lambda row: row.verdict is Verdict.NOISE)
    shown = max(_MOST_ROWS, sum(row.verdict is not Verdict.NOISE for row in others))
    lines += [f"  also {name_of(row)} ({row.verdict})" for row in others[:shown]]
    if len(others) > shown:
        lines.append(f"  and {len(others) - shown} more, all noise")
    for label, notes in (("WARNING", offer.warnings), ("note", offer.caveats), ("not reached", offer.unreached)):
        lines += [f"  {label}: {note}" for note in notes]
    for line in lines:
        say(session.scrub(line))


def run(options: Namespace) -> int:
    if options.prefix is not None and all(remedy is not Remedy.IGNORE_GLOBALLY for remedy, _ in options.marks):
        raise TfsiftError(
            "--prefix belongs to --ignore-globally, which was not given.", "Add it, or leave --prefix out."
        )
    session = session_of(options)
    open_plan(session)
    if failed := failed_roots(session):
        cause = f"No patch was made, because {counted(len(failed), 'root')} failed to plan."
        raise TfsiftError(cause, "Fix or exclude them.")
    _propose(session, options)
    draft = session.draft()
    for offer in draft.patch.offers:
        _describe(session, offer)
    if not draft.patch.files:
        say("There is nothing to change.")
    else:
        if options.verify:
            with progress_line() as progress:
                session.record(session.verify(draft, progress))
        for line in verification_lines(session.current.verification or _UNTRIED):
            say(session.scrub(line))
    if session.current.has_failed:
        say("Nothing was written. Run without --verify to see the patch.")
        return _FAILED_VERIFICATION
    deliver(session, draft, options)
    return 0
