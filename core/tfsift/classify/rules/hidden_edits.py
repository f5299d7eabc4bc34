"""Edits that hide behind a value which is unknown until apply."""

from collections.abc import Iterator
from typing import Any

import msgspec

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding, HiddenEdit
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.partial import Value, as_text
from tfsift.evidence.revision_evaluator import READ
from tfsift.plan.format import decode_value
from tfsift.values.equality import UNKNOWN, leaves

_SECRET = "(sensitive value)"
_IMPLIED = {"effect": {"Allow"}}
_Fields = dict[str, set[str]]


def weighed(rule_input: RuleInput, finding: Finding) -> Finding:
    """Works the value out with what it waits for left as it is, and compares that with the state."""
    value = rule_input.context.value_without_replacements(rule_input.address, rule_input.difference.steps)
    if finding.verdict is Verdict.REAL or finding.cause is Cause.HIDDEN_KEY or (value and value.data is None):
        return finding
    if value is None:
        return finding._replace(may_hide_edit=bool(rule_input.context.source_errors))
    hidden, is_read = _edits(rule_input, value)
    if (hidden or not is_read) and rule_input.provenance.is_unedited:
        return finding
    if not (hidden or is_read) and finding.cause is Cause.CASCADE and _shows_an_edit(rule_input, value):
        why = "The configuration changes a part of it that is known already."
        return Finding(Verdict.REAL, Cause.EDIT, why, follows=finding.follows, may_hide_edit=True)
    if not hidden:
        return finding._replace(may_hide_edit=not is_read)
    if rule_input.difference.sensitive or rule_input.guard == "secret":
        hidden = [HiddenEdit("", _SECRET, _SECRET)]
    why = "The plan shows it as unknown, but the source gives another value whatever it waits for."
    return Finding(Verdict.REAL, Cause.EDIT, why, follows=finding.follows, hidden=tuple(hidden))


def _shows_an_edit(rule_input: RuleInput, value: Value) -> bool:
    """Whether the plan's own values differ from the state, beside a part that is unknown."""
    stored = rule_input.difference.state
    return (
        rule_input.edited
        and not rule_input.drifted
        and not matches_stored(value, stored, rule_input.alike, is_exact=False)
    )


def edits_in(row: Change) -> list[HiddenEdit]:
    """An attribute's row, as the edits of a row for its whole resource."""
    assert row.difference and row.path
    if row.difference.sensitive or row.guard == "secret":
        return [HiddenEdit(row.path, _SECRET, _SECRET)]
    inner = [edit._replace(place=f"{row.path}: {edit.place}".rstrip(": ")) for edit in row.hidden]
    return inner or [HiddenEdit(row.path, row.difference.live, row.difference.config)]


def _edits(rule_input: RuleInput, value: Value) -> tuple[list[HiddenEdit], bool]:
    """The edits, and whether all of the value could be compared."""
    stored = rule_input.difference.state
    if any(
        matches_stored(value, one, rule_input.alike, is_exact=False) for one in (stored, rule_input.difference.live)
    ):
        return [], not rule_input.edited
    if value.is_known:
        return [HiddenEdit("", stored, value.plain)], True
    if value.operation == READ and (document := _document(stored)) is not None:
        return _in_document(value.inputs[0], document)
    return [], False


def _document(stored: Any) -> dict[str, Any] | None:
    try:
        document = decode_value(stored) if isinstance(stored, str) else None
    except (msgspec.DecodeError, RecursionError):
        return None
    return document if isinstance(document, dict) else None


def _stem(name: str) -> str:
    return name.lower().replace("_", "").removesuffix("s")


def _in_document(arguments: Value, document: dict[str, Any]) -> tuple[list[HiddenEdit], bool]:
    """A data source that writes its blocks into a JSON list of the same name, as policy documents do."""
    lists = {_stem(name): (name, one) for name, one in document.items() if isinstance(one, list | dict)}
    given = {name: one for name, one in (arguments.data or {}).items() if one.data not in (None, "", [])}
    name = next((name for name in given if _stem(name) in lists and isinstance(given[name].data, list)), None)
    if name is None:
        return [], False
    shown, members = lists[_stem(name)]
    members = [one for one in (members if isinstance(members, list) else [members]) if isinstance(one, dict)]
    written = [one.plain for one in given[name].data if isinstance(one.plain, dict)]
    names = {key for one in written for inner in one.values() for key in _keys(inner)}
    is_whole = given[name].is_known and not any(isinstance(one.data, list) for key, one in given.items() if key != name)
    stored = [(member, _fields(member, names)) for member in members]
    new = []
    for fields in (_fields(one, None) for one in written):
        twin = next((pair for pair in stored if not any(_differing(pair[1], fields))), None)
        stored.remove(twin) if twin else new.append(fields)
    edits = []
    for fields in new:
        closest: tuple[dict[str, Any], _Fields] = min(
            stored, key=lambda pair: len(list(_differing(pair[1], fields))), default=({}, {})
        )
        stored = [pair for pair in stored if pair is not closest]
        spelled = {_stem(key): key for key in closest[0]}
        at = f"{shown}[{members.index(closest[0]) if closest[0] else len(members)}]"
        for field in _differing(closest[1], fields):
            sides = (sorted(side.get(field) or _IMPLIED.get(field) or ()) for side in (closest[1], fields))
            edits.append(HiddenEdit(f"{at}.{spelled.get(field, field.title())}", *sides))
    edits += [HiddenEdit(f"{shown}[{members.index(member)}]", member, None) for member, _ in stored if is_whole]
    return edits, is_whole


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from value if isinstance(value, dict) else ()
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _keys(inner)


def _fields(member: dict[str, Any], names: set[str] | None) -> _Fields:
    """The texts under each field. In the document, a key that is no name of the source's stands for a value."""
    fields = {}
    for field, inner in member.items():
        texts = {UNKNOWN.value if leaf is UNKNOWN else as_text(leaf) or "" for leaf in leaves(inner)}
        texts |= set() if names is None else set(_keys(inner)) - names
        fields[_stem(field)] = {text.replace("&{", "${") for text in texts if text} - _IMPLIED.get(_stem(field), set())
    return fields


def _differing(stored: _Fields, written: _Fields) -> Iterator[str]:
    for field in sorted(stored.keys() | written.keys()):
        old, new = stored.get(field, set()), written.get(field, set())
        # AWS turns an account's number into the ARN of its root.
        old = {text.split(":")[-2] if text.endswith(":root") and text.split(":")[-2] in new else text for text in old}
        if not (new - {UNKNOWN.value} <= old if UNKNOWN.value in new else new == old):
            yield field
