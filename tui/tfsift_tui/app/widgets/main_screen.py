"""The one main screen: bars above and below, and between them the tree with its pane, or a whole page."""

from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.geometry import Size
from textual.screen import Screen

from tfsift_tui.app.runtime.threads import Threads
from tfsift_tui.app.views import bars, keys
from tfsift_tui.app.views.bars import ScreenState
from tfsift_tui.app.views.text import Page, Scrub
from tfsift_tui.app.widgets.pane import Pane
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.app.widgets.tree import PlanTree

_TALL = 30
_SHORTEST_PANE = 4
"""With its border, where it stands under the tree."""
_SIDE_BY_SIDE = 140
"""The fewest columns in which the tree and the pane stand next to each other."""


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(",".join(command.keys), command.action, command.about, priority=True) for command in keys.COMMANDS
    ]
    """With priority, a key's action has run by the time the key is delivered."""

    def __init__(self, scrub: Scrub, threads: Threads) -> None:
        super().__init__(id="_default")
        names = ("header", "banner", "page", "message", "keys")
        self.header, self.banner, self.page, self.message, self.keys = (TextView(name, scrub) for name in names)
        self.plan_tree = PlanTree()
        self.pane = Pane(scrub, threads, self.plan_tree)
        self.is_zoomed = False

    def compose(self) -> ComposeResult:
        self._fit(self.app.size)
        yield from (self.header, self.banner)
        yield Container(self.plan_tree, self.pane, self.page, id="middle")
        yield from (self.message, self.keys)

    def on_resize(self, event: events.Resize) -> None:
        self._fit(event.size)

    def _fit(self, size: Size) -> None:
        self.set_class(size.width < _SIDE_BY_SIDE, "narrow")
        self.set_class(size.height >= _TALL, "tall")
        self._fit_tree(size)

    def _fit_tree(self, size: Size) -> None:
        """Above the pane the tree is as tall as its groups need. Once it lists rows, the pane gets half."""
        tree, is_narrow = self.plan_tree, self.has_class("narrow")
        room = size.height - (4 if self.has_class("tall") else 2)
        if self.banner.display and (lines := self.banner.height_for(size.width - 3)):
            room -= min(lines + 1, size.height * 3 // 10)
        if not is_narrow:
            tree.fit(room)
            tree.styles.height = "1fr"
            return
        for_groups = max(room - max(_SHORTEST_PANE, size.height // 3 if self.has_class("tall") else 0), 3)
        tree.fit(for_groups)
        most = max(room // 2, 3) if tree.outline.shows_rows else for_groups
        tree.styles.height = min(len(tree.outline.lines), most)

    @property
    def scrolled(self) -> TextView | None:
        """What the movement keys scroll when the tree is out of sight."""
        if self.page.display:
            return self.page
        return self.pane if self.is_zoomed else None

    def show(self, screen_state: ScreenState) -> None:
        self.header.show(partial(bars.header, screen_state))
        self.banner.show(partial(bars.banner, screen_state))
        self.banner.display = any(bars.banner(screen_state, 0))
        self._fit_tree(self.app.size)
        self.message.show(partial(bars.message, screen_state))
        self.keys.show(partial(bars.hints, screen_state))
        if screen_state.state is None:
            self.show_page(partial(bars.waiting_page, screen_state))
            return
        if screen_state.mode == keys.REVIEW and (screen_state.state.overview.is_clean or not self.plan_tree.node):
            self.show_page(partial(bars.empty_page, screen_state))
        elif screen_state.mode == keys.REVIEW:
            self._show_tree()
        self.pane.follow(screen_state.state, self.is_zoomed)

    def on_plan_tree_scrolled(self) -> None:
        self.pane.load_hints()

    def show_page(self, page: Page, from_top: bool = False) -> None:
        self.plan_tree.display = self.pane.display = False
        self.page.display = True
        self.page.show(page, from_top)

    def _show_tree(self) -> None:
        self.plan_tree.display, self.pane.display, self.page.display = not self.is_zoomed, True, False
        self.pane.set_class(self.is_zoomed, "zoomed")
