"""Keeps a session's marks and ticks in each root's store."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from tfsift.classify.change import Change
from tfsift.errors import TfsiftError
from tfsift.remedies.offers import Mark
from tfsift.roots.reviews import Reviews
from tfsift.session.seen_rows import contents_of, save_ticks, seen_in
from tfsift.session.state import State
from tfsift.workspace.roots.root_set import RootSet


class SavedDecisions:
    def __init__(self, roots: RootSet, on_disk: threading.Lock) -> None:
        self._roots, self._on_disk = roots, on_disk

    def marks(self, reviews: Reviews) -> list[Mark]:
        return [mark for name, review in reviews.by_root.items() for mark in self._roots[name].saved_marks(review)]

    def readable_marks(self, reviews: Reviews) -> Sequence[Mark]:
        """A saved mark may reach any root, so there are none until every root has its final verdicts."""
        if reviews.waiting or reviews.awaiting_history:
            return ()
        with self._as_message("Marks were not read."):
            return self.marks(reviews)
        return ()

    def save_marks(self, old: State, new: State) -> None:
        added = [mark for mark in new.offers if mark not in old.offers]
        removed = [mark for mark in old.offers if mark not in new.offers]
        with self._as_message("The marks hold for now, but are not saved."), self._on_disk:
            for root in {mark.root for mark in (*added, *removed)}:
                add, remove = ([mark for mark in marks if mark.root == root] for marks in (added, removed))
                self._roots[root].save_marks(new.reviews.by_root[root], add, remove)

    def ticks(self, reviews: Reviews) -> frozenset[Change]:
        with self._as_message("Ticks were not read."):
            stores = ((self._roots[name].store, review) for name, review in reviews.by_root.items())
            return frozenset(row for store, review in stores for row in seen_in(store, review))
        return frozenset()

    def save_ticks(self, reviews: Reviews, rows: Sequence[Change], is_seen: bool) -> None:
        contents = {row: contents_of(reviews.review_of(row), row) if is_seen else None for row in rows}
        with self._as_message("The ticks hold for now, but are not saved."), self._on_disk:
            for root in {row.root for row in rows}:
                save_ticks(self._roots[root].store, {row: text for row, text in contents.items() if row.root == root})

    @contextlib.contextmanager
    def _as_message(self, lead: str) -> Iterator[None]:
        """Trouble with the stored files becomes a message, and the review goes on."""
        try:
            yield
        except TfsiftError as error:
            messages = self._roots.messages
            messages.extend({f"{lead} {error.cause} {error.next_step}"}.difference(messages))
