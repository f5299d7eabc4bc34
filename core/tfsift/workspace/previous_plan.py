"""Classifies a plan in the light of the previous one, and stores what the next will need."""

import contextlib
import os
import re
from pathlib import Path

from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.previous_plan import PreviousPlan, StateVersion
from tfsift.classify.rows import classify
from tfsift.classify.verdict import with_followers_weighed, with_return_after_apply
from tfsift.workspace.plans import LoadedPlan
from tfsift.workspace.store import Store

_HEAD = 1000
"""Bytes at the start of a state, which hold its serial and lineage."""


def _version(state: bytes | None) -> StateVersion | None:
    head = (state or b"")[:_HEAD].decode(errors="replace")
    lineage, serial = re.search(r'"lineage":\s*"([^"]+)"', head), re.search(r'"serial":\s*(\d+)', head)
    return StateVersion(lineage[1], int(serial[1])) if lineage and serial else None


def _as_planned_against(state_file: Path, loaded: LoadedPlan) -> bytes | None:
    """The start of a local state, unless it was written after the plan."""
    with contextlib.suppress(OSError), state_file.open("rb") as file:
        if os.fstat(file.fileno()).st_mtime < loaded.plan.made_by(loaded.written):
            return file.read(_HEAD)
    return None


def classify_with_history(context: Context, loaded: LoadedPlan, store: Store, state_file: Path) -> list[Change]:
    path = store.per_workspace("history")
    history = store.read(path, PreviousPlan) or PreviousPlan()
    context.was_drift = history.knows_as_drift if history.rows else None
    changes = classify(context)
    version = _version(loaded.stored_state) or _version(
        loaded.refreshed_state or _as_planned_against(state_file, loaded)
    )
    advanced, came_back = history.advance(loaded.plan, changes, version)
    if advanced != history and (advanced.rows or history.rows) and not context.awaits_history:
        with contextlib.suppress(OSError):  # a read-only checkout can still be reviewed
            store.write(path, advanced)
    if not came_back:
        return changes
    return with_followers_weighed(
        context, [with_return_after_apply(row) if row in came_back else row for row in changes]
    )
