"""What there is to say about a group or a row: its values, its source, and what each remedy would do."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, SetAt
from tfsift.configuration.settings import FILE_NAME
from tfsift.errors import TfsiftError
from tfsift.evidence.repository import Commit
from tfsift.overview.diff_lines import Line, spelled
from tfsift.overview.diff_tree import SAME, DiffKind
from tfsift.overview.entries import entries_of
from tfsift.overview.entry_lines import entry_lines, nodes_of, value_lines
from tfsift.overview.group_fixes import GroupFix
from tfsift.overview.groups import Group
from tfsift.overview.overview import Overview
from tfsift.overview.source_text import BlockSource, source_of
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.remedies.table import REMEDIES
from tfsift.roots.reviews import Reviews

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch

MOST_LISTED = 200
_MOST_CHOICES, _MOST_PREVIEWED, _MOST_ROWS_DESCRIBED = 5, 25, 300

Diffs = Sequence[tuple[str, str]]
"""Each file's name and its masked hunks."""


class Facts(NamedTuple):
    lines: Sequence[Line]
    source: BlockSource | None
    set_at: SetAt | None


class GroupFacts(NamedTuple):
    commit: Commit | None
    place: SetAt | None
    source_lines: Sequence[Line]
    lines: Sequence[Line]
    """What apply will do."""
    rows_left_out: int
    """Those of a very large group that `lines` do not describe."""


class RowSummary(NamedTuple):
    values: str
    """Before and after, where one line holds them."""
    hint: Mark | None
    """The best fix, or else the suggestion."""


class Options(NamedTuple):
    """The remedies that work for a row or a group, and one of them in full."""

    remedies: Sequence[Remedy]
    """The best first."""
    to_vendor: Sequence[Refusal]
    """What works only on a copy of a downloaded module."""
    offers: Sequence[Offer] = ()
    """Those of the remedy that is shown in full; none where no remedy is the best and the reader has chosen none."""
    is_best: bool = False
    marks_left_out: int = 0
    """Those of a very large fix that `offers` lacks."""
    diffs: Diffs | TfsiftError = ()
    silenced: Sequence[Change] = ()
    """Gravest first."""
    """The rows that `offers` end, in the order to show them."""


def gravest_first(rows: Iterable[Change]) -> list[Change]:
    return sorted(rows, key=lambda row: (not row.destroys, row.verdict is Verdict.NOISE))


def diffs_of(patch: "Patch") -> Diffs:
    source_first = sorted(patch.files, key=lambda file: file.path.name == FILE_NAME)
    return [(file.name, patch.preview(file)) for file in source_first]


