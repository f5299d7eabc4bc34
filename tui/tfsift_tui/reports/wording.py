"""The words and the order that reports and the app share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfsift import Change, Mark, Review, Verdict
from tfsift.review.telling import SIGNS as SIGNS

if TYPE_CHECKING:
    from tfsift import Verification

DANGER, REAL, UNSURE, NOISE, ACCEPTED = SECTIONS = ("Replaces and destroys", "Real", "Unsure", "Noise", "Accepted")
NOISE_IS_APPLIED = "Apply still carries out noise that is not patched."
_BY_VERDICT = {Verdict.REAL: REAL, Verdict.UNSURE: UNSURE, Verdict.NOISE: NOISE}


def sign_of(change: Change) -> str:
    return SIGNS.get(change.action, "?")


def name_of(change: Change) -> str:
    what = change.path or f"({change.action}{', deposed' if change.deposed else ''})"
    return f"{change.address} {what}"


def mark_name(mark: Mark) -> str:
    return f"{mark.remedy} {mark.address} {mark.path or mark.to or ''}".rstrip()


def section_of(review: Review, change: Change) -> str:
    if change.destroys:
        return DANGER
    return _BY_VERDICT[change.verdict] if review.accepted(change) is None else ACCEPTED


def grouped(review: Review) -> Iterator[tuple[str, list[list[Change]]]]:
    """Each section that has rows, danger first, with the same change on many resources as one group."""
    sections: dict[str, dict[object, list[Change]]] = {name: {} for name in SECTIONS}
    for change in review.changes:
        alike = change.path, change.action, change.cause, change.why, review.accepted(change)
        sections[section_of(review, change)].setdefault(alike, []).append(change)
    return ((name, list(groups.values())) for name, groups in sections.items() if groups)


def tally(changes: Iterable[Change]) -> str:
    counts = Counter(change.verdict for change in changes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)


def destroyed(changes: Iterable[Change]) -> int:
    return len({(change.address, change.deposed) for change in changes if change.destroys})


def verification_lines(verification: "Verification") -> Iterator[str]:
    yield from (f"NEW DESTROY: {name_of(change)}" for change in verification.new_destroys)
    yield f"Patch {verification.status}. {verification.summary}"
    for outcome in verification.marks:
        yield f"  {'ok    ' if outcome.passed else 'FAILED'} {mark_name(outcome.mark)}: {outcome.note}"
    for label, changes in (
        ("swallowed", verification.lost),
        ("new", verification.appeared),
        ("now visible", verification.uncovered),
    ):
        yield from (f"  {label}: {name_of(change)}" for change in changes)
