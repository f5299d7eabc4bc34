"""A tree as lines in HCL's form. A front end adds colour, and makes control characters visible."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple

from tfsift.overview.diff_builder import label_of
from tfsift.overview.diff_tree import ABSENT, ADDED, CHANGED, REMOVED, SAME, DiffKind, DiffNode, Fold
from tfsift.secrets.hiding import HIDDEN
from tfsift.values.equality import UNKNOWN, is_empty

_WIDTH = 100
"""What fits goes on one line. A longer value is never cut."""
_MOST_IN_A_ROW = 4


class Role(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    CHANGED = "changed"
    CONTEXT = "context"
    FOLD = "fold"
    """Counts what is not shown."""
    HEADING = "heading"
    NOTE = "note"


class Line(NamedTuple):
    sign: str
    depth: int
    text: str
    role: Role


_ROLES = {ADDED: Role.ADDED, REMOVED: Role.REMOVED, CHANGED: Role.CHANGED, SAME: Role.CONTEXT}
_BRACKETS = {DiffKind.OBJECT: ("{", "}"), DiffKind.LIST: ("[", "]"), DiffKind.TEXT: ("<<EOT", "EOT")}


def spelled(value: Any) -> str:
    """A masked value on one line."""
    if isinstance(value, str | bool) or value is None:
        return json.dumps(value, ensure_ascii=False)
    if value is UNKNOWN or value is HIDDEN or value is ABSENT:
        return str(value.value)
    if isinstance(value, dict):
        fields = [f"{label_of(name)} = {spelled(inner)}" for name, inner in value.items() if not is_empty(inner)]
        return f"{{ {', '.join(fields)} }}" if fields else "{}"
    return f"[{', '.join(map(spelled, value))}]" if isinstance(value, list) else str(value)


def lines_of(nodes: Sequence[DiffNode], unfolded: bool = False, depth: int = 0) -> Iterator[Line]:
    for node in nodes:
        if unfolded or not node.fold:
            yield from _node(node, unfolded, depth)
    if not unfolded and (count := folded_count(nodes)):
        yield Line(SAME, depth, count, Role.FOLD)


def folded_count(nodes: Iterable[DiffNode]) -> str:
    counts = Counter(node.fold for node in nodes if node.fold)
    return f"({', '.join(f'{counts[fold]} {fold}' for fold in Fold if counts[fold])})" if counts else ""


def _wrapped(node: DiffNode, opening: str, closing: str) -> tuple[str, str]:
    return "".join(f"{name}(" for name in node.encodings) + opening, closing + ")" * len(node.encodings)


def _inline(node: DiffNode, room: int, unfolded: bool) -> str | None:
    """A node that is added or removed whole, on one line. None if it does not fit."""
    if node.kind is DiffKind.VALUE:
        opening, closing = _wrapped(node, "", "")
        text = opening + spelled(node.before if node.sign == REMOVED else node.after) + closing
        return text if len(text) <= room else None
    if node.kind is DiffKind.TEXT or len(node.children) * 3 > room:
        return None
    parts = []
    for child in node.children:
        if unfolded or not child.fold:
            if child.notes or (part := _inline(child, room, unfolded)) is None:
                return None
            parts.append(f"{child.name} = {part}" if child.name else part)
            room -= len(parts[-1]) + 2
    if not unfolded and (count := folded_count(node.children)):
        parts.append(count)
        room -= len(count)
    opening, closing = _wrapped(
        node, *(("{ ", " }") if node.kind is DiffKind.OBJECT and parts else _BRACKETS[node.kind])
    )
    return opening + ", ".join(parts) + closing if room >= len(opening + closing) else None


def _node(node: DiffNode, unfolded: bool, depth: int) -> Iterator[Line]:
    sign, role = node.sign, _ROLES[node.sign]
    label = f"{node.name} = " if node.name else ""
    comment = f"  # {'; '.join(node.notes)}" if node.notes else ""
    room = _WIDTH - 2 * depth - len(label)
    if node.kind is DiffKind.VALUE:
        yield from _value(node, label, comment, room, depth)
        if unfolded:
            yield from lines_of(node.children, True, depth + 1)
    elif (sign != CHANGED and (text := _inline(node, room, unfolded)) is not None) or (
        sign == CHANGED and (text := _both_lists(node, room))
    ):
        yield Line(sign, depth, label + text + comment, role)
    elif sign == CHANGED and not unfolded and all(child.fold for child in node.children):
        opening, closing = _wrapped(node, *_BRACKETS[node.kind])
        yield Line(sign, depth, f"{label}{opening} … {closing}{comment}", role)
    else:
        opening, closing = _wrapped(node, *_BRACKETS[node.kind])
        inner = node
        if node.kind is DiffKind.LIST and len(node.children) == 1 and _is_plain_object(node.children[0], sign):
            inner, opening, closing = node.children[0], opening + "{", "}" + closing
        yield Line(sign, depth, label + opening + comment, role)
        if node.kind is DiffKind.TEXT:
            yield from _text(inner.children, unfolded, depth + 1)
        else:
            yield from lines_of(inner.children, unfolded, depth + 1)
        yield Line(SAME, depth, closing, Role.CONTEXT) if sign == CHANGED else Line(sign, depth, closing, role)


def _both_lists(node: DiffNode, room: int) -> str | None:
    """A short list of plain values reads best whole, before and after."""
    members = node.children
    if node.kind is not DiffKind.LIST or node.encodings or len(members) > _MOST_IN_A_ROW:
        return None
    if any(member.kind is not DiffKind.VALUE or isinstance(member.after, dict) for member in members):
        return None
    before = spelled([member.before for member in members if member.sign != ADDED])
    after = spelled([member.after for member in members if member.sign != REMOVED])
    return f"{before} → {after}" if len(before) + len(after) < room and before != after else None


def _is_plain_object(node: DiffNode, sign: str) -> bool:
    return node.kind is DiffKind.OBJECT and node.sign == sign and not (node.encodings or node.notes)


def _value(node: DiffNode, label: str, comment: str, room: int, depth: int) -> Iterator[Line]:
    opening, closing = _wrapped(node, "", "")
    before, after = (opening + spelled(value) + closing for value in (node.before, node.after))
    if node.sign != CHANGED or node.before is ABSENT:
        text = before if node.sign == REMOVED else after
        yield Line(node.sign, depth, label + text + comment, _ROLES[node.sign])
    elif len(before) + len(after) < room or before == after or node.after is UNKNOWN:
        yield Line(CHANGED, depth, f"{label}{before} → {after}{comment}", Role.CHANGED)
    else:  # one above the other, so that the eye finds where they differ
        yield Line(REMOVED, depth, label + before, Role.REMOVED)
        yield Line(ADDED, depth, label + after + comment, Role.ADDED)


def _text(nodes: Sequence[DiffNode], unfolded: bool, depth: int) -> Iterator[Line]:
    for is_folded, run in groupby(nodes, lambda node: bool(node.fold) and not unfolded):
        if is_folded:
            yield Line(SAME, depth, folded_count(run), Role.FOLD)
        else:
            for node in run:
                yield Line(node.sign, depth, node.before if node.sign == REMOVED else node.after, _ROLES[node.sign])
