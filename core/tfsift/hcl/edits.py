"""Edits as splices of the original bytes. Whatever a splice does not cover stays as it was."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfsift.hcl import expressions as e
from tfsift.hcl.layout import realigned, tidy
from tfsift.hcl.mask import BOM, Span, hidden_spans
from tfsift.hcl.source import Attribute, Block, SourceFile
from tfsift.hcl.text import comment

_FIRST_MEMBER = re.compile(r"\n([ \t]*)\S")


class Splice(NamedTuple):
    start: int
    end: int
    text: bytes


class Item(NamedTuple):
    """A new list element: its native and its JSON spelling, and the comment that explains it."""

    code: str
    json_value: str
    reason: str


def spliced(data: bytes, splices: Iterable[Splice]) -> bytes:
    pieces, position = [], 0
    for start, end, text in sorted(splices, key=lambda splice: splice[:2]):
        if start < position:
            raise ValueError(f"edits overlap at byte {start}")
        pieces += [data[position:start], text]
        position = end
    return b"".join([*pieces, data[position:]])


def encoded(file: SourceFile, text: str) -> bytes:
    """`text` with the file's line endings."""
    return re.sub(rb"(?<!\r)\n", file.newline, text.encode())


def insert(file: SourceFile, at: int, text: str) -> Splice:
    return Splice(at, at, encoded(file, text))


def indent_at(file: SourceFile, offset: int) -> str:
    line = file.data[file.line_start(offset) : offset].removeprefix(BOM)
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


def begins_line(file: SourceFile, offset: int) -> bool:
    return not file.masked[file.line_start(offset) : offset].strip()


def within(block: Block, splices: Sequence[Splice]) -> Splice:
    """The splices of one top-level block as one, with the columns that they upset put right."""
    start = min(block.start, *(splice.start for splice in splices))
    old = block.file.data[start : block.end]
    new = spliced(old, [Splice(s.start - start, s.end - start, s.text) for s in splices])
    return Splice(start, block.end, new if block.file.is_json else realigned(old, new))


def appended(file: SourceFile, text: str) -> Splice:
    """New top-level blocks at the end of a file."""
    body = file.data.removeprefix(BOM)
    gap = 2 - body[len(body.rstrip()) :].count(b"\n") if body.strip() else 0
    return insert(file, len(file.data), "\n" * max(gap, 0) + text)


def list_lines(argument: str, items: Sequence[Item], nested: str | None = None) -> list[str]:
    """A new list argument, inside a new `nested` block if one is named."""
    lines = [f"{argument} = [", *(f"  {line}" for line in _item_lines(items)), "]"]
    return [f"{nested} {{", *(f"  {line}" for line in lines), "}"] if nested else lines


