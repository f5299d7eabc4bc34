"""Checks the ignores that a repository already has."""

import datetime
import os
from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path
from typing import NamedTuple

from tfsift.audit.findings import AuditFinding
from tfsift.audit.global_ignores import hidden_but_set, missed_rules
from tfsift.audit.unread import Unread, unread_parts
from tfsift.audit.useless_ignores import useless_entries
from tfsift.audit.waivers import unread_with_waiver, with_waiver
from tfsift.audit.wide_ignores import excessive_entries, hidden_drift
from tfsift.configuration.terragrunt.layout import UnitConfiguration
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.review.review import Review
from tfsift.roots.reviews import Reviews
from tfsift.roots.shared_blocks import file_of, signature
from tfsift.words import listed


class Audit(NamedTuple):
    findings: list[AuditFinding]
    unread: list[Unread]
    assumed_local: list[str]
    """Units that were read from their local `source`, though the environment may choose a remote one."""


def _audit_root(review: Review) -> list[AuditFinding]:
    remedy_context, rules = review.remedy_context, review.settings.rule
    configuration = remedy_context.configuration
    findings = [*missed_rules(remedy_context, rules), *hidden_but_set(remedy_context)]
    seen = set()
    for declared in configuration.everywhere():
        if declared.declaration.mentions("ignore_changes") and declared.declaration not in seen:
            seen.add(declared.declaration)
            if not declared.call.downloads:  # nobody here can fix a downloaded module's entries
                findings += [*useless_entries(remedy_context, declared), *excessive_entries(remedy_context, declared)]
            findings += hidden_drift(remedy_context, declared, rules)
    return [with_waiver(finding, review.settings.waive, datetime.date.today()) for finding in findings]


def audit(reviews: Reviews) -> Audit:
    """Source that cannot be read is listed, and the rest is audited."""
    by_root: dict[str, list[AuditFinding]] = {}
    unread, assumed_local = list[Unread](), list[str]()
    for name, review in reviews.by_root.items():
        configuration, parts = review.context.configuration, list[Unread]()
        try:
            parts += unread_parts(configuration)
            if not (parts or configuration.has_source):
                raise TfsiftError(f"{configuration.folder} has no .tf files to audit.", "Name the root module with -C.")
            by_root[name] = _audit_root(review)
        except TfsiftError as error:
            parts.append(Unread(f"{error.cause} {error.next_step}"))
        for part in parts:
            waived = unread_with_waiver(part, review.settings.waive, datetime.date.today())
            unread.append(waived._replace(root=name, why=review.scrub(waived.why)))
        if isinstance(configuration, UnitConfiguration) and configuration.is_source_assumed:
            assumed_local.append(name)
    return Audit(_placed(reviews, by_root), unread, assumed_local)


def _placed(reviews: Reviews, by_root: dict[str, list[AuditFinding]]) -> list[AuditFinding]:
    """A fix stands only where every root that uses its file asks for it: what one does not need, another may."""
    asking: dict[Hashable, set[str]] = defaultdict(set)
    for name, findings in by_root.items():
        for finding in findings:
            for intent in finding.fix:
                asking[signature(intent)].add(name)
    users, placed = reviews.builder.users, []
    for name, findings in by_root.items():
        folder = reviews.by_root[name].context.configuration.folder
        for finding in findings:
            silent = {
                user for edit in finding.fix for user in users.of(file_of(edit)) if user not in asking[signature(edit)]
            }
            if reviews.scope.this_root_only:
                silent &= by_root.keys()
            if unseen := sorted(silent - by_root.keys()):
                note = f"The fix also reaches {listed(unseen)}, so it needs --all or --this-root-only."
                finding = finding._replace(why=f"{finding.why} {note}")
            is_agreed = not silent
            file = Path(os.path.relpath(folder / finding.file, reviews.scope.folder)).as_posix()
            placed.append(finding._replace(root=name, file=file, fix=finding.fix if is_agreed else ()))
    return sorted(placed, key=lambda finding: (finding.file, finding.line, finding.root, finding.address, finding.kind))


def patch_for(reviews: Reviews, findings: list[AuditFinding]) -> Patch:
    offers = []
    for finding in findings:
        if finding.fix:
            mark = Mark(Remedy.IGNORE_HERE, finding.address, None, root=finding.root)
            offers.append(reviews.builder.joined(Offer(mark, finding.kind, (), intents=finding.fix)))
    return reviews.patch_of(offers)
