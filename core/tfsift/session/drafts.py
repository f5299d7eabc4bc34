"""Makes the patch of a session's marks, proves it and writes it."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfsift.errors import TfsiftError
from tfsift.review.proof import Status, Verification
from tfsift.session.state import (
    Proof,
    State,
)
from tfsift.workspace.disk import os_problem, replace_file
from tfsift.workspace.progress import Progress
from tfsift.workspace.roots.root_set import RootSet

if TYPE_CHECKING:
    from tfsift.patch.patch import FileChange, Patch


class PendingPatch(NamedTuple):
    """A patch, and the state that it was made from."""

    state: State
    patch: "Patch"
    own_files: tuple["FileChange", ...] = ()
    """Its files before a proof added what other roots need."""


def draft_of(state: State) -> PendingPatch:
    own = state.reviews.patch(state.decisions.marks, state.extend_rules)
    return PendingPatch(state, state.proved_patch or own, own.files)


class Drafts:
    def __init__(self, roots: RootSet, on_disk: threading.Lock) -> None:
        self._roots, self._on_disk = roots, on_disk
        self._checked: Patch | None = None

    def check_reach(self, draft: PendingPatch) -> None:
        from tfsift.workspace.roots.patching import check_reach

        if draft.patch is not self._checked:
            proof = draft.state.proof if draft.patch is draft.state.proved_patch else None
            check_reach(self._roots, draft.state.reviews, draft.patch, proof.gaps if proof else None)
        self._checked = draft.patch

    def verify(self, draft: PendingPatch, progress: Progress) -> Proof:
        from tfsift.workspace.roots.widening import Widening

        state = draft.state
        try:
            reviews = self._roots.reloaded(state.reviews)
            if reviews.patch(state.offers, state.extend_rules).files != draft.own_files:
                raise TfsiftError("The source has changed since tfsift read it.", "Plan again.")
            widening = Widening(self._roots, reviews)
            proved = widening.verify(state.offers, state.extend_rules, state.suggested, progress)
        except TfsiftError as error:
            summary = state.scrub(f"{error.cause} {error.next_step}")
            return Proof(Verification(Status.UNVERIFIED, summary), state.subject)
        return Proof(proved.verification, state.subject, widening.reviews, proved.patch, widening.gaps)

    def diff(self, draft: PendingPatch) -> bytes:
        from tfsift.workspace.roots.patching import check_snapshots

        self.check_reach(draft)
        check_snapshots(self._roots, draft.state.reviews, draft.patch)
        return draft.patch.diff()

    def save_patch(self, draft: PendingPatch, target: Path) -> None:
        diff = self.diff(draft)
        try:
            with self._on_disk:
                if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
                    target.write_bytes(diff)
                else:
                    replace_file(target.resolve(), diff)
        except OSError as error:
            raise TfsiftError(f"Cannot write {target}: {os_problem(error)}.", "Choose another place.") from None

    def write(self, draft: PendingPatch, state: State) -> None:
        from tfsift.workspace.roots.patching import write as write_files

        if draft.state.subject != state.subject:
            raise TfsiftError("The marks or the plan changed after the patch was made.", "Nothing was written.")
        if state.has_failed:
            raise TfsiftError("A patch that failed is not written to the files.", "Change the marks.")
        self.check_reach(draft)
        proof = state.verification if draft.patch is state.proved_patch else None
        is_verified = proof is not None and proof.status is Status.VERIFIED
        with self._on_disk:
            write_files(self._roots, state.reviews, draft.patch, is_verified)
