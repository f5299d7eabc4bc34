"""Provider bugs, common mistakes and native switches from the catalog."""

import json
import re

from msgspec import UNSET

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.documents import edits, read_pair
from tfsift.classify.subject import Subject
from tfsift.plan.diff import SET
from tfsift.plan.values import is_empty, members_apart, same
from tfsift.providers.catalog import KnownIssue, matches


def _only_fields_differ(subject: Subject, issue: KnownIssue) -> bool:
    live, config = subject.difference.live, subject.difference.config
    if pair := read_pair(live, config):
        live, config = pair[0].content, pair[1].content
    elif subject.difference.cut == SET:
        live, config = members_apart(live, config)
    for steps, old, new in edits(live, config):
        if is_empty(old) and is_empty(new):
            continue
        field = next((step for step in reversed((subject.name, *steps)) if isinstance(step, str)), "")
        if not matches(issue.only_fields, field) or (issue.only_dropped and new is not None):
            return False
    return True


def _fits(subject: Subject, issue: KnownIssue) -> bool:
    difference = subject.difference
    if issue.when == "drift" and (subject.edited or not subject.drifted):
        return False
    if issue.when == "vanished" and not (
        difference.forces_replacement and not subject.context.is_configured(subject.address, difference.steps)
    ):
        return False
    if any(
        wanted is not UNSET and not same(wanted, found) and not (is_empty(wanted) and is_empty(found))
        for wanted, found in ((issue.live, difference.live), (issue.config, difference.config))
    ):
        return False
    if issue.config_matches and not re.search(issue.config_matches, json.dumps(difference.config, default=str)):
        return False
    return not issue.only_fields or _only_fields_differ(subject, issue)


def known_issue(subject: Subject) -> Finding | None:
    for issue in subject.traits.issues:
        if issue.when != "advice" and _fits(subject, issue):
            return Finding(Verdict.UNSURE, Cause.KNOWN_ISSUE, issue.summary, issue.advice, issue.link)
    return None


def with_advice(subject: Subject, finding: Finding) -> Finding:
    if not finding.cause.policy.takes_catalog_advice:
        return finding
    issue = next((issue for issue in subject.traits.issues if issue.when == "advice" and _fits(subject, issue)), None)
    return finding._replace(advice=f"{issue.summary} {issue.advice}", link=issue.link) if issue else finding
