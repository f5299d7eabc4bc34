"""The detail pane. It follows the tree's cursor, and asks the Session's thread for what takes time."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from textual.message import Message

from tfsift import Remedy, TfsiftError
from tfsift.session import Options, State
from tfsift_tui.app.runtime.threads import Threads
from tfsift_tui.app.views.detail_page import DetailLevel, row_page, section_page
from tfsift_tui.app.views.group_page import group_page
from tfsift_tui.app.views.offer_text import error_lines
from tfsift_tui.app.views.outline import Node
from tfsift_tui.app.views.text import Scrub, page_of
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.app.widgets.tree import PlanTree

_DEBOUNCE_SECONDS = 0.05
"""Seconds before remedies are worked out, so that a held key starts none and its own frame is drawn first."""
_COMPACT_HEIGHT, _NORMAL_HEIGHT = 8, 24


class Pane(TextView):
    class KeysChanged(Message):
        """Other keys are on offer."""

    def __init__(self, scrub: Scrub, threads: Threads, tree: PlanTree) -> None:
        super().__init__("pane", scrub)
        self._threads, self._plan_tree = threads, tree
        self._state: State | None = None
        self._node: Node | None = None
        self._turns, self._is_zoomed = 0, False
        self._known: tuple[Any, Options | None] = None, None
        """The facts and the options that are drawn."""
        self.remedies: tuple[Remedy, ...] = ()
        """Those for the key bar. The last line's stay until the next one's are known, or the keys would flicker."""

    def follow(self, state: State, is_zoomed: bool) -> None:
        if state is not self._state or self._plan_tree.node is not self._node or is_zoomed != self._is_zoomed:
            if self._state and state.offers.keys() != self._state.offers.keys():
                self._turns = 0
            self._state, self._is_zoomed = state, is_zoomed
            self._update()

    def preview_next(self) -> None:
        self._turns += 1
        self._update()

    def _update(self) -> None:
        state, node = self._state, self._plan_tree.node
        has_moved = node is None or self._node is None or node.key != self._node.key
        if has_moved:
            self._turns, self._known = 0, (None, None)
        self._node = node
        self.workers.cancel_group(self, "details")
        if state is None or node is None:
            return
        adviser, row = state.adviser, node.first_row
        if row and node.group:
            facts: Callable[[], object] = partial(adviser.group_facts, node.group)
            options = partial(adviser.group_options, node.group, state.offer_for(row), self._turns)
        elif node.row:
            facts = partial(adviser.facts, node.row, self._is_zoomed)
            options = partial(adviser.options, node.row, state.offer_for(node.row), self._turns)
        else:
            self.show(partial(section_page, node), has_moved)
            self._set_remedies(())
            self.load_hints()
            return
        self.run_worker(partial(self._load_details, state, node, facts, options, has_moved), group="details")  # type: ignore[arg-type]

    def _draw(self, state: State, node: Node, facts: Any, options: Options | None, from_top: bool) -> None:
        self._known, page = (facts, options), group_page if node.group else row_page
        self.show(lambda width: page(state, node, facts, options, self._detail_level, width), from_top)

    @property
    def _detail_level(self) -> DetailLevel:
        if self._is_zoomed:
            return DetailLevel.FULL
        if self.size.height < _COMPACT_HEIGHT:
            return DetailLevel.BRIEF
        return DetailLevel.NORMAL if self.size.height >= _NORMAL_HEIGHT else DetailLevel.COMPACT

    def _set_remedies(self, remedies: tuple[Remedy, ...]) -> None:
        if remedies != self.remedies:
            self.remedies = remedies
            self.post_message(self.KeysChanged())

    async def _load_details(
        self,
        state: State,
        node: Node,
        find_facts: Callable[[], object],
        find_options: Callable[[], Options],
        has_moved: bool,
    ) -> None:
        # What is on screen must never describe another line for long, however busy the thread is.
        late = asyncio.get_running_loop().call_later(
            _DEBOUNCE_SECONDS, self._draw, state, node, *self._known, has_moved
        )
        try:
            facts = await self._threads.ask(find_facts)
            late.cancel()
            self._draw(state, node, facts, self._known[1], has_moved)
            if not state.reviews.awaiting_history:
                await asyncio.sleep(_DEBOUNCE_SECONDS)
                options = await self._threads.ask(find_options)
                self._draw(state, node, facts, options, False)
                self._set_remedies(tuple(offer.mark.remedy for offer in options.offers[:1]) or tuple(options.remedies))
        except TfsiftError as error:
            self.show(page_of(*error_lines(error)), from_top=True)
        finally:
            late.cancel()
        self.load_hints()

    def load_hints(self) -> None:
        """Finds the values and the fixes of the tree's lines that are in view."""
        self.run_worker(self._load_hints, group="hints", exclusive=True)  # type: ignore[arg-type]

    async def _load_hints(self) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        state, tree, hints = self._state, self._plan_tree, self._plan_tree.hints
        if state is None:
            return
        # One question for each line, so that a key waits for one at most.
        for node in tree.in_view:
            if node.group and node.group not in hints.groups:
                hints.groups[node.group] = await self._threads.ask(partial(state.adviser.group_hint, node.group))
            elif node.row and node.row not in hints.rows:
                hints.rows[node.row] = await self._threads.ask(partial(state.adviser.glance, node.row))
        tree.refresh()
        has_suggestions = await self._threads.ask(state.has_suggestions)
        if has_suggestions != hints.has_suggestions:
            hints.has_suggestions = has_suggestions
            tree.refresh()
            self.post_message(self.KeysChanged())
