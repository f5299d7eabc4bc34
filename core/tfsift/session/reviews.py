"""The reviews of a session's roots, as one. This is the one place that knows which root a row or a mark is in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tfsift.classify.change import Change
from tfsift.overview.layout import Layout
from tfsift.overview.source_text import tool_of
from tfsift.plan.addresses import format_key, parse_address
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.review.suggestions import is_harmless
from tfsift.workspace.roots.root_set import Estate

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch
    from tfsift.roots.offers import Neighbours, Spread

ONLY_ROOT = "."


def module_of(change: Change) -> str:
    """The address of the row's module instance; empty in the root module."""
    parsed = parse_address(change.address) if change.address.startswith("module.") else None
    return ".".join(f"module.{name}{format_key(key)}" for name, key in parsed.module) if parsed else ""


class Reviews:
    """Its attributes and the scrubbing are ready when it is made, so any thread may read them."""

    def __init__(self, estate: Estate, roots: Iterable[Root]) -> None:
        self._estate = estate
        self.roots = sorted({root.name: root for root in roots}.values(), key=lambda root: root.name)
        self.by_root = {root.name: root.review for root in self.roots if root.review}
        self.waiting = sorted(estate.projects.keys() - {root.name for root in self.roots})
        """The roots that have neither a review nor a failure yet."""
        self.changes = tuple(row for review in self for row in review.changes)
        self.tool = ", ".join(dict.fromkeys(map(tool_of, self)))
        self.verdicts = Counter(row.verdict for row in self.changes)
        self.actions = sorted({row.action for row in self.changes})
        self.refreshed = min(filter(None, (review.refreshed for review in self)), default=None)
        reasons = ((row, review.accepted(row)) for review in self for row in (*review.changes, *review.unplanned))
        self.accepted = {row: reason for row, reason in reasons if reason is not None}

    def replaced(self, reviews: Mapping[str, Review]) -> "Reviews":
        return Reviews(self._estate, [*self.roots, *(Root(name, review) for name, review in reviews.items())])

    def reloaded(self) -> "Reviews":
        """The same plans against the source as it is now."""
        return self.replaced({root: self._estate[root].reload(review) for root, review in self.by_root.items()})

    @cached_property
    def layout(self) -> Layout:
        """Only a screen needs it. Ask first on the session's thread."""
        return Layout(self.roots)

    @cached_property
    def spread(self) -> "Spread":
        from tfsift.roots.offers import Spread

        absent = sorted({*self._estate.projects, *self._estate.skipped} - self.by_root.keys())
        return Spread(self.by_root, self._estate.others, absent)

    @cached_property
    def neighbours(self) -> "Neighbours":
        from tfsift.roots.offers import Neighbours

        return Neighbours(self._estate.folder, self._estate.others)

    def __iter__(self) -> Iterator[Review]:
        return iter(self.by_root.values())

    def review_of(self, change: Change) -> Review:
        return self.by_root[change.root]

    def passes(self) -> bool:
        return len(self.by_root) == len(self._estate.projects) and all(review.passes() for review in self)

    def scrub(self, text: str) -> str:
        for review in self:
            text = review.scrub(text)
        return text

    def offer(self, mark: Mark) -> Offer | Refusal:
        if self._estate.is_whole:
            return self.spread.offer(mark)
        answer = self.by_root[ONLY_ROOT].offer(mark)
        return self.neighbours.noted(answer) if isinstance(answer, Offer) else answer

    def offers(self, marks: Iterable[Mark]) -> dict[Mark, Offer]:
        """Leaves out the marks that are refused."""
        return {mark: offer for mark in marks if isinstance(offer := self.offer(mark), Offer)}

    def certain(self, remedy: Remedy) -> list[Mark]:
        """Less those for which another root's mark answers."""
        marks, answered = [], set[Change]()
        for review in self:
            for mark in review.certain(remedy):
                offer = self.offer(mark)
                rows = offer.silences if isinstance(offer, Offer) else ()
                if not (rows and answered.issuperset(rows)):
                    marks.append(mark)
                    answered.update(rows if any(row.root != mark.root for row in rows) else ())
        return marks

    def fix(self, review: Review, row: Change) -> Mark | None:
        mark = review.fix(row)
        return self.spread.fix(review, row) if mark and self._estate.is_whole else mark

    def suggested(self, row: Change) -> Mark | None:
        """What is harmless in the row's root may not be in another."""
        mark = self.review_of(row).suggested(row)
        if mark is None or not self._estate.is_whole:
            return mark
        return mark if isinstance(offer := self.offer(mark), Offer) and is_harmless(offer) else None

    def patch(self, marks: Iterable[Mark], extend_rules: bool = False) -> "Patch":
        if not self._estate.is_whole:
            return self.neighbours.noted_in(self.by_root[ONLY_ROOT].patch(marks, extend_rules))
        from tfsift.roots.patches import joint_patch

        return joint_patch(self.spread, self._estate.folder, self._estate.labels, marks, extend_rules)
