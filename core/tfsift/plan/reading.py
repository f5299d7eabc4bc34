"""Finds the plan in a file as people save it, or says what the file is instead."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from tfsift.errors import TfsiftError
from tfsift.patterns import lazy
from tfsift.plan.format import NULL, PlanDocument

LARGEST_PLAN = 2 * 1024**3
MAKE_A_PLAN = "Make one with `terraform plan -out tfplan`, then `terraform show -json tfplan > plan.json`."

_decode = msgspec.json.Decoder(PlanDocument).decode
_PLAN_START = lazy(rb'\{\s*"(?:format_version|terraform_version|planned_values|resource_changes)"\s*:')
_TRAILING = lazy(r"trailing characters \(byte (\d+)\)")
_PLAN_TEXT = lazy(rb"will perform the following actions|No changes\.|Plan:.{0,12} \d+ to |Refreshing state\.\.\.")


def refuse_oversize(size: int, name: str) -> None:
    if size > LARGEST_PLAN:
        raise TfsiftError(
            f"{name} is larger than {LARGEST_PLAN // 1024**3} GiB, the most that tfsift opens.",
            "Plan a part of the configuration with `-target`, or split the root module.",
        )


@contextmanager
def reading_values(name: str) -> Iterator[None]:
    """Values are decoded when first needed, so that is when a malformed one shows."""
    try:
        yield
    except RecursionError:
        raise too_deep(name) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TfsiftError(f"{name} has a value that is not as Terraform writes it: {error}.", MAKE_A_PLAN) from None


def too_deep(name: str) -> TfsiftError:
    return TfsiftError(f"{name} nests deeper than tfsift follows.", f"Check that it is a plan. {MAKE_A_PLAN}")


def decode_plan(data: bytes, name: str) -> PlanDocument:
    refuse_oversize(len(data), name)
    try:
        if (encoding := json.detect_encoding(data)) != "utf-8":
            data = data.decode(encoding).encode()
        try:
            document = _decode(data)
        except msgspec.DecodeError as error:
            document = _find_in_other_text(data, name, error)
    except UnicodeError:
        raise TfsiftError(f"{name} is not whole UTF-8 or UTF-16 text.", f"It may be cut short. {MAKE_A_PLAN}") from None
    except RecursionError:
        raise too_deep(name) from None
    _refuse_unless_plan(document, name)
    return document


def _find_in_other_text(data: bytes, name: str, error: msgspec.DecodeError) -> PlanDocument:
    if re.search(rb'^\{"@level"', data, re.M) and not _PLAN_START.search(data):
        raise _event_stream(name)
    try:
        documents = [document for document in _embedded_plans(data) if _is_plan(document)]
    except msgspec.DecodeError as inner:
        documents, error = [], inner
    if len(documents) > 1:
        raise TfsiftError(
            f"{name} holds {len(documents)} plans, as a run over several root modules prints them.",
            "Save each with `terraform show -json tfplan` in its own folder, and pass that folder with -C.",
        )
    if documents:
        return documents[0]
    if not data.strip():
        raise TfsiftError(f"{name} is empty.", f"The command that wrote it may have failed. {MAKE_A_PLAN}")
    if not _PLAN_START.search(data) and _PLAN_TEXT.search(data):
        raise TfsiftError(f"{name} is the text of a plan, and tfsift needs its JSON.", MAKE_A_PLAN)
    if "truncated" in str(error):
        raise TfsiftError(f"{name} is cut short: its JSON never ends.", f"Save it again. {MAKE_A_PLAN}")
    raise TfsiftError(f"{name} is not a plan: {error}.", MAKE_A_PLAN)


def _embedded_plans(data: bytes) -> Iterator[PlanDocument]:
    """Each document once: a wrapper may echo the output that it has just printed."""
    view, position, seen = memoryview(data), 0, set()
    while match := _PLAN_START.search(data, position):
        start, position = match.start(), len(data)
        try:
            document = _decode(view[start:])
        except msgspec.DecodeError as error:
            if not (trailing := _TRAILING.search(str(error))):
                raise
            position = data.rindex(b"}", start, start + int(trailing[1]) - 1) + 1
            document = _decode(view[start:position])
        if (fingerprint := hash(data[start:position].rstrip())) not in seen:
            seen.add(fingerprint)
            yield document


def _is_plan(document: PlanDocument) -> bool:
    sections = (document.resource_changes, document.resource_drift, document.configuration, document.output_changes)
    return any(section is not None for section in (*sections, document.errored)) or document.planned_values is not NULL


def _event_stream(name: str) -> TfsiftError:
    return TfsiftError(f"{name} is the event stream of `plan -json`, which holds no attribute values.", MAKE_A_PLAN)


def _refuse_unless_plan(document: PlanDocument, name: str) -> None:
    if document.level is not None:
        raise _event_stream(name)
    if document.lineage is not None or document.values is not NULL:
        raise TfsiftError(
            f"{name} is a state, not a plan (`show -json` prints the state when given no file).", MAKE_A_PLAN
        )
    if document.format_version is None or not _is_plan(document):
        raise TfsiftError(f"{name} is JSON, but not a plan.", MAKE_A_PLAN)
    if str(document.format_version).partition(".")[0] not in ("0", "1"):
        raise TfsiftError(
            f"{name} has plan format {str(document.format_version)[:20]!r}, and this tfsift reads 0.x and 1.x.",
            "Upgrade tfsift, or make the plan with an older Terraform or OpenTofu.",
        )
