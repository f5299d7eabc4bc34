"""The audit of a session's one root, or of all."""

from tfsift.audit import audit, fixes
from tfsift.audit.across import audit_all, fixes_for_all
from tfsift.audit.concerns import Concern
from tfsift.patch.patch import Patch
from tfsift.session.reviews import ONLY_ROOT, Reviews
from tfsift.workspace.roots.root_set import Estate


def concerns_of(estate: Estate, reviews: Reviews) -> list[Concern]:
    return audit_all(reviews.spread, estate.folder) if estate.is_whole else audit(reviews.by_root[ONLY_ROOT])


def patch_for(estate: Estate, reviews: Reviews, concerns: list[Concern]) -> Patch:
    if estate.is_whole:
        return fixes_for_all(reviews.spread, estate.folder, concerns)
    return fixes(reviews.by_root[ONLY_ROOT], concerns)
