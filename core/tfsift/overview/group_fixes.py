"""The one best fix of a group."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfsift.classify.change import Change, rooted
from tfsift.errors import RefusedError
from tfsift.remedies.offers import Mark, Remedy
from tfsift.remedies.table import REMEDIES
from tfsift.roots.reviews import Reviews

_MOST_TRIED = 25
"""A search for a fix is costly, and a group with more rows than this that each need their own has no one fix."""
_SUMMARIES = {
    Remedy.MOVE: "keep it with a moved block",
    Remedy.SPLIT: "keep the other items with for_each keys",
    Remedy.ADOPT: "write the live value into the source",
    Remedy.SWITCH: "stop it with the provider's own setting",
    Remedy.IGNORE_HERE: "ignore it in its block",
    Remedy.IGNORE_GLOBALLY: "ignore it on every resource",
}


class GroupFix(NamedTuple):
    marks: tuple[Mark, ...]
    is_suggested: bool
    """It is safe to take unread, and `patch --suggested` includes it."""
    arguments: tuple[str, ...]
    """For `tfsift patch`; masked, and not quoted for a shell."""
    fixed: int
    total: int
    """The group's rows, less those that only follow from others. The marks end `fixed` of them."""

    @property
    def summary(self) -> str:
        share = f" ({self.fixed} of {self.total} changes)" if self.fixed < self.total else ""
        return _SUMMARIES[self.marks[0].remedy] + share


def best_fix(reviews: Reviews, rows: Sequence[Change]) -> GroupFix | None:
    """What is suggested for noise, or else the first fix that makes the source true."""
    ended_by: dict[Mark, set[Change]] = {}
    for row in rows:
        if mark := reviews.suggested(row):
            if mark not in ended_by and (offer := reviews.review_of(row).suggested_part(row)):
                ended_by[mark] = set(offer.silences)
            ended_by[mark].add(row)
    is_suggested = bool(ended_by)
    ended_by = ended_by or _fixes(reviews, rows)
    marks = _fitting_together(reviews, tuple(ended_by))
    if not marks:
        return None
    arguments = tuple(word for mark in marks for word in _arguments(reviews, mark))
    if is_suggested and len(marks) > _MOST_TRIED:
        arguments = ("--suggested",)
    own = {row for row in rows if not row.only_follows}
    ended = {row for mark in marks for row in ended_by[mark]}
    return GroupFix(marks, is_suggested, arguments, len(own & ended), len(own))


def _fixes(reviews: Reviews, rows: Sequence[Change]) -> dict[Mark, set[Change]]:
    """Each mark with the rows that it ends."""
    marks: dict[Mark, set[Change]] = {}
    covered, tried = set[Change](), 0
    for row in sorted(rows, key=lambda row: not row.destroys):
        if row in covered or row.only_follows:
            continue
        mark = reviews.fix(row)
        if not mark or mark.remedy is not Remedy.MOVE:
            tried += 1
        if tried > _MOST_TRIED:
            return {}
        if mark and mark.remedy is next(iter(marks), mark).remedy:
            offer = next(offer for offer in reviews.review_of(row).fixes(row) if offer.mark == mark)
            marks.setdefault(mark, set()).update((row, *offer.silences))
            covered.update(offer.silences)
    return marks


def _fitting_together(reviews: Reviews, marks: tuple[Mark, ...]) -> tuple[Mark, ...]:
    """Adopts may rewrite one expression in two ways. Those that clash are left for the next plan."""
    if len(marks) < 2 or marks[0].remedy is not Remedy.ADOPT or _make_one_patch(reviews, marks):
        return marks
    fitting = marks[:1]
    for mark in marks[1:]:
        if _make_one_patch(reviews, (*fitting, mark)):
            fitting = (*fitting, mark)
    return fitting


def _make_one_patch(reviews: Reviews, marks: tuple[Mark, ...]) -> bool:
    try:
        reviews.patch(marks)
    except RefusedError:
        return False
    return True


def _arguments(reviews: Reviews, mark: Mark) -> Iterator[str]:
    remedy, review = REMEDIES[mark.remedy], reviews.by_root[mark.root]
    assert remedy.flag
    yield remedy.flag
    for _, field in remedy.operands:
        text = getattr(mark, field) or ""
        yield review.scrub(text) if field == "path" else rooted(mark.root, review.scrub_address(text))
