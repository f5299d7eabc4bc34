"""A session at one moment, and what carries over to a newer review."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.overview.overview import Overview
from tfsift.remedies.offers import Mark, Offer
from tfsift.roots.reviews import Reviews
from tfsift.session.advice import Adviser
from tfsift.session.row_changes import GroupChanges, RowChanges, groups_since, remaining, since, survives

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch
    from tfsift.review.proof import Verification


@dataclass(frozen=True)
class Decisions:
    """The reviewer's marks, with undo and redo."""

    marks: tuple[Mark, ...] = ()
    earlier: "Decisions | None" = None
    later: tuple[tuple[Mark, ...], ...] = ()

    def changed(self, add: Iterable[Mark] = (), remove: Iterable[Mark] = ()) -> "Decisions":
        """One step to undo. A new mark replaces any other on the same row."""
        new = {mark.spot: mark for mark in add}
        gone = set(remove)
        kept = [mark for mark in self.marks if mark not in gone and mark.spot not in new]
        marks = (*kept, *new.values())
        return self if marks == self.marks else Decisions(marks, self)

    def undone(self) -> "Decisions":
        earlier = self.earlier
        return Decisions(earlier.marks, earlier.earlier, (self.marks, *self.later)) if earlier else self

    def redone(self) -> "Decisions":
        return Decisions(self.later[0], self, self.later[1:]) if self.later else self


class Write(NamedTuple):
    marks: tuple[Mark, ...]
    keys: frozenset[tuple[str, ...]]
    """The rows that it is meant to end. Only a new plan shows whether it did."""


class Proof(NamedTuple):
    verification: "Verification"
    subject: object
    """That of the state that was verified."""
    reviews: Reviews | None = None
    """With those of the other roots that were planned for it."""
    patch: "Patch | None" = None
    """The patch as it was made for all of those."""
    gaps: Sequence[str] = ()
    """Why a root that it reaches may have been missed."""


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
    suggested: frozenset[Mark] = frozenset()
    """The marks that were taken unread."""
    proof: Proof | None = None
    writes: tuple[Write, ...] = ()
    seen: frozenset[Change] = frozenset()
    """The rows that the reviewer has ticked."""
    row_changes: RowChanges = field(default_factory=RowChanges)
    group_changes: GroupChanges = field(default_factory=GroupChanges)

    @property
    def overview(self) -> Overview:
        """A screen may read it from its own thread, once `Overview.prepare` has run on the session's."""
        return self.adviser.overview

    @cached_property
    def subject(self) -> object:
        """What a proof is about."""
        return self.basis, frozenset(self.offers), self.extend_rules, self.reviews.scope.this_root_only

    @cached_property
    def verification(self) -> "Verification | None":
        """None also when the proof is stale: it was of other marks, another plan or other source."""
        return self.proof.verification if self.proof and self.proof.subject == self.subject else None

    @property
    def proved_patch(self) -> "Patch | None":
        """The patch that the current proof is about, which may edit more files for the sake of other roots."""
        return self.proof.patch if self.proof and self.verification else None

    @property
    def unproved_marks(self) -> list[Mark]:
        """The marks that stand in the way of a proof. Empty if all do, or if the proof does not tell which."""
        outcomes = self.verification.marks if self.verification else ()
        marks = [outcome.mark for outcome in outcomes if not outcome.passed and outcome.mark in self.offers]
        return marks if any(outcome.passed for outcome in outcomes) else []

    def scrub(self, text: str) -> str:
        """Also of the secrets of the other roots that a proof has planned."""
        if self.proof and self.proof.reviews:
            text = self.proof.reviews.scrub(text)
        return self.reviews.scrub(text)

    @property
    def has_failed(self) -> bool:
        return self.verification is not None and self.verification.status == "failed"

    def is_written(self, row: Change) -> bool:
        return any(row.full_key in write.keys for write in self.writes)

    def is_decided(self, row: Change) -> bool:
        return row in self.covering or row in self.reviews.accepted or self.is_written(row)

    def has_suggestions(self) -> bool:
        """It may parse source, so it belongs on the session's thread."""
        if self.reviews.awaiting_history:
            return False
        noise = (row for row in self.reviews.changes if row.verdict is Verdict.NOISE)
        return any(self.reviews.suggested(row) for row in noise if not self.is_decided(row))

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


class MarkChanges(NamedTuple):
    """What became of the marks."""

    restored: int
    """Saved marks that are back."""
    refused: int
    """Saved marks that would now be refused."""
    dropped: int
    """Marks whose row is gone, has become real, or cannot be edited now."""
    warnings: tuple[tuple[Mark, str], ...]
    """Those that a mark did not have before."""


def after_new_plan(old: State | None, reviews: Reviews, saved: Iterable[Mark]) -> State:
    new = State(reviews, Adviser(reviews))
    if old is None:
        return new.with_decisions(Decisions(tuple(reviews.offers(saved))))
    # A root that comes, fails or gets its history has not moved.
    both = (old.reviews.by_root.keys() & reviews.by_root.keys()).difference(old.reviews.awaiting_history)
    row_changes = since(*([row for row in side.changes if row.root in both] for side in (old.reviews, reviews)))
    group_changes = groups_since(old.overview.groups, new.overview.groups, row_changes, both)
    return _with_marks(replace(new, row_changes=row_changes, group_changes=group_changes), old, saved)


def after_reload(old: State, reviews: Reviews, saved: Iterable[Mark] = ()) -> State:
    row_changes = old.row_changes.carried_to(reviews.changes)
    ticked = {row.full_key for row in old.seen}
    seen = frozenset[Change]()
    if ticked:
        rows = (row for review in reviews for row in (*review.changes, *review.unplanned))
        seen = frozenset(row for row in rows if row.full_key in ticked)
    new = State(reviews, Adviser(reviews), writes=old.writes, seen=seen, row_changes=row_changes)
    return _with_marks(replace(new, group_changes=old.group_changes), old, saved)


def _with_marks(new: State, old: State, saved: Iterable[Mark]) -> State:
    before, now = old.reviews.by_root, new.reviews.by_root
    kept = (mark for mark in old.offers if mark.root in now and survives(mark, before[mark.root], now[mark.root]))
    offers = new.reviews.offers({mark.spot: mark for mark in (*saved, *kept)}.values())
    # An undo could otherwise put a mark back on a row that is no longer what the reviewer saw.
    keeps_history = offers.keys() == old.offers.keys() and not (new.row_changes.changed or new.row_changes.new)
    return new.with_decisions(old.decisions if keeps_history else Decisions(tuple(offers)))


def mark_changes(old: State | None, new: State, saved: Sequence[Mark] = ()) -> MarkChanges:
    before = old.offers if old else {}
    returning = [mark for mark in saved if mark not in before]
    restored = sum(mark in new.offers for mark in returning)
    warnings = tuple(
        (mark, warning)
        for mark, offer in new.offers.items()
        for warning in offer.warnings
        if mark in before and warning not in before[mark].warnings
    )
    return MarkChanges(restored, len(returning) - restored, len(before.keys() - new.offers.keys()), warnings)
