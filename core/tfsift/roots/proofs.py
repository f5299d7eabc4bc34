"""Merges the proofs of each root that a patch reaches into one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from tfsift.patch.patch import Patch
from tfsift.remedies.offers import Offer
from tfsift.review.verification import MarkOutcome, Status, Verification
from tfsift.words import listed

_WORST_FIRST = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)


def _marks(patch: Patch, proofs: Mapping[str, Verification]) -> Iterator[MarkOutcome]:
    outcomes: dict[Offer, MarkOutcome] = {}
    for name, proof in proofs.items():
        outcomes.update(zip(patch.parts[name].offers, proof.marks, strict=False))
    for offer in patch.offers:
        if found := [outcomes[part] for part in offer.parts if part in outcomes]:
            failed = [outcome for outcome in found if not outcome.passed]
            notes = _with_roots((outcome.mark.root, outcome.note) for outcome in failed or found)
            status = min((outcome.status for outcome in found), key=_WORST_FIRST.index)
            yield MarkOutcome(offer.mark, status, "; ".join(notes))


def _with_roots(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Each text once, after the names of the roots that it is about."""
    roots: dict[str, dict[str, None]] = defaultdict(dict)
    for root, text in pairs:
        roots[text][root] = None
    if all(list(names) == ["."] for names in roots.values()):
        return list(roots)
    return [f"{listed(list(names))}: {text}" for text, names in roots.items()]


def merged_proof(patch: Patch, by_root: Mapping[str, Verification]) -> Verification:
    """As good as the worst root."""
    proofs = dict(sorted(by_root.items(), key=lambda pair: (_WORST_FIRST.index(pair[1].status), pair[0])))
    statuses = {proof.status for proof in proofs.values()}
    summary = _with_roots((name, proof.summary) for name, proof in proofs.items())
    if patch.unplanned_roots:
        statuses.add(Status.UNVERIFIED)
        summary.append(f"It also reaches {listed(patch.unplanned_roots)}, where no plan here can prove it.")
    return Verification(
        min(statuses, key=_WORST_FIRST.index, default=Status.UNVERIFIED),
        " ".join(summary),
        tuple(_marks(patch, proofs)),
        tuple(row for proof in proofs.values() for row in proof.lost),
        tuple(row for proof in proofs.values() for row in proof.appeared),
        tuple(row for proof in proofs.values() for row in proof.uncovered),
        sum(proof.imports for proof in proofs.values()),
        sum(proof.forgets for proof in proofs.values()),
        sum(proof.remaining for proof in proofs.values()),
    )
