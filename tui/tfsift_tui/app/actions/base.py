"""What actions work with: the Session on its thread, questions to the person, and the screen."""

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
from tfsift_tui.app.views.offer_text import error_lines
from tfsift_tui.app.views.patch_page import patch_page
from tfsift_tui.app.views.scene import Scene, Work
from tfsift_tui.app.views.text import Page, StyledLine, line, page_of
from tfsift_tui.app.widgets.dialogs import Choices, Dialog, Field, Form, Picker, Question
from tfsift_tui.app.widgets.frame import MainScreen

_T = TypeVar("_T")
_TICK, _SLOW_TICK = 0.25, 20
LASTING = "lasting"
"""The group of the workers that wait for a key or for Terraform."""


class AppBase(App[None], inherit_bindings=False):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.inbox, self.threads = session, Inbox(), Threads()
        self.state: State | None = None
        """The Session's state as it is on screen."""
        self.place = keys.WAITING
        self.said: list[StyledLine] = []
        self.failure: TfsiftError | None = None
        self.activities: list[Activity] = []
        self.holding_up: Activity | None = None
        """The work on screen that keys are waiting for."""

    def get_default_screen(self) -> Screen[None]:
        self.frame = MainScreen(self.scrub, self.threads)
        self._ticker = self.set_interval(_TICK, self.redraw, pause=True)
        self.set_interval(_SLOW_TICK, self.redraw)  # the age of the refresh moves on by itself
        return self.frame

    def scrub(self, text: str) -> str:
        return self.state.reviews.scrub(text) if self.state else text

    def leave(self) -> None:
        self.exit(return_code=1 if self.failure and self.state is None else 0)

    # Turns

    async def perform(self, deed: Action) -> None:
        """Explains what goes wrong."""
        try:
            await deed()
        except StoppedError:
            self.say("Stopped.")
        except TfsiftError as error:
            await self._explain(error)
        except OSError as error:
            await self._explain(TfsiftError(f"{error}.", "Check the permissions and the room on the disk."))
        self.redraw()

    async def _explain(self, error: TfsiftError) -> None:
        await self.choose("That did not work", page_of(*error_lines(error)), [("escape", "close")], "grave")

    async def deliver(self, key: events.Key) -> None:
        """Gives a key to Textual, and returns when it has had its effect."""
        screen, path = self.screen, (self.focused or self.screen).ancestors_with_self
        await super().on_event(key)
        for node in path if screen is not self.frame else ():
            await drained(node)

    # Work

    async def run_blocking(self, name: str, work: Callable[[Callable[[str], None]], _T], can_stop: bool = True) -> _T:
        """Runs `work(progress)` on the Session's thread. Keys wait meanwhile, and slow work gets a line."""
        activity = Activity(name, can_stop)
        answer = self.threads.ask(partial(work, activity.advance))
        await asyncio.wait([answer], timeout=_TICK)
        if answer.done():
            return answer.result()
        self.holding_up = activity
        try:
            with self.showing(activity):
                return await activity.outcome(answer)
        finally:
            self.holding_up = None

    async def run_step(self, step: Callable[[], _T]) -> _T:
        """Takes a step of the Session, which cannot be given up half-way, and shows the state that it leaves."""

        def work(_: object) -> _T:
            try:
                return step()
            finally:
                if self.session.state:
                    self.session.state.reviews.layout  # noqa: B018 - worked out here, and not while drawing

        try:
            return await self.run_blocking("Working", work, can_stop=False)
        finally:
            if self.is_running and self.session.state and self.session.state is not self.state:
                self._show_state(self.session.state)

    def run_in_background(
        self, name: str, job: Callable[[Callable[[str], None]], _T], then: Callable[[_T], Awaitable[None]]
    ) -> None:
        """Runs `job(progress)` while keys go on working. `then` gets its result, in turn."""
        activity = self.begin(Activity(name))

        async def run() -> None:
            outcome = asyncio.ensure_future(activity.outcome(self.threads.run(partial(job, activity.advance))))
            await asyncio.wait([outcome])

            async def finish() -> None:
                self.end(activity)
                await then(outcome.result())

            self.inbox.put(finish)

        self.run_worker(run(), group=LASTING)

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
        """Shown until the next key."""
        self.said = [*(self.said if more else ()), line(text, role)]
        self.redraw()

    def _show_state(self, state: State) -> None:
        self.state = state
        self.place = keys.REVIEW if self.place == keys.WAITING else self.place
        self.frame.plan_tree.show(state)
        self.show_patch()
        self.redraw()

    def show_patch(self, from_top: bool = False) -> None:
        async def draw(state: State) -> None:
            with self.showing(Activity("Making the patch", can_stop=False)):
                page = await self.threads.ask(partial(patch_page, state))
            if self.place == keys.PATCH:
                self.frame.show_page(page, from_top)

        if self.place == keys.PATCH and self.state:
            self.run_worker(partial(draw, self.state), group="patch", exclusive=True)  # type: ignore[arg-type]

    def redraw(self) -> None:
        if not self.is_running:
            return
        frame, tree = self.frame, self.frame.plan_tree
        scene = Scene(
            self.session,
            self.state,
            self.place,
            self.said,
            [Work(one.name, one.step, one.seconds, one.can_stop) for one in self.activities],
            self.failure,
            frame.is_zoomed,
            tree.view.filters,
            sum(root.total for root in tree.outline.roots),
            len(tree.selected),
            frame.pane.remedies,
            time(),
        )
        frame.show(scene)


class Actions:
    """A namespace of Textual actions. The table of keys says where each one works."""

    def __init__(self, desk: AppBase) -> None:
        self._desk, self._session = desk, desk.session

    @property
    def _state(self) -> State:
        assert self._desk.state
        return self._desk.state

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._desk.place in keys.PLACES[action]
