"""Edits a YAML file in place, so that its comments and layout stay."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from tfsift.configuration.functions.data_files import MERGE
from tfsift.hcl.code import literal
from tfsift.hcl.edits import Splice
from tfsift.hcl.mask import BOM
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt.value_edits import ValueEdit, applied
from tfsift.remedies.adopt.writing import Intents, ranges

_PLAIN = r"(?i)(?!(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$)[a-z/][\w./-]*|\d+(?:\.\d+){3}(?:/\d+)?"
_Replacement = tuple[int, int, str]


class _Alias(yaml.Node):
    """Its value is the node that it stands for."""


class _Loader(yaml.SafeLoader):
    """Keeps an alias apart from its anchor, since an edit of one is no edit of the other."""

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        assert node
        start, end = event.start_mark, event.end_mark
        return _Alias("", node, start, end) if isinstance(event, yaml.AliasEvent) else node


def _spelled(value: Any, style: str | None = None) -> str:
    if isinstance(value, str) and not style and re.fullmatch(_PLAIN, value, re.A):
        return value
    if isinstance(value, str) and style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return literal(value).plain_json or json.dumps(value)


def _members(node: yaml.Node) -> list[tuple[str | int, yaml.Node, yaml.Node]]:
    """Each member's step, the node with which it begins, and its value."""
    if isinstance(node, yaml.MappingNode):
        return [(key.value, key, value) for key, value in node.value]
    return [(index, item, item) for index, item in enumerate(node.value)] if isinstance(node, yaml.SequenceNode) else []


def _end(node: yaml.Node, text: str) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _members(node)[-1][2]
    return max(len(text[: node.end_mark.index].rstrip()), node.start_mark.index)


def in_yaml(file: SourceFile, edit: ValueEdit) -> Iterator[Intents]:
    """The ways to make an edit. A value of the entry's own comes before an edit of an anchor that it shares."""
    try:
        text = file.data.removeprefix(BOM).decode()
        root = yaml.compose(text, _Loader)
        edits = list(filter(None, _edits(root, edit, text))) if root else []
    except (yaml.YAMLError, UnicodeDecodeError, RecursionError, LookupError):
        return
    for first, last, new in edits:
        start, end = (len(file.data) - len(text[at:].encode()) for at in (first, last))
        yield ranges(file, [Splice(start, end, new.encode())])


def _edits(node: yaml.Node, edit: ValueEdit, text: str) -> Iterator[_Replacement | None]:
    if isinstance(node, _Alias):
        if own := _own_value(node, edit, text):
            yield node.start_mark.index, node.end_mark.index, own
        yield from _edits(node.value, edit, text)
    elif isinstance(node, yaml.CollectionNode) and edit.steps:
        found, merge = _lookup(node, edit.steps[0], set())
        if found and merge:
            is_shadowed = any(step == edit.steps[0] for step, _, _ in _members(node))
            if not (edit.is_here or is_shadowed) and (own := _own_value(found, edit.inner, text)):
                yield _added(node, edit.steps[0], own, text)
            yield from _edits(merge, edit, text)
        elif found and not edit.is_here:
            yield from _edits(found, edit.inner, text)
        else:
            yield _in_collection(node, edit, text)
    elif not edit.steps or node.tag.endswith(":null"):
        start, end = node.start_mark.index, _end(node, text)
        prefix = " " if start == end else ""
        if name := _anchor(node, text):
            prefix = f"&{name} "
        yield start, end, prefix + _spelled(applied(None, edit), getattr(node, "style", None))


def _lookup(node: yaml.Node, step: str | int, seen: set[int]) -> tuple[yaml.Node | None, yaml.Node | None]:
    """A member's value, and what `node` merges to get it, if it is not its own."""
    for name, _, value in reversed(_members(node)):
        if name == step:
            return value, None
        if name == MERGE and id(merged := _resolved(value)) not in seen:
            seen.add(id(merged))
            if found := _lookup(merged, step, seen)[0]:
                return found, merged
    return None, None


def _resolved(node: yaml.Node) -> yaml.Node:
    return node.value if isinstance(node, _Alias) else node


def _anchor(node: yaml.Node, text: str) -> str | None:
    found = re.compile(r"&([\w-]+)").match(text, node.start_mark.index, node.end_mark.index)
    return found[1] if found else None


def _own_value(shared: yaml.Node, edit: ValueEdit, text: str) -> str | None:
    """A value to stand in place of a shared one. A map is merged, since a copy would miss all its later edits."""
    shared = _resolved(shared)
    if not edit.steps:
        return None if isinstance(shared, yaml.MappingNode) and shared.value else _spelled(edit.value)
    if isinstance(shared, yaml.MappingNode) and (name := _anchor(shared, text)) and not edit.is_here:
        found = _lookup(shared, edit.steps[0], set())[0]
        inner = _own_value(found, edit.inner, text) if found else _spelled(applied(None, edit.inner))
        return inner and f"{{{MERGE}: *{name}, {_spelled(edit.steps[0])}: {inner}}}"
    return None


def _spans(node: yaml.Node, step: str | int, text: str) -> tuple[list[tuple[int, int]], int | None]:
    """The spans of all members, and the index of the one at `step`."""
    everyone = _members(node)
    spans = [(first.start_mark.index, _end(value, text)) for _, first, value in everyone]
    return spans, next((at for at, member in enumerate(everyone) if member[0] == step), None)


def _in_collection(node: yaml.CollectionNode, edit: ValueEdit, text: str) -> _Replacement | None:
    step = edit.steps[0]
    spans, at = _spans(node, step, text)
    if edit.action == "remove":
        if at is None or not edit.is_here:
            return None
        if not spans[1:]:
            anchor = f"&{name} " if (name := _anchor(node, text)) else ""
            return node.start_mark.index, _end(node, text), anchor + ("{}" if isinstance(step, str) else "[]")
        line = _line(text, spans[at][0])
        if not node.flow_style and text[line : spans[at][0]].strip() == ("-" if isinstance(step, int) else ""):
            return line, _next_line(text, spans[at][1]), ""
        return (spans[at - 1][1], spans[at][1], "") if at else (spans[0][0], spans[1][0], "")
    return _added(node, step, _spelled(applied(None, edit.inner) if edit.steps[1:] else edit.value), text)


def _added(node: yaml.CollectionNode, step: str | int, value: str, text: str) -> _Replacement:
    spans, at = _spans(node, step, text)
    member = f"{_spelled(step)}: {value}" if isinstance(step, str) else value
    if node.flow_style and at is not None:
        return spans[at][0], spans[at][0], f"{member}, "
    if node.flow_style:
        end = spans[-1][1] if spans else node.end_mark.index - 1
        return end, end, f", {member}" if spans else member
    column = spans[0][0] - _line(text, spans[0][0])
    margin = " " * column if isinstance(step, str) else text[spans[0][0] - column : spans[0][0]]
    end = _next_line(text, spans[-1][1]) if at is None else _line(text, spans[at][0])
    line_break = "" if text[end - 1 : end] in "\n" else "\n"
    return end, end, f"{line_break}{margin}{member}\n"


def _line(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)
