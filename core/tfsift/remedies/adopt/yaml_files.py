"""Edits a YAML file in place, so that its comments and layout stay."""

import json
import re
from typing import Any

import yaml

from tfsift.hcl.code import literal
from tfsift.hcl.edits import Splice
from tfsift.hcl.mask import BOM
from tfsift.hcl.source import SourceFile
from tfsift.remedies.adopt.wants import Want, applied
from tfsift.remedies.adopt.writing import Intents, ranges

_PLAIN = r"(?i)(?!(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$)[a-z/][\w./-]*|\d+(?:\.\d+){3}(?:/\d+)?"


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
    return [(index, one, one) for index, one in enumerate(node.value)] if isinstance(node, yaml.SequenceNode) else []


def _end(node: yaml.Node, text: str) -> int:
    """A block's own end mark lies beyond the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _members(node)[-1][2]
    return max(len(text[: node.end_mark.index].rstrip()), node.start_mark.index)


def in_yaml(file: SourceFile, want: Want) -> Intents:
    """Nothing where the want does not fit the file."""
    try:
        text = file.data.removeprefix(BOM).decode()
        node = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, UnicodeDecodeError, RecursionError):
        return ()
    while node and want.steps and not want.is_here:
        if not (found := [value for step, _, value in _members(node) if step == want.steps[0]]):
            break
        node, want = found[-1], want.inner
    if isinstance(node, yaml.CollectionNode) and want.steps:
        edit = _in_collection(node, want, text)
    elif node and (not want.steps or node.tag.endswith(":null")):
        start, end = node.start_mark.index, _end(node, text)
        edit = start, end, " " * (start == end) + _spelled(applied(None, want), getattr(node, "style", None))
    else:
        return ()
    if edit is None:
        return ()
    start, end = (len(file.data) - len(text[at:].encode()) for at in edit[:2])
    return ranges(file, [Splice(start, end, edit[2].encode())])


def _in_collection(node: yaml.CollectionNode, want: Want, text: str) -> tuple[int, int, str] | None:
    step, everyone = want.steps[0], _members(node)
    spans = [(first.start_mark.index, _end(value, text)) for _, first, value in everyone]
    at = next((at for at, member in enumerate(everyone) if member[0] == step), None)
    if want.action == "remove":
        if at is None or not want.is_here:
            return None
        if not spans[1:]:
            return node.start_mark.index, _end(node, text), "{}" if isinstance(step, str) else "[]"
        line = _line(text, spans[at][0])
        if not node.flow_style and text[line : spans[at][0]].strip() == "-" * isinstance(step, int):
            return line, _next_line(text, spans[at][1]), ""
        return (spans[at - 1][1], spans[at][1], "") if at else (spans[0][0], spans[1][0], "")
    value = applied(None, want.inner) if want.steps[1:] else want.value
    member = f"{_spelled(step)}: " * isinstance(step, str) + _spelled(value)
    if node.flow_style and at is not None:
        return spans[at][0], spans[at][0], f"{member}, "
    if node.flow_style:
        end = spans[-1][1] if spans else node.end_mark.index - 1
        return end, end, ", " * bool(spans) + member
    column = spans[0][0] - _line(text, spans[0][0])
    margin = " " * column if isinstance(step, str) else text[spans[0][0] - column : spans[0][0]]
    end = _next_line(text, spans[-1][1]) if at is None else _line(text, spans[at][0])
    return end, end, "\n" * (text[end - 1 : end] not in "\n") + f"{margin}{member}\n"


def _line(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _next_line(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)
