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
_NARROWEST_NAME, _AMPLE_NAME = 14, 56
_IN_A_MODULE = re.compile(r'([^:"]+:)?module\.')

Glances = Mapping[Change, RowSummary]
"""Known for the rows that have come into view."""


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


def _hint(glance: RowSummary | None) -> list[Span]:
    if not (glance and glance.hint):
        return []
    entry = REMEDIES[glance.hint.remedy]
    return [(f"{entry.key} {remedy_word(entry.remedy) if entry.is_fix else 'suggested'}", "muted")]


def _row_status(state: State, row: Change) -> list[Span]:
    if offer := state.offer_for(row):
        return [
            (f"✓ {remedy_word(offer.mark.remedy)}", "bold mark") if is_on(offer.mark, row) else ("✓ covered", "mark")
        ]
    if state.is_written(row):
        return [("✎ written", "mark")]
    return [("accepted", "muted")] if row in state.reviews.accepted else []


def _group_status(state: State, glance: RowSummary | None, node: Node) -> list[Span]:
    first, is_one_change = node.first_row, node.kind in (Kind.GROUP, Kind.RENAME)
    if not node.decided:
        return _hint(glance) if is_one_change else []
    if node.decided == node.total and is_one_change and first:
        return _row_status(state, first)
    return [(f"{node.decided}/{node.total} decided", "mark")] if node.kind is not Kind.RESOURCE else []


def _flag(state: State, node: Node) -> list[Span]:
    new, changed, _ = state.movement
    if node.kind is Kind.GONE:
        return [("resolved", "real")] if node.parent and node.parent.key == RESOLVED else []
    if not (new or changed) or not (node.row or node.hidden):
        return []
    if node.flag is None:
        rows = list(node.rows())
        node.flag = "new" if not new.isdisjoint(rows) else "" if changed.isdisjoint(rows) else "changed"
    return [(node.flag, "bold unsure")] if node.flag else []


def _seen(node: Node) -> list[Span]:
    if not node.seen or (node.children and node.hidden is None and not node.row):
        return []
    return [("seen" if node.seen == node.total else f"{node.seen}/{node.total} seen", "muted")]


def _verdict(node: Node) -> list[Span]:
    """Real goes without saying, and so does noise under its own heading."""
    row = node.first_row if node.kind in (Kind.ROW, Kind.GROUP) else None
    *_, section = node.lineage()
    is_plain = row is None or row.verdict is Verdict.REAL or section.key in (Part.NOISE, Part.IGNORED)
    return [(row.verdict.value, row.verdict.value)] if row and not is_plain else []


def _shortened(name: str, room: int) -> str:
    """Of an address in a module, the outer modules tell least: the root and the end stay."""
    found = _IN_A_MODULE.match(name)
    if not found or width_of([(name, "")]) <= room:
        return elided(name, room)
    root, rest = found[1] or "", name[found.end() :].replace(".module.", ".")
    return elided(f"{root}…{rest}", room, min(len(root), room // 3))


def _fitted(names: list[Span], room: int) -> list[Span]:
    """The first name gives way before the second."""
    if not names[1:]:
        return [(_shortened(text, room), role) for text, role in names]
    (first, first_role), (second, second_role) = names
    first = _shortened(first, max(room - width_of(names[1:]), min(_NARROWEST_NAME, room // 2)))
    return [(first, first_role), (elided(second, room - width_of([(first, "")])), second_role)]


def _is_told_by_value(row: Change) -> bool:
    return bool(row.difference and not row.difference.sensitive and row.verdict is not Verdict.NOISE)


def _values(state: State, node: Node, glance: RowSummary | None, names: list[Span], room: int) -> list[Span]:
    """Whole or not at all. A group whose rows agree says them once, and a long name makes way for short ones."""
    if node.kind is Kind.GROUP and not node.is_uniform and node.first_row and _is_told_by_value(node.first_row):
        return [("  values differ", "unsure")]
    is_own = node.is_uniform or (node.row and not (node.parent and node.parent.is_uniform))
    spans = (
        cleaned([(f"  {glance.values}", "muted")], state.reviews.scrub) if is_own and glance and glance.values else []
    )
    return spans if width_of(spans) <= room - min(width_of(names), _AMPLE_NAME) else []


def label(state: State, glances: Glances, node: Node, width: int, is_cursor: bool, is_selected: bool) -> list[Span]:
    fold = "  " if not node.children else "▾ " if node.hidden is None else "▸ "
    lead: list[Span] = [("▌" if is_cursor else " ", "key"), ("●" if is_selected else " ", "key")]
    lead.append(("  " * node.depth + fold, "muted"))
    row, first = node.row, node.first_row
    glance = glances.get(first) if first else None
    count: list[Span] = []
    if row:
        if node.parent and node.parent.row:
            lead[-1] = ("  " * node.depth + "└ ", "muted")
        lead.append(_sign(row))
        names = _row_names(node, row, state.is_decided(row) or row in state.seen)
        in_group = node.parent is not None and node.parent.kind in (Kind.GROUP, Kind.RENAME)
        status = _row_status(state, row) or ([] if in_group else _hint(glance))
    else:
        role = {Kind.SECTION: f"bold {_SECTION_ROLES.get(node.key, '')}", Kind.GROUP: "bold", Kind.GONE: "muted"}
        names, status = [(node.title, role.get(node.kind, ""))], _group_status(state, glance, node)
        if node.kind is Kind.SECTION:
            count = [(f"  {node.total or len(node.children)}", "muted")]
        elif first:
            lead.append(("± ", "bold danger") if node.kind is Kind.RENAME else _sign(first))
            count = [(f" ×{node.total}", role_of(first))] if node.kind is Kind.GROUP else []
    tags = [*_flag(state, node), *_seen(node), *status, *_verdict(node)]
    # That a row destroys is one of its dangers, and its sign says so.
    if node.kind is not Kind.SECTION and first and len(state.reviews.layout.dangers.get(first, ())) > first.destroys:
        tags.insert(0, ("! danger", "bold danger"))
    right = [span for tag in tags for span in (("  ", ""), tag)]
    room = width - width_of((*lead, *count, *right)) - 1
    names = cleaned(names, state.reviews.scrub)
    values = _values(state, node, glance, names, room)
    names = _fitted(names, room - width_of(values))
    return [*lead, *names, *count, *values, (" " * (room - width_of(names + values)), ""), *right]
