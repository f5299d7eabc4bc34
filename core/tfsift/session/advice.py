"""What there is to say about one row: its values, its source, and what each remedy would do."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, SetAt
from tfsift.configuration.settings import FILE_NAME
from tfsift.errors import TfsiftError
from tfsift.overview.diff_lines import Line, Role, spelled
from tfsift.overview.diff_tree import SAME, DiffKind
from tfsift.overview.entry_lines import entry_lines, nodes_of, value_lines
from tfsift.overview.sections import Overview
from tfsift.overview.source_text import BlockSource, source_of
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.remedies.table import REMEDIES
from tfsift.roots.reviews import Reviews

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch

MOST_LISTED = 200
_MOST_CHOICES = 5

Diffs = Sequence[tuple[str, str]]
"""Each file's name and its masked hunks."""


class Facts(NamedTuple):
    lines: Sequence[Line]
    source: BlockSource | None
    set_at: SetAt | None


class RowSummary(NamedTuple):
    values: str
    """Before and after, where one line holds them."""
    hint: Mark | None
    """The best fix, or else the suggestion."""


class Options(NamedTuple):
    answers: Sequence[Offer | Refusal]
    """What is on offer, the best fix and the suggestion first. A refusal here is one that vendoring ends."""
    fix: Mark | None
    suggested: Mark | None
    previewed: Offer | None
    diffs: Diffs | TfsiftError
    silenced: Mapping[Offer, Sequence[Change]]
    """For each offer, the first of its rows in the order to show them."""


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
        self._previews: dict[Mark, Diffs | TfsiftError] = {}
        self._listings: dict[int, list[Change]] = {}

    def facts(self, row: Change, unfolded: bool = False) -> Facts:
        review = self._reviews.review_of(row)
        if rename := self.overview.renames.get(row):
            shown = (line for line in entry_lines(rename, unfolded) if line.role not in (Role.HEADING, Role.NOTE))
            lines = [line._replace(depth=line.depth - 1) for line in shown]
        else:
            lines = value_lines(review, [row], unfolded)
        return Facts(lines, source_of(review, row), review.set_at(row))

    def glance(self, row: Change) -> RowSummary:
        review, values = self._reviews.review_of(row), ""
        name = review.scrub(row.path or "")
        # A key that leaves `tags` for the provider's defaults is followed by the value that it will have.
        own = [n for n in nodes_of(review, [row]) if n.sign != SAME and not n.fold] if name else []
        node = next((node for node in reversed(own) if node.name == name or not node.notes), None)
        if node and node.kind is DiffKind.VALUE and not node.encodings:
            values = f"{spelled(node.before)} → {spelled(node.after)}"
        return RowSummary(values, self._reviews.fix(row) or self._reviews.suggested(row))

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
        """The preview is of the row's mark, else of the fix or the suggestion; `turns` moves it on to other offers."""
        by_remedy = {
            remedy: [self._answer(mark, row) for mark in marks[:_MOST_CHOICES]]
            for remedy, marks in self.choices(row).items()
        }
        if marked:
            by_remedy[marked.mark.remedy] = [marked]
        fix, suggested = self._reviews.fix(row), self._reviews.suggested(row)
        answers = [answer for answer in chain(*by_remedy.values()) if isinstance(answer, Offer) or answer.can_vendor]
        answers.sort(
            key=lambda answer: (answer.mark != fix, not suggested or answer.mark.remedy is not suggested.remedy)
        )
        offers = [answer for answer in answers if isinstance(answer, Offer)]
        if not offers:
            return Options(answers, fix, suggested, None, (), {})
        first = marked.mark if marked else fix or suggested or offers[0].mark
        start = next((at for at, offer in enumerate(offers) if offer.mark.remedy is first.remedy), 0)
        previewed = offers[(start + turns) % len(offers)]
        if previewed.mark not in self._previews:
            self._previews[previewed.mark] = self.preview([previewed])
        silenced = {offer: self._listing(offer) for offer in offers}
        return Options(answers, fix, suggested, previewed, self._previews[previewed.mark], silenced)

    def _listing(self, offer: Offer) -> list[Change]:
        # By identity: the offers for a block's instances share one tuple, which the review keeps alive.
        if id(offer.silences) not in self._listings:
            self._listings[id(offer.silences)] = gravest_first(offer.silences)[: MOST_LISTED + 1]
        return self._listings[id(offer.silences)]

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
