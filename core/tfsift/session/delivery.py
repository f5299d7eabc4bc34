"""Proves, checks and writes a patch, in the one root or in all that it reaches."""

import contextlib
from dataclasses import replace

from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.review.across.merging import JointPatch
from tfsift.review.across.proofs import joint_proof
from tfsift.review.outcomes import Status, Verification
from tfsift.session.reviews import ONLY_ROOT, Reviews
from tfsift.words import listed
from tfsift.workspace.roots.estate import Estate, Progress, WholeEstate


def verified(estate: Estate, reviews: Reviews, patch: Patch, progress: Progress) -> Verification:
    if not isinstance(patch, JointPatch):
        proof = estate[ONLY_ROOT].verify(reviews.by_root[ONLY_ROOT], patch, progress)
        others = reviews.neighbours.reached_by(file.path for file in patch.files)
        if not others or proof.status is not Status.VERIFIED:
            return proof
        note = f"This holds for this root only: the patch also reaches {listed(others)}. --all plans those too."
        return replace(proof, summary=f"{proof.summary} {note}")

    def prove(name: str, progress: Progress) -> Verification:
        try:
            return estate[name].verify(reviews.by_root[name], patch.parts[name], progress)
        finally:
            if len(patch.parts) > estate.jobs:  # each root's private copy is of the whole repository
                estate[name].close()

    proofs = {
        name: Verification(Status.UNVERIFIED, one.cause) if isinstance(one, TfsiftError) else one
        for name, one in estate.each(list(patch.parts), prove, progress)
    }
    return joint_proof(patch, proofs)


def check_snapshots(estate: Estate, reviews: Reviews, patch: Patch) -> None:
    for name, review in reviews.by_root.items():
        estate[name].check_snapshot(review, patch)


def write(estate: Estate, reviews: Reviews, patch: Patch) -> None:
    """One record covers the files of every root, so one undo takes them all back."""
    if not isinstance(estate, WholeEstate):
        estate[ONLY_ROOT].write(reviews.by_root[ONLY_ROOT], patch)
        return
    check_snapshots(estate, reviews, patch)
    if patch.files:
        estate.writer.write(patch.files)
    for name, review in reviews.by_root.items():
        with contextlib.suppress(TfsiftError):  # a mark that is left over adds nothing the next time
            if estate[name]._store.marks():
                estate[name].save_marks(review, remove=[one.mark for one in patch.offers if one.mark.root == name])
