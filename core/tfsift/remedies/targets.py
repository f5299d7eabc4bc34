"""Finds the rows that a mark means, and whether an ignore can work on them."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.errors import RefusedError
from tfsift.plan import differences
from tfsift.providers.recipes import own_ignore_for
from tfsift.providers.schemas import COMPUTED_ONLY
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext, by_path
from tfsift.remedies.offers import Mark, Remedy
from tfsift.values.paths import Key, Steps, dotted, format_path, parse_path, starts_with
from tfsift.words import listed

_WHOLE_RESOURCE = {
    "create": ("a create", "Apply it, or remove its block."),
    "delete": ("a delete", "Restore the block, or keep the object with a `removed` block."),
    "read": ("a data source", "Fix or apply the change that it depends on."),
    "replace": ("a replacement that no attribute forces", "Read the row's advice."),
}
_WIDER = {
    differences.SET: "is a set, and ignore_changes cannot name a part of a set",
    differences.UNSHAPED: "has no schema here, so a path into it might be invalid",
    differences.DYNAMIC: "has no fixed type, so a path into it may do nothing or ignore it all",
    differences.REORDERED: "has the same blocks in another order, and a path into it goes by position",
    differences.RESIZED: "gains or loses an element, and ignoring an element that is new does nothing",
}


class NoSuchRowError(OtherRemedyError):
    """The plan has no row for a mark, perhaps because its remedy is in place."""


class Target(NamedTuple):
    row: Change
    """The first row at or under the path."""
    steps: Steps


def why_whole(row: Change) -> str | None:
    """Why a row's path is wider than what differs."""
    difference = row.difference
    if difference and difference.stop_reason:
        return f"{row.path} {_WIDER[difference.stop_reason]}"
    if (
        difference
        and isinstance(difference.live, str)
        and ("\n" in difference.live.strip() or difference.live[:1] in ("{", "["))
    ):
        return f"{row.path} is one string, and ignore_changes cannot name a part of a string"
    return None


def nearest(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_lower, 1, 0.5)
    return f"Did you mean {by_lower[close[0]]}?" if close else "`tfsift check` lists every address and path."


def rows_at(remedy_context: RemedyContext, address: str) -> list[Change]:
    if rows := remedy_context.by_address.get(address) or remedy_context.by_block.get(address):
        return rows
    if address in remedy_context.plan.by_address:
        raise NoSuchRowError(f"The plan does not change {address}.", "Mark a row that `tfsift check` lists.")
    raise NoSuchRowError(f"The plan has no change at {address}.", nearest(address, remedy_context.by_address))


def ignorable(remedy_context: RemedyContext, mark: Mark) -> Target:
    rows = rows_at(remedy_context, mark.address)
    paths, pathless = remedy_context.context.once(
        ("paths", remedy_context, mark.address), lambda: (by_path(rows), [row for row in rows if not row.difference])
    )
    with_path = paths.get((), [])
    wholes = [row for row in pathless if row.destroys or not with_path or mark.path is None]
    if wholes and (len(wholes) == len(rows) or mark.address in remedy_context.by_address):
        what, instead = _WHOLE_RESOURCE.get(wholes[0].action, (f"this {wholes[0].action}", "Apply it."))
        raise OtherRemedyError(
            f"ignore_changes has no effect on {what}.",
            wholes[0].advice or instead,
            Remedy.MOVE,
            Remedy.SWITCH,
            Remedy.ACCEPT,
        )
    wanted = parse_path(mark.path or "")
    row = next(iter(paths.get(wanted, ())), None)
    if row is None:
        raise _no_such_path(mark, wanted, with_path)
    _check_effect(remedy_context, row)
    return Target(row, row.steps[: len(wanted)])


def _no_such_path(mark: Mark, wanted: Steps, rows: list[Change]) -> NoSuchRowError:
    if wider := next((row for row in rows if starts_with(wanted, row.steps)), None):
        why = why_whole(wider) or f"{wider.path} has no parts that ignore_changes can name"
        whole = replace(mark, path=wider.path)
        split = Mark(Remedy.SPLIT, mark.address, wider.path, root=mark.root)
        return NoSuchRowError(f"{mark.path} cannot be ignored: {why}.", BY_HAND, whole, split)
    if format_path(wanted) in rows[0].folded:
        instead = f"Mark the row that causes it: {listed([str(row.path) for row in rows])}."
        return NoSuchRowError(f"{mark.path} only follows from another change, so ignoring it does nothing.", instead)
    return NoSuchRowError(
        f"The plan has no change at {mark.address} {mark.path}.", nearest(mark.path or "", [str(r.path) for r in rows])
    )


def _check_effect(remedy_context: RemedyContext, row: Change) -> None:
    assert row.resource and row.difference
    traits = remedy_context.context.knowledge(row.resource.type).traits(row.difference.attribute)
    has_own_list = own_ignore_for(row.resource.type, str(row.steps[0]))
    if COMPUTED_ONLY in traits.flags and not (traits.derived_from or has_own_list):
        raise OtherRemedyError(
            f"Only the provider sets {row.path}, so ignore_changes has no effect on it.",
            row.advice or "Apply it.",
            Remedy.ACCEPT,
        )
    if row.first_cause is Cause.SENSITIVITY:
        raise RefusedError("No value changes, so there is nothing to ignore.", row.advice or "")
    if row.difference.key is not None and remedy_context.context.secrets.found_in(row.difference.key):
        raise RefusedError(
            "The key holds a secret, which would end up in the source.", "Remove the key where it was set."
        )


def is_in_place(remedy_context: RemedyContext, mark: Mark) -> bool:
    """Whether the source already ignores what a mark asks for."""
    declared = remedy_context.context.declared(mark.address)
    if declared is None or not mark.path or mark.remedy not in (Remedy.IGNORE_HERE, Remedy.IGNORE_GLOBALLY):
        return False
    steps = parse_path(mark.path)
    setting = remedy_context.context.knowledge(declared.type).traits(dotted(steps)).provider_ignore
    key = steps[-1]
    is_hidden = (
        setting is not None
        and isinstance(key, Key)
        and remedy_context.context.hidden_keys(mark.address, setting).hides(key)
    )
    return is_hidden or bool(remedy_context.context.from_source(lambda: declared.declaration.already_ignores(steps)))


def is_open_to_ignore(row: Change) -> bool:
    """A real change can be ignored on request, but it is not offered."""
    return row.difference is not None and row.verdict is not Verdict.REAL and row.first_cause is not Cause.SENSITIVITY
