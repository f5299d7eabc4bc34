"""Finds the attributes and nested blocks in the masked text of a body."""

from collections.abc import Iterator

from tfsift.hcl.mask import BadSyntaxError
from tfsift.patterns import lazy

_MEMBER_START = lazy(
    r"\s*([\w-]+)(?:[ \t]*=(?!=)[ \t]*((?:[^][(){}\n]++|\{[^][(){}]*+\}|\[[^][(){}]*+\])*+)(\n?)"
    r'|(?:[ \t]*"_*"|[ \t]+[\w-]+)*[ \t]*(?=\{))'
)
"""An attribute with as much of its value as has no nested brackets, or a block up to its brace."""
_BRACKET_OR_BREAK = lazy(r"[][(){}\n]")
_INVALID = "this is not valid HCL"


def members_in(masked: str) -> Iterator[tuple[int, int, int, str, bool]]:
    """Each member's start, the end of its name, the start and text of its value or body, and whether it is a block."""
    position = 0
    while found := _MEMBER_START.match(masked, position):
        text, line_break = found.group(2, 3)
        is_block = text is None
        rest = found.end() if is_block else found.start(2)
        if line_break:
            position = found.end()
        else:
            position = _member_end(masked, rest, len(masked))
            text = masked[rest:position]
        text = text.rstrip()
        if not text or (is_block and text[-1] != "}"):
            raise BadSyntaxError(_INVALID, rest + len(text))
        yield found.start(1), found.end(1), rest, text, is_block
    if text := masked[position:].lstrip():
        raise BadSyntaxError(_INVALID, len(masked) - len(text))


def _member_end(masked: str, start: int, end: int) -> int:
    """The first line break outside brackets."""
    depth = 0
    for found in _BRACKET_OR_BREAK.finditer(masked, start, end):
        sign = found[0]
        if sign != "\n":
            depth += 1 if sign in "([{" else -1
        elif not depth:
            return found.start()
        if depth < 0:
            raise BadSyntaxError(_INVALID, found.start())
    if depth:
        raise BadSyntaxError(_INVALID, start)
    return end
