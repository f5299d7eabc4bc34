"""One line of the tree. Each colour has a sign or a word beside it."""

import re
from collections.abc import Mapping

from tfsift import Change, Verdict
from tfsift.session import REMEDIES, Part, RowSummary, State, is_on
from tfsift_tui.app.views.arrangement import RESOLVED
from tfsift_tui.app.views.offer_text import remedy_word, role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import Span, cleaned, elided, width_of
from tfsift_tui.reports import wording

_SECTION_ROLES: dict[object, str] = {
    Part.INTRODUCED: "real",
    Part.UNPLANNED: "unsure",
    Part.NOISE: "noise",
    **dict.fromkeys((Part.ACCEPTED, Part.ENDED, Part.IGNORED, RESOLVED), "muted"),
}
_NARROWEST_NAME, _WIDEST_NAME = 14, 56
_IN_A_MODULE = re.compile(r'([^:"]+:)?module\.')

RowSummaries = Mapping[Change, RowSummary]
"""The summary of each row that has come into view."""


def _sign(row: Change) -> Span:
    return f"{wording.sign_of(row)} ", f"bold {role_of(row)}"


def _row_names(node: Node, row: Change, is_decided: bool) -> list[Span]:
    within = node.parent.kind if node.parent else None
    what = wording.name_of(row)[len(row.full_address) + 1 :]
    quiet = "muted" if is_decided else ""
    if within is Kind.GROUP:
        return [(row.full_address, quiet)]
    if within is Kind.RESOURCE:
        return [(what, quiet)]
    if not row.path and row.action in ("create", "delete") and not row.deposed:  # the sign says it
        return [(row.full_address, quiet)]
    return [(row.full_address, quiet), (f" {what}", quiet or "bold")]


def _hint(summary: RowSummary | None) -> list[Span]:
    if not (summary and summary.hint):
        return []
    entry = REMEDIES[summary.hint.remedy]
    return [(f"{entry.key} {remedy_word(entry.remedy) if entry.is_fix else 'suggested'}", "muted")]


def _row_status(state: State, row: Change) -> list[Span]:
    if offer := state.offer_for(row):
        return [
            (f"✓ {remedy_word(offer.mark.remedy)}", "bold mark") if is_on(offer.mark, row) else ("✓ covered", "mark")
        ]
    if state.is_written(row):
        return [("✎ written", "mark")]
    return [("accepted", "muted")] if row in state.reviews.accepted else []


def _group_status(state: State, summary: RowSummary | None, node: Node) -> list[Span]:
    first, is_one_change = node.first_row, node.kind in (Kind.GROUP, Kind.RENAME)
    if not node.decided:
        return _hint(summary) if is_one_change else []
    if node.decided == node.total and is_one_change and first:
        return _row_status(state, first)
    return [(f"{node.decided}/{node.total} decided", "mark")] if node.kind is not Kind.RESOURCE else []


def _flag(state: State, node: Node) -> list[Span]:
    new, changed, _ = state.row_changes
    if node.kind is Kind.GONE:
        return [("resolved", "real")] if node.parent and node.parent.key == RESOLVED else []
    if not (new or changed) or not (node.row or node.hidden):
        return []
    if node.flag is None:
        rows = list(node.rows())
        if not new.isdisjoint(rows):
            node.flag = "new"
        elif not changed.isdisjoint(rows):
            node.flag = "changed"
        else:
            node.flag = ""
    return [(node.flag, "bold unsure")] if node.flag else []


def _seen(node: Node) -> list[Span]:
    if not node.seen or (node.children and node.hidden is None and not node.row):
        return []
    return [("seen" if node.seen == node.total else f"{node.seen}/{node.total} seen", "muted")]


def _verdict(node: Node) -> list[Span]:
    """The verdict's tag. A real change has none, and neither has a row in the noise or ignored section."""
    row = node.first_row if node.kind in (Kind.ROW, Kind.GROUP) else None
    *_, section = node.lineage()
    is_plain = row is None or row.verdict is Verdict.REAL or section.key in (Part.NOISE, Part.IGNORED)
    return [(row.verdict.value, row.verdict.value)] if row and not is_plain else []


