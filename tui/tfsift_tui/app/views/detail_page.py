"""The detail pane's text: what differs, the evidence, the remedies, a preview and the source."""

from collections.abc import Iterator, Sequence
from itertools import islice

from rich.cells import cell_len, set_cell_size

from tfsift import Change, Offer, Refusal, Remedy, Verdict
from tfsift.session import MOST_LISTED, REMEDIES, Details, Facts, Options, State, is_on
from tfsift.words import counted, listed
from tfsift_tui.app.views import offer_text
from tfsift_tui.app.views.arrangement import RESOLVED
from tfsift_tui.app.views.code import signed, source_lines
from tfsift_tui.app.views.offer_text import role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import BLANK, Line, Span, heading, labelled, line, width_of
from tfsift_tui.reports import wording
from tfsift_tui.visible import visible

_SIDES = ("state", "live", "config")
_NAME_COLUMN = 20
_MOST_PREVIEW_LINES, _MOST_SOURCE_LINES, _MOST_IN_SUMMARY = 80, 300, 3
_ABOUT = {
    wording.DANGER: "Apply would destroy these objects. A cascade stands under the change that starts it.",
    wording.REAL: "The configuration asks for these, and nothing suggests otherwise.",
    wording.UNSURE: "The evidence goes both ways, so a person must decide.",
    wording.NOISE: f"Nobody asked for these, and they will return. {wording.NOISE_IS_APPLIED}",
    wording.ACCEPTED: ".tfsift.toml lets these pass the check. Apply still carries them out.",
    RESOLVED: "The previous plan had these rows, and this one does not.",
}


def subject_of(node: Node | None) -> Change | None:
    """The row that the pane is about; a group's first stands for the group."""
    return node.first_row if node and node.kind in (Kind.ROW, Kind.GROUP) else None


def _title(node: Node, row: Change, facts: Facts | None) -> Iterator[Line]:
    if node.kind is Kind.GROUP:
        yield Line([(node.title, "bold"), (f" on {counted(node.total, 'resource')}", "")])
        what: Span = (f"such as {row.address}", "muted")
    else:
        yield Line([(row.address, "bold"), (f"  {facts.source.place}" if facts and facts.source else "", "muted @e")])
        what = (row.path or "", "bold")
    action = f"{wording.sign_of(row)} {'forces replacement' if row.destroys and row.path else row.action}"
    verdict = (f"{row.verdict}: {row.cause}", row.verdict.value)
    yield Line([what, ("  " if what[0] else "", ""), (action, role_of(row)), ("  ", ""), verdict])


def _values(details: Details, width: int, is_roomy: bool) -> Iterator[Line]:
    if details.values:
        values = [visible(value[:2000]) + "…" * (len(value) > 2000) for value in details.values]
        roles = ("muted", "danger", "real")
        columns = [max(12, cell_len(value) + 3) for value in values]
        if sum(columns) <= width:
            yield Line([(side.ljust(column), "muted") for side, column in zip(_SIDES, columns, strict=True)])
            yield Line(list(zip(map(set_cell_size, values, columns), roles, strict=True)))
        else:
            room = width - 9 if details.lines else width * (8 if is_roomy else 3)
            for side, value, role in zip(_SIDES, values, roles, strict=True):
                yield labelled(side.ljust(8), value[:room] + "…" * (len(value) > room), "muted", 0, role)
    if details.lines:
        yield from [heading(f"live → config: {details.heading}", width, "muted")] if details.heading else []
        yield from (signed(sign, text) for sign, text in details.lines)


def _evidence(state: State, row: Change) -> Iterator[Line]:
    yield line(row.why)
    if row.caused_by:
        yield Line([("Caused by ", ""), (row.caused_by, "bold"), (".", "")])
    if (reason := state.reviews.accepted.get(row)) is not None:
        yield labelled("Accepted: ", reason, "mark")


def _advice(row: Change) -> Iterator[Line]:
    yield from (line(text, role) for text, role in ((row.advice, "muted"), (row.link, "muted underline")) if text)
    if row.folded:
        yield line(f"Also differs as a result: {listed(row.folded)}", "muted")


def _standing(state: State, row: Change) -> Iterator[Line]:
    if offer := state.offer_for(row):
        mark = offer.mark
        where = "" if is_on(mark, row) else f", by the mark on {mark.address} {mark.path or ''}".rstrip()
        prefix = f" (every key that starts with {mark.prefix})" if mark.prefix else ""
        word = "Covered" if where else "Marked"
        yield labelled("✓ ", f"{word}: {offer_text.remedy_name(mark.remedy)}{prefix}{where}", "mark", 0, "bold mark")
        yield from [labelled("  Comment: ", offer.reason, "muted @c")] if offer.reason else []
    elif state.is_written(row):
        yield labelled(
            "✎ ", "Written. This plan is older than the edit: plan again to see its effect.", "mark", 0, "mark"
        )


