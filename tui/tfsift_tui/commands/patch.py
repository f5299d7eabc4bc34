"""`tfsift patch`: marks in, a patch out."""

from argparse import Namespace

from tfsift import Mark, Offer, Project, Remedy, Review, Status, TfsiftError, Verification
from tfsift.words import counted
from tfsift_tui.commands.shared import deliver, progress_line, project_of, reviewed, say
from tfsift_tui.reports.wording import mark_name, name_of, verification_lines

_FAILED_VERIFICATION = 3
_MOST_ROWS = 20


def _marks(options: Namespace, project: Project, review: Review) -> list[Mark]:
    marks = [
        Mark(
            remedy,
            address,
            path or None,
            options.vendor,
            options.prefix if remedy is Remedy.IGNORE_GLOBALLY else None,
            options.reason,
        )
        for remedy in (Remedy.IGNORE_HERE, Remedy.IGNORE_GLOBALLY, Remedy.SPLIT)
        for address, path in getattr(options, remedy.replace("-", "_"))
    ]
    if options.suggested:
        offers = [offer for offer in map(review.offer, marks) if isinstance(offer, Offer)]
        decided = {row for offer in offers for row in offer.silences}
        open_rows = (row for row in review.changes if row not in decided)
        return [*marks, *dict.fromkeys(filter(None, map(review.suggested, open_rows)))]
    if marks or (marks := list(project.saved_marks(review))):
        return marks
    raise TfsiftError(
        "There are no marks: none was given, and the app has saved none that fits this plan.",
        "Pass --suggested, --ignore-here, --ignore-globally or --split, or mark rows in `tfsift review`.",
    )


def _describe(review: Review, offer: Offer) -> None:
    mark = offer.mark
    lines = [f"{mark_name(mark)}: {offer.summary}; covers {counted(len(offer.silences), 'change')}"]
    others = [row for row in offer.silences if (row.address, row.path) != (mark.address, mark.path)]
    others.sort(key=lambda row: row.verdict == "noise")
    shown = max(_MOST_ROWS, sum(row.verdict != "noise" for row in others))
    lines += [f"  also {name_of(row)} ({row.verdict})" for row in others[:shown]]
    lines += [f"  and {len(others) - shown} more, all noise"] if others[shown:] else []
    for label, notes in (("WARNING", offer.warnings), ("note", offer.caveats), ("not reached", offer.unreached)):
        lines += [f"  {label}: {note}" for note in notes]
    for line in lines:
        say(review.scrub(line))


def run(options: Namespace) -> int:
    if options.prefix is not None and not options.ignore_globally:
        raise TfsiftError(
            "--prefix belongs to --ignore-globally, which was not given.", "Add it, or leave --prefix out."
        )
    project = project_of(options)
    review = reviewed(project, options.plan)
    patch = review.patch(_marks(options, project, review), extend_rules=options.suggested)
    for offer in patch.offers:
        _describe(review, offer)
    verification = Verification(Status.UNVERIFIED, "Only a new plan shows that it works: add --verify.")
    if not patch.files:
        say("There is nothing to change.")
    else:
        if options.verify:
            with progress_line() as progress:
                verification = project.verify(review, patch, progress)
        for line in verification_lines(verification):
            say(review.scrub(line))
    if verification.status is Status.FAILED:
        say("Nothing was written. Run without --verify to see the patch.")
        return _FAILED_VERIFICATION
    deliver(project, review, patch, options)
    return 0