def _shortened(name: str, room: int) -> str:
    """Shortens an address. In a module's address the outer modules go first, and the root and the end stay."""
    found = _IN_A_MODULE.match(name)
    if not found or width_of([(name, "")]) <= room:
        return elided(name, room)
    root, rest = found[1] or "", name[found.end() :].replace(".module.", ".")
    return elided(f"{root}…{rest}", room, min(len(root), room // 3))


def _fitted(names: list[Span], room: int) -> list[Span]:
    """Fits one or two names into `room`, shortening the first before the second."""
    if len(names) < 2:
        return [(_shortened(text, room), role) for text, role in names]
    (first, first_role), (second, second_role) = names
    first = _shortened(first, max(room - width_of(names[1:]), min(_NARROWEST_NAME, room // 2)))
    return [(first, first_role), (elided(second, room - width_of([(first, "")])), second_role)]


def _shows_values(row: Change) -> bool:
    return bool(row.difference and not row.difference.sensitive and row.verdict is not Verdict.NOISE)


def _values(state: State, node: Node, summary: RowSummary | None, names: list[Span], room: int) -> list[Span]:
    """The old and new value, if they fit whole. A group whose rows have the same values shows them once."""
    if node.kind is Kind.GROUP and not node.is_uniform and node.first_row and _shows_values(node.first_row):
        return [("  values differ", "unsure")]
    has_own_values = node.is_uniform or (node.row and not (node.parent and node.parent.is_uniform))
    if not (has_own_values and summary and summary.values):
        return []
    spans = cleaned([(f"  {summary.values}", "muted")], state.reviews.scrub)
    return spans if width_of(spans) <= room - min(width_of(names), _WIDEST_NAME) else []


def label(
    state: State, summaries: RowSummaries, node: Node, width: int, is_cursor: bool, is_selected: bool
) -> list[Span]:
    fold = "  "
    if node.children:
        fold = "▾ " if node.hidden is None else "▸ "
    lead: list[Span] = [("▌" if is_cursor else " ", "key"), ("●" if is_selected else " ", "key")]
    lead.append(("  " * node.depth + fold, "muted"))
    row, first = node.row, node.first_row
    summary = summaries.get(first) if first else None
    count: list[Span] = []
    if row:
        if node.parent and node.parent.row:
            lead[-1] = ("  " * node.depth + "└ ", "muted")
        lead.append(_sign(row))
        names = _row_names(node, row, state.is_decided(row) or row in state.seen)
        in_group = node.parent is not None and node.parent.kind in (Kind.GROUP, Kind.RENAME)
        status = _row_status(state, row)
        if not status and not in_group:
            status = _hint(summary)
    else:
        role = {Kind.SECTION: f"bold {_SECTION_ROLES.get(node.key, '')}", Kind.GROUP: "bold", Kind.GONE: "muted"}
        names, status = [(node.title, role.get(node.kind, ""))], _group_status(state, summary, node)
        if node.kind is Kind.SECTION:
            count = [(f"  {node.total or len(node.children)}", "muted")]
        elif first:
            lead.append(("± ", "bold danger") if node.kind is Kind.RENAME else _sign(first))
            if node.kind is Kind.GROUP:
                count = [(f" ×{node.total}", role_of(first))]
    tags = [*_flag(state, node), *_seen(node), *status, *_verdict(node)]
    # That a row destroys is one of its dangers, and its sign says so.
    if node.kind is not Kind.SECTION and first and len(state.overview.dangers.get(first, ())) > first.destroys:
        tags.insert(0, ("! danger", "bold danger"))
    right = [span for tag in tags for span in (("  ", ""), tag)]
    room = width - width_of((*lead, *count, *right)) - 1
    names = cleaned(names, state.reviews.scrub)
    values = _values(state, node, summary, names, room)
    names = _fitted(names, room - width_of(values))
    return [*lead, *names, *count, *values, (" " * (room - width_of(names + values)), ""), *right]
