"""What there is to say about one row: its values, its source, and what each remedy would do."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change, SetAt
from tfsift.configuration.settings import FILE_NAME
from tfsift.errors import TfsiftError
from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
from tfsift.remedies.table import REMEDIES
from tfsift.review.details import Details, Source, details_of, source_of
from tfsift.session.reviews import Reviews

MOST_LISTED = 200
_MOST_CHOICES = 5

Diffs = Sequence[tuple[str, str]]
"""Each file's name and its masked hunks."""


class Facts(NamedTuple):
    details: Details
    source: Source | None
    set_at: SetAt | None


class Options(NamedTuple):
    answers: Sequence[Offer | Refusal]
    """Of the remedies that apply to the row, fixes first."""
    suggested: Mark | None
    previewed: Offer | None
    diffs: Diffs | TfsiftError
    silenced: Mapping[Offer, Sequence[Change]]
    """For each offer, the first of its rows in the order to show them."""


def gravest_first(rows: Iterable[Change]) -> list[Change]:
    return sorted(rows, key=lambda row: (not row.destroys, row.verdict is Verdict.NOISE))


class Adviser:
    """Remembers the answers whose cost grows with the plan, so that walking through a group asks once."""

    def __init__(self, reviews: Reviews) -> None:
        self._reviews = reviews
        self._global: dict[Change, Offer] = {}
        self._previews: dict[Mark, Diffs | TfsiftError] = {}
        self._listings: dict[int, list[Change]] = {}

    def facts(self, row: Change) -> Facts:
        review = self._reviews.review_of(row)
        return Facts(details_of(review, row), source_of(review, row), review.set_at(row))

    def suggested(self, row: Change) -> Mark | None:
        return self._reviews.review_of(row).suggested(row)

    def choices(self, row: Change) -> dict[Remedy, tuple[Mark, ...]]:
        """The remedies that apply to a row, fixes first, with the marks that each can make of it."""
        review = self._reviews.review_of(row)
        remedies = sorted(REMEDIES, key=lambda remedy: not REMEDIES[remedy].is_fix)
        return {remedy: marks for remedy in remedies if (marks := review.choices(remedy, row))}

    def preview(self, offers: Iterable[Offer]) -> Diffs | TfsiftError:
        try:
            patch = self._reviews.patch(offer.mark for offer in offers)
        except TfsiftError as error:
            return error
        source_first = sorted(patch.files, key=lambda file: file.path.name == FILE_NAME)
        return [(file.name, patch.preview(file)) for file in source_first]

    def options(self, row: Change, marked: Offer | None, turns: int = 0) -> Options:
        """The preview is of the row's mark, else of the suggestion; `turns` moves it on to other offers."""
        by_remedy = {
            remedy: [self._answer(mark, row) for mark in marks[:_MOST_CHOICES]]
            for remedy, marks in self.choices(row).items()
        }
        if marked:
            by_remedy[marked.mark.remedy] = [marked]
        answers = [answer for answers in by_remedy.values() for answer in answers]
        suggested = self.suggested(row)
        offers = [answer for answer in answers if isinstance(answer, Offer)]
        if not offers:
            return Options(answers, suggested, None, (), {})
        first = marked.mark if marked else suggested or offers[0].mark
        start = next((at for at, offer in enumerate(offers) if offer.mark.remedy is first.remedy), 0)
        previewed = offers[(start + turns) % len(offers)]
        if previewed.mark not in self._previews:
            self._previews[previewed.mark] = self.preview([previewed])
        silenced = {offer: self._listing(offer) for offer in offers}
        return Options(answers, suggested, previewed, self._previews[previewed.mark], silenced)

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