class Adviser:
    """Remembers the answers whose cost grows with the plan, so that walking through a group asks once."""

    def __init__(self, reviews: Reviews) -> None:
        self._reviews, self.overview = reviews, Overview(reviews)
        self._global: dict[Change, Offer] = {}
        self._previews: dict[tuple[Mark, ...], Diffs | TfsiftError] = {}
        self._listings: dict[tuple[int, ...], list[Change]] = {}
        self._group_facts: dict[Group, GroupFacts] = {}

    def facts(self, row: Change, unfolded: bool = False) -> Facts:
        review = self._reviews.review_of(row)
        return Facts(value_lines(review, [row], unfolded), source_of(review, row), review.set_at(row))

    def group_facts(self, group: Group) -> GroupFacts:
        if group not in self._group_facts:
            left_out = max(len(group.rows) - _MOST_ROWS_DESCRIBED, 0)
            if left_out:
                roots = {root.name: root for root in self._reviews.roots}
                rows = gravest_first(group.rows)[:_MOST_ROWS_DESCRIBED]
                entries = entries_of([(roots[row.root], row) for row in rows])
            else:
                entries = group.entries
            lines = [line for entry in entries for line in entry_lines(entry, with_commits=False)]
            self._group_facts[group] = GroupFacts(group.commit, group.place, group.source_lines, lines, left_out)
        return self._group_facts[group]

    def glance(self, row: Change) -> RowSummary:
        review, values = self._reviews.review_of(row), ""
        name = review.scrub(row.path or "")
        # A key that leaves `tags` for the provider's defaults is followed by the value that it will have.
        own = [n for n in nodes_of(review, [row]) if n.sign != SAME and not n.fold] if name else []
        node = next((node for node in reversed(own) if node.name == name or not node.notes), None)
        if node and node.kind is DiffKind.VALUE and not node.encodings:
            values = f"{spelled(node.before)} → {spelled(node.after)}"
        if self._reviews.awaiting_history:
            return RowSummary(values, None)
        return RowSummary(values, self._reviews.fix(row) or self._reviews.suggested(row))

    def group_hint(self, group: Group) -> Mark | None:
        return None if self._reviews.awaiting_history or not group.fix else group.fix.marks[0]

    def choices(self, row: Change) -> dict[Remedy, tuple[Mark, ...]]:
        """The remedies that apply to a row, fixes first, with the marks that each can make of it."""
        review = self._reviews.review_of(row)
        remedies = sorted(REMEDIES, key=lambda remedy: not REMEDIES[remedy].is_fix)
        if row.verdict is Verdict.REAL:  # it needs no decision, though a fix may make it gentler
            remedies = [remedy for remedy in remedies if REMEDIES[remedy].is_fix]
        return {remedy: marks for remedy in remedies if (marks := review.choices(remedy, row))}

    def preview(self, offers: Iterable[Offer]) -> Diffs | TfsiftError:
        try:
            patch = self._reviews.patch(offer.mark for offer in offers)
        except TfsiftError as error:
            return error
        return diffs_of(patch)

    def options(self, row: Change, marked: Offer | None, turns: int = 0) -> Options:
        """Shows the row's mark in full, or else its fix or suggestion. `turns` moves on to the other remedies."""
        best = self._reviews.fix(row) or self._reviews.suggested(row)
        return self._options(row, [best] if best else [], marked, turns)

    def group_options(self, group: Group, marked: Offer | None, turns: int = 0) -> Options:
        """The same with the group's fix. The other remedies are tried on one row, which stands for the rest."""
        return self._options(self._example(group, group.fix), group.fix.marks if group.fix else (), marked, turns)

    def _example(self, group: Group, fix: GroupFix | None) -> Change:
        if fix:
            first = fix.marks[0]
            for row in group.rows:
                if (row.root, row.address, row.path) == (first.root, first.address, first.path):
                    return row
        # Where nothing can be done about the cause, as when an object is gone, an ignore may stop what follows.
        patchable = (row for row in group.rows if self.choices(row).keys() - {Remedy.ACCEPT})
        return next(patchable, None) or next(filter(self.choices, group.rows), group.rows[0])

    def _options(self, row: Change, best: Sequence[Mark], marked: Offer | None, turns: int) -> Options:
        best_offers = list(self._reviews.offers(best[:_MOST_PREVIEWED]).values())
        by_remedy = {best_offers[0].mark.remedy: best_offers} if best_offers else {}
        to_vendor = []
        for remedy, marks in self.choices(row).items():
            for mark in marks[:_MOST_CHOICES]:
                if remedy in by_remedy:
                    break
                answer = self._answer(mark, row)
                if isinstance(answer, Offer):
                    by_remedy[remedy] = [answer]
                elif answer.can_vendor:
                    to_vendor.append(answer)
        if marked and marked.mark not in best:
            by_remedy[marked.mark.remedy] = [marked]
        remedies = list(by_remedy)
        if marked:
            turns += remedies.index(marked.mark.remedy) if marked.mark.remedy in remedies else 0
        elif not best_offers:
            turns -= 1
        if turns < 0 or not remedies:
            return Options(remedies, to_vendor)
        offers = by_remedy[remedies[turns % len(remedies)]]
        is_best = offers is best_offers
        left_out = max(len(best) - _MOST_PREVIEWED, 0) if is_best else 0
        key = tuple(offer.mark for offer in offers)
        if key not in self._previews:
            self._previews[key] = self.preview(offers)
        return Options(remedies, to_vendor, offers, is_best, left_out, self._previews[key], self._listing(offers))

    def _listing(self, offers: Sequence[Offer]) -> list[Change]:
        # By identity: the offers for a block's instances share one tuple, which the review keeps alive.
        key = tuple(id(offer.silences) for offer in offers)
        if key not in self._listings:
            self._listings[key] = gravest_first(dict.fromkeys(row for offer in offers for row in offer.silences))
        return self._listings[key]

    def _answer(self, mark: Mark, row: Change) -> Offer | Refusal:
        if mark.remedy is not Remedy.IGNORE_GLOBALLY:
            return self._reviews.offer(mark)
        if row not in self._global:
            offer = self._reviews.offer(mark)
            if isinstance(offer, Refusal):
                return offer
            alike = (other for other in offer.silences if (other.path, other.cause) == (row.path, row.cause))
            self._global.update(dict.fromkeys((row, *alike), offer))
        return self._global[row]
