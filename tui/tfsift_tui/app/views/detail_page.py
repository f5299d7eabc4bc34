"""The detail pane's text: what differs, the evidence, the remedies, a preview and the source."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import islice

from tfsift import Change, Offer, Refusal, Remedy, Verdict
from tfsift.session import MOST_LISTED, REMEDIES, Facts, Options, Part, State, is_on
from tfsift.words import counted
from tfsift_tui.app.views import offer_text
from tfsift_tui.app.views.arrangement import RESOLVED
from tfsift_tui.app.views.code import source_lines, value_line
from tfsift_tui.app.views.offer_text import role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import BLANK, Span, StyledLine, heading, labelled, line, width_of
from tfsift_tui.reports import wording

_NAME_COLUMN = 20
_MOST_PREVIEW_LINES, _MOST_LINES, _MOST_IN_SUMMARY = 80, 300, 3
_ABOUT: dict[object, str] = {
    Part.INTRODUCED: "The base does not plan these, or not with these values. The most dangerous stand first.",
    Part.CHANGES: "Real changes, and those that a person must judge. The most dangerous stand first.",
    Part.OUTPUTS: "Whatever reads this root module's outputs will get these values.",
    Part.UNPLANNED: "These were changed outside Terraform, and apply leaves them as they are.",
    Part.STANDING: "The base plans these too, so they are not from this branch. Apply still carries them out.",
    Part.ENDED: "The base plans these, and this branch does not.",
    Part.NOISE: f"Nobody asked for these, and they will return. {wording.NOISE_IS_APPLIED}",
    Part.ACCEPTED: ".tfsift.toml lets these pass the check. Apply still carries them out.",
    Part.IGNORED: "These were changed outside Terraform, and an ignore covers them.",
    RESOLVED: "The previous plan had these rows, and this one does not.",
}


class DetailLevel(Enum):
    COMPACT = auto()
    NORMAL = auto()
    FULL = auto()
    """The pane has the screen to itself, and nothing is folded or cut."""


def subject_of(node: Node | None) -> Change | None:
    """The row that the pane is about; for a group, its first row."""
    return node.first_row if node and node.kind is not Kind.SECTION else None


def _title(node: Node, row: Change, facts: Facts | None) -> Iterator[StyledLine]:
    place = facts and (facts.set_at or (facts.source and facts.source.place))
    where: Span = (f"  {place}" if place else "", "muted @e")
    if node.kind is Kind.GROUP:
        yield StyledLine([(node.title, "bold"), (f" on {counted(node.total, 'resource')}", ""), where])
        what: Span = ("", "")
    else:
        yield StyledLine([(row.full_address, "bold"), where])
        what = (row.path or "", "bold")
    words = {"drift": "changed outside"}.get(row.action, row.action)
    action = f"{wording.sign_of(row)} {'forces replacement' if row.destroys and row.path else words}"
    verdict = (f"{row.verdict}: {row.cause}", row.verdict.value)
    yield StyledLine([what, ("  " if what[0] else "", ""), (action, role_of(row)), ("  ", ""), verdict])
    if node.kind is Kind.GROUP:
        lead = "Such as" if node.is_uniform or row.verdict is Verdict.NOISE else "Each has values of its own. Those of"
        yield line(f"{lead} {row.full_address}", "muted")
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
        yield labelled(
            "✎ ", "Written. This plan is older than the edit: plan again to see its effect.", "mark", 0, "mark"
        )


def _remedy(answer: Offer | Refusal, node: Node, row: Change, options: Options, width: int) -> Iterator[StyledLine]:
    remedy = answer.mark.remedy
    key, name = REMEDIES[remedy].key, offer_text.remedy_name(remedy).ljust(_NAME_COLUMN - 3)
    indent = _NAME_COLUMN if width >= 56 else 3
    if isinstance(answer, Refusal):
        yield StyledLine(
            [(key, f"key @{key}"), (f"  {name}", "muted"), (f"{answer.reason} Press {key} to vendor it.", "muted")],
            indent,
        )
        return
    spans = [(key, f"key @{key}"), ("  ", ""), (name, f"bold @{key}"), (answer.summary, "")]
    if len(answer.silences) > 1:
        spans.append((f", {offer_text.reach(answer)}", ""))
    if node.kind is Kind.GROUP and remedy is not Remedy.IGNORE_GLOBALLY and len(answer.silences) < node.total:
        spans.append((", and so on for the group", "muted"))
    if answer.mark == options.fix:
        spans.insert(3, ("★ best  ", "bold real"))
    elif options.suggested and options.suggested.remedy is remedy:
        spans.insert(3, ("★ suggested  ", "bold real"))
    yield StyledLine(spans, indent)
    if remedy is not Remedy.ACCEPT or answer.warnings:
        yield from offer_text.note_lines([answer], indent, _MOST_IN_SUMMARY)
    others, count = [other for other in options.silenced[answer] if other is not row], len(answer.silences) - 1
    notable = [other for other in others if other.destroys or other.verdict is not Verdict.NOISE]
    if count > _MOST_IN_SUMMARY and not notable:
        yield line(f"Also {offer_text.verb_of(answer)} {counted(count, 'other row')}, all noise.", "muted", indent)
    elif others:
        yield line(f"Also {offer_text.verb_of(answer)}:", "muted", indent)
        yield from _listed(others[: max(len(notable), _MOST_IN_SUMMARY)], count, indent)


def _listed(rows: Sequence[Change], count: int, indent: int) -> Iterator[StyledLine]:
    yield from (offer_text.row_line(row, indent) for row in rows)
    if count > len(rows):
        yield line(f"and {count - len(rows)} more", "muted", indent)


def _preview(options: Options, row: Change, width: int) -> Iterator[StyledLine]:
    offer = options.previewed
    if offer is None or not options.diffs:
        return
    title = [(f"Preview: {offer_text.remedy_name(offer.mark.remedy)}", "bold mark")]
    hint: list[Span] = [("tab", "key @tab"), (" next remedy", "muted @tab")]
    has_others = sum(isinstance(answer, Offer) for answer in options.answers) > 1
    yield BLANK
    yield StyledLine([*title, (" " * (width - width_of(title + hint)), ""), *hint] if has_others else title)
    yield from offer_text.preview_lines(options.diffs, width, _MOST_PREVIEW_LINES)
    if (count := len(offer.silences) - 1) > _MOST_IN_SUMMARY:
        yield from (BLANK, heading(f"Also {offer_text.verb_of(offer)} {counted(count, 'row')}", width))
        yield from _listed([other for other in options.silenced[offer] if other is not row], count, 0)
    if offer.unreached[_MOST_IN_SUMMARY:]:
        yield from (BLANK, heading("Not reached", width))
        yield from (line(block, "unsure") for block in offer.unreached[:MOST_LISTED])


def _summary(node: Node) -> Iterator[StyledLine]:
    yield line(node.title, "bold")
    section = node.parent if node.kind is Kind.GONE and node.parent else node
    if section.key in _ABOUT:
        yield line(_ABOUT[section.key])
    if node.total:
        yield BLANK
        yield line(f"{counted(node.total, 'row')}: {node.decided} decided, {node.pending} waiting for a decision.")
        yield line("A mark or a tick made here is for all of them.", "muted")


def _remedies(node: Node, row: Change, options: Options | None, level: DetailLevel, width: int) -> Iterator[StyledLine]:
    if options and options.answers:
        if level is not DetailLevel.COMPACT:
            yield from (BLANK, heading("Remedies", width, "muted"))
        for answer in options.answers:
            yield from _remedy(answer, node, row, options, width)
    elif options and node.pending:
        yield line("No remedy is on offer here. A remedy's key says why.", "muted")


def detail_page(
    state: State, node: Node, facts: Facts | None, options: Options | None, level: DetailLevel, width: int
) -> Iterator[StyledLine]:
    row = subject_of(node)
    if row is None:
        yield from _summary(node)
        return
    is_compact = level is DetailLevel.COMPACT
    gap = [] if is_compact else [BLANK]
    yield from _title(node, row, facts)
    dangers = state.overview.dangers.get(row, ())
    yield from offer_text.warning_lines((f"{text[0].upper()}{text[1:]}." for text in dangers), 0)
    yield from _mark_status(state, row)
    values = list(_values(facts, level)) if facts else []
    # Values can run to pages, and must not push a decision out of sight.
    values_last = len(values) > (4 if is_compact else 16) and node.pending and level is not DetailLevel.FULL
    if values and not values_last:
        yield from (*gap, *values)
    yield from (*gap, *_evidence(state, row))
    if not is_compact:
        yield from _advice(row)
    yield from _remedies(node, row, options, level, width)
    if is_compact:
        yield from _advice(row)
    if values_last:
        yield from (*gap, heading("Values", width, "muted"), *values)
    if options:
        yield from _preview(options, row, width)
    if facts and facts.source:
        yield from (BLANK, heading(f"Source: {facts.source.place}", width, "muted"))
        yield from islice(source_lines(facts.source.text, facts.source.line), _MOST_LINES)
