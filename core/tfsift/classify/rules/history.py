"""Weighs a rule's finding against the repository's history, which outranks it."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.edit import what_changes
from tfsift.classify.value_history import HistoryResult, ValueHistory


def weigh_history(rule_input: RuleInput, finding: Finding) -> Finding:
    # Where the configuration has the state's value, the plan itself shows that there is no edit.
    is_only_drift = rule_input.drifted and not (rule_input.edited or rule_input.unknown)
    if (is_only_drift and finding.verdict is not Verdict.REAL) or finding.cause.policy.is_an_edit:
        return finding
    history = rule_input.history
    match history.result:
        case HistoryResult.EDITED:
            return _edited(rule_input, finding, history)
        case HistoryResult.CHANGED:
            return _changed(finding, history)
        case HistoryResult.ON_OTHER_BRANCH:
            finding = finding.with_reason(
                f"This branch does not edit it, but the state has what {history.summary} gives; apply would undo that."
            )
            advice = "If that branch is merged or applied, bring it into this one first."
            return finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=advice)
        case HistoryResult.NO_EVIDENCE if finding.verdict is Verdict.REAL:
            return finding.with_note(f"That it is an edit is assumed, as {history.summary}.")._replace(is_assumed=True)
        case HistoryResult.NO_EVIDENCE:
            return finding
    return _unedited(rule_input, finding, history)


def _edited(rule_input: RuleInput, finding: Finding, history: ValueHistory) -> Finding:
    describes_the_edit = finding.hidden or (finding.verdict is Verdict.REAL and rule_input.key is not None)
    reason = finding.reason if describes_the_edit else what_changes(rule_input, history.old)
    edit = Finding(
        Verdict.REAL, Cause.EDIT, reason, follows=finding.follows, hidden=finding.hidden, commit=history.commit
    )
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
        return Finding(Verdict.UNSURE, Cause.MOVING_DATA, f"{source}, but it takes in {history.follows}.")
    if is_upgraded:
        why = f"{source}, but the lock file takes the provider {history.follows}."
        return Finding(Verdict.UNSURE, Cause.PROVIDER_UPGRADE, why, commit=history.commit)
    finding = Finding(Verdict.UNSURE, Cause.UNTOUCHED, f"{source}, so the API or the provider gives another value.")
    return finding.with_note(f"The provider last went {history.follows}.") if history.follows else finding
