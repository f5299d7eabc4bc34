"""The stages that weigh a row against the rows that it follows from."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tfsift.classify.cascades import Cascades
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import INTRODUCED, Change, Finding
from tfsift.classify.context import Context
from tfsift.configuration.comparison import matches_stored
from tfsift.plan.format import decode_value
from tfsift.providers.attribute_names import attribute_names
from tfsift.providers.catalog import matches
from tfsift.values.equality import same

_WHY = {
    Verdict.REAL: "It follows from a real change.",
    Verdict.NOISE: "It follows only from noise, and hides no edit.",
}


class PlanRows:
    """The rows of one plan, with what the stages ask about all of them."""

    def __init__(self, context: Context, rows: Sequence[Change]) -> None:
        self._context, self._rows, self.cascades = context, rows, Cascades(rows)

    @cached_property
    def causes(self) -> dict[Change, Change]:
        return self.cascades.causes()

    @cached_property
    def resized_lists(self) -> dict[str, Change]:
        """A create or a destroy of each counted block, by its address without the index."""
        rows = (row for row in self._rows if row.cause in (Cause.NEW, Cause.REMOVED) and row.address.endswith("]"))
        return {without_key(row.address): row for row in rows}

    @cached_property
    def following_only_noise(self) -> set[Change]:
        # What replaces an object gives it a new ID, which is a change for all that follows.
        noise = (row for row in self._rows if row.verdict is Verdict.NOISE and not (row.follows or row.destroys))
        return set(self.cascades.stopped_with(noise, self._keeps_its_value))

    def _keeps_its_value(self, row: Change) -> bool:
        """Whether the row is seen to have no change of its own, be it an edit, drift or a new answer of an API."""
        if not row.only_follows or row.action == "replace" or row.since_base == INTRODUCED:
            return False
        if row.hidden or row.may_hide_edit or row.rests_on_history or row.edit or row.commit:
            return False
        if row.resource is None:
            return self._is_same_output(row)
        if not self._context.declared(row.address):
            return False
        if row.difference is None:
            return row.action == "read" and matches(attribute_names().offline_data_sources, row.resource.type)
        reasons = (reason for upstream in row.follows for reason in self.cascades.reasons(upstream))
        if row.guard and any(reason.action != "read" for reason in reasons):
            return False
        return same(row.difference.state, row.difference.live)

    def _is_same_output(self, row: Change) -> bool:
        output = (self._context.plan.document.output_changes or {})[row.address.removeprefix("output.")]
        value = self._context.value_without_replacements(row.address, ())
        return value is not None and matches_stored(value, decode_value(output.before))


class RowInPlan(NamedTuple):
    row: Change
    plan: PlanRows


def without_key(address: str) -> str:
    return address.rpartition("[")[0]


def depends_on_others(row: Change) -> bool:
    """Whether any stage below can change the row."""
    return bool(row.follows) or row.action == "read" or row.cause is Cause.SHIFTED_INDEX


def weigh_edit_in_read(evidence: RowInPlan, finding: Finding) -> Finding:
    """A data source that is read at apply holds the edit that shows in a value made from it."""
    row, plan = evidence
    if row.action != "read":
        return finding
    edited = [follower for follower in plan.cascades.followers.get(row.address, ()) if follower.hidden]
    if not edited:
        return finding
    finding = finding.with_note(f"It contains the edit of {edited[-1].address}.")
    return finding._replace(
        verdict=Verdict.REAL, cause=Cause.EDIT, advice=None, commit=edited[-1].commit, edit=edited[-1].edit
    )


def weigh_shift(evidence: RowInPlan, finding: Finding) -> Finding:
    """A list that shifts because it gains or loses an item is as real as that item's create or destroy."""
    row, plan = evidence
    resizing = plan.resized_lists.get(without_key(row.address)) if row.cause is Cause.SHIFTED_INDEX else None
    return finding._replace(verdict=Verdict.REAL, commit=resizing.commit, edit=resizing.edit) if resizing else finding


def name_start(evidence: RowInPlan, finding: Finding) -> Finding:
    """Names the change that starts the row's cascade."""
    row, plan = evidence
    if not row.follows:
        return finding
    finding = finding._replace(caused_by=plan.cascades.start_of(row.follows[0]).address)
    cause = plan.causes.get(row)
    if finding.cause is not Cause.CASCADE or row.resource is None or not cause or cause.verdict is not Verdict.REAL:
        return finding
    starts = (plan.cascades.reasons(plan.cascades.start_of(upstream)) for upstream in row.follows)
    if all(any(reason.verdict is Verdict.REAL for reason in reasons) for reasons in starts):
        return finding
    # An ignore that is meant for the others would stop the edit too.
    return finding.with_note(f"It also depends on the edit of {cause.address}.")._replace(
        mentions=(*finding.mentions, cause.address), may_hide_edit=True
    )


def weigh_what_it_follows(evidence: RowInPlan, finding: Finding) -> Finding:
    """What follows from a real change is real. What follows only from noise is noise, if it keeps its value."""
    row, plan = evidence
    if not row.only_follows:
        return finding
    cause = plan.causes.get(row)
    if cause and cause.verdict is Verdict.REAL:
        verdict = Verdict.REAL
    else:
        verdict = Verdict.NOISE if row in plan.following_only_noise else Verdict.UNSURE
    if verdict is finding.verdict:
        return finding
    notes = tuple(note for note in finding.notes if note != _WHY.get(finding.verdict))
    if verdict is Verdict.UNSURE:
        return finding._replace(verdict=verdict, notes=notes)
    return finding._replace(verdict=verdict, notes=(*notes, _WHY[verdict]), advice=None)
