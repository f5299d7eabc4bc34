"""Which rows the accepts in `.tfsift.toml` cover."""

import datetime
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from tfsift.classify.causes import Verdict
from tfsift.classify.change import Change
from tfsift.classify.context import Context
from tfsift.classify.hiders import hider_for, masks_of
from tfsift.configuration.settings import Acceptance
from tfsift.plan.model import live_values, planned_values
from tfsift.remedies.context import RemedyContext
from tfsift.secrets.hiding import HIDDEN
from tfsift.values.equality import UNKNOWN, is_empty, marked_at
from tfsift.values.members import members_apart
from tfsift.values.paths import value_at
from tfsift.words import fits_wildcards

_FINGERPRINT_LENGTH = 16


def is_acceptable(row: Change) -> bool:
    is_asked_for = (row.verdict is Verdict.REAL and not row.only_follows) or bool(row.hidden)
    return not is_asked_for and row.action != "delete" and row.first_cause.policy.acceptable


def fingerprints(context: Context, row: Change) -> tuple[str, ...]:
    """One for the live value, or one for each member that a list gains or loses. Their form must not change.

    There is none for a secret, which a fingerprint would let someone guess, or for a value that is new in every plan.
    """
    difference, resource = row.difference, row.resource
    if not (difference and resource) or difference.config is UNKNOWN or row.first_cause.policy.moves:
        return ()
    hide = hider_for(context, resource.type)
    masks = [marked_at(mask, difference.steps) for mask in masks_of(context, resource)]
    config, live = (
        hide(side, masks, difference.attribute, difference.key) for side in (difference.config, difference.live)
    )
    removed, added = members_apart(config, live)
    parts = [*(("-", member) for member in removed), *(("+", member) for member in added)] or [("=", live)]
    if all(value is HIDDEN for _, value in parts):
        return ()
    texts = (sign + json.dumps(_without_padding(value), sort_keys=True, default=str) for sign, value in parts)
    return tuple(sorted({hashlib.sha256(text.encode()).hexdigest()[:_FINGERPRINT_LENGTH] for text in texts}))


def _without_padding(value: Any) -> Any:
    """A new version of a provider adds empty fields."""
    if isinstance(value, dict):
        return {name: _without_padding(inner) for name, inner in value.items() if not is_empty(inner)}
    if isinstance(value, list):
        return list(map(_without_padding, value))
    return value.normalize() if isinstance(value, Decimal) else value


class Acceptances:
    def __init__(self, remedy_context: RemedyContext, entries: Sequence[Acceptance], today: datetime.date) -> None:
        self._remedy_context = remedy_context
        self.covering: dict[Change, Acceptance] = {}
        self._shortfalls: dict[Change, str] = {}
        if not entries:
            return
        rows: dict[str, list[Change]] = defaultdict(list)
        for row in filter(is_acceptable, (*remedy_context.changes, *remedy_context.unplanned)):
            rows[row.address].append(row)
        for entry in entries:
            if entry.expires is None or today <= entry.expires:
                for row in self._named_by(entry, rows):
                    if shortfall := self._shortfall(entry, row):
                        self._shortfalls[row] = shortfall
                    else:
                        self.covering[row] = entry

    @property
    def notices(self) -> list[str]:
        """Why an accept that names a row does not cover it."""
        return [
            f"The accept does not cover {' '.join(filter(None, (row.address, row.path)))}: {shortfall}"
            for row, shortfall in self._shortfalls.items()
            if row not in self.covering
        ]

    def _named_by(self, entry: Acceptance, rows: dict[str, list[Change]]) -> Iterator[Change]:
        """An address or a key that exists with a `*` in it, as DNS names do, means only itself."""
        addresses = [entry.address]
        if "*" in entry.address and entry.address not in self._remedy_context.plan.by_address:
            addresses = [address for address in rows if fits_wildcards(entry.address, address)]
        for row in (row for address in addresses for row in rows.get(address, ())):
            if (
                (entry.path == (row.path or "") or _fits_path(entry.path, row))
                and any(fits_wildcards(entry.cause, cause) for cause in (row.cause, row.first_cause))
                and (row.action != "replace" or entry.action == "replace")
            ):
                yield row

    def _shortfall(self, entry: Acceptance, row: Change) -> str | None:
        if unnamed := [danger for danger in self._remedy_context.dangers.of(row) if danger.name not in entry.dangers]:
            names = ", ".join(json.dumps(danger.name, ensure_ascii=False) for danger in unnamed)
            return f"it {unnamed[0].text}. If that is meant, accept it again, or add {names} to the accept's `dangers`."
        if entry.values:
            found = fingerprints(self._remedy_context.context, row)
            if not found or not set(found) <= set(entry.values):
                return "the value has changed since. If that is meant, accept it again."
        return None


def _fits_path(pattern: str, row: Change) -> bool:
    if not fits_wildcards(pattern, row.path or ""):
        return False
    if row.resource is None or not pattern.endswith('"]'):
        return True
    maps = (value_at(read(row.resource), row.steps[:-1]) for read in (live_values, planned_values))
    key = pattern.rpartition('["')[2].removesuffix('"]')
    return not any(isinstance(found, dict) and key in found for found in maps)
