"""What the app holds: one review, and the reviewer's decisions about it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from tfsift import Change, Mark, Offer, Review
from tfsift.review.details import tool_of
from tfsift.session.decisions import Decisions
from tfsift.session.progress import Progress
from tfsift_tui.reports.wording import destroyed

if TYPE_CHECKING:
    from tfsift import Verification


class Write(NamedTuple):
    marks: tuple[Mark, ...]
    keys: frozenset[tuple[str, str]]
    """The rows that it is meant to end. Only a new plan shows whether it did."""


def is_on(mark: Mark, row: Change) -> bool:
    return mark.address == row.address and mark.path == row.path


class State:
    """Make it before another thread has the review: it fills the caches that drawing reads."""

    def __init__(self, review: Review, writes: Iterable[Write] = (), plan: object = None) -> None:
        self.review, self.notices, self.tool = review, review.notices, tool_of(review)
        self.plan = plan or object()
        """Shared by the states that come from one plan."""
        self.verdicts = Counter(row.verdict for row in review.changes)
        self.actions = sorted({row.action for row in review.changes})
        self.destroyed = destroyed(review.changes)
        self._accepted = {row for row in review.changes if review.accepted(row) is not None}
        self.writes = tuple(writes)
        self.written = {key for write in self.writes for key in write.keys}

        self.decisions = Decisions()
        self.offers: dict[Mark, Offer] = {}
        self.covering: dict[Change, tuple[Offer, ...]] = {}
        self.verification: Verification | None = None
        self.suggested: dict[Change, Mark | None] = {}
        """Filled in for the rows that come into view."""
        self.progress = Progress()
        self.resolved: tuple[str, ...] = ()
        """Names, masked by the review that they came from."""

    def is_written(self, row: Change) -> bool:
        return bool(self.written) and row.key in self.written

    def is_settled(self, row: Change) -> bool:
        return row in self._accepted or self.is_written(row)

    def is_decided(self, row: Change) -> bool:
        return row in self.covering or self.is_settled(row)

    def offer_for(self, row: Change) -> Offer | None:
        """That of the row's own mark, or else of one that covers it."""
        offers = self.covering.get(row, ())
        return next((offer for offer in offers if is_on(offer.mark, row)), offers[0] if offers else None)

    def decide(self, decisions: Decisions, new: Mapping[Mark, Offer]) -> tuple[list[Change], list[Change]]:
        """Gives the rows that have become decided, and those that no longer are."""
        before = self.offers
        self.offers = {mark: offer for mark in decisions.marks if (offer := before.get(mark) or new.get(mark))}
        self.decisions, self.verification = decisions, None
        gained, lost = [], []
        for offer in (offer for mark, offer in self.offers.items() if mark not in before):
            for row in offer.silences:
                if not self.is_decided(row):
                    gained.append(row)
                self.covering[row] = (*self.covering.get(row, ()), offer)
        for offer in (offer for mark, offer in before.items() if mark not in self.offers):
            for row in dict.fromkeys(offer.silences):
                if others := tuple(other for other in self.covering.pop(row) if other is not offer):
                    self.covering[row] = others
                elif not self.is_settled(row):
                    lost.append(row)
        return gained, lost
