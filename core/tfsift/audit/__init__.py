"""Checks the ignores that a repository already has."""

from tfsift.audit.concerns import Concern
from tfsift.audit.entries import inert_entries
from tfsift.audit.providers import hidden_but_set, missed_rules
from tfsift.audit.reach import excessive_entries, hidden_drift
from tfsift.errors import TfsiftError
from tfsift.patch.patch import Patch, build_patch
from tfsift.remedies.offers import Mark, Offer, Remedy
from tfsift.review.review import Review


def audit(review: Review) -> list[Concern]:
    remedy_context, rules = review.remedy_context, review.settings.rule
    configuration = remedy_context.configuration
    if not configuration.has_source:
        raise TfsiftError(f"{configuration.folder} has no .tf files to audit.", "Name the root module with -C.")
    concerns = [*missed_rules(remedy_context, rules), *hidden_but_set(remedy_context)]
    seen = set()
    for declared in configuration.everywhere():
        if declared.declaration.mentions("ignore_changes") and declared.declaration not in seen:
            seen.add(declared.declaration)
            if not declared.call.downloads:  # nobody here can mend a downloaded module's entries
                concerns += [*inert_entries(remedy_context, declared), *excessive_entries(remedy_context, declared)]
            concerns += hidden_drift(remedy_context, declared, rules)
    return sorted(concerns, key=lambda concern: (concern.file, concern.line, concern.address, concern.kind))


def fixes(review: Review, concerns: list[Concern]) -> Patch:
    offers = [Offer(Mark(Remedy.IGNORE_HERE, one.address, None), one.kind, (), intents=one.fix) for one in concerns]
    return build_patch(review.context.configuration, offers, review.context.secrets)
