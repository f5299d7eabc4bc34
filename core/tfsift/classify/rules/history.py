"""Weighs a rule's finding against the repository's history, which outranks it."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.provenance import HistoryResult, Provenance
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.rules.edit import what_changes


def weighed(rule_input: RuleInput, finding: Finding) -> Finding:
    # Where the configuration has the state's value, the plan itself shows that there is no edit.
    is_only_drift = rule_input.drifted and not (rule_input.edited or rule_input.unknown)
    if (is_only_drift and finding.verdict is not Verdict.REAL) or finding.cause.policy.is_an_edit:
        return finding
    provenance = rule_input.provenance
    match provenance.story:
        case HistoryResult.EDITED:
            is_told = finding.hidden or (finding.verdict is Verdict.REAL and rule_input.key is not None)
            why = finding.why if is_told else what_changes(rule_input, provenance.old)
            found = Finding(Verdict.REAL, Cause.EDIT, f"{why} Edited at {provenance.said}.", follows=finding.follows)
            return found._replace(hidden=finding.hidden, commit=provenance.commit)
        case HistoryResult.CHANGED:
            return _changed(finding, provenance)
        case HistoryResult.ON_OTHER_BRANCH:
            why = (
                f"This branch does not edit it, but the state has what {provenance.said} gives; apply would undo that."
            )
            advice = "If that branch is merged or applied, bring it into this one first."
            return finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, why=why, advice=advice)
        case HistoryResult.NO_EVIDENCE if finding.verdict is Verdict.REAL:
            return finding._replace(why=f"{finding.why} That it is an edit is assumed, as {provenance.said}.")
        case HistoryResult.NO_EVIDENCE:
            return finding
    return _unedited(rule_input, finding, provenance)


def _changed(finding: Finding, provenance: Provenance) -> Finding:
    if finding.verdict is Verdict.REAL:
        why = f"{finding.why} Its source last changed at {provenance.said}."
        return finding._replace(why=why, commit=provenance.commit)
    why = f"{finding.why} But its source changed at {provenance.said}, which may not be applied yet."
    if finding.verdict is Verdict.NOISE:
        finding = finding._replace(verdict=Verdict.UNSURE, cause=Cause.POSSIBLE_EDIT, advice=None)
    return finding._replace(why=why, commit=provenance.commit)


def _unedited(rule_input: RuleInput, finding: Finding, provenance: Provenance) -> Finding:
    source = f"The source is {provenance.said}"
    if finding.verdict is not Verdict.REAL and not (
        provenance.story is HistoryResult.UPGRADED and not rule_input.unknown
    ):
        return finding if provenance.said in finding.why else finding._replace(why=f"{finding.why} {source}.")
    if provenance.story is HistoryResult.FOLLOWS:
        return Finding(Verdict.UNSURE, Cause.MOVING_DATA, f"{source}, but it takes in {provenance.follows}.")
    if provenance.story is HistoryResult.UPGRADED:
        why = f"{source}, but the lock file takes the provider {provenance.follows}."
        return Finding(Verdict.UNSURE, Cause.PROVIDER_UPGRADE, why, commit=provenance.commit)
    upgrade = f" The provider last went {provenance.follows}." if provenance.follows else ""
    return Finding(
        Verdict.UNSURE, Cause.UNTOUCHED, f"{source}, so the API or the provider gives another value.{upgrade}"
    )
