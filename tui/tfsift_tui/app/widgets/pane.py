"""The detail pane. It follows the tree's cursor, and asks the Session's thread for what takes time."""

import asyncio
from functools import partial

from textual.message import Message

from tfsift import Change, Remedy, TfsiftError
from tfsift.session import Facts, Options, State
from tfsift_tui.app.runtime.threads import Threads
from tfsift_tui.app.views.detail_page import DetailLevel, detail_page, subject_of
from tfsift_tui.app.views.offer_text import error_lines
from tfsift_tui.app.views.outline import Node
from tfsift_tui.app.views.text import Scrub, page_of
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.app.widgets.tree import PlanTree

_DEBOUNCE_SECONDS = 0.05
"""Seconds before remedies are worked out, so that a held key starts none and its own frame is drawn first."""
_NORMAL_HEIGHT = 24


class Pane(TextView):
    class RemediesChanged(Message):
        """`remedies` has changed."""

    def __init__(self, scrub: Scrub, threads: Threads, tree: PlanTree) -> None:
        super().__init__("pane", scrub)
        self._threads, self._plan_tree = threads, tree
        self._state: State | None = None
        self._node: Node | None = None
        self._preview_index, self._is_zoomed = 0, False
        self._known: tuple[Facts | None, Options | None] = None, None
        self.remedies: tuple[Remedy, ...] = ()
        """The remedies on offer. The last row's stay until the next one's are known, or the keys would flicker."""

    def follow(self, state: State, is_zoomed: bool) -> None:
        if state is not self._state or self._plan_tree.node is not self._node or is_zoomed != self._is_zoomed:
            self._state, self._is_zoomed = state, is_zoomed
            self._update()

    def preview_next(self) -> None:
        self._preview_index += 1
        self._update()

    def _update(self) -> None:
        state, node = self._state, self._plan_tree.node
        has_moved = node is None or self._node is None or node.key != self._node.key
        if has_moved:
            self._preview_index, self._known = 0, (None, None)
        self._node = node
        self.workers.cancel_group(self, "details")
        if state is None or node is None:
            return
        if row := subject_of(node):
            self.run_worker(partial(self._load_details, state, node, row, has_moved), group="details")  # type: ignore[arg-type]
        else:
            self._draw(state, node, None, None, has_moved)
            self._set_remedies(())
            self.load_summaries()

    def _draw(self, state: State, node: Node, facts: Facts | None, options: Options | None, from_top: bool) -> None:
        self._known = facts, options
        self.show(lambda width: detail_page(state, node, facts, options, self._detail_level, width), from_top)

    @property
    def _detail_level(self) -> DetailLevel:
        if self._is_zoomed:
            return DetailLevel.FULL
        return DetailLevel.NORMAL if self.size.height >= _NORMAL_HEIGHT else DetailLevel.COMPACT

    def _set_remedies(self, remedies: tuple[Remedy, ...]) -> None:
        if remedies != self.remedies:
            self.remedies = remedies
            self.post_message(self.RemediesChanged())

    async def _load_details(self, state: State, node: Node, row: Change, has_moved: bool) -> None:
        # What is on screen must never describe another row for long, however busy the thread is.
        late = asyncio.get_running_loop().call_later(
            _DEBOUNCE_SECONDS, self._draw, state, node, *self._known, has_moved
        )
        try:
            facts = await self._threads.ask(partial(state.adviser.facts, row, self._is_zoomed))
            late.cancel()
            self._draw(state, node, facts, self._known[1], has_moved)
            await asyncio.sleep(_DEBOUNCE_SECONDS)
            options = await self._threads.ask(
                partial(state.adviser.options, row, state.offer_for(row), self._preview_index)
            )
            self._draw(state, node, facts, options, False)
            self._set_remedies(tuple(dict.fromkeys(answer.mark.remedy for answer in options.answers)))
        except TfsiftError as error:
            self.show(page_of(*error_lines(error)), from_top=True)
        finally:
            late.cancel()
        self.load_summaries()

    def load_summaries(self) -> None:
        """Finds the values and hints of the tree's lines that are in view."""
        self.run_worker(self._load_summaries, group="summaries", exclusive=True)  # type: ignore[arg-type]

    async def _load_summaries(self) -> None:
        state, tree, known = self._state, self._plan_tree, self._plan_tree.summaries
        rows = [row for node in tree.in_view if (row := subject_of(node)) and row not in known]
        if state and rows:
            await asyncio.sleep(_DEBOUNCE_SECONDS)
            known.update(await self._threads.ask(lambda: {row: state.adviser.glance(row) for row in rows}))
            tree.refresh()
