"""The report for a terminal or a log."""

from collections.abc import Iterator

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tfsift import Cause, Change, Review
from tfsift.review.details import details_of
from tfsift.words import counted
from tfsift_tui.reports import wording
from tfsift_tui.visible import visible

_COLOURS = {wording.DANGER: "red", wording.REAL: "green", wording.UNSURE: "yellow", wording.NOISE: "blue"}
_MOST_ADDRESSES, _MOST_LINES, _WIDEST_VALUE = 5, 8, 100


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_VALUE else text[: _WIDEST_VALUE - 1] + "…"


def difference_lines(review: Review, change: Change) -> list[str]:
    """From live to configured, in a few lines."""
    details = details_of(review, change)
    if details.values is None:
        return []
    lines = [_cut(f"{sign} {text}") for sign, text in details.lines if sign != " "]
    if lines[_MOST_LINES:]:
        return [*lines[:_MOST_LINES], f"and {len(lines) - _MOST_LINES} more lines"]
    return lines or (
        []
        if change.first_cause is Cause.EQUIVALENT and details.heading
        else [f"{_cut(details.values[1])} → {_cut(details.values[2])}"]
    )


def _group(review: Review, section: str, group: list[Change]) -> Iterator[tuple[str, str]]:
    first, sign = group[0], wording.sign_of(group[0])
    tag = f"[{first.verdict}: {first.cause}]"
    if len(group) == 1 or section != wording.NOISE:
        for change in group:
            yield f"  {sign} {wording.name_of(change)}  {tag}", "bold"
            yield from ((f"      {line}", "") for line in difference_lines(review, change))
    else:
        yield f"  {sign} {first.path or first.action} on {len(group)} resources  {tag}", "bold"
        yield from ((f"      {change.address}", "") for change in group[:_MOST_ADDRESSES])
        if group[_MOST_ADDRESSES:]:
            yield f"      and {len(group) - _MOST_ADDRESSES} more", ""
    mark, accepted = review.suggested(first), review.accepted(first)
    notes = [first.why, first.caused_by and f"Caused by {first.caused_by}.", first.advice, first.link]
    notes += [f"Suggested: {mark.remedy}." if mark else None, accepted and f"Accepted: {accepted}"]
    yield from ((f"    {note}", "dim") for note in notes if note)


def _lines(review: Review, allow_noise: bool) -> Iterator[tuple[str, str]]:
    yield wording.headline(review), "bold"
    yield from ((f"Note: {notice}", "yellow") for notice in review.notices)
    for section, groups in wording.grouped(review):
        yield "", ""
        yield f"{section} ({sum(map(len, groups))})", f"bold {_COLOURS.get(section, '')}"
        for group in groups:
            yield from _group(review, section, group)
    yield "", ""
    if suggested := sum(review.suggested(change) is not None for change in review.changes):
        yield f"`tfsift patch --suggested` makes the patch for {counted(suggested, 'noisy change')}.", ""
    yield from ((line, "") for line in wording.gate_lines(review, allow_noise))


def print_lines(review: Review, lines: Iterator[tuple[str, str]]) -> None:
    """Segments, so that nothing in a plan is read as markup and no line is wrapped."""
    console = Console(soft_wrap=True)
    plain = console.no_color
    pieces = (
        segment
        for text, style in lines
        for segment in (
            Segment(visible(review.scrub(text)), None if plain or not style else Style.parse(style)),
            Segment.line(),
        )
    )
    console.print(Segments(pieces), end="")


def print_report(review: Review, allow_noise: bool) -> None:
    print_lines(review, _lines(review, allow_noise))
