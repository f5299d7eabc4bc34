"""Weighs a rule's finding against the repository's history, which outranks it."""

from itertools import islice

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.drift import AREAS, changed_outside
from tfsift.classify.rules.edit import what_changes
from tfsift.classify.value_history import HistoryResult, ValueHistory
from tfsift.plan.differences import Difference
from tfsift.values.documents import edits, read_pair
from tfsift.values.equality import is_blank

_MOST_EDITS = 200


def weigh_history(rule_input: RuleInput, finding: Finding) -> Finding:
    # Where the configuration has the state's value, the plan itself shows that there is no edit.
    is_only_drift = rule_input.drifted and not (rule_input.edited or rule_input.unknown)
    if finding.cause.policy.is_an_edit:
        return finding
    if is_only_drift and finding.verdict is not Verdict.REAL:
        return _since_earlier_drift(rule_input, finding) if rule_input.difference.absorbed else finding
    history = rule_input.read_history(is_real=finding.verdict is Verdict.REAL)
    match history.result:
        case HistoryResult.EDITED:
            return _edited(rule_input, finding, history)
        case HistoryResult.CHANGED:
            return _changed(finding, history)
        case HistoryResult.ON_OTHER_BRANCH:
            finding = finding.with_reason(
                f"This branch does not edit it, but the state has what {history.summary} gives; apply would undo that."
            )
            advice = "If that commit is merged or applied, bring it into this branch first."
            return finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=advice)
        case HistoryResult.NO_EVIDENCE if finding.verdict is Verdict.REAL:
            return finding.with_note(f"tfsift assumes an edit, because {history.summary}.")._replace(is_assumed=True)
        case HistoryResult.NO_EVIDENCE:
            return _cut_short(finding, history) if history.is_cut_short else finding
    return _unedited(rule_input, finding, history)


def _since_earlier_drift(rule_input: RuleInput, finding: Finding) -> Finding:
    """After the plan that saw the drift, someone may have written the value into the source and taken it out again."""
    if finding.verdict is not Verdict.NOISE:
        return finding
    history = rule_input.history
    if history.result in (HistoryResult.EDITED, HistoryResult.ON_OTHER_BRANCH):
        finding = finding.with_note(f"But the source has had this value too: {history.summary}.")
        return finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=None, commit=history.commit)
    return _cut_short(finding, history) if history.is_cut_short else finding


def _cut_short(finding: Finding, history: ValueHistory) -> Finding:
    """The part that was not read may hold an edit, which would outrank any rule for noise."""
    if finding.verdict is Verdict.NOISE:
        finding = finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=None)
    return finding.with_note(f"Git history was not used: {history.summary}.")._replace(rests_on_history=True)


def _edited(rule_input: RuleInput, finding: Finding, history: ValueHistory) -> Finding:
    describes_the_edit = finding.hidden or (finding.verdict is Verdict.REAL and rule_input.key is not None)
    reason = finding.reason if describes_the_edit else what_changes(rule_input, history.old)
    edit = Finding(
        Verdict.REAL, Cause.EDIT, reason, follows=finding.follows, hidden=finding.hidden, commit=history.commit
    )
    if finding.verdict is Verdict.REAL:
        edit = edit._replace(advice=finding.advice)
    return edit.with_note(f"Edited at {history.summary}.")._replace(edit=history.edit)


def _changed(finding: Finding, history: ValueHistory) -> Finding:
    finding = finding._replace(commit=history.commit, edit=history.edit)
    if finding.verdict is Verdict.REAL:
        return finding.with_note(f"Its source last changed at {history.summary}.")
    if finding.verdict is Verdict.NOISE:
        finding = finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=None)
    return finding.with_note(f"But its source changed at {history.summary}, which may not be applied yet.")


def _unedited(rule_input: RuleInput, finding: Finding, history: ValueHistory) -> Finding:
    source = f"The source is {history.summary}"
    is_upgraded = history.result is HistoryResult.UPGRADED
    if finding.verdict is not Verdict.REAL and (rule_input.unknown or not is_upgraded):
        return finding if finding.cites_history else finding.with_note(f"{source}.")
    if history.result is HistoryResult.FOLLOWS:
        return Finding(Verdict.UNSURE, Cause.MOVING_DATA, f"{source}, but it depends on {history.follows}.")
    if is_upgraded:
        why = f"{source}, but the lock file changes the provider {history.follows}."
        return Finding(Verdict.UNSURE, Cause.PROVIDER_UPGRADE, why, commit=history.commit)
    finding = _not_from_the_source(rule_input, source)
    return finding.with_note(f"The provider's version last changed {history.follows}.") if history.follows else finding


def _not_from_the_source(rule_input: RuleInput, source: str) -> Finding:
    """Nobody edited the value. Only what may be another spelling is put down to the API."""
    if rule_input.drifted:
        return changed_outside(rule_input).with_note(f"{source}.")
    why = f"{source}, and the two values differ in meaning, so it may have been changed outside Terraform."
    if area := rule_input.guard:
        why = f"{source}, so it was changed outside Terraform or by the API, and it concerns {AREAS[area]}."
        return Finding(Verdict.UNSURE, Cause.GUARDED_DRIFT, why)
    if _flips_or_gains(rule_input.difference):
        return Finding(Verdict.UNSURE, Cause.DRIFT, why, "Find out who changed it before you apply.")
    return Finding(Verdict.UNSURE, Cause.UNTOUCHED, f"{source}, so the API or the provider gives another value.")


def _flips_or_gains(difference: Difference) -> bool:
    """Whether the live value has a boolean the other way, or a member that the configuration lacks."""
    live, config = difference.live, difference.config
    if difference.key is not None and config is None:
        return True
    if pair := read_pair(live, config):
        live, config = pair[0].content, pair[1].content
    elif isinstance(live, list) and config is None:
        config = []
    for steps, found, wanted in islice(edits(live, config), _MOST_EDITS):
        if isinstance(found, bool) and isinstance(wanted, bool):
            return True
        if not steps and (found is True or {str(found), str(wanted)} == {"true", "false"}):
            return True
        is_member = bool(steps) and isinstance(steps[-1], int)
        if is_member and wanted is None and not is_blank(found):
            return True
    return False
