"""Where new text goes among its neighbours, and what goes with text that is taken out."""

import re
from collections.abc import Iterable

from tfsift.hcl import expressions as e
from tfsift.hcl.edits import Splice, begins_line, encoded, holes, indent_at, insert, with_comments, with_gap
from tfsift.hcl.layout import tidy
from tfsift.hcl.locators import LocatedMember, members
from tfsift.hcl.mask import Span
from tfsift.hcl.source import Attribute, Block, SourceFile

_COMMA = re.compile(r"\s*,")
_SPACES = re.compile(rb"[ \t]*")
_AT_THE_END = ("depends_on", "lifecycle")


def laid_out(text: str, indent: str) -> str:
    """`text` for a line with this indentation, less that of its first line."""
    return tidy(text.encode(), indent.encode()).decode().lstrip(" \t")


def replaced(file: SourceFile, start: int, end: int, text: str) -> Splice:
    return Splice(start, end, encoded(file, text if file.is_json else laid_out(text, indent_at(file, start))))


def expanded_block(block: Block, text: str, gap: bool) -> Splice:
    """Adds to a block on one line, which cannot hold two things. `gap` puts a blank line before the new text."""
    lines = ["{"]
    if old := block.file.data[block.brace + 1 : block.end - 1].strip().decode(errors="replace"):
        lines.append(f"{old}\n" if gap else old)
    return replaced(block.file, block.brace, block.end, "\n".join([*lines, text, "}"]))


def new_member(block: Block, text: str, block_type: str | None) -> list[Splice]:
    """An attribute goes after the first attributes, and a block after the last of its type."""
    file, close = block.file, block.end - 1
    everything: list[Attribute | Block] = [*block.attributes.values(), *block.blocks()]
    everything.sort(key=lambda one: one.start)
    if not block.type:
        return [insert(file, len(file.data), "\n" * (file.data[-1:] not in b"\n") + laid_out(text, "") + "\n")]
    outer = indent_at(file, block.start)
    if not begins_line(file, close):
        return [expanded_block(block, text, gap=bool(block_type))]
    indent = indent_at(file, everything[0].start) if everything else outer + "  "
    line = f"{indent}{laid_out(text, indent)}\n"
    usual = [one for one in everything if (one.type if isinstance(one, Block) else one.name) not in _AT_THE_END]
    if block_type:
        before = [one for one in everything if isinstance(one, Block) and one.type == block_type] or usual
    else:
        first_block = next((one.start for one in usual if isinstance(one, Block)), close)
        before = [one for one in usual if one.start < first_block]
    if before:
        return [insert(file, file.line_end(before[-1].end), "\n" * bool(block_type) + line)]
    return [insert(file, file.line_end(block.brace), line + "\n" * bool(everything))]


def _brackets(holder: Block | e.Expression) -> Span:
    return Span(holder.brace if isinstance(holder, Block) else holder.start, holder.end - 1)


def new_item(file: SourceFile, holder: Block | e.Object | e.List, text: str) -> list[Splice]:
    """One more element or entry, on a line of its own if the closing bracket has one."""
    opening, close = _brackets(holder)
    spans = sorted(Span(one.start, one.end) for one in members(holder))
    if file.is_json:
        return [after_last(file, opening, spans, [text])]
    is_list, last = isinstance(holder, e.List), spans[-1] if spans else None
    comma = last and _COMMA.match(file.masked, last.end, close)
    if begins_line(file, close):
        is_own_line = last is not None and begins_line(file, last.start)
        indent = indent_at(file, last.start) if last and is_own_line else indent_at(file, close) + "  "
        line = f"{indent}{laid_out(text, indent)}{',' * bool(is_list or comma)}\n"
        if not (last and is_list) or comma:
            return [insert(file, file.line_start(close), line)]
        if file.masked[last.end - 1] == '"' != chr(file.data[last.end - 1]):  # a heredoc's last line takes no comma
            return [insert(file, file.line_start(close), f"{indent},\n{line}")]
        return [insert(file, last.end, ","), insert(file, file.line_start(close), line)]
    text = laid_out(text, indent_at(file, close))
    if last:
        # `fmt` indents the `}, {` between two objects like their members.
        is_hinge = "\n" in text and begins_line(file, last.end - 1) and last.start < file.line_start(last.end - 1)
        hinge = [insert(file, last.end - 1, "  ")] * is_hinge
        return [*hinge, insert(file, comma.end(), f" {text},") if comma else insert(file, last.end, f", {text}")]
    if "\n" in text and not file.data[opening + 1 : close].strip():
        brackets = f"[\n{text},\n]" if is_list else f"{{\n{text}\n}}"
        return [replaced(file, opening, close + 1, brackets)]
    start = opening + 1 + len(file.data[opening + 1 : close].rstrip())
    return [Splice(start, close, encoded(file, text if is_list else f" {text} "))]


def after_last(file: SourceFile, bracket: int, siblings: list[Span], texts: list[str]) -> Splice:
    if not siblings:
        return insert(file, bracket + 1, ", ".join(texts))
    last = siblings[-1]
    separator = f",\n{indent_at(file, last.start)}" if file.line_start(last.start) > bracket else ", "
    return insert(file, last.end, "".join(separator + text for text in texts))


def without_members(file: SourceFile, spans: Iterable[tuple[int, int]]) -> list[Splice]:
    return [Splice(*hole, b"") for hole in holes(file, spans)]


def without_item(file: SourceFile, holder: Block | e.Object | e.List, item: LocatedMember) -> list[Splice]:
    """Takes out an element or an entry with its comma, and its comments if it has lines of its own."""
    opening, close = _brackets(holder)
    siblings = sorted(Span(one.start, one.end) for one in members(holder))
    index = siblings.index(Span(item.start, item.end))
    if file.is_json:
        if index:
            return [Splice(siblings[index - 1].end, item.end, b"")]
        return [Splice(item.start, siblings[1].start, b"") if siblings[1:] else Splice(opening + 1, close, b"")]
    comma = _COMMA.match(file.masked, item.end, close)
    lines = with_comments(file, item.start, item.end)
    if lines.end > item.end and begins_line(file, item.start):
        stray = [Splice(comma.end() - 1, comma.end(), b"")] if comma and comma.end() > lines.end else []
        return [Splice(*(lines if stray else with_gap(file, lines)), b""), *stray]
    if not siblings[1:] and not file.data[opening + 1 : item.start].strip() + file.data[item.end : close].strip(b" ,"):
        return [Splice(opening + 1, close, b"")]
    before = len(file.data[opening : item.start].rstrip(b" \t")) + opening
    if comma:
        gap = _SPACES.match(file.data, comma.end())
        assert gap
        is_last_on_line = file.masked[gap.end()] in " \r\n" and not begins_line(file, item.start)
        rest = Splice(comma.end() - 1, comma.end() if is_last_on_line else gap.end(), b"")
        return [Splice(before if is_last_on_line else item.start, item.end, b""), rest]
    return [Splice(before - (file.masked[before - 1] == ","), item.end, b"")]
