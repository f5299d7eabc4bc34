"""The pane for a group: the edit, its dangers, the one best fix, and what apply will do."""

from collections.abc import Iterator

from tfsift import Verdict
from tfsift.session import Group, GroupFacts, Options, Role, State
from tfsift.words import counted, listed
from tfsift_tui.app.views import offer_text, remedy_text
from tfsift_tui.app.views.code import value_line
from tfsift_tui.app.views.detail_page import DetailLevel
from tfsift_tui.app.views.outline import Node
from tfsift_tui.app.views.text import BLANK, Span, StyledLine, heading, labelled, line
from tfsift_tui.reports import outline as report

_MOST_LINES, _MOST_BEFORE_PATCH = 300, 20


def _origin(facts: GroupFacts | None, group: Group) -> Iterator[StyledLine]:
    spans: list[Span] = []
    if facts and facts.commit and group.reason.kind.is_asked_for:
        spans += [(facts.commit.id[:7], "mark"), (f' "{facts.commit.subject}"  ', "")]
    if facts and facts.place:
        spans.append((str(facts.place), "muted @e"))
    if spans:
        yield StyledLine(spans, 2)


def _why(group: Group) -> str:
    """An edit needs no more words than its lines."""
    first = group.rows[0]
    return "" if group.reason.kind.is_asked_for and first.verdict is Verdict.REAL else first.why


def _dangers(group: Group) -> Iterator[StyledLine]:
    yield from offer_text.warning_lines((f"{who} {text}" for who, text in report.dangers(group)), 0)


def _status(state: State, node: Node, group: Group) -> Iterator[StyledLine]:
    if not node.decided:
        if any(rows[0].action == "drift" for _, rows in group.dangers):
            yield line("Apply leaves this as it is. Undo it by hand, or accept it.")
        return
    rows = list(node.rows())
    if offers := list(dict.fromkeys(filter(None, map(state.offer_for, rows)))):
        names = listed(list(dict.fromkeys(offer_text.remedy_name(offer.mark.remedy) for offer in offers)))
        share = "" if node.decided == node.total else f", for {node.decided} of {node.total} changes"
        yield labelled("✓ ", f"Marked: {names}{share}", "mark", 0, "bold mark")
    elif any(map(state.is_written, rows)):
        yield labelled("✎ ", offer_text.WRITTEN, "mark", 0, "mark")


def _values(facts: GroupFacts, said: str, most: int | None, width: int) -> Iterator[StyledLine]:
    yield heading("What apply will do", width, "muted")
    lines = [found for found in facts.lines if found.role is not Role.NOTE or found.text != said]
    for found in lines[:most]:
        if found.role is Role.NOTE:
            found = found._replace(text=offer_text.in_keys(found.text))
        yield value_line(found, most is None)
    if most is not None and lines[most:]:
        yield line(f"… and {counted(len(lines) - most, 'more line')}: z shows them", "muted @z")
    if facts.rows_left_out:
        yield line(f"… and {counted(facts.rows_left_out, 'more change')}: l lists them all", "muted @l")


def group_page(
    state: State, node: Node, facts: GroupFacts | None, options: Options | None, level: DetailLevel, width: int
) -> Iterator[StyledLine]:
    group = node.group
    assert group
    chosen, why = set(group.rows), _why(group)
    source = [value_line(found, level is DetailLevel.FULL) for found in facts.source_lines] if facts else []
    dangers, status = list(_dangers(group)), list(_status(state, node, group))
    explanation = [line(why)] if why else []
    offer = [*remedy_text.offer_lines(options, chosen), *remedy_text.other_keys(options)] if options else []
    if level is DetailLevel.BRIEF:  # only three lines may be in view
        origin = list(_origin(facts, group))
        if group.reason.kind.is_asked_for:
            yield from origin
            origin = []
        if dangers:
            worst = group.dangers[0].danger.text
            dangers[:1] = offer_text.warning_lines([f"{worst[0].upper()}{worst[1:]}."], 0)
        lead = dangers[:1] or source or explanation
        rest = [found for found in (*dangers, *explanation, *origin, *source) if found not in lead]
        yield from (*lead, *status, *offer, *rest)
    else:
        gap = [] if level is DetailLevel.COMPACT else [BLANK]
        yield StyledLine([(group.title, "bold"), (f"  {report.effect(state.overview, group)}", "muted")], 2)
        yield from (*_origin(facts, group), *source)
        for part in ([*dangers, *explanation], [*status, *offer]):
            if part:
                yield from (*gap, *part)
    patch = list(remedy_text.patch_lines(options, chosen, width)) if options else []
    if options and not options.is_best:  # the reader has asked for this one
        yield from patch
        patch = []
    if facts:
        most = _MOST_BEFORE_PATCH if patch else _MOST_LINES
        if level in (DetailLevel.NORMAL, DetailLevel.FULL):
            yield BLANK
        yield from _values(facts, why, None if level is DetailLevel.FULL else most, width)
    yield from patch
