"""Proves and writes a patch in every root that it reaches."""

from dataclasses import replace

from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.review.verification import Status, Verification
from tfsift.roots.proofs import merged_proof
from tfsift.roots.reviews import Reviews
from tfsift.words import listed
from tfsift.workspace.progress import Progress
from tfsift.workspace.roots.root_set import RootSet


def verify(roots: RootSet, reviews: Reviews, patch: Patch, progress: Progress) -> Verification:
    def prove(name: str, progress: Progress) -> Verification:
        try:
            return roots[name].verify(reviews.by_root[name], patch.parts[name], progress)
        finally:
            if len(patch.parts) > roots.jobs:  # each root's private copy is of the whole repository
                roots[name].close()

    proofs = {}
    for name, result in roots.each(list(patch.parts), prove, progress):
        proofs[name] = Verification(Status.UNVERIFIED, result.cause) if isinstance(result, TfsiftError) else result
    proof = merged_proof(patch, proofs)
    if proof.status is Status.VERIFIED and (others := reviews.left_out(file.path for file in patch.files)):
        note = f"This holds for this root only: the patch also reaches {listed(others)}. --all plans those too."
        return replace(proof, summary=f"{proof.summary} {note}")
    return proof


def check_snapshots(roots: RootSet, reviews: Reviews, patch: Patch) -> None:
    for name, review in reviews.by_root.items():
        roots[name].check_snapshot(review, patch)


def write(roots: RootSet, reviews: Reviews, patch: Patch) -> None:
    check_snapshots(roots, reviews, patch)
    if patch.files:
        roots.writer().write(patch.files)
    for name, review in reviews.by_root.items():
        roots[name].forget_marks(review, [offer.mark for offer in patch.offers if offer.mark.root == name])
