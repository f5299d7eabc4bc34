"""The app: it holds the parts together, and draws the state that commands leave."""

import asyncio
import gc
import os
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from tfsift import Mark, Offer, Project, Review
from tfsift.session.decisions import Decisions
from tfsift_tui.app import bars, ink, keys
from tfsift_tui.app.activity import Activity
from tfsift_tui.app.background import Background
from tfsift_tui.app.browsing import Browsing
from tfsift_tui.app.crash import CrashError
from tfsift_tui.app.frame import Frame
from tfsift_tui.app.inbox import Inbox, key_event
from tfsift_tui.app.pane import Pane
from tfsift_tui.app.planner import Planner
from tfsift_tui.app.router import Router
from tfsift_tui.app.sheet import Sheet
from tfsift_tui.app.state import State
from tfsift_tui.app.text import Line, Page, line
from tfsift_tui.app.tree import PlanTree

if TYPE_CHECKING:
    from tfsift_tui.app.dialogs import Dialog, Field

_T = TypeVar("_T")
_TICK = 0.25


class SiftApp(App[None], inherit_bindings=False):
    """With no `review` it runs a plan. `watch` follows the source or, if it is given, `plan_file`.

    With `first_look`, `review` is only for the first frame: keys wait until `plan_file` is reviewed with its source.
    """

    TITLE = "tfsift"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False

    def __init__(
        self,
        project: Project,
        review: Review | None = None,
        *,
        watch: bool = False,
        plan_file: Path | None = None,
        demo: bool = False,
        first_look: bool = False,
    ) -> None:
        super().__init__()
        for theme in ink.THEMES:
            self.register_theme(theme)
        self.theme = ink.preferred_theme()
        self.project, self.is_demo = project, demo
        workspace = project.workspace
        self.place_name = "demo" if demo else project.root.name + ("" if workspace == "default" else f" ({workspace})")
        self.state = State(review) if review else None
        self.is_first_look = first_look
        self.place = keys.REVIEW if review else keys.WAITING
        self.said: list[Line] = []
        self.activities: list[Activity] = []
        self.drawn = asyncio.Event()
        """Set after the first frame; all that can wait does."""
        self.inbox, self.background = Inbox(), Background(self._handle_exception)
        self._router = Router(self)
        self.pane, self.planner = Pane(self), Planner(self, watch, plan_file)

    def get_default_screen(self) -> Screen[None]:
        self.frame = Frame(self.scrub)
        return self.frame

    def scrub(self, text: str) -> str:
        return self.state.review.scrub(text) if self.state else text

    # Starting and stopping

    def on_mount(self) -> None:
        self._ticker = self.set_interval(_TICK, self.redraw, pause=True)
        if self.state:
            self.show_state(self.state)
        self.planner.start()
        self.background.start(self._router.serve(), lasting=True)
        for name in ("SIGTERM", "SIGHUP") if not self.is_headless and os.name == "posix" else ():
            number = getattr(signal, name)
            asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)

    def on_ready(self) -> None:
        self.drawn.set()
        if not gc.isenabled():  # the command line turns it off for a quicker start
            gc.freeze()
            gc.enable()

    def _on_signal(self, number: int) -> None:
        if not os.isatty(2):  # the terminal is gone, and Textual hangs when a write to it fails
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self.exit(return_code=128 + number)

    def leave(self) -> None:
        has_no_review = self.state is None or self.is_first_look
        self.exit(return_code=1 if self.planner.error and has_no_review else 0)

    async def on_unmount(self) -> None:
        self.background.cancel_tasks()
        self.release()

    def release(self) -> None:
        """Interrupts any plan, and returns when no process, scratch file or unsaved mark is left."""
        self.planner.stop()
        self.background.join()

    def _handle_exception(self, error: Exception) -> None:
        super()._handle_exception(CrashError(error))

    async def settled(self) -> None:
        """For tests and benchmarks: returns when all input is handled and the pane is complete."""
        while self.is_running and self._exception is None and (self.background.brief or not self.inbox.is_idle):
            await asyncio.sleep(0.002)

    # Input

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
        elif event.key in ("ctrl+c", "ctrl+q"):
            self.leave()
        else:
            self.inbox.put(event)

    def on_sheet_key_clicked(self, click: Sheet.KeyClicked) -> None:
        self.inbox.put(key_event(click.key))

    def on_plan_tree_clicked(self, click: PlanTree.Clicked) -> None:
        self.inbox.put(partial(Browsing(self).click, click))

    def on_plan_tree_scrolled(self) -> None:
        self.pane.find_suggestions()

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return self._router.palette_commands()

    # For commands

    async def think(self, question: Callable[[], _T]) -> _T:
        """Asks the worker. Keys wait meanwhile, and a slow answer gets a line of progress."""
        answer = self.background.ask(question)
        await asyncio.wait([answer], timeout=_TICK)
        activity = None if answer.done() else self.begin("Working")
        try:
            return await answer
        finally:
            if activity and self.is_running:
                self.end(activity)

    async def ask(self, dialog: "Dialog") -> str:
        self.redraw()
        await self.push_screen(dialog)
        answer = await self._router.answer_of(dialog)
        await self.pop_screen()
        return answer

    async def deliver(self, key: events.Key) -> None:
        """Gives a key to Textual, which the inbox otherwise keeps from it."""
        await super().on_event(key)

    async def choose(self, title: str, page: Page, choices: Sequence[tuple[str, str]], classes: str = "") -> str:
        from tfsift_tui.app.dialogs import Dialog

        return await self.ask(Dialog(title, page, choices, self.scrub, classes))

    async def fill_in(self, title: str, page: Page, fields: Sequence["Field"]) -> list[str] | None:
        from tfsift_tui.app.dialogs import Form

        form = Form(title, page, fields, self.scrub)
        return form.values if await self.ask(form) == "enter" else None

    def say(self, text: str, role: str = "", more: bool = False) -> None:
        """Shown until the next command."""
        self.said = [*(self.said if more else ()), line(text, role)]
        self.redraw()

    def begin(self, name: str) -> Activity:
        self.activities.append(Activity(name))
        self._ticker.resume()
        self.redraw()
        return self.activities[-1]

    def end(self, activity: Activity | None) -> None:
        self.activities = [other for other in self.activities if other is not activity]
        if not self.activities:
            self._ticker.pause()
        self.redraw()

    # Drawing

    def show_state(self, state: State) -> None:
        self.state = state
        self.place = keys.REVIEW if self.place == keys.WAITING else self.place
        self.frame.plan_tree.show(state)
        self.show_patch()
        self.redraw()

    def show_decisions(self, decisions: Decisions, offers: Mapping[Mark, Offer]) -> None:
        assert self.state
        tree = self.frame.plan_tree
        for rows, step in zip(self.state.decide(decisions, offers), (1, -1), strict=True):
            tree.outline.recount(rows, step)
        tree.refresh()
        self.pane.update()
        self.show_patch()

    def show_patch(self, from_top: bool = False) -> None:
        from_state = self.state
        if self.place != keys.PATCH or from_state is None:
            return
        from tfsift_tui.app.patch_page import patch_page

        async def draw() -> None:
            page = await self.think(partial(patch_page, from_state))
            if self.place == keys.PATCH:
                self.frame.show_page(page, from_top)

        self.background.start(draw())

    def redraw(self) -> None:
        frame = self.frame
        frame.header.show(partial(bars.header, self))
        frame.banner.show(partial(bars.banner, self))
        frame.banner.display = any(bars.banner(self, 0))
        frame.message.show(partial(bars.message, self))
        frame.keys.show(partial(bars.hints, self))
        if self.state is None:
            frame.show_page(partial(bars.waiting_page, self))
        elif self.place == keys.REVIEW and not (self.state.review.changes and frame.plan_tree.node):
            frame.show_page(partial(bars.empty_page, self))
        elif self.place == keys.REVIEW:
            frame.show_tree()
        self.pane.follow_cursor()
