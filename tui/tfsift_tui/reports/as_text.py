"""The report for a terminal or a log."""

from collections.abc import Callable, Iterable, Iterator

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tfsift.overview.diff_lines import Role
from tfsift.overview.sections import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift_tui.reports import outline
from tfsift_tui.visible import visible

_STYLES = {
    Role.ADDED: "green",
    Role.REMOVED: "red",
    Role.CHANGED: "yellow",
    Role.CONTEXT: "",
    Role.FOLD: "dim",
    Role.HEADING: "bold",
    Role.NOTE: "dim",
}
_BLANK = "", ""


def _lines(overview: Overview, gate: Gate, outcome: GateResult) -> Iterator[tuple[str, str]]:
    yield from ((f"{name}: {state}", "") for name, state in outline.root_lines(overview))
    yield outline.headline(overview), "bold"
    if tally := outline.tally(overview):
        yield tally, ""
    yield from ((f"{label}: {text}", "yellow") for label, text in outline.alerts(overview))
    if dangers := list(outline.dangers(overview)):
        yield from (_BLANK, ("Danger", "bold red"))
        for who, text, when in dangers:
            yield f"! {who}: {text} ({when})" if when else f"! {who}: {text}", "red"
    for section in overview.sections:
        yield from (_BLANK, (f"{section.title} ({len(section.rows)})", "bold underline"))
        for _, lines in outline.blocks(section):
            yield from ((outline.plain(line), _STYLES[line.role]) for line in lines)
    yield _BLANK
    ending = [outline.suggestion(overview), *outline.closing(overview, gate, outcome), str(outcome)]
    yield from ((text, "") for text in ending if text)


def _print(lines: Iterable[tuple[str, str]]) -> None:
    """Segments, so that nothing in a plan is read as markup and no line is wrapped."""
    console = Console(soft_wrap=True)
    if console.no_color or not console.is_terminal:
        segments = [Segment("".join(f"{visible(text)}\n" for text, _ in lines))]
    else:
        styled = (Segment(visible(text), Style.parse(style) if style else None) for text, style in lines)
        segments = [segment for text in styled for segment in (text, Segment.line())]
    console.print(Segments(segments), end="")


def print_lines(scrub: Callable[[str], str], lines: Iterator[tuple[str, str]]) -> None:
    _print((scrub(text), style) for text, style in lines)


def print_report(overview: Overview, gate: Gate, outcome: GateResult) -> None:
    _print(_lines(overview, gate, outcome))
