"""Reviews the shown plans again with more to go by: all of the history, the schemas, a base or the audit logs."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfsift.errors import TfsiftError
from tfsift.roots.reviews import Reviews
from tfsift.session.planning import Planner, new_logs
from tfsift.session.state import MarkChanges
from tfsift.workspace.progress import Progress, quiet
from tfsift.workspace.roots.root_set import RootSet

if TYPE_CHECKING:
    from tfsift.workspace.who.source import FetchedLogs


class NewReviews(NamedTuple):
    of: Reviews
    reviews: Reviews


class Comparison(NamedTuple):
    base: str | Path
    of: Reviews
    reviews: Reviews
    failures: dict[str, TfsiftError]
    """Why some roots have no base. They stay as they were reviewed."""


class WriterLookup(NamedTuple):
    logs: "FetchedLogs"
    of: Reviews
    reviews: Reviews

    @property
    def notices(self) -> list[str]:
        """Why some logs were not read. They are among the reviews' notices too."""
        return [review.scrub(text) for review in self.reviews for text in review.context.authorships.notices]


class Refinements:
    """Each is made on any thread, from reviews of its own, so the session stays in use meanwhile.

    Its `take_` method belongs on the session's thread, and gives None if the result is stale already.
    """

    def __init__(
        self, roots: RootSet, planner: Planner, shown: Callable[[], Reviews], take: Callable[[Reviews], MarkChanges]
    ) -> None:
        self._roots, self._planner, self._shown, self._take = roots, planner, shown, take

    def review_again(self, every_root: bool) -> NewReviews:
        """With all of the history, and the schemas that are there now. Else only the roots that await their history."""
        shown, roots = self._shown(), self._roots
        names = shown.by_root if every_root else shown.awaiting_history
        return NewReviews(shown, shown.replaced({name: roots[name].reload(shown.by_root[name]) for name in names}))

    def take_reviews(self, new: NewReviews) -> MarkChanges | None:
        return self._take(new.reviews) if new.of is self._shown() else None

    @property
    def awaited_base(self) -> str | Path | None:
        """The base that was asked for, until `compare` and `take_comparison` have brought it."""
        return None if self._planner.is_base_ready else self._planner.base

    @property
    def partial_base(self) -> str | Path | None:
        """The base, while some roots could not be compared with it."""
        return self._planner.base if self._planner.without_base else None

    def compare(self, base: str | Path, progress: Progress = quiet) -> Comparison:
        shown = self._shown()
        compared, failures = self._planner.compared(self._roots.reloaded(shown).by_root, base, progress)
        return Comparison(base, shown, shown.replaced(compared), failures)

    def take_comparison(self, comparison: Comparison) -> MarkChanges | None:
        """Later plans are compared with the same base."""
        if comparison.of is not self._shown():
            return None
        self._planner.base, self._planner.is_base_ready = comparison.base, True
        self._planner.without_base = set(comparison.failures)
        return self._take(comparison.reviews)

    def look_up_writers(self, progress: Progress = quiet) -> WriterLookup:
        shown, logs = self._shown(), new_logs()
        found = self._planner.with_writers(self._roots.reloaded(shown).by_root, logs, progress)
        return WriterLookup(logs, shown, shown.replaced(found))

    def take_writers(self, lookup: WriterLookup) -> MarkChanges | None:
        """The drift of later plans is looked up too."""
        if lookup.of is not self._shown():
            return None
        self._planner.logs = lookup.logs
        return self._take(lookup.reviews)
