"""Provider bugs, common mistakes and native switches from the catalog."""

import json
import re
from collections.abc import Iterator

from msgspec import UNSET

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.context import Context
from tfsift.classify.rule_input import RuleInput
from tfsift.plan.differences import SET, Difference
from tfsift.plan.format import ResourceChange
from tfsift.providers.catalog import KnownIssue, matches, provider_of
from tfsift.providers.versions import is_older
from tfsift.values.documents import DocumentChange, edits, read_pair
from tfsift.values.equality import is_empty, same
from tfsift.values.members import members_apart


def locked_version(context: Context, resource: ResourceChange) -> str | None:
    """The plan's name for the provider tells `google-beta` from `google`."""
    name = (resource.provider_name or provider_of(resource.type)).rpartition("/")[2]
    return context.configuration.locked.get(name)


def _edits(difference: Difference) -> Iterator[DocumentChange]:
    live, config = difference.live, difference.config
    if pair := read_pair(live, config):
        live, config = pair[0].content, pair[1].content
    elif difference.stop_reason == SET:
        live, config = members_apart(live, config)
    return (edit for edit in edits(live, config) if not (is_empty(edit.old) and is_empty(edit.new)))


def _explains(issue: KnownIssue, edit: DocumentChange, name: str) -> bool:
    steps, old, new = edit
    if issue.only == "case":
        return isinstance(old, str) and isinstance(new, str) and old.lower() == new.lower()
    field = next((step for step in reversed(steps) if isinstance(step, str)), name)
    return matches(issue.only_fields, field) and not (issue.only_dropped and new is not None)


def _has_added_items(difference: Difference) -> bool:
    """The API pads the items that were configured as well, so nothing but padding may differ in them."""
    found = list(_edits(difference))
    return all(edit.new is None for edit in found) and any(
        edit.steps and isinstance(edit.steps[-1], int) for edit in found
    )


def _has_other_fields(difference: Difference) -> bool:
    pair = read_pair(difference.live, difference.config)
    live, config = (document.content for document in pair) if pair else (None, None)
    if not (isinstance(live, dict) and isinstance(config, dict) and live.keys() - config.keys()):
        return False
    return all(same(live[name], config[name]) for name in live.keys() & config.keys())


def describes(issue: KnownIssue, context: Context, address: str, difference: Difference) -> bool:
    """Whether a difference looks as the issue says, whatever its history."""
    if issue.when == "vanished" and not (
        difference.forces_replacement and not context.is_configured(address, difference.steps)
    ):
        return False
    if any(
        wanted is not UNSET and not same(wanted, found) and not (is_empty(wanted) and is_empty(found))
        for wanted, found in ((issue.live, difference.live), (issue.config, difference.config))
    ):
        return False
    if issue.only_unset and context.is_configured(address, difference.steps) is not False:
        return False
    if issue.config_matches and not re.search(issue.config_matches, json.dumps(difference.config, default=str)):
        return False
    if issue.only == "added-items":
        return _has_added_items(difference)
    if issue.only == "other-fields":
        return _has_other_fields(difference)
    name = difference.attribute.rpartition(".")[2]
    return not (issue.only or issue.only_fields) or all(_explains(issue, edit, name) for edit in _edits(difference))


def _fits(rule_input: RuleInput, issue: KnownIssue) -> bool:
    if issue.when == "drift" and (not rule_input.drifted or rule_input.edited):
        return False
    locked = issue.fixed_in and locked_version(rule_input.context, rule_input.diff.resource)
    if issue.fixed_in and locked and not is_older(locked, issue.fixed_in):
        return False
    return describes(issue, rule_input.context, rule_input.address, rule_input.difference)


def _advice(rule_input: RuleInput, issue: KnownIssue) -> str:
    if not issue.fixed_in:
        return issue.advice
    locked = locked_version(rule_input.context, rule_input.diff.resource)
    have = f"; you have {locked}" if locked else ""
    return f"{issue.advice} Or upgrade the provider: this is fixed in {issue.fixed_in}{have}."


def _only_advises(rule_input: RuleInput, issue: KnownIssue) -> bool:
    """A team's own issue does not change the verdict or the cause of a guarded value."""
    return issue.when == "advice" or (issue in rule_input.knowledge.team.known_issue and bool(rule_input.guard))


def known_issue(rule_input: RuleInput) -> Finding | None:
    for issue in rule_input.traits.issues:
        if not _only_advises(rule_input, issue) and _fits(rule_input, issue):
            return Finding(Verdict.UNSURE, Cause.KNOWN_ISSUE, issue.summary, _advice(rule_input, issue), issue.link)
    return None


def add_catalog_advice(rule_input: RuleInput, finding: Finding) -> Finding:
    if not finding.cause.policy.takes_catalog_advice:
        return finding
    for issue in rule_input.traits.issues:
        if _only_advises(rule_input, issue) and _fits(rule_input, issue):
            return finding._replace(advice=f"{issue.summary} {_advice(rule_input, issue)}", link=issue.link)
    return finding
