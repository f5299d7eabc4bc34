"""The parts of `terraform fmt` that an edit can upset: indentation, and the columns of `=` and of comments."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import groupby

from tfsift.hcl.mask import hidden_spans, mask

_EQUALS = re.compile(r"(?<![=!<>])=(?![=>])")


class _Line:
    """A line of code in up to three cells: the name, `= value`, and a trailing comment."""

    def __init__(self, data: bytes, masked: str, comment_at: int | None) -> None:
        self.masked = masked
        code_end = len(data.rstrip(b"\r\n")) if comment_at is None else comment_at
        self.tail = data[code_end:]
        self.has_comment = comment_at is not None and bool(data[:code_end].strip())
        equals = _EQUALS.search(masked)
        self.assigns = equals is not None and _net_brackets(masked[equals.start() :]) == 0
        cut = equals.start() if equals and self.assigns else code_end
        self.name, self.value = data[:cut], data[cut:code_end]

    def __bytes__(self) -> bytes:
        return self.name + self.value + self.tail


def _net_brackets(masked: str) -> int:
    return sum(map(masked.count, "([{")) - sum(map(masked.count, ")]}"))


def _lines(data: bytes) -> list[_Line]:
    masked = mask(data)
    comments = {
        masked.rfind("\n", 0, start) + 1: start
        for start, _ in hidden_spans(data)
        if data.startswith((b"#", b"//"), start)
    }
    return [
        _Line(data[line.start() : line.end()], line[0], comments[at] - at if (at := line.start()) in comments else None)
        for line in re.finditer(r"[^\n]*\n|[^\n]+", masked)
    ]


def _width(cell: bytes) -> int:
    return sum(not unicodedata.combining(c) for c in cell.rstrip(b" \t").decode(errors="replace"))


def _pad(cell: bytes, spaces: int) -> bytes:
    return cell.rstrip(b" \t") + b" " * spaces


def _chains(lines: list[_Line], member: Callable[[_Line], bool]) -> Iterator[list[_Line]]:
    return (list(chain) for inside, chain in groupby(lines, member) if inside)


def _align(lines: list[_Line]) -> list[bytes]:
    for chain in _chains(lines, lambda line: line.assigns):
        column = max(_width(line.name) for line in chain)
        for line in chain:
            line.name = _pad(line.name, column - _width(line.name) + 1)
    for chain in _chains(lines, lambda line: line.has_comment):
        column = max(_width(line.name + line.value) for line in chain)
        for line in chain:
            code = line.name + line.value
            line.name, line.value = _pad(code, column - _width(code) + 1), b""
    return list(map(bytes, lines))


def realigned(old: bytes, new: bytes) -> bytes:
    """`new` with its columns aligned, except for the lines that the author had left out of line in `old`."""
    head, tail = _shared_paragraphs(old, new)
    old_part, new_part = old[head : len(old) - tail], new[head : len(new) - tail]
    return new[:head] + _realigned(old_part, new_part) + new[len(new) - tail :]


def _shared_paragraphs(old: bytes, new: bytes) -> tuple[int, int]:
    """How much two texts share at their start and at their end, up to a blank line, where any column ends."""
    sizes = range(1, min(len(old), len(new)) + 1)
    head = bisect_left(sizes, True, key=lambda size: old[:size] != new[:size])
    tail = bisect_left(sizes[: len(sizes) - head], True, key=lambda size: old[-size:] != new[-size:])
    masks = mask(old), mask(new)  # a blank line in a heredoc or a comment is none
    starts = {masked.rfind("\n\n", 0, head) + 1 for masked in masks}
    ends = {len(masked) - (masked.find("\n\n", len(masked) - tail) + 1 or len(masked)) for masked in masks}
    return min(starts) if len(starts) == 1 else 0, min(ends) if len(ends) == 1 else 0


def _realigned(old: bytes, new: bytes) -> bytes:
    before, after = _lines(old), _lines(new)
    left_alone = {
        line for line, aligned in zip(list(map(bytes, before)), _align(before), strict=True) if line != aligned
    }
    pairs = zip(list(map(bytes, after)), _align(after), strict=True)
    return b"".join(line if line in left_alone else aligned for line, aligned in pairs)


def tidy(data: bytes, indent: bytes = b"") -> bytes:
    """New text, indented and aligned as `terraform fmt` would. Heredocs keep their bytes."""
    lines = _lines(data)
    opened: list[int] = []
    for line in lines:
        net = _net_brackets(line.masked)
        closing = max(-net, 0)
        while closing and opened:
            closed = min(closing, opened[-1])
            opened[-1] -= closed
            closing -= closed
            if not opened[-1]:
                opened.pop()
        line.name = line.name.lstrip(b" \t")
        if bytes(line).strip():
            line.name = indent + b"  " * len(opened) + line.name
        if net > 0:
            opened.append(net)
    return b"".join(_align(lines))
