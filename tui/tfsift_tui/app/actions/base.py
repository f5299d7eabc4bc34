"""What all actions use: running work on the Session's thread, asking the user, and drawing the screen."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial
from time import time
from typing import TypeVar

from textual import events
from textual.app import App
from textual.screen import Screen

from tfsift import TfsiftError
from tfsift.session import Session, State
from tfsift_tui.app.runtime.activity import Activity, StoppedError
from tfsift_tui.app.runtime.inbox import Action, Inbox, drained
from tfsift_tui.app.runtime.threads import Threads
from tfsift_tui.app.views import keys
from tfsift_tui.app.views.bars import ActivityStatus, ScreenState
from tfsift_tui.app.views.offer_text import error_lines
from tfsift_tui.app.views.patch_page import patch_page
from tfsift_tui.app.views.text import Page, StyledLine, line, page_of
from tfsift_tui.app.widgets.dialogs import Choices, Dialog, Field, Form, Picker, Question
from tfsift_tui.app.widgets.main_screen import MainScreen

_T = TypeVar("_T")
_TICK, _SLOW_TICK = 0.25, 20
LONG_RUNNING = "lasting"
"""The group of the workers that wait for a key or for Terraform."""


class AppBase(App[None], inherit_bindings=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.inbox, self.threads = session, Inbox(), Threads()
        self.state: State | None = None
        """The Session's state as it is on screen."""
        self.mode = keys.WAITING
        self.status_lines: list[StyledLine] = []
        self.failure: TfsiftError | None = None
        self.activities: list[Activity] = []
        self.blocking_activity: Activity | None = None
        """The running work for which queued keys wait."""

    def get_default_screen(self) -> Screen[None]:
        self.main_screen = MainScreen(self.scrub, self.threads)
        self._ticker = self.set_interval(_TICK, self.redraw, pause=True)
        self.set_interval(_SLOW_TICK, self.redraw)  # the age of the refresh moves on by itself
        return self.main_screen

    def scrub(self, text: str) -> str:
        return self.state.scrub(text) if self.state else text

    def leave(self) -> None:
        self.exit(return_code=1 if self.failure and self.state is None else 0)

    # Handling input

    async def perform(self, action: Action) -> None:
        """Runs an action, and shows any error in a dialog."""
        try:
            await action()
        except StoppedError:
            self.say("Stopped.")
        except TfsiftError as error:
            await self._explain(error)
        except OSError as error:
            await self._explain(TfsiftError(f"{error}.", "Check the permissions and the free disk space."))
        self.redraw()

    async def _explain(self, error: TfsiftError) -> None:
        await self.choose("That did not work", page_of(*error_lines(error)), [("escape", "close")], "grave")

    async def deliver(self, key: events.Key) -> None:
        """Gives a key to Textual, and returns when it has had its effect."""
        screen, path = self.screen, (self.focused or self.screen).ancestors_with_self
        await super().on_event(key)
        if screen is not self.main_screen:
            for node in path:
                await drained(node)

    # Work

    async def run_blocking(self, name: str, work: Callable[[Callable[[str], None]], _T], can_stop: bool = True) -> _T:
        """Runs `work(progress)` on the Session's thread. Keys wait meanwhile, and slow work gets a line."""
        activity = Activity(name, can_stop)
        answer = self.threads.ask(partial(work, activity.advance))
        await asyncio.wait([answer], timeout=_TICK)
        if answer.done():
            return answer.result()
        self.blocking_activity = activity
        try:
            with self.showing(activity):
                return await activity.outcome(answer)
        finally:
            self.blocking_activity = None

    async def run_step(self, step: Callable[[], _T]) -> _T:
        """Runs a step that changes the Session, and shows the new state. It cannot be stopped half-way."""

        def work(_: object) -> _T:
            try:
                return step()
            finally:
                if self.session.state:
                    self.session.state.overview.prepare()

        try:
            return await self.run_blocking("Working", work, can_stop=False)
        finally:
            if self.is_running and self.session.state and self.session.state is not self.state:
                self._show_state(self.session.state)

    def run_in_background(
        self,
        name: str,
        job: Callable[[Callable[[str], None]], _T],
        then: Callable[[_T], Awaitable[None]],
        can_stop: bool = True,
    ) -> None:
        """Runs `job(progress)` while keys go on working. `then` is queued with its result."""
        activity = self.begin(Activity(name, can_stop))

        async def run() -> None:
            outcome = asyncio.ensure_future(activity.outcome(self.threads.run(partial(job, activity.advance))))
            await asyncio.wait([outcome])

            async def finish() -> None:
                self.end(activity)
                await then(outcome.result())

            self.inbox.put(finish)

        self.run_worker(run(), group=LONG_RUNNING if can_stop else "computing")

    def is_busy_with(self, name: str) -> bool:
        return any(activity.name == name for activity in self.activities)

    def begin(self, activity: Activity) -> Activity:
        self.activities.append(activity)
        self._ticker.resume()
        self.redraw()
        return activity

    def end(self, activity: Activity | None) -> None:
        self.activities = [other for other in self.activities if other is not activity]
        if not self.activities:
            self._ticker.pause()
        self.redraw()

    @contextlib.contextmanager
    def showing(self, activity: Activity) -> Iterator[None]:
        self.begin(activity)
        try:
            yield
        finally:
            self.end(activity)

    # Questions

    async def ask(self, dialog: Dialog) -> str:
        self.redraw()
        await self.push_screen(dialog)
        while dialog.answer is None:
            await self.deliver(await self.inbox.take_key())
        await self.pop_screen()
        return dialog.answer

    async def choose(self, title: str, page: Page, choices: Choices, classes: str = "") -> str:
        return await self.ask(Question(title, page, choices, self.scrub, classes))

    async def confirm(self, title: str, page: Page, yes: str, classes: str = "") -> bool:
        return await self.choose(title, page, [("y", yes), ("escape", "cancel")], classes) == "y"

    async def fill_in(self, title: str, page: Page, fields: Sequence[Field]) -> list[str] | None:
        form = Form(title, page, fields, self.scrub)
        return form.values if await self.ask(form) == "enter" else None

    async def pick(self, title: str, items: Sequence[tuple[str, str]]) -> int | None:
        picker = Picker(title, items, self.scrub)
        return picker.picked if await self.ask(picker) == "enter" else None

    # Drawing

    def say(self, text: str, role: str = "", more: bool = False) -> None:
        """Shows a line until the next key. With `more`, the lines that are shown already stay."""
        if not more:
            self.status_lines = []
        self.status_lines = [*self.status_lines, line(text, role)]
        self.redraw()

    def _show_state(self, state: State) -> None:
        self.state = state
        if self.mode == keys.WAITING:
            self.mode = keys.REVIEW
        self.main_screen.plan_tree.show(state)
        self.show_patch()
        self.redraw()

    def show_patch(self, from_top: bool = False) -> None:
        async def draw(state: State) -> None:
            with self.showing(Activity("Making the patch", can_stop=False)):
                page = await self.threads.ask(partial(patch_page, state))
            if self.mode == keys.PATCH:
                self.main_screen.show_page(page, from_top)

        if self.mode == keys.PATCH and self.state:
            self.run_worker(partial(draw, self.state), group="patch", exclusive=True)  # type: ignore[arg-type]

    def redraw(self) -> None:
        if not self.is_running:
            return
        main_screen, tree = self.main_screen, self.main_screen.plan_tree
        screen_state = ScreenState(
            self.session,
            self.state,
            self.mode,
            self.status_lines,
            [
                ActivityStatus(activity.name, activity.step, activity.seconds, activity.can_stop)
                for activity in self.activities
            ],
            self.failure,
            main_screen.is_zoomed,
            tree.view.filters,
            sum(root.total for root in tree.outline.roots),
            len(tree.selected),
            main_screen.pane.remedies,
            tree.hints.has_suggestions,
            time(),
        )
        main_screen.show(screen_state)


class Actions:
    """A namespace of Textual actions. The table of keys says where each one works."""

    def __init__(self, app: AppBase) -> None:
        self._app, self._session = app, app.session

    @property
    def _state(self) -> State:
        assert self._app.state
        return self._app.state

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._app.mode in keys.MODES_BY_ACTION[action]
