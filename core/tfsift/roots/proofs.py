"""Merges the proofs of each root that a patch reaches into one, and says which marks it does not hold for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from tfsift.remedies.offers import Offer
from tfsift.review.proof import MarkOutcome, Status, Verification

if TYPE_CHECKING:
    from tfsift.patch.patch import Patch

_WORST_FIRST = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)
_NO_PLAN = "No plan of it could be made."


def _marks(patch: "Patch", proofs: Mapping[str, Verification], has_gaps: bool) -> Iterator[MarkOutcome]:
    by_part: dict[Offer, MarkOutcome] = {}
    for name, proof in proofs.items():
        by_part.update(zip(patch.parts[name].offers, proof.marks, strict=False))

    def failure(root: str) -> Status:
        return Status.FAILED if root in proofs and proofs[root].status is Status.FAILED else Status.UNVERIFIED

    for offer in patch.offers:
        by_root: dict[str, MarkOutcome] = {}
        for part in offer.parts:
            root = part.mark.root
            outcome = by_part.get(part) or MarkOutcome(part.mark, failure(root), "not proved")
            by_root[root] = min(by_root.get(root, outcome), outcome, key=lambda own: _WORST_FIRST.index(own.status))
        for root in offer.unplanned_roots:
            if root in patch.unplanned_roots:
                by_root[root] = MarkOutcome(offer.mark, Status.UNVERIFIED, "not planned")
        if has_gaps and offer.can_change_other_roots:
            by_root["other roots"] = MarkOutcome(offer.mark, Status.UNVERIFIED, "not known")
        status = min((outcome.status for outcome in by_root.values()), key=_WORST_FIRST.index)
        notes = _with_roots((root, outcome.note) for root, outcome in by_root.items() if outcome.status is status)
        yield MarkOutcome(offer.mark, status, "; ".join(notes))


def _with_roots(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Each text once, after the names of the roots that it is about."""
    roots: dict[str, dict[str, None]] = defaultdict(dict)
    for root, text in pairs:
        roots[text]["this root" if root == "." else root] = None
    if all(list(names) == ["this root"] for names in roots.values()):
        return list(roots)
    return [f"{', '.join(names)}: {text}" for text, names in roots.items()]


def merged_proof(
    patch: "Patch",
    by_root: Mapping[str, Verification],
    problems: Mapping[str, str] = {},
    gaps: Sequence[str] = (),
) -> Verification:
    """As good as the worst root. `problems` says why a root has no plan, and `gaps` why one may have been missed."""
    proofs = dict(sorted(by_root.items(), key=lambda pair: (_WORST_FIRST.index(pair[1].status), pair[0])))
    statuses = {proof.status for proof in proofs.values()}
    summary = " ".join([*_with_roots((name, proof.summary) for name, proof in proofs.items()), *gaps])
    if patch.unplanned_roots or gaps:
        statuses.add(Status.UNVERIFIED)
    for name in patch.unplanned_roots:
        summary += f"\nThe patch also reaches {name}, which was not planned. {problems.get(name, _NO_PLAN)}"
    has_outcomes = any(proof.marks for proof in proofs.values())
    return Verification(
        min(statuses, key=_WORST_FIRST.index, default=Status.UNVERIFIED),
        summary,
        tuple(_marks(patch, proofs, bool(gaps))) if has_outcomes else (),
        tuple(row for proof in proofs.values() for row in proof.lost),
        tuple(row for proof in proofs.values() for row in proof.appeared),
        tuple(row for proof in proofs.values() for row in proof.uncovered),
        sum(proof.imports for proof in proofs.values()),
        sum(proof.forgets for proof in proofs.values()),
        sum(proof.remaining for proof in proofs.values()),
    )


def note_for_this_root_only(patch: "Patch") -> str:
    """What is left for the user to check; empty if the patch reaches no other root."""
    if not patch.unplanned_roots:
        return ""
    note = f"This holds for this root only. Before you apply, check the plan of {', '.join(patch.unplanned_roots)}."
    if any(offer.changes_addresses and offer.unplanned_roots for offer in patch.offers):
        note += " Without `moved` or `import` blocks for its own objects, such a plan destroys them."
    return note
