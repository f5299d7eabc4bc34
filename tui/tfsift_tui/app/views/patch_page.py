"""The patch screen's text: the label, each mark's reach, the diff, and what the plan will still hold."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from tfsift import Change, Offer, TfsiftError
from tfsift.session import Diffs, PendingPatch, State, diffs_of, note_for_this_root_only
from tfsift.words import counted
from tfsift_tui.app.views import offer_text
from tfsift_tui.app.views.bars import patch_status
from tfsift_tui.app.views.text import BLANK, Page, StyledLine, heading, labelled, line, paragraphs
from tfsift_tui.reports import wording

if TYPE_CHECKING:
    from tfsift import Verification

_MOST_IN_REACH, _MOST_BEFORE_DIFF = 3, 10


def patch_page(state: State) -> Page:
    """Builds the patch, so it belongs on the Session's thread."""
    offers = list(state.offers.values())
    if patch := state.proved_patch:  # it also has what other roots need
        return partial(_lines, state, offers, diffs_of(patch))
    return partial(_lines, state, offers, state.adviser.preview(offers) if offers else ())


def status_lines(state: State) -> Iterator[StyledLine]:
    verification = state.verification
    if verification:
        for row in verification.new_destroys:
            yield StyledLine([(f"NEW DESTROY: {wording.name_of(row)}", "bold danger reverse")], 2, "removed")
    summary = verification.summary if verification else "Press v to prove it with a new plan."
    first, *rest = summary.splitlines()
    yield StyledLine([patch_status(state), (f"  {first}", "")], 2)
    yield from (line(text, "", 2) for text in rest)


def write_page(draft: PendingPatch, _: int) -> Iterator[StyledLine]:
    yield from status_lines(draft.state)
    if draft.state.has_failed:
        yield line("This patch failed its proof, so it cannot be written. Change the marks.", "danger")
    if draft.state.reviews.scope.this_root_only and not draft.state.verification:
        yield from paragraphs(note_for_this_root_only(draft.patch), "unsure")
    yield from offer_text.warning_lines((text for offer in draft.patch.offers for text in offer.warnings), 0)
    yield BLANK
    for file in draft.patch.files:
        yield StyledLine([("  edit  " if file.old is not None else "  new   ", "muted"), (file.name, "")], 8)


def _findings(verification: "Verification") -> Iterator[StyledLine]:
    for title, rows in (
        ("The patch also hides these, which you did not mark:", verification.lost),
        ("New with the patch:", verification.appeared),
        ("Hidden before, and now visible:", verification.uncovered),
    ):
        if rows:
            yield line(title, "bold", 2)
            yield from offer_text.row_lines(rows, 2)


def _marks(offers: Sequence[Offer], verification: "Verification | None") -> Iterator[StyledLine]:
    outcomes = {outcome.mark: outcome for outcome in verification.marks} if verification else {}
    for offer in offers:
        mark = offer.mark
        name = offer_text.remedy_name(mark.remedy)
        yield StyledLine([(name, "bold mark"), (f"  {mark.spot[0]} ", ""), (mark.path or "", "bold")], 2)
        prefix = f", for every key that starts with {mark.prefix}" if mark.prefix else ""
        yield line(f"{offer.summary}{prefix}; {offer_text.reach(offer)}", "", 2)
        if outcome := outcomes.get(mark):
            role = "real" if outcome.passed else "bold danger"
            yield labelled("✓ " if outcome.passed else "✗ ", outcome.note, role, 2, role)
        yield from offer_text.note_lines([offer], 2)
        yield from offer_text.row_lines(offer_text.others_of(offer), 2, _MOST_IN_REACH)


def _still_planned(rows: Sequence[Change], offers: Sequence[Offer], width: int) -> Iterator[StyledLine]:
    yield heading(f"The plan will still hold {counted(len(rows), 'change')}", width)
    yield from offer_text.row_lines(rows, 0, 20)
    arrivals = dict.fromkeys(arrival for offer in offers for arrival in offer.arrivals)
    if arrivals:
        yield line("And from the patch:", "muted")
    for address, action in arrivals:
        yield labelled(f"{wording.SIGNS.get(action, '?')} ", f"{address} ({action})", "mark")


def _lines(state: State, offers: Sequence[Offer], diffs: Diffs | TfsiftError, width: int) -> Iterator[StyledLine]:
    if not offers:
        yield from (line("The patch is empty", "bold"), BLANK)
        yield line(offer_text.how_to_mark())
        return
    files = "" if isinstance(diffs, TfsiftError) else f", {counted(len(diffs), 'file')}"
    rows = state.still_planned()
    yield StyledLine(
        [(f"Patch: {counted(len(offers), 'mark')}{files}", "bold"), (f"  should leave {wording.tally(rows)}", "muted")]
    )
    yield from status_lines(state)
    if state.verification:
        yield from _findings(state.verification)
    reach = [BLANK, heading("What each mark does", width), *_marks(offers, state.verification)]
    diff = [BLANK, *offer_text.preview_lines(diffs, width)]
    if len(offers) > _MOST_BEFORE_DIFF:
        yield from diff + reach
    else:
        yield from reach + diff
    yield BLANK
    yield from _still_planned(rows, offers, width)
