"""The report for a terminal or a log."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tfsift.overview.diff_lines import Role
from tfsift.overview.group_fixes import GroupFix
from tfsift.overview.groups import Group
from tfsift.overview.overview import Overview
from tfsift.review.gate import Gate, GateResult
from tfsift.words import counted
from tfsift_tui.reports import outline
from tfsift_tui.reports.outline import PatchCommand
from tfsift_tui.visible import for_a_log, visible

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


def _atlantis_headline(overview: Overview, outcome: GateResult) -> str:
    """Atlantis looks for Terraform's own sentence, and shows it outside the fold."""
    if outcome.broken or not overview.reviewed:
        return outline.headline(overview)
    if not overview.counts:
        return "No changes. Your infrastructure matches the configuration."
    return f"Plan: {overview.totals._replace(moves=0, forgets=0)}."


class _TextReport:
    """Lines with their styles. For Atlantis they stand in a `diff` fence, which does not wrap."""

    def __init__(self, overview: Overview, command: PatchCommand, for_atlantis: bool) -> None:
        self._overview, self._command, self._for_atlantis = overview, command, for_atlantis

    def _sentence(self, text: str, style: str, first: str = "", rest: str = "    ") -> Iterator[tuple[str, str]]:
        for index, part in enumerate(outline.sentence_lines(text) if self._for_atlantis else [text]):
            yield (rest if index else first) + part, style

    def _group_lines(self, groups: Sequence[Group]) -> Iterator[tuple[str, str]]:
        width = max((len(group.title) for group in groups if len(group.title) <= _WIDEST_TITLE), default=0)
        for group in groups:
            line = f"{group.title:{width}}  {outline.effect(self._overview, group)}"
            yield (f"! {line}", "bold red") if group.dangers else (f"  {line}", "")
            for who, text in outline.dangers(group):
                yield from self._sentence(f"{who} {text}", "red", "!   ", "!     ")
            if group.destroys and group.fix:
                yield f"    {_fix(group.fix, self._command)}", ""

    def _details(self) -> Iterator[tuple[str, str]]:
        overview = self._overview
        for group in overview.groups:
            yield from (_BLANK, (f"== {group.title}", "bold underline"))
            for _, lines in outline.blocks(group):
                for line in outline.wrapped(lines) if self._for_atlantis else lines:
                    yield outline.plain(line), _STYLES[line.role]
            if group.fix:
                yield f"  {_fix(group.fix, self._command)}", ""
        if ended := list(outline.ended(overview)):
            yield from (_BLANK, (f"== {outline.ENDED.format(base=overview.base)}", "bold underline"))
            yield from ((f"  {name}", "") for name in ended)

    def lines(self, gate: Gate, outcome: GateResult, is_brief: bool) -> Iterator[tuple[str, str]]:
        overview = self._overview
        yield from ((f"{name}: {state}", "") for name, state in outline.root_lines(overview))
        yield _atlantis_headline(overview, outcome) if self._for_atlantis else outline.headline(overview), "bold"
        if tally := outline.tally(overview):
            yield tally, ""
        for text in overview.dropped_roots:
            yield from self._sentence(text, "bold red", "! ", "!   ")
        for label, text in outline.alerts(overview):
            yield from self._sentence(f"{label}: {text}", "yellow")
        for section, groups in outline.sections(overview):
            yield from (_BLANK, (section.heading(overview.base), "bold underline"))
            yield from self._group_lines(groups)
        if not is_brief:
            yield from self._details()
        yield _BLANK
        if left := outline.dangers_left(overview):
            yield from self._sentence(left, "")
        if count := outline.suggested_count(overview):
            yield f"`{self._command.line(['--suggested'])}` makes the patch for {counted(count, 'noisy change')}.", ""
        for text in (*outline.closing(overview, gate, outcome), str(outcome)):
            yield from self._sentence(text, "")


def _print(lines: Iterable[tuple[str, str]]) -> None:
    """Segments, so that nothing in a plan is read as markup and no line is wrapped."""
    console = Console(soft_wrap=True)
    if console.no_color or not console.is_terminal:
        segments = [Segment(for_a_log("".join(f"{visible(text)}\n" for text, _ in lines)))]
    else:
        styled = (Segment(for_a_log(visible(text)), Style.parse(style) if style else None) for text, style in lines)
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
    for_atlantis: bool = False,
) -> None:
    """A brief report has only the groups."""
    _print(_TextReport(overview, command, for_atlantis).lines(gate, outcome, is_brief))
