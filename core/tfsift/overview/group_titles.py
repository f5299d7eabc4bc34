"""A group's title: its reason, in the words of the source."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tfsift.classify.causes import Cause
from tfsift.classify.change import Change, SourceEdit
from tfsift.hcl import expressions as e
from tfsift.hcl.outline import SourcePart
from tfsift.overview.diff_lines import spelled
from tfsift.overview.reasons import Reason, ReasonKind, is_written_at, moved_part, renames_in
from tfsift.overview.row_diffs import Trees
from tfsift.overview.source_text import may_quote
from tfsift.plan.addresses import block_address, format_key, parse_address
from tfsift.review.review import Review
from tfsift.roots.reviews import Reviews
from tfsift.values.equality import UNKNOWN, is_blank, leaves, member_key
from tfsift.values.members import members_apart
from tfsift.words import counted, listed

_LONGEST_VALUE = 48
_TAGS = ("tag", "tags", "tags_all")
_REF = re.compile(r"[?&](?:ref|version)=([^&]+)")
_OPERATIONS = {
    Cause.IMPORTED: "Import {on}",
    Cause.FORGOTTEN: "Stop managing {on}",
    Cause.REQUESTED: "Replace {on}, as -replace asks",
    Cause.INVOKED: "Run {on}",
}
_HABITS = {
    Cause.HIDDEN_KEY: "The provider hides {what}",
    Cause.REPEATED_DEFAULT: "{what} repeats a default of the provider",
    Cause.EQUIVALENT: "The API reformats {what}",
    Cause.SENSITIVITY: "Only the sensitivity of {what} changes",
    Cause.REWRITTEN: "The API may have rewritten {what}",
    Cause.REORDERED: "Only the order of {what} differs",
    Cause.KNOWN_ISSUE: "A known provider issue affects {what}",
    Cause.UNTOUCHED: "The API reports another value for {what}",
    Cause.PROVIDER_UPGRADE: "A provider upgrade changes {what}",
    Cause.PROVIDER_CHANGE: "The provider changes {what}",
    Cause.VOLATILE: "{what} is new on every plan",
    Cause.MOVING_DATA: "A lookup gives a new value for {what}",
    Cause.REMOVED_ENTRY: "{what} is not in the source",
    Cause.TWO_OWNERS: "Two resources set {what}",
    Cause.INLINE_CONFLICT: "Inline and separate resources both set {what}",
    Cause.CASCADE: "{what} is unknown until apply",
    Cause.UNKNOWN_VALUE: "{what} is unknown until apply",
    Cause.DEFERRED_READ: "{what} is read only during apply",
    Cause.CHECK_READ: "A check block reads {what}",
    Cause.TAINTED: "{what} is tainted",
    Cause.TRIGGERED: "replace_triggered_by replaces {what}",
    Cause.DEPOSED: "An earlier replacement left {what} behind",
    Cause.DEFERRED: "Terraform defers {what}",
    Cause.VANISHED: "{what} no longer exists",
}


def title_of(reviews: Reviews, starts: Mapping[Change, Reason], followers: Sequence[Change]) -> str:
    rows, reason = list(starts), next(iter(starts.values()))
    review = reviews.review_of(rows[0])
    subjects = list(dict.fromkeys(found.subject for found in (reason, *starts.values())))
    match reason.kind:
        case ReasonKind.RENAME:
            title = _rename(reviews, rows)
        case ReasonKind.ADD | ReasonKind.REMOVE:
            subjects.sort(key=lambda subject: subject != reason.key)
            more = f" and {counted(len(subjects) - 1, 'more block')}" if subjects[1:] else ""
            title = f"{'Add' if reason.kind is ReasonKind.ADD else 'Remove'} {subjects[0]}{more}"
        case ReasonKind.STOP_IGNORING:
            title = f"Stop ignoring {_what(rows)}"
        case ReasonKind.OPERATION:
            title = _operation(rows)
        case ReasonKind.OUTPUTS:
            title = f"Change {listed(list(dict.fromkeys(row.address for row in rows)))}"
        case ReasonKind.EDIT if reason.narrower and reason.edit and (key := reason.edit.data_key):
            verb = f"Remove {key.name} from" if key.line is None else f"Set {key.name} in"
            title = f"{verb} several entries of {reason.edit.place.file}"
        case ReasonKind.EDIT:
            title = (reason.edit and _edit(review, reason.edit, rows)) or _edit_by_rows(
                reviews, reason, rows, followers
            )
        case ReasonKind.WRITER if _is_many_by_one_writer(rows):
            return review.scrub(_many_by_one_writer(starts))
        case ReasonKind.WRITER if all(subjects):
            title = _added_keys(rows, subjects)
        case ReasonKind.WRITER if rows[0].difference:
            title = _drift(reviews, rows)
        case _:
            title = _habit(rows)
    return review.scrub(title + (signature(rows) if reason.kind is ReasonKind.WRITER else ""))


def signature(rows: Sequence[Change]) -> str:
    """Who wrote the rows of one group and when, for the end of its title. Empty if no log says."""
    by = rows[0].changed_by
    if by is None:
        return ""
    days = {row.changed_by and row.changed_by.day for row in rows}
    in_console = all(row.changed_by and row.changed_by.in_console for row in rows)
    day = f", on {by.day}" if len(days) == 1 and by.day else ""
    deleted = "deleted " if rows[0].has_vanished else ""
    return f", {deleted}by {by._replace(in_console=in_console).phrase}{day}"


def _is_many_by_one_writer(rows: Sequence[Change]) -> bool:
    is_guarded = any(row.guard or row.difference is None for row in rows)
    return bool(rows[0].changed_by) and not is_guarded and len({row.full_address for row in rows}) > 1


def _many_by_one_writer(starts: Mapping[Change, Reason]) -> str:
    rows = list(starts)
    assert rows[0].changed_by
    name = rows[0].changed_by._replace(in_console=False).phrase
    resources = counted(len({row.full_address for row in rows}), "resource")
    if all(reason.subject for reason in starts.values()) and all(row.steps[0] in _TAGS for row in rows):
        return f"{name} tagged {resources}"
    return f"{name} changed {listed(list(dict.fromkeys(str(row.path) for row in rows)))} of {resources}"


def _on(rows: Sequence[Change]) -> str:
    """The rows' resource or block, or how many there are."""
    names = {row.address for row in rows}
    if len(names) > 1:
        names = set(map(block_address, names))
    return names.pop() if len(names) == 1 else counted(len({row.full_address for row in rows}), "resource")


