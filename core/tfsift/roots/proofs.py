"""One verdict on a patch, from the new plan of each root that it reaches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from tfsift.classify.change import Change
from tfsift.remedies.offers import Offer
from tfsift.review.verification import MarkOutcome, Status, Verification
from tfsift.roots.offers import JointOffer
from tfsift.roots.patches import JointPatch
from tfsift.words import listed


def _marks(patch: JointPatch, proofs: Mapping[str, Verification]) -> Iterator[MarkOutcome]:
    outcomes: dict[Offer, MarkOutcome] = {}
    for name, proof in proofs.items():
        outcomes.update(zip(patch.parts[name].offers, proof.marks, strict=False))
    for offer in patch.offers:
        parts = offer.parts if isinstance(offer, JointOffer) else ()
        if found := [outcomes[part] for part in parts if part in outcomes]:
            failed = [one for one in found if not one.passed]
            notes = _by_text((one.mark.root, one.note) for one in failed or found)
            yield MarkOutcome(offer.mark, not failed, "; ".join(notes))


def _by_text(pairs: Iterator[tuple[str, str]]) -> list[str]:
    roots: dict[str, dict[str, None]] = defaultdict(dict)
    for root, text in pairs:
        roots[text][root] = None
    return [f"{listed(list(names))}: {text}" for text, names in roots.items()]


def joint_proof(patch: JointPatch, by_root: Mapping[str, Verification]) -> Verification:
    """As good as the worst root."""
    order = (Status.FAILED, Status.UNVERIFIED, Status.VERIFIED)
    proofs = dict(sorted(by_root.items(), key=lambda pair: (order.index(pair[1].status), pair[0])))
    statuses = {proof.status for proof in proofs.values()} | ({Status.UNVERIFIED} if patch.unseen else set())
    summary = _by_text((name, proof.summary) for name, proof in proofs.items())
    summary += [f"It also reaches {listed(patch.unseen)}, where no plan here can prove it."] if patch.unseen else []

    def rows(field: str) -> tuple[Change, ...]:
        found = [(name, row) for name, proof in proofs.items() for row in getattr(proof, field)]
        for name, row in found:
            row.root = name
        return tuple(row for _, row in found)

    return Verification(
        min(statuses, key=order.index, default=Status.UNVERIFIED),
        " ".join(summary),
        tuple(_marks(patch, proofs)),
        rows("lost"),
        rows("appeared"),
        rows("uncovered"),
        sum(proof.imports for proof in proofs.values()),
        sum(proof.forgets for proof in proofs.values()),
        sum(proof.remaining for proof in proofs.values()),
    )
