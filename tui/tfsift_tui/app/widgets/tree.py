"""The plan tree, on the Line API: only the lines in view are drawn."""

from collections.abc import Hashable

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tfsift import Change
from tfsift.session import Group, State
from tfsift_tui.app.views.arrangement import View, arranged
from tfsift_tui.app.views.labels import Hints, label
from tfsift_tui.app.views.outline import Kind, Node, Outline
from tfsift_tui.app.widgets.theme import painted

_MARGIN = 2
"""Lines kept in view around the cursor."""


class PlanTree(ScrollView, can_focus=False, inherit_bindings=False):
    class Clicked(Message):
        def __init__(self, node: Node, on_fold: bool, selects: bool) -> None:
            super().__init__()
            self.node, self.on_fold, self.selects = node, on_fold, selects

    class Scrolled(Message):
        """Other lines may be in view."""

    def __init__(self) -> None:
        super().__init__(id="tree")
        self.view, self.cursor = View(), 0
        self.selected: set[Hashable] = set()
        self._folds: dict[Hashable, bool] = {}
        self._search_folds: dict[Hashable, bool] = {}
        """A search must not leave what it finds folded away, so each starts with none."""
        self._state: State | None = None
        self.hints = Hints()
        self._room = 0
        self.outline = Outline((), self._folds, lambda _: False)

    @property
    def node(self) -> Node | None:
        return self.outline.lines[self.cursor] if self.outline.lines else None

    @property
    def in_view(self) -> list[Node]:
        top = self.scroll_offset.y
        return self.outline.lines[top : top + (self.size.height or self.app.size.height)]

    def targets(self) -> list[Change]:
        """The rows that a mark would be for: the selection, or else what the cursor is on."""
        if not self.selected:
            return list(self.node.rows()) if self.node else []
        nodes = (node for key, node in self.outline.by_key.items() if key in self.selected)
        return list(dict.fromkeys(row for node in nodes for row in node.rows()))

    @property
    def target_group(self) -> Group | None:
        """The group that a mark would be for, if it is exactly one."""
        return self.node.whole_group if self.node and not self.selected else None

    def show(self, state: State) -> None:
        old, self._state = self._state, state
        if old and old.reviews is state.reviews and old.writes is state.writes:
            self.outline.recount(state.decided_since(old), 1)
            self.outline.recount(old.decided_since(state), -1)
            if state.seen is not old.seen:
                self.outline.count_seen(state.seen - old.seen, 1)
                self.outline.count_seen(old.seen - state.seen, -1)
            self.refresh()
        else:
            self.hints = Hints()
            is_sorted_anew = old and (
                old.reviews.waiting or old.reviews.awaiting_history or old.overview.base != state.overview.base
            )
            if is_sorted_anew and self.cursor <= 1:  # a worse group may come first now
                self.forget_cursor()
            self._arrange(state)

    def fit(self, room: int) -> None:
        """Arranges the tree for the number of lines that it may take."""
        if room != self._room:
            self._room = room
            if self._state:
                self._arrange(self._state)

    def _is_decided(self, row: Change) -> bool:
        return self._state is not None and self._state.is_decided(row)

    def _arrange(self, state: State) -> None:
        """Cursor, folds and selection stay with the rows that they were on."""
        old = self.node
        folds = self._search_folds if self.view.search else self._folds
        roots = arranged(state, self.view, self._room)
        self.outline = Outline(roots, folds, self._is_decided, expanded=bool(self.view.search))
        self.outline.count_seen(state.seen, 1)
        if self.selected:
            self.selected &= self.outline.by_key.keys()
        same = old and self.outline.by_key.get(old.key)
        if old and not same and old.first_row:
            same = self.outline.by_key.get(old.first_row.full_key)
            if same and same.parent and same.parent.group and not old.row:
                same = same.parent
        self._lines_changed(self.outline.reveal(same) if same else max(self.cursor, 1))

    def change_view(self, view: View) -> None:
        if view.filters != self.view.filters and not (self.node and self.node.row and not view.filters):
            self.forget_cursor()
        if view.search != self.view.search:
            self._search_folds = {}
        self.view = view
        if self._state:
            self._arrange(self._state)

    def forget_cursor(self) -> None:
        """The next arrangement starts at the top."""
        self.outline.lines, self.cursor = [], 0

    def clear_filters(self) -> None:
        self.change_view(View(by_module=self.view.by_module))

    def _lines_changed(self, cursor: int) -> None:
        self.virtual_size = Size(0, len(self.outline.lines))
        # Textual scrolls only with a bar, and would add that at the next layout.
        self.show_vertical_scrollbar |= 0 < self.size.height < len(self.outline.lines)
        self.move_to(cursor)
        self.refresh()
        self.post_message(self.Scrolled())
        self.call_after_refresh(self._reveal_cursor)  # the new height is known only after the layout

    def move_to(self, index: int) -> None:
        old, self.cursor = self.cursor, max(0, min(index, len(self.outline.lines) - 1))
        self.refresh_line(old)
        self.refresh_line(self.cursor)
        self._reveal_cursor()

    def _reveal_cursor(self) -> None:
        if height := self.size.height:
            margin = min(_MARGIN, (height - 1) // 2)
            top = max(min(self.scroll_offset.y, self.cursor - margin), self.cursor + margin + 1 - height)
            if max(top, 0) != self.scroll_offset.y:
                self.scroll_to(y=top, animate=False, immediate=True)

    def toggle_fold(self) -> None:
        if self.node and self.node.children:
            self.outline.toggle(self.cursor)
            self._lines_changed(self.cursor)

    def fold_or_leave(self) -> None:
        node = self.node
        if node and node.children and node.hidden is None:
            self.toggle_fold()
        elif node and node.parent:
            self.move_to(self.outline.index_of(node.parent))

    def unfold_or_enter(self) -> None:
        if self.node and self.node.hidden is not None:
            self.toggle_fold()
        elif self.node and self.node.children:
            self.move_to(self.cursor + 1)

    def fold_all(self, folded: bool) -> None:
        if node := self.node:
            self.outline.fold_all(folded)
            self._lines_changed(self.outline.index_of(node))

    def step_over(self) -> None:
        if self.node:
            self.move_to(self.cursor + self.node.shown + 1)

    def toggle_selected(self) -> None:
        if self.node and self.node.kind is not Kind.GONE:
            self.selected ^= {self.node.key}
            self.refresh_line(self.cursor)

    def clear_selection(self) -> None:
        self.selected.clear()
        self.refresh()

    def on_resize(self) -> None:
        self._reveal_cursor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.post_message(self.Scrolled())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not offset:
            return
        for node in self.in_view[offset.y : offset.y + 1]:
            on_fold = event.chain == 2 or 0 <= event.x - 1 - 2 * node.depth < 2
            self.post_message(self.Clicked(node, on_fold, event.ctrl))

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if self._state is None or index >= len(self.outline.lines):
            return Strip.blank(width, self.rich_style)
        node, is_cursor = self.outline.lines[index], index == self.cursor
        spans = label(self._state, self.hints, node, width, is_cursor, node.key in self.selected)
        return painted(spans, width, self.rich_style, "cursor" if is_cursor else "", self.app.theme)
