"""The rows that pass only because a branch edits `.tfsift.toml`, so that a branch cannot excuse its own changes."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple, Protocol

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.configuration.settings import FILE_NAME, Settings
from tfsift.dangers.danger import Danger, Harm
from tfsift.providers.team import TeamCatalog

_DECIDING = (*(name for name in TeamCatalog.__struct_fields__ if name != "recipe"), "accept")
_STRICTEST_FIRST = list(Verdict)


class Judged(Protocol):
    """The part of a review that this module reads."""

    changes: tuple[Change, ...]
    context: Context
    settings: Settings

    @property
    def unplanned(self) -> tuple[Change, ...]: ...

    def accepted(self, change: Change) -> str | None: ...


class SettingsDangers(NamedTuple):
    of_rows: Mapping[Change, Danger] = MappingProxyType({})
    dropped_roots: tuple[str, ...] = ()
    """The roots that `--all` takes on the base and no longer takes."""
    is_unknown: bool = False
    """The base is a plan with no source, and the settings have entries that can let a row pass."""


def can_judge_differently(settings: Settings, other: Settings) -> bool:
    return any(getattr(settings, name) != getattr(other, name) for name in _DECIDING)


def dropped_root_text(root: str) -> str:
    return f"This branch's {FILE_NAME} leaves the root {root} out of the review."


def rows_let_pass(review: Judged, without: Judged) -> dict[Change, Danger]:
    """`without` is the same plan and source under the base's settings."""
    return dict(_rows_let_pass(review, without))


def _rows_let_pass(review: Judged, without: Judged) -> Iterator[tuple[Change, Danger]]:
    for rows, earlier_rows in ((review.changes, without.changes), (review.unplanned, without.unplanned)):
        earlier = {row.key: row for row in earlier_rows}
        for row in rows:
            old = earlier.get(row.key)
            if old is None or old.verdict is Verdict.NOISE or without.accepted(old) is not None:
                continue
            if review.accepted(row) is not None:
                yield row, _danger(review, "adds an accept to", old)
            elif _STRICTEST_FIRST.index(row.verdict) > _STRICTEST_FIRST.index(old.verdict):
                yield row, _danger(review, _edit_behind(review.context, row, old), old)


def _edit_behind(context: Context, row: Change, old: Change) -> str:
    if not (row.resource and row.difference):
        return "edits"
    if old.guard and not row.guard:
        return "takes a guard out of"
    key = row.keys[0] if row.keys else row.difference.key
    traits = context.knowledge(row.resource.type).traits(row.difference.attribute, key)
    controller = context.controlled_by.get((row.address, row.steps))
    if row.first_cause is Cause.FOREIGN_ENTRY and traits.owner:
        return f'adds the owner "{traits.owner.name}" to'
    if row.first_cause is Cause.CONTROLLER and controller:
        return f'adds the controller "{controller.owner}" to'
    if row.first_cause is Cause.EQUIVALENT and traits.team_spellings:
        return "adds a spelling to"
    return "adds a known issue to" if row.first_cause is Cause.KNOWN_ISSUE else "edits"


def _danger(review: Judged, edit: str, old: Change) -> Danger:
    text = f"passes only because this branch {edit} {FILE_NAME}; without that, it is {old.verdict}"
    short = f"let through by {FILE_NAME}"
    return Danger(Harm.CHECK_WEAKENED, "settings", review.context.secrets.scrub(text), short, f"L{short[1:]}")
