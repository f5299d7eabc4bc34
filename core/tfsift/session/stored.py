"""Marks and ticks, each kept by the root that it is in."""

from collections.abc import Sequence

from tfsift.classify.change import Change
from tfsift.remedies.offers import Mark
from tfsift.session.reviews import Reviews
from tfsift.session.ticks import save_ticks, seen_in
from tfsift.workspace.roots.root_set import Estate


def stored_marks(estate: Estate, reviews: Reviews) -> list[Mark]:
    return [mark for name, review in reviews.by_root.items() for mark in estate[name].saved_marks(review)]


def store_marks(estate: Estate, reviews: Reviews, added: Sequence[Mark], removed: Sequence[Mark]) -> None:
    for root in {mark.root for mark in (*added, *removed)}:
        own = ([mark for mark in some if mark.root == root] for some in (added, removed))
        estate[root].save_marks(reviews.by_root[root], *own)


def stored_ticks(estate: Estate, reviews: Reviews) -> frozenset[Change]:
    return frozenset(row for name, one in reviews.by_root.items() for row in seen_in(estate[name]._store, one))


def store_ticks(estate: Estate, contents: dict[Change, str | None]) -> None:
    for root in {row.root for row in contents}:
        save_ticks(estate[root]._store, {row: text for row, text in contents.items() if row.root == root})
