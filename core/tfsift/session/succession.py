"""What a state hands on to the state of a newer review."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from tfsift.remedies.offers import Mark
from tfsift.session.advice import Adviser
from tfsift.session.decisions import Decisions
from tfsift.session.reviews import Reviews
from tfsift.session.row_changes import since, survives
from tfsift.session.state import State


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
    both = old.reviews.by_root.keys() & reviews.by_root.keys()  # a root that comes or fails has not moved
    movement = since(*([row for row in one.changes if row.root in both] for one in (old.reviews, reviews)))
    resolved = tuple(old.reviews.scrub(" ".join(row.full_key)) for row in movement.resolved)
    return _with_marks(replace(new, movement=movement, resolved=resolved), old, saved)


def after_reload(old: State, reviews: Reviews) -> State:
    movement = old.movement.carried_to(reviews.changes)
    ticked = {row.full_key for row in old.seen}
    seen = frozenset(
        row for one in reviews if ticked for row in (*one.changes, *one.unplanned) if row.full_key in ticked
    )
    new = State(reviews, Adviser(reviews), writes=old.writes, seen=seen, movement=movement, resolved=old.resolved)
    return _with_marks(new, old, ())


def _with_marks(new: State, old: State, saved: Iterable[Mark]) -> State:
    before, now = old.reviews.by_root, new.reviews.by_root
    kept = (m for m in old.offers if m.root in now and survives(m, before[m.root], now[m.root]))
    offers = new.reviews.offers({mark.spot: mark for mark in (*saved, *kept)}.values())
    # An undo could otherwise put a mark back on a row that is no longer what the reviewer saw.
    keeps_history = offers.keys() == old.offers.keys() and not (new.movement.changed or new.movement.new)
    return new.with_decisions(old.decisions if keeps_history else Decisions(tuple(offers)))


def news_of(old: State | None, new: State, saved: Sequence[Mark] = ()) -> MarkChanges:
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
