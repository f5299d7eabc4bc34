"""Edits that hide behind a value which is unknown until apply."""

from collections.abc import Iterator
from typing import Any

from tfsift.classify.causes import Cause, Verdict
from tfsift.classify.change import Change, Finding, HiddenEdit
from tfsift.classify.rule_input import RuleInput
from tfsift.configuration.comparison import matches_stored
from tfsift.configuration.value import Value, as_text
from tfsift.evidence.revision_evaluator import READ
from tfsift.values.documents import read_document
from tfsift.values.equality import UNKNOWN, children, leaves
from tfsift.values.members import pair_members

_SECRET = "(sensitive value)"
_IMPLIED = {"effect": {"Allow"}}
_Fields = dict[str, set[str]]


def weighed(rule_input: RuleInput, finding: Finding) -> Finding:
    """Evaluates the source as if nothing that it depends on changed. A result unlike the state is an edit."""
    value = rule_input.context.value_without_replacements(rule_input.address, rule_input.difference.steps)
    if finding.verdict is Verdict.REAL or finding.cause is Cause.HIDDEN_KEY or (value and value.data is None):
        return finding
    if value is None:
        return finding._replace(may_hide_edit=bool(rule_input.context.source_errors))
    hidden, is_read = _edits(rule_input, value)
    if (hidden or not is_read) and rule_input.history.is_unedited:
        return finding._replace(rests_on_history=True)
    if not (hidden or is_read) and finding.cause is Cause.CASCADE and _shows_an_edit(rule_input, value):
        why = "The configuration changes a part of it that is known already."
        return Finding(Verdict.REAL, Cause.EDIT, why, follows=finding.follows, may_hide_edit=True)
    if not hidden:
        return finding._replace(may_hide_edit=not is_read)
    if rule_input.difference.sensitive or rule_input.guard == "secret":
        hidden = [HiddenEdit("", _SECRET, _SECRET)]
    why = "The plan shows it as unknown, but the source shows that it will change."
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
        matches_stored(value, side, rule_input.alike, is_exact=False) for side in (stored, rule_input.difference.live)
    ):
        return [], not rule_input.edited
    if value.is_known:
        return [HiddenEdit("", stored, value.plain)], True
    if value.operation == READ:
        document = read_document(stored, allow_repeated_keys=True)
        if isinstance(document, dict):
            return _edits_in_document(value.inputs[0], document)
    return [], False


def _stem(name: str) -> str:
    """Equal for an argument and its name in the document: `not_actions` and `NotAction`."""
    return name.lower().replace("_", "").removesuffix("s")


def _edits_in_document(arguments: Value, document: dict[str, Any]) -> tuple[list[HiddenEdit], bool]:
    """For a data source that writes its blocks into a JSON list of the same name, as policy documents do."""
    list_names = {_stem(name): name for name, value in document.items() if isinstance(value, list | dict)}
    given = {name: value for name, value in (arguments.data or {}).items() if value.data not in (None, "", [])}
    block_types = [name for name, value in given.items() if isinstance(value.data, list)]
    block_type = next((name for name in block_types if _stem(name) in list_names), None)
    if block_type is None:
        return [], False
    list_name = list_names[_stem(block_type)]
    listed = document[list_name] if isinstance(document[list_name], list) else [document[list_name]]
    members = [member for member in listed if isinstance(member, dict)]
    blocks = [block.plain for block in given[block_type].data if isinstance(block.plain, dict)]
    source_keys = {key for block in blocks for value in block.values() for key in _keys(value)}
    stored = [_fields(member, source_keys) for member in members]
    written = [_fields(block, None) for block in blocks]

    _, unpaired, added = pair_members(stored, written, fits=lambda old, new: not any(_differing(old, new)))
    edits: list[HiddenEdit] = []
    for fields in (written[index] for index in added):
        if unpaired:
            closest = min(unpaired, key=lambda index: len(list(_differing(stored[index], fields))))
            unpaired.remove(closest)
            edits += _field_edits(f"{list_name}[{closest}]", members[closest], stored[closest], fields)
        else:
            edits += _field_edits(f"{list_name}[{len(members)}]", {}, {}, fields)
    is_fully_read = given[block_type].is_known and len(block_types) == 1
    if is_fully_read:
        edits += [HiddenEdit(f"{list_name}[{index}]", members[index], None) for index in unpaired]
    return edits, is_fully_read


def _field_edits(place: str, member: dict[str, Any], stored: _Fields, written: _Fields) -> Iterator[HiddenEdit]:
    names = {_stem(name): name for name in member}
    for field in _differing(stored, written):
        old, new = (sorted(side.get(field) or _IMPLIED.get(field) or ()) for side in (stored, written))
        yield HiddenEdit(f"{place}.{names.get(field, field.title())}", old, new)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    for inner in children(value):
        yield from _keys(inner)


def _fields(member: dict[str, Any], source_keys: set[str] | None) -> _Fields:
    """The texts under each field. In the document, a key that the source does not use counts as a value."""
    fields = {}
    for field, inner in member.items():
        texts = {UNKNOWN.value if leaf is UNKNOWN else as_text(leaf) or "" for leaf in leaves(inner)}
        if source_keys is not None:
            texts |= set(_keys(inner)) - source_keys
        fields[_stem(field)] = {text.replace("&{", "${") for text in texts if text} - _IMPLIED.get(_stem(field), set())
    return fields


def _differing(stored: _Fields, written: _Fields) -> Iterator[str]:
    for field in sorted(stored.keys() | written.keys()):
        old, new = stored.get(field, set()), written.get(field, set())
        # AWS turns an account's number into the ARN of its root.
        old = {text.split(":")[-2] if text.endswith(":root") and text.split(":")[-2] in new else text for text in old}
        if not (new - {UNKNOWN.value} <= old if UNKNOWN.value in new else new == old):
            yield field
