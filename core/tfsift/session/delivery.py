"""Proves, checks and writes a patch, in the one root or in all that it reaches."""

from dataclasses import replace
from pathlib import Path

from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.review.verification import Status, Verification
from tfsift.roots.patches import JointPatch
from tfsift.roots.proofs import joint_proof
from tfsift.session.reviews import ONLY_ROOT, Reviews
from tfsift.session.state import State
from tfsift.words import listed
from tfsift.workspace.disk import os_problem, replace_file
from tfsift.workspace.progress import Progress
from tfsift.workspace.roots.root_set import Estate, WholeEstate


def verified(estate: Estate, state: State, patch: Patch, progress: Progress) -> Verification:
    """On reviews of its own, from which the marks must give the same patch again."""
    try:
        reviews = state.reviews.reloaded()
        again = reviews.patch(state.offers, state.extend_rules)
    except TfsiftError as error:
        return Verification(Status.UNVERIFIED, state.reviews.scrub(f"{error.cause} {error.next_step}"))
    if again.files != patch.files:
        return Verification(Status.UNVERIFIED, "The source has changed since tfsift read it. Plan again.")
    return _proved(estate, reviews, again, progress)


def _proved(estate: Estate, reviews: Reviews, patch: Patch, progress: Progress) -> Verification:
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
        estate[name]._forget(review, [one.mark for one in patch.offers if one.mark.root == name])


def save_patch_file(target: Path, diff: bytes) -> None:
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_bytes(diff)
        else:
            replace_file(target.resolve(), diff)
    except OSError as error:
        raise TfsiftError(f"Cannot write {target}: {os_problem(error)}.", "Choose another place.") from None
