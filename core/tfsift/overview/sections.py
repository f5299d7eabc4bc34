"""What a report or a screen shows of the reviews of one or many roots, in the order in which to read it."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from functools import cached_property

from tfsift.classify.causes import Verdict
from tfsift.classify.change import STANDING, Change
from tfsift.overview.entries import Entry, Member, entries_of
from tfsift.overview.groups import Group, groups_of
from tfsift.review.gate import dropped_roots
from tfsift.review.review import Review
from tfsift.review.root import Root, Totals, totals_of
from tfsift.review.settings_dangers import dropped_root_text
from tfsift.roots.reviews import Reviews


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
    def __init__(self, reviews: Reviews, part: Part, title: str, rows: list[tuple[Root, Change]]) -> None:
        self.reviews, self.part, self.title, self.rows = reviews, part, title, rows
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
        if not created:
            return
        for root, row in self.rows:
            mark = self.reviews.fix(row) if row.action == "delete" else None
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

    def __init__(self, reviews: Reviews, reached: set[str] | None = None) -> None:
        """`reached` are the roots that depend on a file of the branch."""
        self.reviews, self.roots, self.reached, self.skipped = reviews, reviews.roots, reached, reviews.scope.skipped
        self.reviewed = [(root, root.review) for root in self.roots if root.review]
        self.base = next((review.base for _, review in self.reviewed if review.base), None)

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
    def sections(self) -> list[Section]:
        """Those that have rows."""
        parts: dict[Part, list[tuple[Root, Change]]] = {part: [] for part in Part}
        for root, review in self.reviewed:
            for row in (*review.changes, *review.unplanned):
                parts[part_of(review, row)].append((root, row))
            parts[Part.ENDED] += [(root, row) for row in review.ended]
        return [
            Section(self.reviews, part, part.value.format(base=self.base), rows) for part, rows in parts.items() if rows
        ]

    @cached_property
    def sizes(self) -> Counter[Part]:
        return Counter({section.part: len(section.rows) for section in self.sections})

    @cached_property
    def rows(self) -> list[Change]:
        """The plan's rows, and what changed outside it."""
        return [row for section in self.sections if section.part is not Part.ENDED for _, row in section.rows]

    @cached_property
    def is_clean(self) -> bool:
        return all(row.action == "drift" and row.verdict is Verdict.NOISE for row in self.rows)

    @cached_property
    def _dangerous(self) -> list[Entry]:
        return [entry for section in self.sections for entry in section.entries if entry.dangers]

    @cached_property
    def renames(self) -> dict[Change, Entry]:
        return {row: entry for entry in self._dangerous if entry.is_rename for row in entry.changes}

    @cached_property
    def dangers(self) -> dict[Change, list[str]]:
        found = {}
        for entry in self._dangerous:
            if entry.is_rename:
                found[entry.changes[0]] = [text for _, text in entry.dangers]
            else:
                for member in entry.members:
                    for row in filter(member.review.dangers, member.rows):
                        found[row] = [danger.text for danger in member.review.dangers(row)]
        return found

    @property
    def failures(self) -> dict[str, str]:
        return {root.name: " ".join(root.failure.split()) for root in self.roots if root.failure}

    def prepare(self) -> None:
        """Works out all that may read the source, so that a screen can then use it from another thread."""
        for name in ("totals", "dangers", "renames", "is_clean", "failed_checks", "warnings", "notices_but_renames"):
            getattr(self, name)

    @property
    def notices(self) -> list[str]:
        return [_in(root, notice) for root, review in self.reviewed for notice in review.notices]

    @cached_property
    def notices_but_renames(self) -> list[str]:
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
