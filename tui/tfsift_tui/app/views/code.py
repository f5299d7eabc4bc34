"""HCL and diffs, highlighted. One regular expression is enough, and avoids importing a lexer."""

import re
from collections.abc import Iterator

from tfsift.session import DiffLine, Role
from tfsift_tui.app.views.text import Span, StyledLine, line

_TOKENS = re.compile(
    r"""(?P<muted>(?:\#|//).*)
      | (?P<noise>"(?:[^"\\]|\\.)*")
      | (?P<mark>^\s*[\w-]+(?=(?:\s+"[^"]*")*\s*\{))
      | (?P<unsure>\b(?:true|false|null|\d+)\b)""",
    re.VERBOSE,
)
_SIGNS = {"+": ("bold real", "added"), "-": ("bold danger", "removed")}
_HUNK = re.compile(r"@@ -\S+ \+(\d+)")
_LONGEST_LINE = 2000


def shortened(text: str) -> str:
    """Cuts a very long line. Its secrets must be masked already."""
    return text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}… ({len(text):,} characters)"


def _highlighted(code: str) -> Iterator[Span]:
    code, at = shortened(code).expandtabs(2), 0
    for token in _TOKENS.finditer(code):
        yield code[at : token.start()], ""
        yield token[0], token.lastgroup or ""
        at = token.end()
    yield code[at:], ""


def value_line(diff_line: DiffLine, is_whole: bool) -> StyledLine:
    role, fill = _SIGNS.get(diff_line.sign, ("bold unsure", ""))
    if diff_line.role is Role.HEADING:
        fill = ""
    text_role = {Role.FOLD: "muted @z", Role.CONTEXT: "muted", Role.NOTE: "muted", Role.HEADING: "bold"}.get(
        diff_line.role, ""
    )
    text = "  " * diff_line.depth + diff_line.text
    return StyledLine(
        [(f"{diff_line.sign} ", role), (text if is_whole else shortened(text), text_role)],
        2 * diff_line.depth + 4,
        fill,
    )


def source_lines(text: str, first: int) -> Iterator[StyledLine]:
    for number, code in enumerate(text.split("\n"), first):
        yield StyledLine([(f"{number:4}  ", "faint"), *_highlighted(code)], 8)


def diff_lines(preview: str) -> Iterator[StyledLine]:
    number = 0
    for text in preview.removesuffix("\n").split("\n"):
        sign = text[:1]
        if hunk := _HUNK.match(text):
            if number:
                yield line("   ⋮", "faint")
            number = int(hunk[1])
        elif sign in ("+", "-", " "):
            role, fill = _SIGNS.get(sign, ("", ""))
            gutter = "     " if sign == "-" else f"{number:4} "
            yield StyledLine([(gutter, "faint"), (f"{sign} ", role), *_highlighted(text[1:])], 9, fill)
            if sign != "-":
                number += 1
        else:
            yield line(text, "muted", 5)
