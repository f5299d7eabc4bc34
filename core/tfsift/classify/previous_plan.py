"""What earlier plans add to this one. Only salted fingerprints are kept, and nothing of a sensitive row."""

import hashlib
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.plan.model import Plan, live_values
from tfsift.values.paths import format_path

MOST_ROWS = 50_000
_encode = msgspec.json.Encoder(order="sorted").encode


class StateVersion(NamedTuple):
    lineage: str
    serial: int


class SeenRow(Struct, array_like=True, gc=False):
    values: str
    """Of the live and configured values."""
    drifted: bool
    absorbed_state: str
    """Of the resource as a mere refresh would store it; empty if a refresh would change nothing."""
    perpetual: bool = False


class PreviousPlan(Struct):
    format_version: int = 1
    salt: str = msgspec.field(default_factory=lambda: os.urandom(16).hex())
    lineage: str = ""
    serial: int | None = None
    rows: dict[str, SeenRow] = {}
    pending: list[str] = []
    """Creates and deletes that the configuration asked for. While one is still planned, no full apply has run."""

    def _fingerprint(self, *parts: Any) -> str:
        return hashlib.blake2s(_encode(parts), digest_size=9, key=self.salt.encode()[:32]).hexdigest()

    def _values(self, difference: Difference) -> str:
        return self._fingerprint(difference.live, difference.config)

    def knows_as_drift(self, address: str, difference: Difference) -> bool:
        if difference.state != difference.live or difference.sensitive:
            return False
        seen = self.rows.get(self._fingerprint(address, format_path(difference.steps)))
        return seen is not None and seen.drifted and seen.values == self._values(difference)

    def _before(self, entry: ResourceChange) -> str:
        """Of the stored state for a drift entry, and of the refreshed state for a planned change."""
        return self._fingerprint(msgspec.json.format(entry.change.before, indent=-1).decode(errors="replace"))

    def advance(
        self, plan: Plan, changes: Sequence[Change], version: StateVersion | None
    ) -> tuple["PreviousPlan", set[Change]]:
        """Returns what to store for the next plan, and the rows that an apply did not end."""
        pending = [self._fingerprint(row.key) for row in changes if row.first_cause.policy.ends_with_apply][:MOST_ROWS]
        lineage = self._fingerprint(version.lineage) if version else self.lineage
        applied = (
            version is not None
            and self.serial is not None
            and lineage == self.lineage
            and version.serial > self.serial
            and not set(pending) & set(self.pending)
        )
        rows, came_back = {}, set()
        for row in changes[:MOST_ROWS]:
            difference = row.difference
            if not (difference and row.resource) or difference.sensitive or row.guard == "secret" or row.follows:
                continue
            name, values = self._fingerprint(row.address, row.path), self._values(difference)
            earlier, drift = self.rows.get(name), plan.drift_of(row.resource)
            perpetual = (
                earlier is not None
                and earlier.values == values
                and (earlier.perpetual or (applied and earlier.absorbed_state != self._before(drift or row.resource)))
            )
            if perpetual:
                came_back.add(row)
            drifted = (
                (perpetual or row.verdict is not Verdict.REAL)
                and row.first_cause is not Cause.EDIT
                and difference.state != difference.live
                and not _was_a_default(row, drift)
            )
            absorbed = self._before(row.resource) if version and drift else ""
            rows[name] = SeenRow(values, drifted, absorbed, perpetual)
        if plan.is_partial:
            return self, came_back
        serial = version.serial if version else None
        return PreviousPlan(self.format_version, self.salt, lineage, serial, rows, pending), came_back


def _was_a_default(row: Change, drift: ResourceChange | None) -> bool:
    """An overwritten default tag looks like a key that was added, but the state has it in a map such as `tags_all`."""
    difference = row.difference
    if not (drift and difference) or difference.key is None or difference.state is not None:
        return False
    if row.first_cause not in (Cause.DRIFT, Cause.UNKNOWN_VALUE):
        return False
    return any(isinstance(value, dict) and difference.key in value for value in (live_values(drift) or {}).values())


def note_earlier_drift(rule_input: RuleInput, finding: Finding) -> Finding:
    return finding.with_note("An earlier plan saw it drift.") if rule_input.difference.absorbed else finding


def weigh_return_after_apply(row: Change, finding: Finding) -> Finding:
    """A change that an apply did not end is perpetual, unless a known issue explains it better."""
    if row.first_cause is Cause.KNOWN_ISSUE:
        return finding
    if finding.verdict is not Verdict.REAL:
        return finding.with_note("It came back after the last apply.")._replace(cause=Cause.PERPETUAL)
    finding = finding.with_reason("The same change was planned before the last apply, and it is back.")
    advice = "If that apply included it, the API does not keep this value: write what the API reports, or ignore it."
    return finding._replace(verdict=Verdict.UNSURE, cause=Cause.PERPETUAL, advice=advice)
