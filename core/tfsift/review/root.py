"""The root modules that one report covers."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tfsift.classify.change import rooted
from tfsift.review.review import Review
from tfsift.secrets.masker import Secrets


class Root(NamedTuple):
    name: str
    """The path from the folder that was asked for, as in `Change.root`."""
    review: Review | None
    failure: str | None = None
    """Why there is no review. It is shown as it is, so it must hold no secret."""
    secrets: Secrets | None = None
    """What is known of the secrets of a root that failed."""

    def address(self, address: str) -> str:
        """Masked, and as the command line takes it."""
        return rooted(self.name, self.review.scrub_address(address) if self.review else address)


class Totals(NamedTuple):
    """Resource instances, counted as Terraform counts them. A replacement both adds and destroys."""

    add: int = 0
    change: int = 0
    destroy: int = 0
    imports: int = 0
    moves: int = 0
    forgets: int = 0

    def __str__(self) -> str:
        words = f"{self.add} to add, {self.change} to change, {self.destroy} to destroy"
        more = [f"{count} to {verb}" for count, verb in ((self.forgets, "forget"), (self.moves, "move")) if count]
        if self.imports:
            words = f"{self.imports} to import, {words}"
        return ", ".join([words, *more])


def totals_of(roots: Iterable[Root]) -> Totals:
    counts: Counter[str] = Counter()
    for review in filter(None, (root.review for root in roots)):
        for resource in review.context.plan.resources:
            if resource.mode != "data":
                for action in resource.change.actions or ():
                    counts[action] += 1
                if resource.change.importing is not None:
                    counts["import"] += 1
                if resource.previous_address not in (None, resource.address):
                    counts["move"] += 1
    return Totals(*(counts[word] for word in ("create", "update", "delete", "import", "move", "forget")))
