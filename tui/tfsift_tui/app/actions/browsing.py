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
from tfsift_tui.app.widgets.main_screen import MainScreen
from tfsift_tui.app.widgets.theme import DARK, LIGHT
from tfsift_tui.app.widgets.tree import PlanTree
from tfsift_tui.visible import visible

_T = TypeVar("_T")
_PAST_THE_END = 10**9


def _next_in_cycle(current: _T | None, choices: Sequence[_T]) -> _T | None:
    cycle = [None, *choices, None]
    return cycle[cycle.index(current) + 1] if current in cycle else None


class BrowseActions(Actions):
    @property
    def _main_screen(self) -> MainScreen:
        return self._app.main_screen

    @property
    def _tree(self) -> PlanTree:
        return self._app.main_screen.plan_tree

    def action_move(self, lines: int) -> None:
        if text_view := self._main_screen.scrolled:
            text_view.scroll_by(lines)
        else:
            self._tree.move_to(self._tree.cursor + lines)

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max((self._main_screen.scrolled or self._tree).size.height - 1, 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * _PAST_THE_END)

    def action_scroll_pane(self, direction: int) -> None:
        self._main_screen.pane.scroll_by(direction * max(self._main_screen.pane.size.height // 2, 1))

    def action_undecided(self, direction: int) -> None:
        tree, start = self._tree, self._tree.cursor
        while (index := tree.outline.next_undecided(start, direction)) is not None:
            tree.move_to(index)
            if (node := tree.outline.lines[index]).kind not in (Kind.SECTION, Kind.MORE):
                return
            tree.toggle_fold()  # a folded section holds many decisions
            start = index if direction > 0 else index + node.shown + 1
        self._app.say("No noise or unsure change is left to decide.")

    def action_danger(self) -> None:
        index = self._tree.outline.next_danger(self._tree.cursor)
        if index is None:
            self._app.say("tfsift found nothing here that loses data, widens access or turns a protection off.")
        else:
            self._tree.move_to(index)

    def action_fold(self) -> None:
        self._tree.fold_or_leave()

    def action_unfold(self) -> None:
        self._tree.unfold_or_enter()

    def action_fold_all(self, folded: bool) -> None:
        self._tree.fold_all(folded)

    def action_open(self) -> None:
        if self._main_screen.is_zoomed or (self._tree.node and self._tree.node.row):
            self.action_zoom()
        else:
            self._tree.toggle_fold()

    def action_zoom(self) -> None:
        self._main_screen.is_zoomed = not self._main_screen.is_zoomed

    def action_select(self) -> None:
        self._tree.toggle_selected()
        if self._tree.node and not self._main_screen.is_zoomed:
            self._tree.move_to(self._tree.cursor + self._tree.node.shown + 1)

    async def click(self, click: PlanTree.Clicked) -> None:
        if click.node in self._tree.in_view:
            self._tree.move_to(self._tree.outline.index_of(click.node))
            if click.selects:
                self._tree.toggle_selected()
            elif click.on_fold:
                self._tree.toggle_fold()

    def action_preview_next(self) -> None:
        self._main_screen.pane.preview_next()

    def action_patch(self) -> None:
        self._app.mode = keys.REVIEW if self._app.mode == keys.PATCH else keys.PATCH
        self._app.show_patch(from_top=True)

    def action_back(self) -> None:
        if self._app.mode == keys.PATCH:
            self._app.mode = keys.REVIEW
        elif self._main_screen.is_zoomed:
            self.action_zoom()
        elif self._tree.selected:
            self._tree.clear_selection()
        elif self._tree.view.filters:
            self._tree.clear_filters()

    def _set_view(self, view: View) -> None:
        if view != self._tree.view:
            self._main_screen.is_zoomed = False
            self._tree.change_view(view)
            self._app.redraw()

    def action_filter_verdict(self) -> None:
        self._set_view(replace(self._tree.view, verdict=_next_in_cycle(self._tree.view.verdict, list(Verdict))))

    def action_filter_action(self) -> None:
        actions = self._state.reviews.actions
        self._set_view(replace(self._tree.view, action=_next_in_cycle(self._tree.view.action, actions)))

    def action_by_module(self) -> None:
        self._set_view(replace(self._tree.view, by_module=not self._tree.view.by_module))

    async def action_search(self) -> None:
        before = self._tree.view
        bar = SearchBar(before.search, lambda text: self._set_view(replace(before, search=text)))
        self._set_view(before if await self._app.ask(bar) == "escape" else replace(before, search=bar.text))

    def action_copy(self) -> None:
        named = (self._state.reviews.review_of(row).scrub_address(row.full_address) for row in self._tree.targets())
        if addresses := list(dict.fromkeys(named)):
            self._app.copy_to_clipboard("\n".join(map(visible, addresses)))
            copied = addresses[0] if len(addresses) == 1 else f"{len(addresses)} addresses"
            self._app.say(f"Copied {copied}.")

    def action_theme(self) -> None:
        self._app.theme = LIGHT if self._app.theme == DARK else DARK

    async def action_help(self) -> None:
        await self._app.choose("Help", help_page, [("escape", "close")], "wide")

    async def action_palette(self) -> None:
        commands = [command for command in keys.COMMANDS if self._app.mode in command.modes and ":" not in command.keys]
        items = [(command.about, " ".join(map(keys.key_label, command.keys))) for command in commands]
        if (picked := await self._app.pick("Commands", items)) is not None:
            await self._app.run_action(commands[picked].action)

    def action_quit(self) -> None:
        self._app.leave()
