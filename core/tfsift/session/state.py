"""A session at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfsift.classify.change import Change
from tfsift.remedies.offers import Mark, Offer
from tfsift.session.advice import Adviser
from tfsift.session.decisions import Decisions
from tfsift.session.reviews import Reviews
from tfsift.session.row_changes import RowChanges, remaining

if TYPE_CHECKING:
    from tfsift.review.verification import Verification


class Write(NamedTuple):
    marks: tuple[Mark, ...]
    keys: frozenset[tuple[str, ...]]
    """The rows that it is meant to end. Only a new plan shows whether it did."""


class Proof(NamedTuple):
    verification: "Verification"
    subject: object
    """That of the state that was verified."""


def is_on(mark: Mark, row: Change) -> bool:
    return mark.address == row.address and mark.path == row.path and mark.root == row.root


@dataclass(frozen=True, eq=False)
class State:
    """It never changes, so a screen can draw one while another thread makes the next."""

    reviews: Reviews
    adviser: Adviser
    """It may parse source, so it belongs on the session's thread."""
    basis: object = field(default_factory=object)
    """Shared by the states of one plan and one source."""
    decisions: Decisions = field(default_factory=Decisions)
    offers: Mapping[Mark, Offer] = field(default_factory=dict)
    covering: Mapping[Change, tuple[Offer, ...]] = field(default_factory=dict)
    extend_rules: bool = False
    proof: Proof | None = None
    writes: tuple[Write, ...] = ()
    seen: frozenset[Change] = frozenset()
    """The rows that the reviewer has ticked."""
    movement: RowChanges = field(default_factory=RowChanges)
    resolved: tuple[str, ...] = ()
    """The names of the previous plan's rows that are gone, masked by the review that they came from."""

    @cached_property
    def subject(self) -> object:
        """What a proof is about."""
        return self.basis, frozenset(self.offers), self.extend_rules

    @cached_property
    def verification(self) -> "Verification | None":
        """None also when the proof is stale: it was of other marks, another plan or other source."""
        return self.proof.verification if self.proof and self.proof.subject == self.subject else None

    @property
    def has_failed(self) -> bool:
        return self.verification is not None and self.verification.status == "failed"

    def is_written(self, row: Change) -> bool:
        return any(row.full_key in write.keys for write in self.writes)

    def is_decided(self, row: Change) -> bool:
        return row in self.covering or row in self.reviews.accepted or self.is_written(row)

    def offer_for(self, row: Change) -> Offer | None:
        """That of the row's own mark, or else of one that covers it."""
        offers = self.covering.get(row, ())
        return next((offer for offer in offers if is_on(offer.mark, row)), offers[0] if offers else None)

    def still_planned(self) -> list[Change]:
        """The rows that the plan after the patch should have."""
        return [row for row in remaining(self.reviews.changes, self.offers.values()) if not self.is_written(row)]

    def decided_since(self, earlier: "State") -> list[Change]:
        """The rows that have become decided, between two states of the same reviews."""
        added = (offer for mark, offer in self.offers.items() if mark not in earlier.offers)
        return [row for row in {row for offer in added for row in offer.silences} if not earlier.is_decided(row)]

    def with_decisions(self, decisions: Decisions) -> "State":
        """Marks that are refused take no effect."""
        added = self.reviews.offers(mark for mark in decisions.marks if mark not in self.offers)
        offers = {mark: offer for mark in decisions.marks if (offer := self.offers.get(mark) or added.get(mark))}
        covering = dict(self.covering)
        for offer in added.values():
            for row in offer.silences:
                covering[row] = (*covering.get(row, ()), offer)
        for offer in (offer for mark, offer in self.offers.items() if mark not in offers):
            for row in dict.fromkeys(offer.silences):
                if others := tuple(other for other in covering.pop(row) if other is not offer):
                    covering[row] = others
        return replace(self, decisions=decisions, offers=offers, covering=covering)
