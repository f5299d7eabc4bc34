"""`tfsift patch`: marks in, a patch out."""

from argparse import Namespace
from collections.abc import Iterator

from msgspec.structs import replace

from tfsift import Mark, Offer, Remedy, Status, TfsiftError, Verdict, Verification
from tfsift.session import REMEDIES, PendingPatch, Session, is_on, note_for_this_root_only
from tfsift.words import counted
from tfsift_tui.commands.shared import deliver, failed_roots, open_plan, progress_line, say, session_of
from tfsift_tui.reports.wording import mark_name, name_of, verification_lines

_FAILED_VERIFICATION, _NO_PROOF = 3, 4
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


def _say_withheld(session: Session) -> None:
    state = session.current
    for offer in state.reviews.withheld():
        if offer.warnings and not all(row in state.covering for row in offer.silences):
            say(session.scrub(f"Not suggested: {mark_name(offer.mark)}. {' '.join(offer.warnings)}"))


def _say_proof(session: Session, verification: Verification) -> None:
    for line in verification_lines(verification):
        say(session.scrub(line))


def _verified(session: Session, draft: PendingPatch, only_proved: bool) -> PendingPatch:
    """The draft after its proof, which adds what the other roots need."""
    while True:
        with progress_line() as progress:
            session.record(session.verify(draft, progress))
        state = session.current
        if not (only_proved and state.unproved_marks and state.verification):
            return session.draft()
        for outcome in state.verification.marks:
            if outcome.mark in state.unproved_marks:
                say(session.scrub(f"Left out: {mark_name(outcome.mark)}: {outcome.note}"))
        session.leave_out(state.unproved_marks)
        draft = session.draft()


def _without_proof(session: Session, draft: PendingPatch) -> int:
    state = session.current
    if any(offer.changes_addresses and (offer.unplanned_roots or offer.parts[1:]) for offer in draft.patch.offers):
        say("Nothing was written.")
    else:
        say("Nothing was written. Run without --verify to see the patch.")
    if marks := state.unproved_marks:
        say(f"--only-proved leaves out {counted(len(marks), 'mark')}, and goes on with the rest.")
    has_unplanned = draft.patch.unplanned_roots or (state.proof and state.proof.gaps)
    if has_unplanned and not (state.has_failed or state.reviews.scope.this_root_only):
        say("--this-root-only proves and writes it without the other roots.")
    return _FAILED_VERIFICATION if state.has_failed else _NO_PROOF


def run(options: Namespace) -> int:
    if options.prefix is not None and all(remedy is not Remedy.IGNORE_GLOBALLY for remedy, _ in options.marks):
        raise TfsiftError(
            "--prefix belongs to --ignore-globally, which was not given.", "Add it, or leave --prefix out."
        )
    if options.only_proved and not options.verify:
        raise TfsiftError("--only-proved belongs to --verify, which was not given.", "Add it, or leave that out.")
    session = session_of(options)
    session.set_this_root_only(options.this_root_only)
    open_plan(session)
    if failed := failed_roots(session):
        cause = f"No patch was made, because {counted(len(failed), 'root')} failed to plan."
        raise TfsiftError(cause, "Fix or exclude them.")
    _propose(session, options)
    if options.suggested:
        _say_withheld(session)
    draft = session.draft()
    if not options.verify:
        session.check_reach(draft)
    elif draft.patch.files:
        draft = _verified(session, draft, options.only_proved)
    for offer in draft.patch.offers:
        _describe(session, offer)
    if verification := session.current.verification:
        _say_proof(session, verification)
        if verification.status is not Status.VERIFIED:
            return _without_proof(session, draft)
    elif draft.patch.files:
        _say_proof(session, _UNTRIED)
        if options.this_root_only and (note := note_for_this_root_only(draft.patch)):
            say(note)
    else:
        say("There is nothing to change.")
    deliver(session, draft, options)
    return 0
