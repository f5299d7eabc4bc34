"""One line of the tree. Each colour has a sign or a word beside it."""

from collections.abc import Mapping

from tfsift import Change, Mark, Verdict
from tfsift.session import REMEDIES, State, is_on
from tfsift_tui.app.views.arrangement import RESOLVED
from tfsift_tui.app.views.offer_text import remedy_word, role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import Span, cleaned, elided, width_of
from tfsift_tui.reports import wording

_SECTION_ROLES = {
    wording.DANGER: "danger",
    wording.REAL: "real",
    wording.UNSURE: "unsure",
    wording.NOISE: "noise",
    wording.ACCEPTED: "muted",
    RESOLVED: "muted",
}
_NARROWEST_NAME = 14

Suggested = Mapping[Change, Mark | None]
"""Known for the rows that have come into view."""


def _sign(row: Change) -> Span:
    return f"{wording.sign_of(row)} ", f"bold {role_of(row)}"


def _row_names(node: Node, row: Change, is_decided: bool) -> list[Span]:
    within = node.parent.kind if node.parent else None
    what = wording.name_of(row)[len(row.address) + 1 :]
    quiet = "muted" if is_decided else ""
    if within is Kind.GROUP:
        return [(row.address, quiet)]
    if within is Kind.RESOURCE:
        return [(what, quiet)]
    return [(row.address, quiet), (f" {what}", quiet or "bold")]


def _suggestion(suggested: Suggested, row: Change | None) -> list[Span]:
    mark = row and suggested.get(row)
    return [(f"{REMEDIES[mark.remedy].key} suggested", "muted")] if mark else []


def _row_status(state: State, row: Change) -> list[Span]:
    if offer := state.offer_for(row):
        return [
            (f"✓ {remedy_word(offer.mark.remedy)}", "bold mark") if is_on(offer.mark, row) else ("✓ covered", "mark")
        ]
    if state.is_written(row):
        return [("✎ written", "mark")]
    return [("accepted", "muted")] if row in state.reviews.accepted else []


def _group_status(state: State, suggested: Suggested, node: Node) -> list[Span]:
    first = node.first_row
    if not node.decided:
        return _suggestion(suggested, first) if node.kind is Kind.GROUP else []
    if node.decided == node.total and node.kind is Kind.GROUP and first:
        return _row_status(state, first)
    return [(f"{node.decided}/{node.total} decided", "mark")] if node.kind is not Kind.RESOURCE else []


def _flag(state: State, node: Node) -> list[Span]:
    new, changed, _ = state.progress
    if node.kind is Kind.GONE:
        return [("resolved", "real")]
    if not (new or changed) or not (node.row or node.hidden):
        return []
    if node.flag is None:
        rows = list(node.rows())
        node.flag = "new" if not new.isdisjoint(rows) else "" if changed.isdisjoint(rows) else "changed"
    return [(node.flag, "bold unsure")] if node.flag else []


def _verdict(node: Node) -> list[Span]:
    """Named wherever the section does not say it."""
    row = node.first_row if node.kind in (Kind.ROW, Kind.GROUP) else None
    *_, section = node.lineage()
    return [(row.verdict.value, row.verdict.value)] if row and section.title.lower() != row.verdict.value else []


def _fitted(names: list[Span], room: int) -> list[Span]:
    """The first name gives way before the second."""
    if not names[1:]:
        return [(elided(text, room), role) for text, role in names]
    (first, first_role), (second, second_role) = names
    first = elided(first, max(room - width_of(names[1:]), min(_NARROWEST_NAME, room // 2)))
    return [(first, first_role), (elided(second, room - width_of([(first, "")])), second_role)]


def label(state: State, suggested: Suggested, node: Node, width: int, is_cursor: bool, is_selected: bool) -> list[Span]:
    fold = "  " if not node.children else "▾ " if node.hidden is None else "▸ "
    lead: list[Span] = [("▌" if is_cursor else " ", "key"), ("●" if is_selected else " ", "key")]
    lead.append(("  " * node.depth + fold, "muted"))
    row, first = node.row, node.first_row
    count: list[Span] = []
    if row:
        if node.parent and node.parent.row:
            lead[-1] = ("  " * node.depth + "└ ", "muted")
        lead.append(_sign(row))
        names = _row_names(node, row, state.is_decided(row))
        in_group = node.parent is not None and node.parent.kind is Kind.GROUP
        status = _row_status(state, row) or (
            [] if in_group or row.verdict is Verdict.REAL else _suggestion(suggested, row)
        )
    else:
        role = {Kind.SECTION: f"bold {_SECTION_ROLES.get(node.title, '')}", Kind.GROUP: "bold", Kind.GONE: "muted"}
        names, status = [(node.title, role.get(node.kind, ""))], _group_status(state, suggested, node)
        if node.kind is Kind.SECTION:
            count = [(f"  {node.total or len(node.children)}", "muted")]
        elif node.kind is Kind.GROUP and first:
            lead.append(_sign(first))
            count = [(f" ×{node.total}", role_of(first))]
    right = [span for tag in (*_flag(state, node), *status, *_verdict(node)) for span in (("  ", ""), tag)]
    room = width - width_of((*lead, *count, *right)) - 1
    names = _fitted(cleaned(names, state.reviews.scrub), room)
    return [*lead, *names, *count, (" " * (room - width_of(names)), ""), *right]
