"""Styled text as plain data. Nothing here is markup, so nothing in a plan can be taken for it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from tfsift_tui.app.views.keys import key_label
from tfsift_tui.visible import visible

Span = tuple[str, str]
"""Text and its roles, as in `("3 real", "bold real")`. The role `@x` makes a click press the key x."""

Scrub = Callable[[str], str]


class StyledLine(NamedTuple):
    spans: Sequence[Span] = ()
    hang: int = 0
    """The indent of what wraps."""
    fill: str = ""
    """The roles of the whole line, out to the edge."""


BLANK = StyledLine()
Page = Callable[[int], Iterable[StyledLine]]
"""Gives the lines for a width."""


def page_of(*lines: StyledLine) -> Page:
    return lambda _: lines


def line(text: str, role: str = "", indent: int = 0) -> StyledLine:
    return StyledLine([(" " * indent, ""), (text, role)], indent)


def labelled(label: str, text: str, role: str = "", indent: int = 0, text_role: str = "") -> StyledLine:
    return StyledLine([(" " * indent + label, role), (text, text_role)], indent + len(label))


def heading(title: str, width: int, role: str = "bold") -> StyledLine:
    return StyledLine([("── ", "faint"), (title, role), (" " + "─" * (width - cell_len(title) - 4), "faint")], 3)


def paragraphs(text: str, role: str = "", indent: int = 0) -> Iterator[StyledLine]:
    return (line(part, role, indent) for part in text.splitlines() if part.strip())


def key_hints(hints: Iterable[tuple[str, str]], width: int | None = None) -> StyledLine:
    """Leaves out what does not fit, from the end, but keeps the last hint."""
    kept = list(hints)
    while width and len(kept) > 1 and sum(len(key_label(key)) + len(words) + 3 for key, words in kept) - 2 > width:
        del kept[-2]
    spans: list[Span] = []
    for key, words in kept:
        spans += [(key_label(key), f"key @{key}"), (f" {words}", f"@{key}"), ("  ", "")]
    return StyledLine(spans[:-1])


def cleaned(spans: Iterable[Span], scrub: Scrub) -> list[Span]:
    """Masks secrets and escapes control characters. Do this before any cut or wrap: half a secret is not found."""
    return [(visible(scrub(text)), role) for text, role in spans if text]


def width_of(spans: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in spans)


def _end_that_fits(text: str, start: int, room: int) -> int:
    end = min(start + room, len(text))
    while end > start + 1 and cell_len(text[start:end]) > room:
        end -= 1
    return end


def elided(text: str, room: int, head_room: int | None = None) -> str:
    """Shortens text by dropping its middle, as the two ends of an address say most."""
    if cell_len(text) <= room:
        return text
    if room < 4:
        return "…"[: max(room, 0)]
    head = text[: _end_that_fits(text, 0, room // 3 if head_room is None else head_room)]
    return f"{head}…{text[-_end_that_fits(text[::-1], 0, room - cell_len(head) - 1) :]}"


def _between(spans: Sequence[Span], start: int, end: int) -> Iterator[Span]:
    at = 0
    for text, role in spans:
        if part := text[max(start - at, 0) : max(end - at, 0)]:
            yield part, role
        at += len(text)


def wrapped(spans: Sequence[Span], width: int, hang: int) -> Iterator[Sequence[Span]]:
    if width_of(spans) <= width:
        yield spans
        return
    text, start, indent = "".join(text for text, _ in spans), 0, 0
    while start < len(text):
        room = max(width - indent, 1)
        end = _end_that_fits(text, start, room)
        if end < len(text) and (space := text.rfind(" ", start + room // 2, end + 1)) > start:
            end = space + 1
        elif end < len(text) and (dot := text.rfind(".", start + room // 2, end)) > start:  # in a long address
            end = dot
        yield [(" " * indent, ""), *_between(spans, start, end)]
        start, indent = end, min(hang, width // 2)