def _owner(rows: Sequence[Change]) -> str:
    """The same, but a module stands for its resource named `this`, as it does in the reader's own source."""
    name = _on(rows)
    address = parse_address(name)
    if address and address.module and address.name == "this":
        return f"module.{address.module[0].name}{format_key(address.module[0].key)}"
    return name


def _paths(rows: Sequence[Change]) -> str:
    """More than two are counted, unless one of them destroys or concerns access."""
    worst_first = sorted(rows, key=lambda row: (not row.destroys, not row.guard))
    paths = list(dict.fromkeys(row.path for row in worst_first if row.path))
    if not paths[2:]:
        return " and ".join(paths)
    return listed(paths) if worst_first[0].destroys or worst_first[0].guard else counted(len(paths), "attribute")


def _what(rows: Sequence[Change]) -> str:
    paths = list(dict.fromkeys(row.path for row in rows if row.path))
    return f"{listed(paths)} of {_owner(rows)}" if paths else _on(rows)


def _habit(rows: Sequence[Change]) -> str:
    wording, *others = {_HABITS.get(Cause.VANISHED if row.has_vanished else row.first_cause) for row in rows}
    paths = _paths(rows)
    if wording and not others:
        return wording.format(what=f"{paths} of {_owner(rows)}" if paths else _on(rows))
    if not paths:
        return f"Unexplained change of {_on(rows)}"
    is_one_block = len({block_address(row.address) for row in rows}) == 1
    return f"{_owner(rows)} {'differs' if is_one_block else 'differ'} in {paths}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"