def _remedy(answer: Offer | Refusal, node: Node, row: Change, options: Options, width: int) -> Iterator[Line]:
    remedy = answer.mark.remedy
    key, name = REMEDIES[remedy].key, offer_text.remedy_name(remedy).ljust(_NAME_COLUMN - 3)
    indent = _NAME_COLUMN if width >= 56 else 3
    if isinstance(answer, Refusal):
        hint = f" Press {key} to vendor it." if answer.can_vendor else ""
        first = options.answers[0]
        is_repeat = isinstance(first, Refusal) and first is not answer and first.reason == answer.reason
        why = "As for ignore here." if is_repeat else offer_text.refusal_text(answer)
        yield Line([(f"{key}  {name}", "muted"), (f"✗ {why}{hint}", "muted")], indent)
        return
    spans = [(key, f"key @{key}"), ("  ", ""), (name, f"bold @{key}"), (answer.summary, "")]
    if len(answer.silences) > 1:
        spans.append((f", {offer_text.reach(answer)}", ""))
    if node.kind is Kind.GROUP and remedy is not Remedy.IGNORE_GLOBALLY and len(answer.silences) < node.total:
        spans.append((", and so on for the group", "muted"))
    if options.suggested and options.suggested.remedy is remedy:
        spans.append(("  ★ suggested", "bold real"))
    yield Line(spans, indent)
    if remedy is not Remedy.ACCEPT or answer.warnings:
        yield from offer_text.note_lines([answer], indent, _MOST_IN_SUMMARY)
    others, count = [other for other in options.silenced[answer] if other is not row], len(answer.silences) - 1
    notable = [other for other in others if other.destroys or other.verdict is not Verdict.NOISE]
    if count > _MOST_IN_SUMMARY and not notable:
        yield line(f"Also silences {counted(count, 'other row')}, all noise.", "muted", indent)
    elif others:
        yield line("Also silences:", "muted", indent)
        yield from _listed(others[: max(len(notable), _MOST_IN_SUMMARY)], count, indent)


def _listed(rows: Sequence[Change], count: int, indent: int) -> Iterator[Line]:
    yield from (offer_text.row_line(row, indent) for row in rows)
    yield from [line(f"and {count - len(rows)} more", "muted", indent)] if count > len(rows) else []


def _preview(options: Options, row: Change, width: int) -> Iterator[Line]:
    offer = options.previewed
    if offer is None or not options.diffs:
        return
    title = [(f"Preview: {offer_text.remedy_name(offer.mark.remedy)}", "bold mark")]
    hint: list[Span] = [("tab", "key @tab"), (" next remedy", "muted @tab")]
    has_others = sum(isinstance(answer, Offer) for answer in options.answers) > 1
    yield BLANK
    yield Line([*title, (" " * (width - width_of(title + hint)), ""), *hint] if has_others else title)
    yield from offer_text.preview_lines(options.diffs, width, _MOST_PREVIEW_LINES)
    if (count := len(offer.silences) - 1) > _MOST_IN_SUMMARY:
        yield from (BLANK, heading(f"Also silences {counted(count, 'row')}", width))
        yield from _listed([other for other in options.silenced[offer] if other is not row], count, 0)
    if offer.unreached[_MOST_IN_SUMMARY:]:
        yield from (BLANK, heading("Not reached", width))
        yield from (line(block, "unsure") for block in offer.unreached[:MOST_LISTED])


def _summary(node: Node) -> Iterator[Line]:
    yield line(node.title, "bold")
    section = node.parent if node.kind is Kind.GONE and node.parent else node
    yield from [line(_ABOUT[section.title])] if section.title in _ABOUT else []
    if node.total:
        yield BLANK
        yield line(f"{counted(node.total, 'row')}: {node.decided} decided, {node.pending} waiting for a decision.")
        yield line("A mark made here is for all of them.", "muted")
    if node.kind is Kind.RESOURCE:
        yield BLANK
        yield from offer_text.row_lines(node.all_rows(), 0)


def detail_page(
    state: State, node: Node, facts: Facts | None, options: Options | None, is_roomy: bool, width: int
) -> Iterator[Line]:
    row = subject_of(node)
    if row is None:
        yield from _summary(node)
        return
    gap = [BLANK] if is_roomy else []
    yield from _title(node, row, facts)
    yield from _standing(state, row)
    values = list(_values(facts.details, width, is_roomy)) if facts else []
    # A whole resource can run to pages, and would push the evidence and the remedies out of sight.
    is_long = len(values) > 12 and facts is not None and facts.details.values is None
    yield from [*gap, *values] if values and not is_long else []
    yield from (*gap, *_evidence(state, row))
    yield from [*_advice(row), BLANK, heading("Remedies", width, "muted")] if is_roomy else []
    if options:
        for answer in options.answers:
            yield from _remedy(answer, node, row, options, width)
    else:
        yield line("Reading the source…", "muted")
    yield from () if is_roomy else _advice(row)
    yield from [BLANK, heading("Values", width, "muted"), *values] if is_long else []
    yield from _preview(options, row, width) if options else []
    if facts and facts.source:
        yield from (BLANK, heading(f"Source: {facts.source.place}", width, "muted"))
        yield from islice(source_lines(facts.source.text, facts.source.line), _MOST_SOURCE_LINES)
