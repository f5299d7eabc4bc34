"""What a report or a screen shows of the reviews of one or many roots, in the order in which to read it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import cached_property

from tfsift.classify.causes import Verdict
from tfsift.classify.change import STANDING, Change
from tfsift.overview.entries import Entry, Member, entries_of
from tfsift.remedies.offers import Mark
from tfsift.review.review import Review
from tfsift.review.root import Root, Totals, totals_of


class Part(Enum):
    """In reading order."""

    INTRODUCED = "From this branch"
    CHANGES = "Changes"
    OUTPUTS = "Outputs"
    UNPLANNED = "Changed outside, not planned"
    STANDING = "Already on {base}"
    ENDED = "Planned on {base}, and no longer here"
    NOISE = "Noise"
    ACCEPTED = "Accepted"
    IGNORED = "Changed outside, and ignored"


_FOLDED = (Part.STANDING, Part.ENDED, Part.NOISE, Part.ACCEPTED, Part.IGNORED)


class Section:
    def __init__(self, part: Part, title: str, rows: list[tuple[Root, Change]]) -> None:
        self.part, self.title, self.rows = part, title, rows
        self.is_folded = part in _FOLDED

    @cached_property
    def entries(self) -> list[Entry]:
        if self.part is Part.ENDED:
            return [Entry([Member(root, (row,))], is_ended=True) for root, row in self.rows]
        renames = list(self._renames())
        paired = {row for entry in renames for row in entry.changes}
        return entries_of([(root, row) for root, row in self.rows if row not in paired], renames)

    def _renames(self) -> Iterator[Entry]:
        created = {(root.name, row.address): row for root, row in self.rows if row.action == "create"}
        for root, row in self.rows if created else ():
            mark = root.review.fix(row) if root.review and row.action == "delete" else None
            # The move may be of the whole block or module.
            target = mark and mark.to and mark.to + row.address.removeprefix(mark.address)
            if target and (new := created.pop((root.name, target), None)):
                yield Entry([Member(root, (row,)), Member(root, (new,))], is_rename=True)


def part_of(review: Review, row: Change) -> Part:
    """What destroys an object is never folded away as noise or as accepted."""
    if not row.destroys and review.accepted(row) is not None:
        return Part.ACCEPTED
    if row.action == "drift":
        return Part.IGNORED if row.verdict is Verdict.NOISE else Part.UNPLANNED
    if row.verdict is Verdict.NOISE and not row.destroys and not row.hidden:
        return Part.NOISE
    if row.since_base == STANDING:
        return Part.STANDING
    if row.resource is None and row.address.startswith("output."):
        return Part.OUTPUTS
    return Part.INTRODUCED if review.base else Part.CHANGES


class Overview:
    """Nothing is worked out until it is asked for. All text is masked, but may hold control characters."""

    def __init__(
        self,
        roots: Sequence[Root],
        reached: set[str] | None = None,
        skipped: Sequence[str] = (),
        fix: Callable[[Review, Change], Mark | None] = Review.fix,
    ) -> None:
        """`reached` are the roots that depend on a file of the branch. `skipped` do not, and have no plan."""
        self.roots, self.reached, self.skipped = tuple(roots), reached, skipped
        self.fix = fix
        """The best fix of a row that every root allows."""
        self.reviewed = [(root, root.review) for root in roots if root.review]
        self.base = next((review.base for _, review in self.reviewed if review.base), None)

    @cached_property
    def totals(self) -> Totals:
        return totals_of(self.roots)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(row.verdict for _, review in self.reviewed for row in review.changes)

    @cached_property
    def sections(self) -> list[Section]:
        """Those that have rows."""
        parts: dict[Part, list[tuple[Root, Change]]] = {part: [] for part in Part}
        for root, review in self.reviewed:
            for row in (*review.changes, *review.unplanned):
                parts[part_of(review, row)].append((root, row))
            parts[Part.ENDED] += [(root, row) for row in review.ended]
        return [Section(part, part.value.format(base=self.base), rows) for part, rows in parts.items() if rows]

    @property
    def notices(self) -> list[str]:
        return [_in(root, notice) for root, review in self.reviewed for notice in review.notices]

    @property
    def limits(self) -> list[str]:
        """The notices, less those of renames where entries show them."""
        shows_renames = any(entry.is_rename for section in self.sections for entry in section.entries)
        return self.notices_but_renames if shows_renames else self.notices

    @property
    def notices_but_renames(self) -> list[str]:
        return [_in(root, notice) for root, review in self.reviewed for notice in review._limits]

    @property
    def warnings(self) -> list[str]:
        """What the binary warned of, where tfsift ran the plan."""
        found = ((root, review, text) for root, review in self.reviewed for text in review.context.plan.warnings)
        return [_in(root, review.scrub(text)) for root, review, text in found]

    @property
    def failed_checks(self) -> list[str]:
        failed = []
        for root, review in self.reviewed:
            for check in review.context.plan.document.checks or ():
                for one in check.instances or [check]:
                    if one.status in ("fail", "error"):
                        messages = " ".join(problem.message for problem in one.problems or ())
                        name = root.address(one.address.to_display or check.address.to_display)
                        failed.append(f"{name}: {review.scrub(messages)}" if messages else name)
        return failed


def _in(root: Root, text: str) -> str:
    return text if root.name == "." else f"{root.name}: {text}"
