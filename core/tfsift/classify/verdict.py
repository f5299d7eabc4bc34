"""The stages that give a row its verdict, in order. No other module makes a `Change` or a changed copy of one.

The first rule that fits gives a `Finding`. Each stage then weighs it against one more kind of evidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from tfsift.classify import followers, previous_plan, writers
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import INTRODUCED, STANDING, Change, Finding
from tfsift.classify.context import Context
from tfsift.classify.followers import PlanRows, RowInPlan
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules import first_finding, hidden_edits, history, known_issue, removed_ignore
from tfsift.plan.differences import Difference
from tfsift.plan.format import ResourceChange
from tfsift.values.equality import same
from tfsift.values.paths import format_path
from tfsift.words import listed

_Evidence = TypeVar("_Evidence")


@dataclass(frozen=True)
class Stage(Generic[_Evidence]):
    weigh: Callable[[_Evidence, Finding], Finding]
    may_call_noise: bool = False
    """Whether it may turn a real or unsure finding into noise. Otherwise only the first rule gives noise."""

    def __call__(self, evidence: _Evidence, finding: Finding) -> Finding:
        weighed = self.weigh(evidence, finding)
        if weighed.verdict is Verdict.NOISE and finding.verdict is not Verdict.NOISE and not self.may_call_noise:
            raise AssertionError(f"{self.weigh.__name__} turned a change that is {finding.verdict} into noise")
        return weighed


class BaseComparison(NamedTuple):
    """What the plan of the base says of one row of the branch."""

    row: Change
    is_introduced: bool
    is_comparable: bool = False
    """Both plans know the planned value, saw the same live value and used the same providers."""
    has_same_modules: bool = False
    """The base's plan shows the same sources and versions for the row's modules."""
    is_later_drift: bool = False
    """The key came after the base was planned, and the base removes the same key from other objects as noise."""


def _weigh_hidden_edits(rule_input: RuleInput, finding: Finding) -> Finding:
    return hidden_edits.weighed(rule_input, finding) if rule_input.unknown else finding


def _weigh_edits_of_vanished(attribute_rows: Sequence[Change], finding: Finding) -> Finding:
    edits = [row for row in attribute_rows if row.verdict is Verdict.REAL and row.difference]
    if not edits:
        return finding
    first, paths = edits[0], listed([row.path or "" for row in edits])
    return finding.with_note(f"It will also differ in {paths}.", *first.evidence)._replace(
        verdict=Verdict.REAL,
        cause=Cause.EDIT,
        commit=first.commit,
        edit=first.edit,
        is_assumed=first.is_assumed,
        hidden=tuple(edit for row in edits for edit in hidden_edits.edits_in(row)),
    )


def _weigh_base(comparison: BaseComparison, finding: Finding) -> Finding:
    row, difference = comparison.row, comparison.row.difference
    if not comparison.is_introduced:
        if row.edit and row.edit.is_upgrade and not comparison.has_same_modules:
            # The history cannot see past an upgrade, and so takes it for the edit. The base plans this without it.
            finding = finding.with_reason(finding.reason)._replace(commit=None, edit=None, mentions=finding.mentions)
        if finding.verdict is Verdict.REAL:
            return finding.with_note("The base plans the same, so it is not from this branch.")
        return finding
    is_consequence = row.follows or difference is None or same(difference.live, difference.config)
    if is_consequence or finding.verdict is Verdict.REAL:
        return finding
    policy, is_noise = row.first_cause.policy, finding.verdict is Verdict.NOISE
    if comparison.is_comparable and not policy.moves and (is_noise or not policy.better_fixed):
        finding = finding.with_reason("The base does not plan this value, so this branch causes it.")
        return finding._replace(verdict=Verdict.REAL, cause=Cause.EDIT, advice=None)
    if is_noise and not comparison.is_later_drift:
        finding = finding.with_note("But the base's plan does not have this change.")
        return finding._replace(verdict=Verdict.UNSURE, cause=Cause.UNLIKE_BASE, advice=Cause.UNLIKE_BASE.policy.advice)
    return finding


# 1. Evidence about the value itself.
VALUE_STAGES: tuple[Stage[RuleInput], ...] = (
    Stage(_weigh_hidden_edits),
    Stage(history.weigh_history),
    Stage(removed_ignore.weigh_removed_ignore),
    Stage(known_issue.add_catalog_advice),
)
EARLIER_DRIFT = Stage(previous_plan.note_earlier_drift)
AUDIT_LOG = Stage(writers.weigh_writer)
# 2. The other rows of the plan.
EDITS_OF_VANISHED = Stage(_weigh_edits_of_vanished)
PLAN_STAGES: tuple[Stage[RowInPlan], ...] = (
    Stage(followers.weigh_edit_in_read),
    Stage(followers.weigh_shift),
    Stage(followers.name_start),
)
# It runs again after each later stage, which may change the verdict of what a row follows from.
WHAT_IT_FOLLOWS = Stage(followers.weigh_what_it_follows, may_call_noise=True)
# 3. Other plans. These stages leave `first_cause` as it is.
PREVIOUS_PLAN = Stage(previous_plan.weigh_return_after_apply)
BASE = Stage(_weigh_base)


def finding_for(rule_input: RuleInput) -> Finding:
    finding = first_finding(rule_input)
    for stage in VALUE_STAGES:
        finding = stage(rule_input, finding)
    return finding


def new_row(
    context: Context,
    address: str,
    action: str,
    finding: Finding,
    resource: ResourceChange | None = None,
    difference: Difference | None = None,
    guard: str | None = None,
    folded: tuple[str, ...] = (),
) -> Change:
    logged = context.authorships.rows.get((address, difference.steps if difference else ()))
    if difference is None and finding.cause not in (Cause.VANISHED, Cause.REFRESHED):
        logged = None
    if logged:
        has_drifted = difference is None or not same(difference.state, difference.live)
        finding = AUDIT_LOG(writers.AuditEvidence(logged, action, has_drifted), finding)
    advice = finding.advice
    if action != "drift":  # a cause's own advice is about a change that apply would make
        advice = advice or finding.cause.policy.advice
    row = Change(
        address,
        action,
        format_path(difference.steps) if difference else None,
        finding.verdict,
        finding.cause,
        finding.evidence,
        resource=resource,
        difference=difference,
        guard=guard,
        folded=folded,
        root=context.root,
        changed_by=logged.changed_by if logged else None,
        last_touched_by=logged.last_touched_by if logged else None,
    )
    return _with_finding(row, finding._replace(advice=advice), finding.cause)


def value_row(rule_input: RuleInput, action: str, finding: Finding, folded: tuple[str, ...] = ()) -> Change:
    finding = EARLIER_DRIFT(rule_input, finding)
    resource, difference = rule_input.diff.resource, rule_input.difference
    return new_row(
        rule_input.context, resource.address, action, finding, resource, difference, rule_input.guard, folded
    )


def with_edits_of_vanished(row: Change, attribute_rows: Sequence[Change]) -> Change:
    """`attribute_rows` compare the object that is created again with the one in the state."""
    finding = EDITS_OF_VANISHED(attribute_rows, _finding_of(row))
    return _with_finding(row, finding, finding.cause)


def with_other_rows(context: Context, rows: list[Change]) -> list[Change]:
    for stage in PLAN_STAGES:
        rows = _weighed_together(stage, context, rows)
    if context.awaits_history:  # which may yet speak against any noise
        rows = [replace(row, verdict=Verdict.UNSURE) if row.verdict is Verdict.NOISE else row for row in rows]
    return with_followers_weighed(context, rows)


def with_followers_weighed(context: Context, rows: list[Change]) -> list[Change]:
    return _weighed_together(WHAT_IT_FOLLOWS, context, rows)


def _weighed_together(stage: Stage[RowInPlan], context: Context, rows: list[Change]) -> list[Change]:
    plan = PlanRows(context, rows)

    def weighed(row: Change) -> Change:
        before = _finding_of(row)
        after = stage(RowInPlan(row, plan), before)
        return row if after is before else _with_finding(row, after, after.cause)

    return [weighed(row) if followers.depends_on_others(row) else row for row in rows]


def with_return_after_apply(row: Change) -> Change:
    """For a row that the previous plan had too, with an apply in between."""
    return _with_finding(row, PREVIOUS_PLAN(row, _finding_of(row)), row.first_cause)


def with_base(comparison: BaseComparison) -> Change:
    row = replace(comparison.row, since_base=INTRODUCED if comparison.is_introduced else STANDING)
    return _with_finding(row, BASE(comparison, _finding_of(row)), row.first_cause)


def ended_row(context: Context, base_row: Change) -> Change:
    """A row of the base that the plan in `context` no longer has."""
    return replace(base_row, since_base=STANDING, root=context.root)


def _finding_of(row: Change) -> Finding:
    return Finding(
        row.verdict,
        row.cause,
        reason=row.evidence[0],
        notes=row.evidence[1:],
        advice=row.advice,
        link=row.link,
        follows=row.follows,
        keys=row.keys,
        hidden=row.hidden,
        may_hide_edit=row.may_hide_edit,
        rests_on_history=row.rests_on_history,
        commit=row.commit,
        edit=row.edit,
        caused_by=row.caused_by,
        mentions=row.mentions,
        is_assumed=row.is_assumed,
        is_no_longer_ignored=row.is_no_longer_ignored,
    )


def _with_finding(row: Change, finding: Finding, first_cause: Cause) -> Change:
    return replace(
        row,
        verdict=finding.verdict,
        cause=finding.cause,
        first_cause=first_cause,
        evidence=finding.evidence,
        advice=finding.advice,
        link=finding.link,
        follows=finding.follows,
        keys=finding.keys,
        hidden=finding.hidden,
        may_hide_edit=finding.may_hide_edit,
        rests_on_history=finding.rests_on_history,
        commit=finding.commit,
        edit=finding.edit,
        caused_by=finding.caused_by,
        mentions=finding.mentions,
        is_assumed=finding.is_assumed,
        is_no_longer_ignored=finding.is_no_longer_ignored,
    )
