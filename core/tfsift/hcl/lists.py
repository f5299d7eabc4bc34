"""Adds entries to a list argument such as `ignore_changes`, each with a comment that says why."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from tfsift.hcl import expressions as e
from tfsift.hcl import placing
from tfsift.hcl.edits import Splice, begins_line, indent_at, insert, text_start, within
from tfsift.hcl.mask import Span
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.hcl.text import comment

_FIRST_MEMBER = re.compile(r"\n([ \t]*)\S")


class Item(NamedTuple):
    """A new list element: its native and its JSON spelling, and the comment that explains it."""

    code: str
    json_value: str
    reason: str


def list_lines(argument: str, items: Sequence[Item], nested: str | None = None) -> list[str]:
    """A new list argument, inside a new `nested` block if one is named."""
    lines = [f"{argument} = [", *(f"  {line}" for line in _item_lines(items)), "]"]
    return [f"{nested} {{", *(f"  {line}" for line in lines), "}"] if nested else lines


def _item_lines(items: Sequence[Item]) -> list[str]:
    lines, last_reason = [], ""
    for item in items:
        if item.reason not in ("", last_reason):
            lines.append(comment(item.reason))
        lines.append(f"{item.code},")
        last_reason = item.reason
    return lines


def add_to_list(block: Block, nested: str | None, argument: str, items: Sequence[Item]) -> Splice:
    """Adds `items` to a list in a top-level block, or in its `nested` block, creating whichever is missing."""
    if block.file.is_json:
        return within(block, _add_in_json(block, nested, argument, items))
    holder = next(iter(block.blocks(nested)), None) if nested else block
    if holder is None:
        return _add_lines(block, list_lines(argument, items, nested), gap=True)
    if argument not in holder.attributes:
        return within(block, [_add_lines(holder, list_lines(argument, items), gap=holder is block)])
    return within(block, _extend(block.file, holder.attributes[argument], items))


def _add_lines(block: Block, lines: list[str], gap: bool) -> Splice:
    """Adding at the end needs only the closing brace, which spares a wide patch most of its parsing."""
    file, close = block.file, block.end - 1
    outer = indent_at(file, block.start)
    inside = file.data[block.brace + 1 : close]
    if not block.looks_whole() or not begins_line(file, close):
        block.parse()
    if not begins_line(file, close):
        return placing.expanded_block(block, "\n".join(lines), gap)
    first = _FIRST_MEMBER.search(file.masked, block.brace, close)
    inner = indent_at(file, first.end(1)) if first else outer + "  "
    level = inner.removeprefix(outer) or "  "
    lines = [inner + level * (line.index(line.lstrip()) // 2) + line.lstrip() for line in lines]
    if gap and inside.strip() and inside[len(inside.rstrip()) :].count(b"\n") < 2:
        lines.insert(0, "")
    return insert(file, file.line_start(close), "\n".join(lines) + "\n")


def _extend(file: SourceFile, attribute: Attribute, items: Sequence[Item]) -> list[Splice]:
    value = attribute.value
    if isinstance(value, e.List) and begins_line(file, value.end - 1):
        return placing.new_item(file, value, "\n".join(_item_lines(items)).removesuffix(","))
    indent, codes = indent_at(file, attribute.start), ", ".join(item.code for item in items)
    notes = "".join(f"{indent}{comment(f'{item.code}: {item.reason}')}\n" for item in items if item.reason)
    above = insert(file, max(file.line_start(attribute.start), text_start(file)), notes)
    if not isinstance(value, e.List):  # the expression may be a set or null, and concat() takes neither
        return [above, insert(file, value.start, "setunion(coalesce("), insert(file, value.end, f", []), [{codes}])")]
    return [above, *placing.new_item(file, value, codes)]


def _add_in_json(block: Block, nested: str | None, argument: str, items: Sequence[Item]) -> list[Splice]:
    values = [item.json_value for item in items]
    reason = " ".join(dict.fromkeys(item.reason for item in items if item.reason))
    members: dict[str, object] = {"//": reason, argument: values} if reason else {argument: values}
    holder = next(iter(block.blocks(nested)), None) if nested else block
    if holder is None and (placeholder := block.value(str(nested))):  # null or [], as generators write for no block
        return [Splice(placeholder.start, placeholder.end, json.dumps(members, ensure_ascii=False).encode())]
    if holder is None:
        return [_add_json_members(block, {str(nested): members})]
    listed = holder.value(argument)
    if not isinstance(listed, e.List):
        return [_add_json_members(holder, {k: v for k, v in members.items() if k not in holder.attributes})]
    spans = [Span(item.start, item.end) for item in listed.items]
    return [placing.after_last(block.file, listed.start, spans, [json.dumps(v, ensure_ascii=False) for v in values])]


def _add_json_members(block: Block, members: dict[str, object]) -> Splice:
    texts = [f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in members.items()]
    spans = sorted(Span(attribute.start, attribute.end) for attribute in block.attributes.values())
    return placing.after_last(block.file, block.brace, spans, texts)
