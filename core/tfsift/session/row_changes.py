"""Which rows and groups are new, changed or gone from one plan to the next."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.overview.groups import Group
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.review.review import Review


class RowChanges(NamedTuple):
    new: frozenset[Change] = frozenset()
    changed: frozenset[Change] = frozenset()

    def carried_to(self, rows: Sequence[Change]) -> "RowChanges":
        """The same flags on the rows of another review of the same plan."""
        new, changed = ({row.full_key for row in flagged} for flagged in (self.new, self.changed))
        return RowChanges(
            frozenset(row for row in rows if row.full_key in new),
            frozenset(row for row in rows if row.full_key in changed),
        )


class GroupChanges(NamedTuple):
    """Groups of this plan are named by their keys, and those that have ended by their masked titles."""

    new: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    ended: tuple[str, ...] = ()


def groups_since(
    previous: Sequence[Group], current: Sequence[Group], rows: RowChanges, roots: set[str]
) -> GroupChanges:
    """Only `roots` have a plan on both sides, and a group that is in none of them has not come or gone."""

    def sizes(groups: Sequence[Group]) -> dict[str, int]:
        found = {group.key: sum(row.root in roots for row in group.rows) for group in groups}
        return {key: size for key, size in found.items() if size}

    before, now, flagged = sizes(previous), sizes(current), rows.new | rows.changed
    kept = (group for group in current if group.key in before and group.key in now)
    return GroupChanges(
        frozenset(now.keys() - before.keys()),
        frozenset(g.key for g in kept if before[g.key] != now[g.key] or not flagged.isdisjoint(g.rows)),
        tuple(group.title for group in previous if group.key in before and group.key not in now),
    )


def _contents(row: Change) -> tuple[object, ...]:
    if row.difference:
        is_steady = row.first_cause is not Cause.VOLATILE
        return row.action, row.verdict, row.difference.live, row.difference.config if is_steady else None
    return row.action, row.verdict, row.resource and row.resource.change.after


def since(previous: Sequence[Change], current: Sequence[Change]) -> RowChanges:
    before = {row.full_key: row for row in previous}
    return RowChanges(
        frozenset(row for row in current if row.full_key not in before),
        frozenset(
            row for row in current if row.full_key in before and _contents(row) != _contents(before[row.full_key])
        ),
    )


def survives(mark: Mark, previous: Review, current: Review) -> bool:
    """Whether the mark's row is still there, and has not turned into a real change."""

    def is_real(review: Review) -> bool:
        return any(row.verdict is Verdict.REAL and row.path == mark.path for row in review.rows_of(mark))

    return bool(current.rows_of(mark)) and (is_real(previous) or not is_real(current))


def remaining(rows: Sequence[Change], offers: Iterable[Offer]) -> list[Change]:
    """The rows that the next plan should still have. An accepted change stays, as does an edit that a split carries."""
    gone: set[Change] = set()
    for offer in offers:
        if offer.mark.remedy is not Remedy.ACCEPT:
            # What takes the place of a moved object's rows is among the offer's arrivals.
            moves = offer.mark.remedy is Remedy.MOVE or any(row.cause is Cause.SHIFTED_INDEX for row in offer.carried)
            gone.update(set(offer.silences).difference(() if moves else offer.carried))
    return [row for row in rows if row not in gone]