def _rename(reviews: Reviews, rows: Sequence[Change]) -> str:
    moves = list(dict.fromkeys(addresses for _, _, addresses in renames_in(reviews, rows)))
    old, new = map(block_address, moves[0]) if moves[1:] else moves[0]
    return f"Change the keys of {old}" if old == new else f"Rename {old} to {new}"


def _operation(rows: Sequence[Change]) -> str:
    if rows[0].cause is not Cause.MOVED:
        return _OPERATIONS[rows[0].cause].format(on=_on(rows))
    old, new = moved_part(rows[0])
    return f"Move {old} to new keys" if old == new else f"Move {old} to {new}"


def _name_in_source(edit: SourceEdit, names: Sequence[str]) -> str:
    """As a reference would spell it, or else as `argument of block`."""
    path, kind = ".".join(names), edit.header[:1]
    if not kind:
        return path
    if kind == ("locals",):
        return f"local.{path}"
    if kind == ("variable",):
        return ".".join(["var", *edit.header[1:], *names[1:]])
    block = ".".join(edit.header[1:] if kind == ("resource",) else edit.header)
    return f"{path} of {block}" if path else block


def _edit(review: Review, edit: SourceEdit, rows: Sequence[Change]) -> str | None:
    """None where the source's two texts do not make a short title."""
    if edit.old is edit.new or not edit.names:
        return None
    if edit.is_upgrade:
        return _upgrade(edit)
    name = _name_in_source(edit, edit.names)
    if edit.new is None:
        is_variable = not (edit.header or edit.names[1:])
        return f"Remove {name} from {edit.place.path.name}" if is_variable else f"Remove {name}"
    if not may_quote(edit, rows):
        return None

    def quoted(text: str) -> str:
        return _short(review.context.secrets.scrub_source(" ".join(text.split())))

    old, new = edit.old and edit.old.value, edit.new.value
    if edit.old is None:
        return f"Set {name} to {quoted(new.text)}" if isinstance(new, e.Literal) else f"Add {name}"
    if isinstance(old, e.Literal) and isinstance(new, e.Literal):
        if quoted(old.text) == quoted(new.text):
            return None
        return f"{name}: {quoted(old.text)} → {quoted(new.text)}"
    olds, news = _items(edit.old), _items(edit.new)
    if olds is None or news is None or _joined_in(edit.old) != _joined_in(edit.new):
        return None
    dropped, added = (list(map(quoted, items)) for items in members_apart(olds, news))
    if dropped and added:
        return f"Replace {listed(dropped)} with {listed(added)} in {name}"
    if dropped or added:
        return f"Drop {listed(dropped)} from {name}" if dropped else f"Add {listed(added)} to {name}"
    return f"Reorder {name}" if olds != news else None


def _items(part: SourcePart) -> list[str] | None:
    """The keys of a map, or the items of a list of plain values."""
    if any(isinstance(piece, e.Object) for piece in part.pieces):
        return sorted(part.names)
    lists = [piece for piece in part.pieces if isinstance(piece, e.List)]
    items = [item for found in lists for item in found.items]
    if lists and not any(isinstance(item, e.Object | e.List) for item in items):
        return [item.text for item in items]
    return None


def _joined_in(part: SourcePart) -> list[str]:
    """The arguments of `merge` or `concat` whose members are written elsewhere."""
    return ["".join(piece.text.split()) for piece in part.pieces if not isinstance(piece, e.Object | e.List)]


def _upgrade(edit: SourceEdit) -> str:
    module = ".".join(edit.header) or "the module"
    texts = [e.constant_text(part.value if part else None) or "" for part in (edit.old, edit.new)]
    if edit.names != ("version",):
        is_same_place = _REF.sub("", texts[0]) == _REF.sub("", texts[1])
        texts = [found[1] if is_same_place and (found := _REF.search(text)) else "" for text in texts]
    if not all(texts):
        return f"Change the {edit.names[-1]} of {module}"
    old, new = ([int(number) for number in re.findall(r"\d{1,9}", text)] if "." in text else [] for text in texts)
    return f"{'Downgrade' if new and new < old else 'Upgrade'} {module} from {_short(texts[0])} to {_short(texts[1])}"


