"""What remains when nothing points away from the configuration."""

from collections import Counter
from itertools import islice

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.documents import edits, read_pair
from tfsift.classify.subject import Subject
from tfsift.plan.diff import UNSHAPED
from tfsift.plan.values import member_key
from tfsift.providers.schemas import COMPUTED_ONLY

_MOST_PLACES = 3


def reordered(subject: Subject) -> Finding | None:
    live, config = subject.difference.live, subject.difference.config
    if subject.difference.cut != UNSHAPED or not (isinstance(live, list) and isinstance(config, list)):
        return None
    if Counter(map(member_key, live)) != Counter(map(member_key, config)):
        return None
    why = "Only the order differs, and with no schema for this attribute tfsift cannot tell whether order matters."
    return Finding(Verdict.UNSURE, Cause.REORDERED, why)


def by_provider(subject: Subject) -> Finding | None:
    difference = subject.difference
    if subject.traits.derived_from:
        return None
    if COMPUTED_ONLY in subject.traits.flags:
        return Finding(
            Verdict.UNSURE, Cause.PROVIDER_CHANGE, "The provider plans this itself; no configuration can set it."
        )
    is_new_value = difference.state is None and len(difference.steps) == 1 and isinstance(difference.config, str | int)
    if is_new_value and subject.context.is_configured(subject.address, difference.steps) is False:
        why = "The configuration does not set this; the provider adds a default, as after an import or an upgrade."
        return Finding(Verdict.UNSURE, Cause.PROVIDER_CHANGE, why)
    return None


def lost_in_replacement(subject: Subject) -> Finding | None:
    difference = subject.difference
    if difference.config != [] or difference.forces_replacement or not subject.diff.forcing:
        return None
    if not (difference.live and isinstance(difference.live, list) and isinstance(difference.live[0], dict)):
        return None
    if subject.context.is_configured(subject.address, difference.steps):
        return None
    why = "The replacement is made without this block. Either it left the configuration, or the API had filled it in."
    return Finding(Verdict.UNSURE, Cause.DROPPED_BLOCK, why)


def edit(subject: Subject) -> Finding:
    difference = subject.difference
    if subject.traits.derived_from:
        what = "The provider's default tags or labels change this key"
    elif not difference.sensitive and (pair := read_pair(difference.live, difference.config)):
        places = [edit.place for edit in islice(edits(pair[0].content, pair[1].content), _MOST_PLACES + 1)]
        listed = ", ".join(dict.fromkeys(places[:_MOST_PLACES])) + (" and more" if places[_MOST_PLACES:] else "")
        listed = listed or ("the comments" if pair[0].comments != pair[1].comments else "the spelling")
        what = f"The configuration changes {listed} in this document"
    else:
        verb = "removes" if difference.config is None else "sets" if difference.state is None else "changes"
        what = f"The configuration {verb} it"
    also = "; it also changed outside Terraform, and apply overwrites that" if subject.drifted else ""
    return Finding(Verdict.REAL, Cause.EDIT, f"{what}{also}.")
