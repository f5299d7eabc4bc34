"""Values that changed outside Terraform while the configuration stayed the same."""

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.controllers import proof_of
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.writers import is_witness
from tfsift.configuration.settings import FILE_NAME

AREAS = {
    "access": "who has access",
    "network": "network traffic",
    "exposure": "public exposure",
    "encryption": "encryption or hardening",
    "audit": "audit or recovery",
    "code": "the code that runs or who logs in",
    "secret": "a secret",
}


def controller(rule_input: RuleInput) -> Finding | None:
    entries, difference = rule_input.traits.controllers, rule_input.difference
    if not entries or not rule_input.drifted or rule_input.edited or rule_input.guard:
        return None
    if difference.state is None and difference.config == 0:  # asking for none is an edit
        return None
    for entry in entries:
        if is_witness(rule_input.authorship, entry.principals):
            rule_input.context.controlled_by[rule_input.address, difference.steps] = entry
            why = f"Changed outside Terraform by {entry.owner}; apply would set it back."
            return Finding(Verdict.NOISE, Cause.CONTROLLER, why, has_logged_witness=True)
        if proof := proof_of(rule_input, entry):
            rule_input.context.controlled_by[rule_input.address, difference.steps] = entry
            if proof != rule_input.address:
                shown_by = f"which {proof} sets up"
            elif entry in rule_input.knowledge.team.controller:
                shown_by = f"as {FILE_NAME} says"
            else:
                shown_by = "which this resource switches on"
            why = f"Changed outside Terraform by {entry.owner}, {shown_by}; apply would set it back."
            return Finding(Verdict.NOISE, Cause.CONTROLLER, why)
    return None


def other(rule_input: RuleInput) -> Finding | None:
    return changed_outside(rule_input) if rule_input.drifted and not rule_input.edited else None


def changed_outside(rule_input: RuleInput) -> Finding:
    """For drift that no controller is seen to have made."""
    entry = rule_input.traits.controller
    if area := rule_input.guard:
        by = f", perhaps by {entry.owner}" if entry else ""
        why = f"Changed outside Terraform{by}, and it concerns {AREAS[area]}; apply would undo that."
        return _with_policy(rule_input, Finding(Verdict.UNSURE, Cause.GUARDED_DRIFT, why))
    by = ""
    if entry:
        by = f", perhaps by {entry.owner}, though nothing in the plan confirms that"
    return Finding(Verdict.UNSURE, Cause.DRIFT, f"Changed outside Terraform{by}; apply would undo that.")


def _with_policy(rule_input: RuleInput, finding: Finding) -> Finding:
    policy = rule_input.policy_naming_key()
    return finding.with_note(f"A policy or selector in {policy} names this key.") if policy else finding


def left_by_apply(rule_input: RuleInput, is_ignored: bool) -> Finding:
    """For drift that the plan does nothing about."""
    why = (
        f"Changed outside Terraform, and {'`ignore_changes` covers it' if is_ignored else 'apply leaves it as it is'}."
    )
    if area := rule_input.guard:
        finding = Finding(Verdict.UNSURE, Cause.GUARDED_DRIFT, why).with_note(f"It concerns {AREAS[area]}.")
        return _with_policy(rule_input, finding)
    if is_ignored:
        return Finding(Verdict.NOISE, Cause.IGNORED, why)
    return Finding(Verdict.UNSURE, Cause.DRIFT, why)
