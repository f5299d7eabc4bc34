"""What apply will do about a group, in a few words."""

from collections import Counter
from collections.abc import Sequence

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change
from tfsift.overview.reasons import ReasonKind
from tfsift.words import counted

_VERBS = {
    "delete": "destroys",
    "replace": "replaces",
    "create": "creates",
    "update": "changes",
    "move": "moves",
    "import": "imports",
    "forget": "forgets",
    "invoke": "runs",
    "deferred": "defers",
    "refresh": "records",
    "unknown": "acts on",
}


def _action(row: Change) -> str:
    """A row that does not force its object's replacement only changes it."""
    return "update" if row.action == "replace" and not row.destroys else row.action


def _counts(rows: Sequence[Change]) -> str:
    objects = {(row.full_address, row.deposed, _action(row)) for row in rows if row.resource or row.action == "invoke"}
    objects -= {(address, deposed, "update") for address, deposed, action in objects if action == "replace"}
    counts = Counter(action for _, _, action in objects)
    if parts := [f"{verb} {counts[action]}" for action, verb in _VERBS.items() if counts[action]]:
        return ", ".join(parts)
    if outputs := sum(row.address.startswith("output.") for row in rows):
        return f"changes {counted(outputs, 'output')}"
    return f"reads {counted(counts['read'], 'data source')} late" if counts["read"] else ""


def effect_of(kind: ReasonKind, starts: Sequence[Change], followers: Sequence[Change]) -> str:
    planned = [row for row in starts if row.action != "drift"]
    if not planned:
        return "apply leaves it"
    if kind is not ReasonKind.WRITER or any(_action(row) != "update" for row in planned):
        rows = [*planned, *followers]
        is_shift = any(row.cause is Cause.SHIFTED_INDEX for row in rows)
        return f"{_counts(rows)}, as indexes shift" if is_shift else _counts(rows)
    objects = {row.full_address for row in planned}
    undone = "apply undoes it" if len(planned) == len(starts) else f"apply undoes it on {len(objects)}"
    others = _counts([row for row in followers if row.full_address not in objects and row.action != "read"])
    return f"{undone}, then {others}" if others else undone
