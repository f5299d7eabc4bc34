"""One line of the tree. Each colour has a sign or a word beside it."""

import re
from dataclasses import dataclass, field

from rich.cells import cell_len, set_cell_size

from tfsift import Change, Mark, Remedy, Verdict
from tfsift.session import REMEDIES, Group, GroupSection, Harm, RowSummary, State, is_on
from tfsift.words import counted
from tfsift_tui.app.views.arrangement import ENDED, ENDED_ON_BASE
from tfsift_tui.app.views.offer_text import remedy_word, role_of
from tfsift_tui.app.views.outline import Kind, Node
from tfsift_tui.app.views.text import Span, cleaned, elided, width_of
from tfsift_tui.reports import wording

_SECTION_ROLES: dict[object, str] = {
    GroupSection.BRANCH: "real",
    GroupSection.EDITS: "real",
    GroupSection.OUTSIDE: "unsure",
    GroupSection.UNEXPLAINED: "unsure",
    GroupSection.NOISE: "noise",
    **dict.fromkeys((GroupSection.ACCEPTED, GroupSection.IGNORED, ENDED, ENDED_ON_BASE), "muted"),
}
_HARMS = {
    Harm.DATA_LOST: "destroys data",
    Harm.ACCESS_WIDENED: "widens access",
    Harm.PROTECTION_OFF: "turns a protection off",
}
_NARROWEST_NAME, _WIDEST_NAME = 14, 56
_IN_A_MODULE = re.compile(r'([^:"]+:)?module\.')


@dataclass
class Hints:
    """What takes time to find, for the lines that have come into view."""

    rows: dict[Change, RowSummary] = field(default_factory=dict)
    groups: dict[Group, Mark | None] = field(default_factory=dict)
    """The first mark of each group's fix."""
    has_suggestions: bool = False


def _hint(mark: Mark | None) -> list[Span]:
    if mark is None:
        return []
    return [(f"{REMEDIES[mark.remedy].key} {'adopt' if mark.remedy is Remedy.ADOPT else 'fix'}", "key")]


def _row_status(state: State, row: Change) -> list[Span]:
    if offer := state.offer_for(row):
        return [
            (f"✓ {remedy_word(offer.mark.remedy)}", "bold mark") if is_on(offer.mark, row) else ("✓ covered", "mark")
        ]
    if state.is_written(row):
        return [("✎ written", "mark")]
    return [("accepted", "muted")] if row in state.reviews.accepted else []


def _status(state: State, hints: Hints, node: Node) -> list[Span]:
    """What has been decided, or else the key that decides it."""
    if node.row:
        summary = hints.rows.get(node.row)
        return _row_status(state, node.row) or _hint(summary.hint if summary else None)
    if node.key is GroupSection.NOISE and hints.has_suggestions:
        return [("S fix all", "key")]
    if not node.decided:
        return _hint(hints.groups.get(node.whole_group)) if node.whole_group else []
    if node.hidden is None and not node.group:
        return []
    first = node.first_row
    if node.decided < node.total or first is None:
        return [(f"✓ {node.decided} of {node.total}", "mark")]
    if offer := state.offer_for(first):
        return [(f"✓ {remedy_word(offer.mark.remedy) if node.group else 'marked'}", "bold mark")]
    return _row_status(state, first)


def _flag(state: State, node: Node) -> list[Span]:
    """How it differs from the previous plan."""
    if node.row:
        is_new, is_changed = node.row in state.row_changes.new, node.row in state.row_changes.changed
    elif node.group:
        is_new, is_changed = node.key in state.group_changes.new, node.key in state.group_changes.changed
    else:
        is_new, is_changed = False, node.hidden is not None and any(_flag(state, child) for child in node.children)
    return [("new" if is_new else "changed", "bold unsure")] if is_new or is_changed else []


def _seen(node: Node) -> list[Span]:
    if not node.seen or not (node.row or node.group or node.hidden is not None):
        return []
    return [("seen" if node.seen == node.total else f"{node.seen}/{node.total} seen", "muted")]


