"""What shows that a key which apply would remove is someone else's.

That the history lacks a key shows nothing: people apply from variables, other branches and amended commits.
"""

from collections.abc import Callable
from typing import NamedTuple

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.rule_input import RuleInput
from tfsift.classify.writers import is_witness
from tfsift.evidence.repository import HistoryError
from tfsift.providers.catalog import Owner


class ExtraKey(NamedTuple):
    """A key that the live object has and the configuration lacks."""

    name: str
    is_in_state: bool
    owner: Owner | None


def _added_outside(key: ExtraKey) -> Finding:
    by = f", probably by {key.owner.name}" if key.owner else ""
    return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, f"Added outside Terraform{by}; apply would remove it.")


def _audit_event(rule_input: RuleInput, key: ExtraKey) -> Finding | None:
    if not is_witness(rule_input.authorship, key.owner.principals if key.owner else ()):
        return None
    return _added_outside(key._replace(owner=None))._replace(has_logged_witness=True)


def _drift_on_record(rule_input: RuleInput, key: ExtraKey) -> Finding | None:
    """In this plan or in an earlier one."""
    return None if key.is_in_state else _added_outside(key)


def _no_person_can_write_it(rule_input: RuleInput, key: ExtraKey) -> Finding | None:
    if not (key.owner and key.owner.exclusive):
        return None
    why = f"{key.owner.name} writes keys like this one, and no person can; apply would remove it."
    return Finding(Verdict.NOISE, Cause.FOREIGN_ENTRY, why[0].upper() + why[1:])


def _known_owner_and_set_nowhere(rule_input: RuleInput, key: ExtraKey) -> Finding | None:
    search = rule_input.context.key_search
    if not (key.owner and search and rule_input.untouched):
        return None
    try:
        if search.anywhere(key.name):
            return None
    except HistoryError as error:
        rule_input.context.gaps[str(error)] = None
        return None
    finding = _added_outside(key)._replace(cites_history=True)
    return finding.with_note(f"Nothing in the repository sets it, and the source is {rule_input.evidence}.")


# Any one is enough. The quickest come first.
WITNESSES: tuple[Callable[[RuleInput, ExtraKey], Finding | None], ...] = (
    _audit_event,
    _drift_on_record,
    _no_person_can_write_it,
    _known_owner_and_set_nowhere,
)


def witness_of(rule_input: RuleInput, key: ExtraKey) -> Finding | None:
    """A finding of noise, if there is a witness."""
    for witness in WITNESSES:
        if finding := witness(rule_input, key):
            return finding
    return None


def file_that_may_set(rule_input: RuleInput, key: ExtraKey) -> str | None:
    """Where to look for a key with no witness. Only a known owner is worth a search of the whole repository."""
    search = rule_input.context.key_search
    if not (search and rule_input.untouched):
        return None
    try:
        return search.anywhere(key.name) if key.owner else search.in_own_files(key.name)
    except HistoryError:
        return None
