"""Checks and writes a patch for a set of roots."""

from collections.abc import Sequence

from tfsift.patch.patch import Patch
from tfsift.remedies.offers import Offer, Refusal
from tfsift.roots.reviews import Reviews
from tfsift.workspace.roots.root_set import RootSet
from tfsift.workspace.roots.widening import Widening


def check_reach(roots: RootSet, reviews: Reviews, patch: Patch, gaps: Sequence[str] | None = None) -> None:
    """Refuses new addresses that were worked out for only some of the roots that would get them.

    `gaps` are those of the proof that made the patch. With no proof, the backends have yet to be asked.
    """
    offers: Sequence[Offer] = [offer for offer in patch.offers if offer.changes_addresses]
    if reviews.scope.this_root_only or not offers:
        return
    if gaps is None:
        widening = Widening(roots, reviews)
        widening.list_workspaces(patch)
        offers, gaps = widening.reviews.patch(offer.mark for offer in offers).offers, widening.gaps
    for offer in offers:
        if offer.unplanned_roots or gaps:
            names = ", ".join(offer.unplanned_roots) or "any other workspace"
            reason = f"It also changes addresses in {names}, which needs moves or imports of its own."
            refusal = Refusal(
                offer.mark,
                " ".join([reason, *gaps]),
                "Add --verify, which plans that too, or --this-root-only. In the app, press v.",
            )
            raise refusal.as_error(reviews.scrub)


def check_snapshots(roots: RootSet, reviews: Reviews, patch: Patch) -> None:
    for name, review in reviews.by_root.items():
        roots[name].check_snapshot(review, patch)


def write(roots: RootSet, reviews: Reviews, patch: Patch, is_verified: bool) -> None:
    check_snapshots(roots, reviews, patch)
    if patch.files:
        roots.writer().write(patch.files, is_verified)
    for name, review in reviews.by_root.items():
        roots[name].forget_marks(review, [offer.mark for offer in patch.offers if offer.mark.root == name])
