"""The pane for one row, with what differs, the evidence, the remedies and the source; and for a section."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

from tfsift import Change
from tfsift.session import Facts, GroupSection, Options, State, is_on
from tfsift.words import counted
from tfsift_tui.app.views import offer_text, remedy_text
from tfsift_tui.app.views.arrangement import ENDED, ENDED_ON_BASE
from tfsift_tui.app.views.code import source_lines, value_line
from tfsift_tui.app.views.offer_text import role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import BLANK, Span, StyledLine, heading, labelled, line
from tfsift_tui.reports import wording

_MOST_LINES = 300
_ABOUT: dict[object, str] = {
    GroupSection.BRANCH: "What this branch adds to the plan, the worst first.",
    GroupSection.EDITS: "Edits of the source that are not applied yet, the worst first.",
    GroupSection.OUTSIDE: "A person or a tool changed these without Terraform.",
    GroupSection.UNEXPLAINED: "tfsift found no edit and no drift behind these. The provider or its API may cause them.",
    GroupSection.STANDING: "The base plans these too, so they are not from this branch. Apply still carries them out.",
    GroupSection.NOISE: "Nobody asked for these. Apply carries them out, and they return unless you patch them.",
    GroupSection.ACCEPTED: ".tfsift.toml lets these pass `tfsift check`. Apply still carries them out.",
    GroupSection.IGNORED: "These were changed outside Terraform, and an ignore covers them.",
    ENDED_ON_BASE: "The base plans these, and this branch does not.",
    ENDED: "The previous plan had these, and this one does not.",
}


class DetailLevel(Enum):
    BRIEF = auto()
    """The pane has only a few lines."""
    COMPACT = auto()
    NORMAL = auto()
    FULL = auto()
    """The pane has the screen to itself, and nothing is cut."""


def _title(row: Change, facts: Facts | None) -> Iterator[StyledLine]:
    place = facts and (facts.set_at or (facts.source and facts.source.place))
    yield StyledLine([(row.full_address, "bold"), (f"  {place}" if place else "", "muted @e")])
    path: list[Span] = [(row.path, "bold"), ("  ", "")] if row.path else []
    words = {"drift": "changed outside"}.get(row.action, row.action)
    action = f"{wording.sign_of(row)} {'forces replacement' if row.destroys and row.path else words}"
    yield StyledLine([*path, (action, role_of(row)), ("  ", ""), (f"{row.verdict}: {row.cause}", row.verdict.value)])
    if commit := row.commit:
        made = f"  {commit.author}, {commit.date}"
        yield StyledLine([(commit.id[:7], "mark"), (f' "{commit.subject}"', ""), (made, "muted")], 2)


def _values(facts: Facts, level: DetailLevel) -> Iterator[StyledLine]:
    shown = facts.lines if level is DetailLevel.FULL else facts.lines[:_MOST_LINES]
    yield from (value_line(diff_line, level is DetailLevel.FULL) for diff_line in shown)
    if rest := len(facts.lines) - len(shown):
        yield line(f"… and {counted(rest, 'more line')}: z shows them", "muted @z")


def _evidence(state: State, row: Change) -> Iterator[StyledLine]:
    yield line(row.why)
    if row.caused_by:
        yield StyledLine([("Caused by ", ""), (row.caused_by, "bold"), (".", "")])
    if (reason := state.reviews.accepted.get(row)) is not None:
        yield labelled("Accepted: ", reason, "mark")


def _advice(row: Change) -> Iterator[StyledLine]:
    if advice := offer_text.in_keys(row.advice or ""):
        yield line(advice, "muted")
    if row.link:
        yield line(row.link, "muted underline")


def _mark_status(state: State, row: Change) -> Iterator[StyledLine]:
    if offer := state.offer_for(row):
        mark = offer.mark
        where = "" if is_on(mark, row) else f", by the mark on {mark.spot[0]} {mark.path or ''}".rstrip()
        prefix = f" (every key that starts with {mark.prefix})" if mark.prefix else ""
        word = "Covered" if where else "Marked"
        yield labelled("✓ ", f"{word}: {offer_text.remedy_name(mark.remedy)}{prefix}{where}", "mark", 0, "bold mark")
        if offer.reason:
            yield labelled("  Comment: ", offer.reason, "muted @c")
    elif state.is_written(row):
        yield labelled("✎ ", offer_text.WRITTEN, "mark", 0, "mark")


def section_page(node: Node, _: int) -> Iterator[StyledLine]:
    """For any line that is neither a group nor a row."""
    section = next((above for above in node.lineage() if above.kind is Kind.SECTION), node)
    if section.key in _ABOUT:
        yield line(_ABOUT[section.key])
    if node.kind is Kind.GONE or (section.key not in _ABOUT and node.kind is not Kind.MORE):
        yield line(node.title, "bold")
    if node.hidden is not None:
        yield from (labelled("· ", child.title, "muted") for child in node.children[:_MOST_LINES] if child.title)
    if node.total:
        yield line(f"A mark or a tick made here is for {counted(node.total, 'change')}.", "muted")


def row_page(
    state: State, node: Node, facts: Facts | None, options: Options | None, level: DetailLevel, width: int
) -> Iterator[StyledLine]:
    row = node.row
    assert row
    is_compact = level in (DetailLevel.BRIEF, DetailLevel.COMPACT)
    gap = [] if is_compact else [BLANK]
    yield from _title(row, facts)
    dangers = (danger.text for danger in state.overview.dangers.get(row, ()))
    yield from offer_text.warning_lines((f"{text[0].upper()}{text[1:]}." for text in dangers), 0)
    yield from _mark_status(state, row)
    values = list(_values(facts, level)) if facts else []
    # Values can run to pages, and must not push a decision out of sight.
    values_last = len(values) > (4 if is_compact else 16) and node.pending and level is not DetailLevel.FULL
    if values and not values_last:
        yield from (*gap, *values)
    yield from (*gap, *_evidence(state, row))
    if options and (options.remedies or options.to_vendor):
        yield from (*gap, *remedy_text.offer_lines(options, {row}), *remedy_text.other_keys(options))
    yield from _advice(row)
    if values_last:
        yield from (*gap, heading("Values", width, "muted"), *values)
    if options:
        yield from remedy_text.patch_lines(options, {row}, width)
    if facts and facts.source:
        yield from (BLANK, heading(f"Source: {facts.source.place}", width, "muted"))
        yield from islice(source_lines(facts.source.text, facts.source.line), _MOST_LINES)
