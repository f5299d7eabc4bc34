"""Inputs that change with no edit: the clock, random functions, and data sources that follow the latest."""

import re

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.subject import Subject
from tfsift.configuration.partial import Origin
from tfsift.hcl.expressions import Literal
from tfsift.patterns import lazy
from tfsift.plan.addresses import parse_address
from tfsift.providers.catalog import catalog_for, matches, provider_of

_LABEL = lazy(r"(?:^|_)(?:name|identifier|description|comment|prefix|suffix|start_date|start_time)$")
_TRIGGER = lazy(r"(?i)trigger|keeper|restart|redeploy|rollout|force|always|rotat|expir")
_DATE_WORDS = (
    "jan|january|feb|february|mar|march|apr|april|may|jun|june|jul|july|aug|august|sep|september|oct|october|nov|"
    "november|dec|december|mon|monday|tue|tuesday|wed|wednesday|thu|thursday|fri|friday|sat|saturday|sun|sunday|"
    "am|pm|utc|t|z"
)
# What a clock, a UUID or a hash of either can put into a text.
_GENERATED = rf"(?i:(?:[\d\s:.,/_+-]|(?:{_DATE_WORDS})(?![a-z])){{1,60}}|[0-9a-f-]{{4,128}})"
_MOST_FRAGMENTS = 5  # each one more multiplies the ways to match


def _is_edited_too(subject: Subject) -> bool:
    """Whether the live value is other than one that the same expression gave earlier."""
    live, source = subject.difference.live, subject.source
    fragments = (source.fragments if source else ()) or ("", "")
    if not isinstance(live, str) or len(fragments) > _MOST_FRAGMENTS:
        return True
    return re.fullmatch(_GENERATED.join(map(re.escape, fragments)), live) is None


def volatile(subject: Subject) -> Finding | None:
    if not subject.context.has_moving_inputs:
        return None
    origin = min((origin for origin in subject.origins if origin.kind == "function"), default=None)
    if origin is None or (not subject.unknown and origin.name != "plantimestamp"):
        return None
    difference = subject.difference
    call = f"{origin.name}()" + (f" in {origin.via}" if origin.via else "")
    is_trigger = "verbatim" in subject.traits.spellings or _TRIGGER.search(f"{difference.attribute} {subject.key}")
    if is_trigger or (subject.key is not None and "template" in difference.attribute):
        why = f"{call} changes this trigger on every plan, which may be what the author wants."
        return Finding(Verdict.UNSURE, Cause.VOLATILE, why, "An ignore would stop whatever the trigger runs.")
    is_label = subject.traits.is_entry_map if subject.key is not None else _LABEL.search(subject.name)
    if not is_label or subject.guard:
        return Finding(Verdict.UNSURE, Cause.VOLATILE, f"{call} gives it a new value on every plan.")
    if not _is_edited_too(subject):
        return Finding(Verdict.NOISE, Cause.VOLATILE, f"{call} gives it a new value on every plan.")
    if difference.live is None:
        return Finding(
            Verdict.REAL, Cause.EDIT, f"The configuration sets it, from {call}, which will then change on every plan."
        )
    return Finding(
        Verdict.UNSURE,
        Cause.VOLATILE,
        f"{call} changes it on every plan, but the live value does not fit the text around that.",
    )


def _what_moves(subject: Subject, origin: Origin) -> str | None:
    address, declared = parse_address(origin.name), subject.context.declared(origin.name)
    if address is None or declared is None:
        return None
    declaration = declared.declaration
    flags = [declaration.value(name) for name in ("most_recent", "latest")]
    if any(flag is not None and not (isinstance(flag, Literal) and not flag.value) for flag in flags):
        return "the most recent match"
    for entry in catalog_for(provider_of(address.type)).moving_data:
        if matches(entry.types, address.type) and not any(map(declaration.holder, entry.unless_set)):
            return entry.gives
    return None


def moving_data(subject: Subject) -> Finding | None:
    if not subject.context.has_moving_inputs:
        return None
    for origin in sorted(
        (origin for origin in subject.origins if origin.kind == "data"), key=lambda origin: origin.name
    ):
        if gives := _what_moves(subject, origin):
            return Finding(
                Verdict.UNSURE,
                Cause.MOVING_DATA,
                f"It comes from {origin.name}, which gives {gives}, so it can change with no edit.",
            )
    return None
