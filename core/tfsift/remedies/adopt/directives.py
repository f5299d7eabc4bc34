"""Edits the text between a template's `if` and `for` directives, and leaves those as they are."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfsift.hcl.edits import Splice
from tfsift.hcl.text import unescape
from tfsift.remedies.adopt.texts import Text
from tfsift.remedies.adopt.writing import Intents, ranges
from tfsift.values.alignment import unmatched

_TOKEN = re.compile(r"\w+|\r\n|.", re.S)
_QUOTED_TOKEN = re.compile(r"\\u\w{4}|\\U\w{8}|\\.|\w+|.", re.S)
_DIRECTIVE = re.compile(r"(?<!%)%\{")


class _Token(NamedTuple):
    text: str | None
    """What it gives. None for an interpolation or a directive."""
    start: int
    end: int


def has_directive(code: str) -> bool:
    return _DIRECTIVE.search(code) is not None


def between_directives(text: Text, old: str, new: str) -> Iterator[Intents]:
    """Finds each changed word in the template's own text. Proposes nothing if an expression gave one of them."""
    margin = _margin(text)
    tokens = list(_tokens(text, margin))
    olds, news = _TOKEN.findall(old), _TOKEN.findall(new)
    source_of = _source_indexes(olds, tokens)
    changes = unmatched(olds, news)
    # New text next to a directive may belong on either side of it.
    for follows_text in (True, False):
        splices = []
        for start, end, new_start, new_end in changes:
            if (span := _span(tokens, source_of, start, end, follows_text)) is None:
                return
            splices.append(_indented(text, margin, *span, text.escaped("".join(news[new_start:new_end]))))
        yield ranges(text.file, splices)


def _indented(text: Text, margin: str, start: int, end: int, code: str) -> Splice:
    """Replaces a range, and gives the margin to each line that then starts in it or right after it."""
    data = text.file.data
    line_start = _line_start(data, start)
    starts_line = data[line_start:start] in (b"", margin.encode())
    if end == _line_start(data, end) and end < text.body.end and data.startswith(margin.encode(), end):
        end += len(margin)
    has_more_on_line = end < text.body.end and data[end] not in b"\r\n"
    first, *lines = code.split("\n")
    if starts_line:
        start, lines = line_start, [first, *lines]
    lines = [
        margin + line if line or (has_more_on_line and index == len(lines) - 1) else line
        for index, line in enumerate(lines)
    ]
    return Splice(start, end, "\n".join(lines if starts_line else [first, *lines]).encode())


def _line_start(data: bytes, offset: int) -> int:
    return data.rfind(b"\n", 0, offset) + 1


def _margin(text: Text) -> str:
    """The indentation that `<<-` takes off every line."""
    data = text.file.data
    opening = data[_line_start(data, max(text.body.start - 1, 0)) : text.body.start]
    if text.is_quoted or b"<<-" not in opening:
        return ""
    return min(re.findall(r"(?m)^[ \t]*(?=\S)", data[slice(*text.body)].decode(errors="replace")), key=len, default="")


def _tokens(text: Text, margin: str) -> Iterator[_Token]:
    data, position = text.file.data, text.body.start
    pattern = _QUOTED_TOKEN if text.is_quoted else _TOKEN
    for start, end in [*text.sequences(), (text.body.end, text.body.end)]:
        line_start = _line_start(data, position)
        for word in pattern.findall(data[position:start].decode(errors="surrogateescape")):
            size = len(word.encode(errors="surrogateescape"))
            if position - line_start >= len(margin) or word not in " \t":
                yield _Token(unescape(word) if text.is_quoted else word, position, position + size)
            position += size
            if word.endswith("\n"):
                line_start = position
        yield _Token(None, start, end)
        position = end


def _source_indexes(olds: list[str], tokens: list[_Token]) -> dict[int, int]:
    """For each token of the template's result, the token of its source that gave it, if any did."""
    found, old_at, source_at = {}, 0, 0
    gaps = [*unmatched(olds, [token.text for token in tokens]), (len(olds), len(olds), 0, 0)]
    for start, end, _, source_end in gaps:
        found.update({index: source_at + index - old_at for index in range(old_at, start)})
        old_at, source_at = end, source_end
    return found


def _span(
    tokens: list[_Token], source_of: dict[int, int], start: int, end: int, follows_text: bool
) -> tuple[int, int] | None:
    if start == end:
        offsets = []
        if start - 1 in source_of:
            offsets.append(tokens[source_of[start - 1]].end)
        if start in source_of:
            offsets.append(tokens[source_of[start]].start)
        if not offsets:
            return None
        offset = offsets[0] if follows_text else offsets[-1]
        return offset, offset
    first = source_of.get(start)
    if first is None or any(source_of.get(index) != first + index - start for index in range(start, end)):
        return None
    return tokens[first].start, tokens[source_of[end - 1]].end
