"""The rows that adopt refuses before it looks for a place: for their live value, or for their source."""

from collections import Counter
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change
from tfsift.configuration.value import Value
from tfsift.errors import RefusedError
from tfsift.plan.differences import Difference
from tfsift.plan.model import live_values
from tfsift.providers.schemas import COMPUTED_ONLY, SENSITIVE
from tfsift.remedies.adopt.evaluators import CurrentSource
from tfsift.remedies.adopt.search import AdoptResult
from tfsift.remedies.adopt.target import AdoptTarget
from tfsift.remedies.adopt.value_edits import stored_as
from tfsift.remedies.alternatives import BY_HAND, OtherRemedyError
from tfsift.remedies.context import RemedyContext
from tfsift.remedies.editor import edited_files
from tfsift.remedies.live_values import has_drift_on_record, has_placeholder, has_time_of_change, leaf_changes
from tfsift.remedies.offers import Remedy
from tfsift.secrets.hiding import Hider
from tfsift.secrets.masker import Secrets
from tfsift.values.equality import UNKNOWN, is_blank, leaves, same
from tfsift.values.paths import value_at


def refusal(cause: str, next_step: str = BY_HAND) -> OtherRemedyError:
    return OtherRemedyError(cause, next_step, Remedy.IGNORE_HERE)


def check_value(remedy_context: RemedyContext, row: Change) -> None:
    assert row.resource and row.difference
    difference, secrets = row.difference, remedy_context.context.secrets
    if has_placeholder(row):
        # An ignore may send the placeholder, which is only the lesser harm where the object would be replaced.
        raise OtherRemedyError(
            f"The live {row.path} is a placeholder for a value that the API keeps hidden.",
            "Keep the configured value.",
            Remedy.IGNORE_HERE if row.destroys else Remedy.ACCEPT,
        )
    traits = remedy_context.context.knowledge(row.resource.type).traits(difference.attribute)
    is_marked = difference.sensitive or SENSITIVE in traits.flags
    if is_marked or _differs_in_a_secret(secrets, difference) or (difference.key and secrets.found_in(difference.key)):
        raise _secret_refusal(is_marked)
    if COMPUTED_ONLY in traits.flags or traits.derived_from:
        instead = f"Set it in {traits.derived_from[0]} or on the provider." if traits.derived_from else "Apply it."
        raise OtherRemedyError(f"Only the provider sets {row.path}.", instead, Remedy.IGNORE_GLOBALLY, Remedy.ACCEPT)
    if difference.config is UNKNOWN:
        raise RefusedError(f"{row.path} is only known after apply.", "Fix or apply the change that it depends on.")
    if has_time_of_change(row):
        raise refusal(
            f"The live {row.path} has a time that a program wrote, so a copy would soon differ again.", "Apply it."
        )


def _secret_refusal(is_marked: bool) -> OtherRemedyError:
    instead = "Update it where it is kept, or pass it in through a sensitive variable."
    if not is_marked:
        instead += " If it only looks like one, list its name under [secrets] not_secret in .tfsift.toml."
    return refusal("The value is a secret, which would end up in the source.", instead)


def _masked(secrets: Secrets, difference: Difference, value: Any) -> Any:
    return Hider(secrets)(value, (), difference.attribute, difference.key)


def _differs_in_a_secret(secrets: Secrets, difference: Difference) -> bool:
    """A secret in a part that stays as it is does not count, since only the parts that differ are written."""
    live = _masked(secrets, difference, difference.live)
    if same(live, difference.live):
        return False
    shown = _new_leaves(_masked(secrets, difference, difference.config), live)
    return shown != _new_leaves(difference.config, difference.live)


def _new_leaves(configured: Any, live: Any) -> list[set[Any]]:
    changes = leaf_changes(configured, live, ())
    return [set(leaves(change.live)).difference(leaves(change.configured)) for change in changes]


def check_edits(remedy_context: RemedyContext, row: Change, found: AdoptResult) -> None:
    """Refuses to copy such a secret into a file, as writing the whole value would."""
    assert row.difference
    secrets, files = remedy_context.context.secrets, remedy_context.configuration.files
    configured, live = row.difference.config, row.difference.live
    had_secret, has_secret = (not same(_masked(secrets, row.difference, side), side) for side in (configured, live))
    # What takes a secret's place is one too, although nothing else may show it.
    if found.cuts and had_secret:
        raise _secret_refusal(is_marked=False)
    if not (had_secret or has_secret or any(place.refers_to for place in found.places)):
        return

    def found_in(data: bytes | None) -> Counter[str]:
        text = (data or b"").decode(errors="replace")
        return Counter(text[start:end] for start, end in secrets.in_source(text))

    for path, data in edited_files(files, found.intents).items():
        if found_in(data) - found_in(files.read(path)):
            raise _secret_refusal(is_marked=False)


def _first_gap(value: Value) -> str:
    """The step at which a value became unknown: a function, or words for what could not be read."""
    while inner := next((part for part in (*value.parts, *value.inputs) if not part.is_known), None):
        value = inner
    return f"{value.operation}()" if value.operation.isidentifier() else value.operation


def check_source(target: AdoptTarget, current: CurrentSource) -> None:
    path = target.row.path
    if not target.source.is_known:
        why = f", because of {gap}" if (gap := _first_gap(target.source)) else ""
        raise refusal(f"tfsift cannot work out what the source gives {path}{why}.")
    if not stored_as(target.source.plain, target.planned):
        raise RefusedError(
            f"The plan's {path} is not what the source gives: the provider stores it in another form, or the source"
            " has changed.",
            "Plan again. If that does not help, make the change by hand.",
        )
    if not target.edits_left(current):
        raise refusal(f"The source does not set {path}, and no value would end the change.")
    if _erases_unread_value(target):
        raise refusal(
            f"The API may never report {path}: a configured value reads as empty, with no drift on record.",
            "Keep the configured value, which a new object needs.",
        )


def _erases_unread_value(target: AdoptTarget) -> bool:
    """An API that never reports a value gives a blank from the start, so only drift or an edit shows a real blank."""
    row = target.row
    assert row.resource and row.difference
    is_edit = row.verdict is Verdict.REAL and not row.is_assumed
    if is_edit or has_drift_on_record(row) or row.first_cause is Cause.EQUIVALENT:
        return False
    if (key := row.difference.key) and row.difference.live is None:
        live_keys = value_at(live_values(row.resource), row.steps[:-1]) or {}
        if key.lower() in map(str.lower, live_keys):  # the API only changes the key's case
            return False
    changes = leaf_changes(target.source.plain, target.goal, target.steps)
    return any(is_blank(change.live) and not is_blank(change.configured) for change in changes)
