"""Finds where the attributes and blocks of a body begin and end, so that only the ones in question are parsed."""

from collections.abc import Iterator

from tfsift.hcl.mask import BadSyntaxError
from tfsift.patterns import lazy

_START = lazy(r'\s*([\w-]+)(?:[ \t]*=(?!=)[ \t]*()|(?:[ \t]*"_*"|[ \t]+[\w-]+)*[ \t]*(?=\{))')
_BRACKET_OR_BREAK = lazy(r"[][(){}\n]")
_PROBLEM = "this is not valid HCL"


def members(masked: str, position: int, end: int) -> Iterator[tuple[int, int, int | None, int]]:
    """Each member's start, the end of its name, the start of its value (None for a block), and its end."""
    while found := _START.match(masked, position, end):
        position = _line_end(masked, found.end(), end)
        rest = masked[found.end() : position].rstrip()
        is_block = found[2] is None
        if not rest or (is_block and rest[-1] != "}"):
            raise BadSyntaxError(_PROBLEM, found.end() + len(rest))
        yield found.start(1), found.end(1), None if is_block else found.end(), found.end() + len(rest)
    if rest := masked[position:end].lstrip():
        raise BadSyntaxError(_PROBLEM, end - len(rest))


def _line_end(masked: str, start: int, end: int) -> int:
    """The first line break outside brackets."""
    depth = 0
    for found in _BRACKET_OR_BREAK.finditer(masked, start, end):
        sign = found[0]
        if sign != "\n":
            depth += 1 if sign in "([{" else -1
        elif not depth:
            return found.start()
        if depth < 0:
            raise BadSyntaxError(_PROBLEM, found.start())
    if depth:
        raise BadSyntaxError(_PROBLEM, start)
    return end
