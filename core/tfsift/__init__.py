"""Reviews a Terraform or OpenTofu plan, tells noise from real change, and writes the HCL that ends the noise.

The names in `__all__` are the public API, described in docs/library.md. All else may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfsift.changed_by.authorship import ChangedBy
    from tfsift.classify.causes import Cause, Verdict
    from tfsift.classify.change import Change
    from tfsift.errors import RefusedError, TfsiftError
    from tfsift.patch.patch import Patch
    from tfsift.remedies.offers import Mark, Offer, Refusal, Remedy
    from tfsift.review.proof import Status, Verification
    from tfsift.review.review import Review
    from tfsift.workspace.project import Project

__version__ = "0.2.0"
__all__ = [
    "Cause",
    "Change",
    "ChangedBy",
    "Mark",
    "Offer",
    "Patch",
    "Project",
    "Refusal",
    "RefusedError",
    "Remedy",
    "Review",
    "Status",
    "TfsiftError",
    "Verdict",
    "Verification",
]

# Imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "classify.causes": ("Cause", "Verdict"),
    "classify.change": ("Change",),
    "errors": ("RefusedError", "TfsiftError"),
    "remedies.offers": ("Mark", "Offer", "Refusal", "Remedy"),
    "review.proof": ("Status", "Verification"),
    "patch.patch": ("Patch",),
    "review.review": ("Review",),
    "workspace.project": ("Project",),
    "changed_by.authorship": ("ChangedBy",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"tfsift.{home}"), name)
    raise AttributeError(f"module 'tfsift' has no attribute {name!r}")