def _edit_by_rows(reviews: Reviews, reason: Reason, rows: Sequence[Change], followers: Sequence[Change]) -> str:
    edit = reason.edit
    if reason.subject and len({row.address for row in rows}) > 1:
        return f"Changes in {reason.subject}"
    if any(row.cause is Cause.SHIFTED_INDEX for row in (*rows, *followers)):
        return f"Shift the instances of {block_address(rows[0].address)}"
    actions = {row.action for row in rows}
    if not edit and actions <= {"create", "delete"} and all(row.cause is not Cause.EDIT for row in rows):
        verb = {"create": "Add", "delete": "Remove"}[rows[0].action] if len(actions) == 1 else "Add and remove"
        if rows[1:] and not reason.narrower:
            return f"{verb} instances of {_on(rows)}"
        return f"{verb} {rows[0].address}" + (f" and {len(rows) - 1} more with that key" if rows[1:] else "")
    is_one_block = len({block_address(row.address) for row in rows}) == 1
    name = _what(rows)
    if edit and (edit.header[:1] not in (("resource",), ("data",)) or not is_one_block):
        name = _name_in_source(edit, edit.names) or f"{edit.place.file}, for {name}"
        if edit.names and not is_written_at(edit, rows[0]):
            return f"Edit {name}"
    values = _same_values(reviews, rows)
    if values and not any(isinstance(value, list | dict) or value is UNKNOWN for value in values):
        live, wanted = (spelled(value) for value in values)
        if max(len(live), len(wanted)) <= _LONGEST_VALUE and live != wanted:
            return f"{name}: {live} → {wanted}"
    return f"Edit {name}"


def _same_values(reviews: Reviews, rows: Iterable[Change]) -> tuple[Any, Any] | None:
    """The live and the configured value, masked, if all rows have the same two."""
    pairs = {}
    for row in rows:
        if row.difference is None:
            return None
        pairs[member_key(row.difference.live), member_key(row.difference.config)] = row, row.difference
        if len(pairs) > 1:
            return None
    ((row, difference),) = pairs.values()
    trees = Trees(reviews.review_of(row).context, row)
    return trees.side(difference.live, difference).shown, trees.side(difference.config, difference).shown


def _added_keys(rows: Sequence[Change], patterns: Sequence[str]) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row.keys or [str(row.steps[-1])]))
    first = rows[0].difference
    noun = first.attribute.rpartition(".")[2] if first else "keys"
    return f"{listed(keys if len(keys) <= len(patterns) else patterns)} added to {noun} of {_owner(rows)}"


def _drift(reviews: Reviews, rows: Sequence[Change]) -> str:
    values, what = _same_values(reviews, rows), _what(rows)
    if values is None:
        return f"{what} changed"
    live, wanted = values
    if isinstance(live, list) or isinstance(wanted, list):
        live, wanted = (side if isinstance(side, list) else [] for side in values)
        added, removed = members_apart(live, wanted)
        if added and not removed:
            return f"{_telling_apart(added, wanted)} added to {what}"
        if removed and not added:
            return f"{_telling_apart(removed, live)} removed from {what}"
        return f"{what} now has {_telling_apart(added, wanted)}" if added else f"{what} changed"
    if live is None:
        return f"{what} removed"
    texts = [spelled(value) for value in values]
    if texts[0] == texts[1] or max(map(len, texts)) > _LONGEST_VALUE:
        return f"{what} changed"
    return f"{what} set to {texts[0]}" if wanted is None else f"{what} set to {texts[0]}, from {texts[1]}"


def _telling_apart(members: Sequence[Any], others: Sequence[Any]) -> str:
    """The values in some members of a list that the other members lack."""
    own = list(dict.fromkeys(spelled(leaf) for leaf in leaves(members) if not is_blank(leaf)))
    common = {spelled(leaf) for leaf in leaves(others)}
    return listed([_short(text) for text in [text for text in own if text not in common] or own]) or "an entry"
