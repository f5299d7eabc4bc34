"""The words that reports and the app share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from tfsift import Change, Mark, Verdict
from tfsift.overview.entry_lines import SIGNS as SIGNS
from tfsift.overview.entry_lines import sign_of as sign_of

if TYPE_CHECKING:
    from tfsift import Verification

NOISE_IS_APPLIED = "Apply still carries out noise that is not patched."
_PROOF_LABELS = {"verified": "ok    ", "unverified": "unproved", "failed": "FAILED"}


def name_of(change: Change) -> str:
    what = change.path or f"({change.action}{', deposed' if change.deposed else ''})"
    return f"{change.full_address} {what}"


def mark_name(mark: Mark) -> str:
    return f"{mark.remedy} {mark.spot[0]} {mark.path or mark.to or ''}".rstrip()


def tally(changes: Iterable[Change]) -> str:
    counts = Counter(change.verdict for change in changes)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict)


def destroyed(changes: Iterable[Change]) -> int:
    return len({(change.full_address, change.deposed) for change in changes if change.destroys})


def verification_lines(verification: "Verification") -> Iterator[str]:
    yield from (f"NEW DESTROY: {name_of(change)}" for change in verification.new_destroys)
    yield from f"Patch {verification.status}. {verification.summary}".splitlines()
    for outcome in verification.marks:
        yield f"  {_PROOF_LABELS[outcome.status]} {mark_name(outcome.mark)}: {outcome.note}"
    for label, changes in (
        ("swallowed", verification.lost),
        ("new", verification.appeared),
        ("now visible", verification.uncovered),
    ):
        yield from (f"  {label}: {name_of(change)}" for change in changes)
