"""The reviews of a session's roots, as one. This is the one place that knows which root a row or a mark is in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from tfsift.classify.change import Change
from tfsift.plan.addresses import format_key, parse_address
from tfsift.remedies.offers import Mark, Offer, Refusal
from tfsift.review.details import tool_of
from tfsift.review.review import Review
from tfsift.session.layout import Layout

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch

ONLY_ROOT = "."


def module_of(change: Change) -> str:
    """The address of the row's module instance; empty in the root module."""
    parsed = parse_address(change.address) if change.address.startswith("module.") else None
    return ".".join(f"module.{name}{format_key(key)}" for name, key in parsed.module) if parsed else ""


class Reviews:
    """Its attributes and the scrubbing are ready when it is made, so any thread may read them."""

    def __init__(self, by_root: Mapping[str, Review]) -> None:
        self.by_root = by_root
        self.changes = tuple(row for review in self for row in review.changes)
        self.tool = ", ".join(dict.fromkeys(map(tool_of, self)))
        self.verdicts = Counter(row.verdict for row in self.changes)
        self.actions = sorted({row.action for row in self.changes})
        self.refreshed = min(filter(None, (review.refreshed for review in self)), default=None)
        reasons = ((row, review.accepted(row)) for review in self for row in (*review.changes, *review.unplanned))
        self.accepted = {row: reason for row, reason in reasons if reason is not None}

    @cached_property
    def layout(self) -> Layout:
        """Only a screen needs it. Ask first on the session's thread."""
        return Layout(self.by_root)

    def __iter__(self) -> Iterator[Review]:
        return iter(self.by_root.values())

    def review_of(self, change: Change) -> Review:
        return self.by_root[change.root]

    def review_for(self, mark: Mark) -> Review:
        return self.by_root[ONLY_ROOT]

    def passes(self) -> bool:
        return all(review.passes() for review in self)

    def scrub(self, text: str) -> str:
        for review in self:
            text = review.scrub(text)
        return text

    def offer(self, mark: Mark) -> Offer | Refusal:
        return self.review_for(mark).offer(mark)

    def offers(self, marks: Iterable[Mark]) -> dict[Mark, Offer]:
        """Leaves out the marks that are refused."""
        return {mark: offer for mark in marks if isinstance(offer := self.offer(mark), Offer)}

    def patch(self, marks: Iterable[Mark], extend_rules: bool = False) -> "Patch":
        return self.by_root[ONLY_ROOT].patch(marks, extend_rules)