def _shortened(name: str, room: int) -> str:
    """Shortens an address. In a module's address the outer modules go first, and the root and the end stay."""
    found = _IN_A_MODULE.match(name)
    if not found or cell_len(name) <= room:
        return elided(name, room)
    root, rest = found[1] or "", name[found.end() :].replace(".module.", ".")
    return elided(f"{root}…{rest}", room, min(len(root), room // 3))


def _cut(text: str, room: int) -> str:
    """Shortens words by dropping their end."""
    return text if cell_len(text) <= room else f"{set_cell_size(text, max(room - 1, 0)).rstrip()}…"


def _short_title(title: str, room: int) -> str:
    """The start of the longest address goes first, as its type says least."""
    excess, address = cell_len(title) - room, max((word for word in title.split() if "." in word), key=len, default="")
    if excess > 0 and len(address) > _NARROWEST_NAME:
        start = min(excess + 1, address.rfind(".") + 1)
        title = title.replace(address, f"…{address[start:]}", 1)
    return _cut(title, room)


def _row_text(state: State, hints: Hints, node: Node, row: Change, room: int) -> list[Span]:
    """The address, the path, and the two values if they fit whole."""
    is_quiet = state.is_decided(row) or row in state.seen
    scrub, summary = state.reviews.scrub, hints.rows.get(row)
    what = wording.name_of(row)[len(row.full_address) :]
    names = [(row.full_address, "muted" if is_quiet else ""), (what, "muted" if is_quiet else "bold")]
    if node.parent and node.parent.kind is Kind.RESOURCE:
        names = [(what.lstrip(), names[0][1])]
    elif not row.path and row.action in ("create", "delete") and not row.deposed:  # the sign says it
        del names[1]
    names = cleaned(names, scrub)
    values = cleaned([(f"  {summary.values}", "muted")], scrub) if summary and summary.values else []
    if width_of(values) > room - min(width_of(names), _WIDEST_NAME):
        values = []
    room -= width_of(values)
    (address, role), *paths = names
    address_room = max(room - width_of(paths), min(_NARROWEST_NAME, room // 2))
    address = _shortened(address, address_room)
    return [(address, role), *((elided(text, room - cell_len(address)), style) for text, style in paths), *values]


def _effect(state: State, group: Group, room: int) -> Span:
    """The worst danger, unless the title names it; otherwise what apply will do."""
    if group.dangers and (worst := group.dangers[0].danger).title != group.title:
        return worst.short if cell_len(worst.short) <= room else _HARMS[worst.harm], "danger"
    text = group.effect
    if len(state.overview.changed_roots) > 1:
        where = f" in {group.roots[0] if len(group.roots) == 1 else counted(len(group.roots), 'root')}"
        if cell_len(text + where) <= room:
            text += where
    return text, "danger" if group.dangers else "muted"


def _group_text(state: State, node: Node, group: Group, column: int, room: int) -> list[Span]:
    """The effect starts at `column` if it can. Where the two do not fit, the title keeps three fifths of the room."""
    is_quiet = node.total in (node.decided, node.seen)
    effect_text, effect_role = _effect(state, group, room - min(cell_len(group.title), room * 2 // 3) - 2)
    spans = [(group.title, "muted" if is_quiet else ""), (f"  {effect_text}", effect_role)]
    (title, role), (effect, effect_role) = cleaned(spans, state.reviews.scrub)
    title_room = max(room - cell_len(effect), room * 3 // 5)
    title = _short_title(title, title_room)
    title += " " * (min(column, room - cell_len(effect)) - cell_len(title))
    return [(title, role), (_cut(effect, room - cell_len(title)), effect_role)]


def _folded_summary(node: Node) -> str:
    """What a folded section or a line of `more` holds."""
    first, count = node.children[0], len(node.children)
    groups = [child.group for child in node.children if child.group]
    if node.kind is Kind.MORE:
        undone = sum(any(row.action != "drift" for row in group.starts) for group in groups)
        if not undone or groups[0].section is not GroupSection.OUTSIDE:
            return ""
        return ", which apply would undo" if undone == count else f", of which apply would undo {undone}"
    if node.key is GroupSection.NOISE:
        return f": {first.title}" if count == 1 else f": {first.title}, and {count - 1} more"
    if node.key is GroupSection.STANDING:
        return f": {counted(count, 'edit')}"
    return f": {counted(node.total or count, 'change')}"


def _heading_text(state: State, node: Node, room: int) -> list[Span]:
    roles = {Kind.SECTION: f"bold {_SECTION_ROLES.get(node.key, '')}", Kind.GONE: "muted", Kind.MORE: "muted"}
    is_summed_up = node.hidden is not None and node.kind is not Kind.RESOURCE
    spans = [(node.title, roles.get(node.kind, "")), (_folded_summary(node) if is_summed_up else "", "muted")]
    (title, role), *summary = cleaned(spans, state.reviews.scrub)
    title = _shortened(title, room)
    return [(title, role), *((_cut(text, room - cell_len(title)), style) for text, style in summary)]


def label(state: State, hints: Hints, node: Node, width: int, is_cursor: bool, is_selected: bool) -> list[Span]:
    lead: list[Span] = [("▌" if is_cursor else " ", "key")]
    if is_selected:
        lead.append(("●", "key"))
    elif node.is_dangerous and (node.depth or node.hidden is not None):
        lead.append(("!", "bold danger"))
    elif node.depth:
        lead.append((" ", ""))
    lead.append((" " * (2 * node.depth - 1), ""))
    if node.row:
        lead.append((f"{wording.sign_of(node.row)} ", f"bold {role_of(node.row)}"))
    elif node.children:
        lead.append(("▾ " if node.hidden is None else "▸ ", "muted"))
    tags = [*_flag(state, node), *_seen(node), *_status(state, hints, node)]
    if node.row and node.row.verdict is not Verdict.REAL:
        tags.append((node.row.verdict.value, node.row.verdict.value))
    right = [span for tag in tags for span in (("  ", ""), tag)]
    room = width - width_of((*lead, *right))
    if node.row:
        text = _row_text(state, hints, node, node.row, room)
    elif node.group:
        text = _group_text(state, node, node.group, width * 3 // 5 - width_of(lead), room)
    else:
        text = _heading_text(state, node, room)
    return [*lead, *text, (" " * (room - width_of(text)), ""), *right]
