"""What it takes to mask the values of one resource."""

from typing import Any

from tfsift.classify.context import Context
from tfsift.plan.differences import mask_of
from tfsift.plan.format import ResourceChange, Values
from tfsift.secrets.hiding import Hider


def hider_for(context: Context, resource_type: str) -> Hider:
    secret_paths = context.schemas.sensitive_paths
    return context.once(("hider", resource_type), lambda: Hider(context.secrets, secret_paths(resource_type)))


def masks_in(*changes: Values) -> list[Any]:
    sides = (raw for change in changes for raw in (change.before_sensitive, change.after_sensitive))
    return [mask for raw in sides if (mask := mask_of(raw))]


def masks_of(context: Context, resource: ResourceChange) -> list[Any]:
    """A value in the state may be marked where the planned one no longer is."""
    drift = context.plan.drift_of(resource)
    return masks_in(resource.change, drift.change) if drift else masks_in(resource.change)
