"""What a report or a screen shows of the reviews of one or many roots, in the order in which to read it."""

from collections import Counter, defaultdict
from functools import cached_property

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.dangers.danger import Danger
from tfsift.overview.groups import Group, groups_of
from tfsift.review.gate import dropped_roots
from tfsift.review.root import Root, Totals, totals_of
from tfsift.review.settings_dangers import dropped_root_text
from tfsift.roots.reviews import Reviews


class Overview:
    """Nothing is worked out until it is asked for. All text is masked, but may hold control characters."""

    def __init__(self, reviews: Reviews, reached: set[str] | None = None) -> None:
        """`reached` are the roots that depend on a file of the branch."""
        self.reviews, self.roots, self.reached, self.skipped = reviews, reviews.roots, reached, reviews.scope.skipped
        self.reviewed = [(root, root.review) for root in self.roots if root.review]
        self.base = next((review.base_label for _, review in self.reviewed if review.base), None)
        """What a sentence calls the base."""

    @cached_property
    def totals(self) -> Totals:
        return totals_of(self.roots)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(row.verdict for _, review in self.reviewed for row in review.changes)

    @cached_property
    def groups(self) -> list[Group]:
        """In reading order: section by section, the worst first."""
        return groups_of(self.reviews)

    @cached_property
    def group_of(self) -> dict[Change, Group]:
        return {row: group for group in self.groups for row in group.rows}

    @cached_property
    def rows(self) -> list[Change]:
        """The plan's rows, and what changed outside it."""
        return [row for group in self.groups for row in group.rows]

    @cached_property
    def changed_roots(self) -> set[str]:
        return {row.root for row in self.rows}

    @cached_property
    def is_clean(self) -> bool:
        return all(row.action == "drift" and row.verdict is Verdict.NOISE for row in self.rows)

    @cached_property
    def dangers(self) -> dict[Change, list[Danger]]:
        """Each dangerous row's, worst first."""
        found = defaultdict(list)
        for group in self.groups:
            for danger, rows in group.dangers:
                for row in rows:
                    found[row].append(danger)
        return dict(found)

    @property
    def failures(self) -> dict[str, str]:
        return {root.name: " ".join(root.failure.split()) for root in self.roots if root.failure}

    def prepare(self) -> None:
        """Works out all that may read the source, so that a screen can then use it from another thread."""
        for name in (
            "totals",
            "dangers",
            "group_of",
            "changed_roots",
            "is_clean",
            "failed_checks",
            "warnings",
            "limits",
            "dropped_roots",
        ):
            getattr(self, name)
        for group in self.groups:
            for name in ("title", "effect", "verdict"):
                getattr(group, name)

    @property
    def notices(self) -> list[str]:
        return [_in(root, notice) for root, review in self.reviewed for notice in review.notices]

    @cached_property
    def limits(self) -> list[str]:
        return [_in(root, notice) for root, review in self.reviewed for notice in review.limits]

    @cached_property
    def dropped_roots(self) -> list[str]:
        """A sentence for each root that the branch takes out of the review, which is a danger of no row."""
        return list(map(dropped_root_text, dropped_roots(self.roots)))

    @cached_property
    def warnings(self) -> list[str]:
        """What the binary warned of, where tfsift ran the plan."""
        found = ((root, review, text) for root, review in self.reviewed for text in review.context.plan.warnings)
        return [_in(root, review.scrub(text)) for root, review, text in found]

    @cached_property
    def failed_checks(self) -> list[str]:
        failed = []
        for root, review in self.reviewed:
            for check in review.context.plan.document.checks or ():
                for instance in check.instances or [check]:
                    if instance.status in ("fail", "error"):
                        messages = " ".join(problem.message for problem in instance.problems or ())
                        name = root.address(instance.address.to_display or check.address.to_display)
                        failed.append(f"{name}: {review.scrub(messages)}" if messages else name)
        return failed


def _in(root: Root, text: str) -> str:
    return text if root.name == "." else f"{root.name}: {text}"
