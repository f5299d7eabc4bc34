"""Values that changed outside Terraform while the configuration stayed the same."""

import re
from decimal import Decimal
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Finding
from tfsift.classify.subject import Subject

AREAS = {
    "access": "who has access",
    "network": "network traffic",
    "exposure": "public exposure",
    "encryption": "encryption or hardening",
    "audit": "audit or recovery",
    "code": "the code that runs or who logs in",
    "secret": "a secret",
}


def _order(value: Any) -> list[Decimal]:
    return [Decimal(value)] if isinstance(value, int | Decimal) else list(map(Decimal, re.findall(r"\d+", str(value))))


def _has_grown(configured: Any, live: Any) -> bool:
    old, new = _order(configured), _order(live)
    is_major_upgrade = isinstance(live, str) and len(new) > 1 and old[:1] != new[:1]  # only people start those
    return new > old and not is_major_upgrade


def controller(subject: Subject) -> Finding | None:
    entry, difference = subject.traits.controller, subject.difference
    if entry is None or not subject.drifted or subject.edited or subject.guard:
        return None
    if subject.key is not None and difference.live is None:  # a configured key was deleted
        return None
    if difference.state is None and difference.config == 0:  # asking for none is an edit
        return None
    if entry.grows and not _has_grown(difference.config, difference.live):
        return None
    if any(subject.diff.config((name,)) == value for name, value in entry.unless.items()):
        return None
    why = f"Changed outside Terraform, in an attribute that {entry.owner} manages; apply would set it back."
    return Finding(Verdict.NOISE, Cause.CONTROLLER, why)


def guarded(subject: Subject) -> Finding | None:
    if not subject.drifted or subject.edited or not (area := subject.guard):
        return None
    return Finding(
        Verdict.UNSURE,
        Cause.GUARDED_DRIFT,
        f"Changed outside Terraform, and it concerns {AREAS[area]}; apply would undo that.",
    )


def other(subject: Subject) -> Finding | None:
    if not subject.drifted or subject.edited:
        return None
    return Finding(
        Verdict.UNSURE, Cause.DRIFT, "Changed outside Terraform by no known controller; apply would undo that."
    )
