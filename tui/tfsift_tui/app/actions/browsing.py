"""The actions that move, fold, filter and look things up."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from tfsift import Verdict
from tfsift_tui.app.actions.base import Actions
from tfsift_tui.app.views import keys
from tfsift_tui.app.views.arrangement import View
from tfsift_tui.app.views.help_page import help_page
from tfsift_tui.app.views.outline import Kind
from tfsift_tui.app.widgets.dialogs import SearchBar
from tfsift_tui.app.widgets.frame import MainScreen
from tfsift_tui.app.widgets.theme import DARK, LIGHT
from tfsift_tui.app.widgets.tree import PlanTree
from tfsift_tui.visible import visible

_T = TypeVar("_T")
_FAR = 10**9


def _after(current: _T | None, choices: Sequence[_T]) -> _T | None:
    cycle = [None, *choices, None]
    return cycle[cycle.index(current) + 1] if current in cycle else None


class BrowseActions(Actions):
    @property
    def _frame(self) -> MainScreen:
        return self._desk.frame

    @property
    def _tree(self) -> PlanTree:
        return self._desk.frame.plan_tree

    def action_move(self, lines: int) -> None:
        if sheet := self._frame.scrolled:
            sheet.scroll_by(lines)
        else:
            self._tree.move_to(self._tree.cursor + lines)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max((self._frame.scrolled or self._tree).size.height - 1, 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * _FAR)

    def action_scroll_pane(self, direction: int) -> None:
        self._frame.pane.scroll_by(direction * max(self._frame.pane.size.height // 2, 1))

    def action_undecided(self, direction: int) -> None:
        tree, start = self._tree, self._tree.cursor
        while (index := tree.outline.next_undecided(start, direction)) is not None:
            tree.move_to(index)
            if (node := tree.outline.lines[index]).kind is not Kind.SECTION:
                return
            tree.toggle_fold()  # a folded section holds many decisions
            start = index if direction > 0 else index + node.shown + 1
        self._desk.say("No noise or unsure row here waits for a decision.")

    def action_danger(self) -> None:
        index = self._tree.outline.next_among(self._state.reviews.layout.dangers, self._tree.cursor)
        if index is None:
            self._desk.say("No row here is known to destroy an object, open access or switch a protection off.")
        else:
            self._tree.move_to(index)

    def action_fold(self) -> None:
        self._tree.fold_or_leave()

    def action_unfold(self) -> None:
        self._tree.unfold_or_enter()

    def action_fold_all(self, folded: bool) -> None:
        self._tree.fold_all(folded)

    def action_open(self) -> None:
        if self._frame.is_zoomed or (self._tree.node and self._tree.node.row):
            self.action_zoom()
        else:
            self._tree.toggle_fold()

    def action_zoom(self) -> None:
        self._frame.is_zoomed = not self._frame.is_zoomed

    def action_select(self) -> None:
        self._tree.toggle_selected()
        if self._tree.node and not self._frame.is_zoomed:
            self._tree.move_to(self._tree.cursor + self._tree.node.shown + 1)

    async def click(self, click: PlanTree.Clicked) -> None:
        if click.node in self._tree.in_view:
            self._tree.move_to(self._tree.outline.index_of(click.node))
            if click.selects:
                self._tree.toggle_selected()
            elif click.on_fold:
                self._tree.toggle_fold()

    def action_preview_next(self) -> None:
        self._frame.pane.preview_next()

    def action_patch(self) -> None:
        self._desk.place = keys.REVIEW if self._desk.place == keys.PATCH else keys.PATCH
        self._desk.show_patch(from_top=True)

    def action_back(self) -> None:
        if self._desk.place == keys.PATCH:
            self._desk.place = keys.REVIEW
        elif self._frame.is_zoomed:
            self.action_zoom()
        elif self._tree.selected:
            self._tree.clear_selection()
        elif self._tree.view.filters:
            self._tree.clear_filters()

    def _view(self, view: View) -> None:
        if view != self._tree.view:
            self._frame.is_zoomed = False
            self._tree.change_view(view)
            self._desk.redraw()

    def action_filter_verdict(self) -> None:
        self._view(replace(self._tree.view, verdict=_after(self._tree.view.verdict, list(Verdict))))

    def action_filter_action(self) -> None:
        actions = self._state.reviews.actions
        self._view(replace(self._tree.view, action=_after(self._tree.view.action, actions)))

    def action_by_module(self) -> None:
        self._view(replace(self._tree.view, by_module=not self._tree.view.by_module))

    async def action_search(self) -> None:
        before = self._tree.view
        bar = SearchBar(before.search, lambda text: self._view(replace(before, search=text)))
        self._view(before if await self._desk.ask(bar) == "escape" else replace(before, search=bar.text))

    def action_copy(self) -> None:
        named = (self._state.reviews.review_of(row).scrub_address(row.full_address) for row in self._tree.targets())
        if addresses := list(dict.fromkeys(named)):
            self._desk.copy_to_clipboard("\n".join(map(visible, addresses)))
            self._desk.say(f"Copied {f'{len(addresses)} addresses' if addresses[1:] else addresses[0]}.")

    def action_theme(self) -> None:
        self._desk.theme = LIGHT if self._desk.theme == DARK else DARK

    async def action_help(self) -> None:
        await self._desk.choose("Keys", help_page, [("escape", "close")], "wide")

    async def action_palette(self) -> None:
        commands = [one for one in keys.COMMANDS if self._desk.place in one.places and ":" not in one.keys]
        items = [(command.about, " ".join(map(keys.key_label, command.keys))) for command in commands]
        if (picked := await self._desk.pick("Commands", items)) is not None:
            await self._desk.run_action(commands[picked].action)

    def action_quit(self) -> None:
        self._desk.leave()
