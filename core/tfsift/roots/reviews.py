"""The reviews of a set of roots, as one. The reports, the app and `patch` all ask it what is offered and safe."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfsift.classify.change import Change
from tfsift.remedies.alternatives import AlternativeChecker
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy, offers_or_error
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.review.suggestions import is_harmless
from tfsift.roots.file_users import FileUsers, OtherSources
from tfsift.roots.offers import OfferBuilder
from tfsift.secrets.masker import Secrets

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch


def _no_others(_: Mapping[str, Review]) -> OtherSources:
    return lambda _: {}


class RootScope(NamedTuple):
    """What reviews need to know of the repository around them."""

    folder: Path = Path()
    """Where global rules are recorded."""
    names: Sequence[str] = ()
    """The roots to review."""
    skipped: Sequence[str] = ()
    """The roots that are left out because the branch does not reach them."""
    labels: Mapping[str, str] = {}
    """What tells apart the roots that share a folder."""
    sources: Callable[[Mapping[str, Review]], OtherSources] = _no_others
    """Given the reviews, finds the other roots, workspaces and variable files that an edit may reach."""
    this_root_only: bool = False
    """The user answers for those others, so offers and proofs only name them."""


class Reviews:
    """Its attributes and `scrub` are ready when it is made, so any thread may use those."""

    def __init__(self, roots: Iterable[Root], scope: RootScope | None = None) -> None:
        self.scope = scope or RootScope()
        self.roots = sorted({root.name: root for root in roots}.values(), key=lambda root: root.name)
        self.by_root = {root.name: root.review for root in self.roots if root.review}
        of_failed = [root.secrets for root in self.roots if root.secrets]
        self._secrets = Secrets.share([*(review.context.secrets for review in self), *of_failed])
        self.roots = [root._replace(failure=root.failure and self.scrub(root.failure)) for root in self.roots]
        self.waiting = sorted(set(self.scope.names) - {root.name for root in self.roots})
        """The roots that have neither a review nor a failure yet."""
        self.awaiting_history = [name for name, review in self.by_root.items() if review.context.awaits_history]
        """The roots whose verdicts are not final."""
        self.changes = tuple(row for review in self for row in review.changes)
        self.tool = ", ".join(dict.fromkeys(review.tool for review in self))
        self.verdicts = Counter(row.verdict for row in self.changes)
        self.actions = sorted({row.action for row in self.changes})
        self.refreshed = min(filter(None, (review.refreshed for review in self)), default=None)
        reasons = ((row, review.accepted(row)) for review in self for row in (*review.changes, *review.unplanned))
        self.accepted = {row: reason for row, reason in reasons if reason is not None}
        self._offers: dict[Mark, Offer | Refusal] = {}
        self._fixed: set[tuple[Remedy, Change]] = set()
        self._suggestible: dict[Mark, bool] = {}
        self._alternatives = AlternativeChecker(lambda mark: self.builder.offer(mark))

    def replaced(self, reviews: Mapping[str, Review]) -> "Reviews":
        return Reviews([*self.roots, *(Root(name, review) for name, review in reviews.items())], self.scope)

    def __iter__(self) -> Iterator[Review]:
        return iter(self.by_root.values())

    def review_of(self, change: Change) -> Review:
        return self.by_root[change.root]

    def passes(self) -> bool:
        return not self.waiting and all(root.review and root.review.passes() for root in self.roots)

    def scrub(self, text: str) -> str:
        return self._secrets.scrub(text)

    @cached_property
    def builder(self) -> OfferBuilder:
        reviewed = {name: review.context.configuration for name, review in self.by_root.items()}
        users = FileUsers(reviewed, self.scope.sources(self.by_root))
        absent = sorted({*self.scope.names, *self.scope.skipped} - self._asked.keys())
        return OfferBuilder(self.by_root, users, self._asked, absent, self.scope.this_root_only)

    @cached_property
    def _asked(self) -> dict[str, Review]:
        """Without the roots that are planned only for a proof."""
        names = set(self.scope.names or self.by_root)
        return {name: review for name, review in self.by_root.items() if name in names}

    def offer(self, mark: Mark) -> Offer | Refusal:
        if mark not in self._offers:
            answer = self.builder.offer(mark)
            if isinstance(answer, Offer) and list(self.by_root) == ["."] and not answer.unplanned_roots:
                answer = answer.for_one_root()  # the module may have callers in another repository
            self._offers[mark] = answer if isinstance(answer, Offer) else self._alternatives.checked(answer)
        return self._offers[mark]

    def offers(self, marks: Iterable[Mark]) -> dict[Mark, Offer]:
        """Leaves out the marks that are refused."""
        return {mark: offer for mark in marks if isinstance(offer := self.offer(mark), Offer)}

    def certain(self, remedy: Remedy) -> list[Mark]:
        """A remedy's marks that need no choice, less those that another root's mark already covers."""
        marks, covered = [], set[Change]()
        for review in self:
            for mark in review.certain(remedy):
                offer = self.offer(mark)
                rows = offer.silences if isinstance(offer, Offer) else ()
                if rows and covered.issuperset(rows):
                    continue
                marks.append(mark)
                if any(row.root != mark.root for row in rows):
                    covered.update(rows)
        return marks

    def fix(self, row: Change) -> Mark | None:
        """The best of a row's fixes that every root allows."""
        if row.action == "drift":
            return None
        for part in self.review_of(row).fixes(row):
            mark = part.mark
            if (mark.remedy, row) in self._fixed or not self.builder.reaches_other_roots(part):
                return mark
            if isinstance(offer := self.offer(mark), Offer) and not offer.is_on_request_only:
                self._fixed.update((mark.remedy, other) for other in offer.silences if other.root != row.root)
                return mark
        return None

    def suggested(self, row: Change) -> Mark | None:
        """The mark that is safe to take unread. What is harmless in the row's root may not be in another."""
        part = None if row.action == "drift" else self.review_of(row).suggested_part(row)
        if part is None:
            return None
        if part.mark not in self._suggestible:
            offer = self.offer(part.mark) if self.builder.reaches_other_roots(part) else part
            self._suggestible[part.mark] = isinstance(offer, Offer) and is_harmless(offer)
        return part.mark if self._suggestible[part.mark] else None

    def withheld(self) -> list[Offer]:
        """What one root would suggest, and is not suggested because of another."""
        parts = (self.review_of(row).suggested_part(row) for row in self.changes if not self.suggested(row))
        return list(self.offers(dict.fromkeys(part.mark for part in parts if part)).values())

    def patch(self, marks: Iterable[Mark], extend_rules: bool = False) -> "Patch":
        """Raises RefusedError if any mark is refused. `extend_rules` also holds new blocks to the recorded rules."""
        offers = offers_or_error(map(self.offer, dict.fromkeys(marks)), self.scrub)
        if extend_rules:
            for review in self._asked.values():
                extensions = (self.builder.joined(part) for part in review.rule_extensions())
                offers += filter(is_harmless, extensions)
        return self.patch_of(offers)

    def patch_of(self, offers: Sequence[Offer]) -> "Patch":
        from tfsift.roots.patches import merged_patch

        return merged_patch(self.by_root, self.builder.users, self.scope.folder, self.scope.labels, offers)
