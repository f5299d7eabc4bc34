"""Picks the rows that someone outside may have made, and asks each place about its own."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator

from tfsift.changed_by.authorship import Authorship, Authorships
from tfsift.changed_by.changed_parts import DriftQuestion
from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.errors import TfsiftError
from tfsift.plan.format import decode_value
from tfsift.plan.model import action_of, live_values
from tfsift.providers.catalog import provider_of
from tfsift.review.review import Review
from tfsift.values.equality import has_unknown, same
from tfsift.values.paths import Steps
from tfsift.words import listed
from tfsift.workspace.binary import CancelledError
from tfsift.workspace.who import aws, azure, google, kubernetes
from tfsift.workspace.who.source import LogPlace, LogSource, Lookup, PlaceAnswer

SOURCES: dict[str, LogSource] = {
    "aws": aws.place_of,
    "azapi": azure.place_of,
    "azurerm": azure.place_of,
    "google": google.place_of,
    "kubernetes": kubernetes.place_of,
}
_SECONDS = 60
_MAY_BE_SAVED_DRIFT = (
    Cause.FOREIGN_ENTRY,
    Cause.REMOVED_ENTRY,
    Cause.DRIFT,
    Cause.GUARDED_DRIFT,
    Cause.UNTOUCHED,
    Cause.POSSIBLE_EDIT,
)


def look_up(review: Review, lookup: Lookup) -> Authorships:
    """A place that cannot be asked gives a notice, and a command for each of its rows."""
    places: dict[LogPlace, list[DriftQuestion]] = defaultdict(list)
    unasked = set()
    for question in _questions(review):
        source = SOURCES.get(provider_of(question.type))
        if place := source and source(lookup, question):
            places[place].append(question)
        else:
            unasked.add(question.type)
    rows: dict[tuple[str, Steps], Authorship] = {}
    notices, end = [], time.monotonic() + _time_limit()
    for done, (place, questions) in enumerate(places.items()):
        lookup.deadline = time.monotonic() + (end - time.monotonic()) / (len(places) - done)
        answer = _answer_of(place, lookup, questions)
        if answer.unfinished:
            notices.append(answer.unfinished)
        for question, found in zip(questions, answer.authorships, strict=True):
            if answer.unfinished and not found.changed_by:
                found = found._replace(command=place.command(question))
            rows[question.address, question.steps] = found
    if unasked:
        notices.append(f"tfsift knows no log that tells who changed {listed(sorted(unasked))}.")
    return Authorships(rows, tuple(dict.fromkeys(notices)))


def _answer_of(place: LogPlace, lookup: Lookup, questions: list[DriftQuestion]) -> PlaceAnswer:
    lookup.progress(f"asking {place.title}")
    try:
        return place.answer(lookup, questions)
    except CancelledError:
        raise
    except TfsiftError as error:
        notice = lookup.context.secrets.scrub_error(f"{place.title} was not read. {error.cause} {error.next_step}")
        return PlaceAnswer([Authorship()] * len(questions), " ".join(notice.split()))


def _time_limit() -> int:
    text = os.environ.get("TFSIFT_WHO_SECONDS") or str(_SECONDS)
    if not (text.isdecimal() and len(text) < 7 and int(text)):
        raise TfsiftError(f"TFSIFT_WHO_SECONDS is {text!r}.", "Set it to a number of seconds above 0.")
    return int(text)


def _questions(review: Review) -> Iterator[DriftQuestion]:
    context = review.context
    objects: dict[str, tuple[dict[str, object], dict[str, object] | None]] = {}
    for row in (*review.changes, *review.unplanned):
        resource, difference = row.resource, row.difference
        if resource is None or resource.mode == "data" or resource.deposed or not _may_be_from_outside(row):
            continue
        drift = context.plan.drift_of(resource)
        if row.address not in objects:
            stored = live_values(drift) if drift else None
            live = decode_value(drift.change.after) if drift and row.action == "refresh" else live_values(resource)
            objects[row.address] = live or stored or {}, stored
        values, stored = objects[row.address]
        if difference is None:
            is_gone = bool(drift and action_of(drift.change) == "delete")
            yield DriftQuestion(row.address, resource.type, values, is_gone=is_gone)
            continue
        has_drifted = not same(difference.state, difference.live)
        old = difference.state if has_drifted else difference.config
        key_field = context.knowledge(resource.type).traits(difference.attribute).key_field
        stored = stored if has_drifted and not difference.absorbed else None
        yield DriftQuestion(row.address, resource.type, values, row.steps, old, difference.live, stored, key_field)


def _may_be_from_outside(row: Change) -> bool:
    difference = row.difference
    if difference is None:
        return row.first_cause in (Cause.VANISHED, Cause.REFRESHED)
    if row.first_cause in (Cause.EQUIVALENT, Cause.HIDDEN_KEY, Cause.REPEATED_DEFAULT):
        return False
    if not same(difference.state, difference.live):
        return True
    is_unexplained = row.verdict is not Verdict.REAL and row.first_cause in _MAY_BE_SAVED_DRIFT
    return is_unexplained and not has_unknown(difference.config)