def _item_lines(items: Sequence[Item]) -> list[str]:
    lines, said = [], ""
    for item in items:
        lines += [comment(item.reason)] if item.reason not in ("", said) else []
        lines.append(f"{item.code},")
        said = item.reason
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
    if not begins_line(file, close):  # a block on one line cannot hold two things
        body = [inside.strip().decode(errors="replace"), *[""] * gap] if inside.strip() else []
        text = tidy("\n".join(["{", *body, *lines, "}"]).encode(), outer.encode()).lstrip()
        return Splice(block.brace, block.end, encoded(file, text.decode()))
    first = _FIRST_MEMBER.search(file.masked, block.brace, close)
    inner = indent_at(file, first.end(1)) if first else outer + "  "
    unit = inner.removeprefix(outer) or "  "
    lines = [inner + unit * (line.index(line.lstrip()) // 2) + line.lstrip() for line in lines]
    blank = gap and inside.strip() and inside[len(inside.rstrip()) :].count(b"\n") < 2
    return insert(file, file.line_start(close), "\n" * bool(blank) + "\n".join(lines) + "\n")


def _extend(file: SourceFile, attribute: Attribute, items: Sequence[Item]) -> list[Splice]:
    value = attribute.value
    if isinstance(value, e.List) and begins_line(file, value.end - 1):
        last = value.items[-1] if value.items else None
        on_own_line = last is not None and begins_line(file, last.start)
        indent = indent_at(file, last.start) if last and on_own_line else indent_at(file, value.end - 1) + "  "
        text = "".join(f"{indent}{line}\n" for line in _item_lines(items))
        comma = [insert(file, last.end, ",")] if last and "," not in file.masked[last.end : value.end] else []
        return [*comma, insert(file, file.line_start(value.end - 1), text)]
    indent, codes = indent_at(file, attribute.start), ", ".join(item.code for item in items)
    notes = "".join(f"{indent}{comment(f'{item.code}: {item.reason}')}\n" for item in items if item.reason)
    above = insert(file, max(file.line_start(attribute.start), 3 * file.data.startswith(BOM)), notes)
    if not isinstance(value, e.List):  # the expression may be a set or null, and concat() takes neither
        return [above, insert(file, value.start, "setunion(coalesce("), insert(file, value.end, f", []), [{codes}])")]
    if value.items:
        return [above, insert(file, value.items[-1].end, f", {codes}")]
    return [above, insert(file, value.start + 1, codes)]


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
    return [after_last(block.file, listed.start, spans, [json.dumps(v, ensure_ascii=False) for v in values])]


def _add_json_members(block: Block, members: dict[str, object]) -> Splice:
    texts = [f"{json.dumps(name)}: {json.dumps(value, ensure_ascii=False)}" for name, value in members.items()]
    spans = sorted(Span(attribute.start, attribute.end) for attribute in block.attributes.values())
    return after_last(block.file, block.brace, spans, texts)


def after_last(file: SourceFile, bracket: int, siblings: list[Span], texts: list[str]) -> Splice:
    if not siblings:
        return insert(file, bracket + 1, ", ".join(texts))
    last = siblings[-1]
    separator = f",\n{indent_at(file, last.start)}" if file.line_start(last.start) > bracket else ", "
    return insert(file, last.end, "".join(separator + text for text in texts))


def comment_spans(data: bytes) -> list[Span]:
    return [span for span in hidden_spans(data) if data[span.start] in b"#/"]


def with_comments(file: SourceFile, start: int, end: int) -> Span:
    """The whole lines from `start` to `end` and the comment lines right above, unless other code shares them."""
    if not begins_line(file, start) or file.masked[end : file.line_end(end)].strip(" \t\r\n,"):
        return Span(start, end)
    top = file.line_start(start)
    while top:
        above = file.line_start(top - 1)
        if file.masked[above:top].strip() or not file.data[above:top].strip():
            break
        top = above
    return Span(max(top, 3 * file.data.startswith(BOM)), file.line_end(end))


def holes(file: SourceFile, spans: Iterable[tuple[int, int]]) -> list[Span]:
    """What goes with these members of a block: their comments, and the gaps that they would leave."""
    found: list[Span] = []
    for start, end in sorted(with_comments(file, *span) for span in spans):
        if found and not file.data[found[-1].end : start].strip():
            start = found.pop().start
        found.append(Span(start, end))
    return [with_gap(file, hole) for hole in found]


def without(block: Block, members: Iterable[Attribute | Block]) -> Splice:
    """A top-level block less some of its members, at any depth."""
    spans = ((member.start, member.end) for member in members)
    return within(block, [Splice(*hole, b"") for hole in holes(block.file, spans)])


def with_gap(file: SourceFile, hole: Span) -> Span:
    if file.line_start(hole.start) != hole.start:
        return Span(len(file.data[: hole.start].rstrip()), len(file.data) - len(file.data[hole.end :].lstrip()))
    if not hole.start:
        return hole
    above, below = file.line_start(hole.start - 1), file.line_end(hole.end)
    blank_above, blank_below = (not file.data[a:z].strip() for a, z in ((above, hole.start), (hole.end, below)))
    if blank_above and (blank_below or file.masked[hole.end : below].strip() == "}"):
        return Span(above, hole.end)
    if blank_below and file.masked[above : hole.start].rstrip().endswith("{"):
        return Span(hole.start, below)
    return hole
