"""The report for a terminal or a log."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tfsift.overview.diff_lines import Role
from tfsift.overview.group_fixes import GroupFix
from tfsift.overview.groups import Group
from tfsift.overview.sections import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift.words import counted
from tfsift_tui.reports import outline
from tfsift_tui.reports.outline import PatchCommand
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
_WIDEST_TITLE = 72


def _fix(fix: GroupFix, command: PatchCommand) -> str:
    return f"To {fix.summary}: {command.line(fix.arguments)}"


def _group_lines(overview: Overview, groups: Sequence[Group], command: PatchCommand) -> Iterator[tuple[str, str]]:
    width = max((len(group.title) for group in groups if len(group.title) <= _WIDEST_TITLE), default=0)
    for group in groups:
        line = f"{group.title:{width}}  {outline.effect(overview, group)}"
        yield (f"! {line}", "bold red") if group.dangers else (f"  {line}", "")
        yield from ((f"!   {who} {text}", "red") for who, text in outline.dangers(group))
        if group.destroys and group.fix:
            yield f"    {_fix(group.fix, command)}", ""


def _details(overview: Overview, command: PatchCommand) -> Iterator[tuple[str, str]]:
    for group in overview.groups:
        yield from (_BLANK, (f"== {group.title}", "bold underline"))
        for _, lines in outline.blocks(group):
            yield from ((outline.plain(line), _STYLES[line.role]) for line in lines)
        if group.fix:
            yield f"  {_fix(group.fix, command)}", ""
    if ended := list(outline.ended(overview)):
        yield from (_BLANK, (f"== {outline.ENDED.format(base=overview.base)}", "bold underline"))
        yield from ((f"  {name}", "") for name in ended)


def _lines(
    overview: Overview, gate: Gate, outcome: GateResult, command: PatchCommand, is_brief: bool
) -> Iterator[tuple[str, str]]:
    yield from ((f"{name}: {state}", "") for name, state in outline.root_lines(overview))
    yield outline.headline(overview), "bold"
    if tally := outline.tally(overview):
        yield tally, ""
    yield from ((f"! {text}", "bold red") for text in overview.dropped_roots)
    yield from ((f"{label}: {text}", "yellow") for label, text in outline.alerts(overview))
    for section, groups in outline.sections(overview):
        yield from (_BLANK, (section.heading(overview.base), "bold underline"))
        yield from _group_lines(overview, groups, command)
    if not is_brief:
        yield from _details(overview, command)
    yield _BLANK
    if left := outline.dangers_left(overview):
        yield left, ""
    if count := outline.suggested_count(overview):
        yield f"`{command.line(['--suggested'])}` makes the patch for {counted(count, 'noisy change')}.", ""
    yield from ((text, "") for text in (*outline.closing(overview, gate, outcome), str(outcome)))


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


def print_report(
    overview: Overview,
    gate: Gate,
    outcome: GateResult,
    command: PatchCommand = outline.IN_THIS_FOLDER,
    is_brief: bool = False,
) -> None:
    """A brief report has only the groups."""
    _print(_lines(overview, gate, outcome, command, is_brief))
