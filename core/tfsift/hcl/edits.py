"""Edits as splices of the original bytes. Whatever a splice does not cover stays as it was."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tfsift.hcl.layout import realigned
from tfsift.hcl.mask import BOM, Span, hidden_spans
from tfsift.hcl.source import Attribute, Block, SourceFile


class Splice(NamedTuple):
    start: int
    end: int
    text: bytes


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


def text_start(file: SourceFile) -> int:
    """The offset after the byte order mark, if there is one."""
    return len(BOM) if file.data.startswith(BOM) else 0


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
    return Span(max(top, text_start(file)), file.line_end(end))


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
