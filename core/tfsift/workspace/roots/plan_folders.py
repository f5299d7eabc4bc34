"""A folder of plans that were made elsewhere, with one subfolder for each root."""

from pathlib import Path

from tfsift.errors import TfsiftError
from tfsift.words import listed
from tfsift.workspace.disk import Disk

_USUAL = ("plan.json", "tfplan.json")


def possible_plans(folder: Path) -> list[str]:
    """The names of the files in `folder` that may be plans. JSON is preferred, as it needs no binary."""
    names = [name for name in Disk().names(folder) if name[0] != "."]
    return (
        [name for name in names if name in _USUAL]
        or [name for name in names if name.endswith(".json")]
        or [name for name in names if name.endswith(("plan", ".out"))]
    )


def plan_in(folder: Path) -> Path:
    found = possible_plans(folder)
    if not found:
        raise TfsiftError(f"There is no plan in {folder}.", "Put the output of `show -json` there, as plan.json.")
    if len(found) > 1:
        raise TfsiftError(f"{folder} has several plans: {listed(found)}.", "Leave one.")
    return folder / found[0]
