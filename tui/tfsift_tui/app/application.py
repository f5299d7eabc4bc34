"""The app: it starts and stops, and brings keys, clicks and the Session's events to the actions."""

import asyncio
import gc
import os
import signal
import traceback
from collections.abc import Mapping
from functools import partial
from typing import Any

from rich.text import Text
from textual import events
from textual.actions import ActionParseResult
from textual.dom import DOMNode
from textual.message import Message
from textual.worker import WorkerFailed

from tfsift.session import Event, PlanResult, Session
from tfsift_tui.app.actions.base import LONG_RUNNING, AppBase
from tfsift_tui.app.actions.browsing import BrowseActions
from tfsift_tui.app.actions.marking import MarkActions
from tfsift_tui.app.actions.patching import PatchActions
from tfsift_tui.app.actions.planning import PlanActions
from tfsift_tui.app.runtime.inbox import key_event
from tfsift_tui.app.views import keys
from tfsift_tui.app.widgets import theme
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.app.widgets.tree import PlanTree
from tfsift_tui.visible import visible_lines


class CrashError(Exception):
    """What a bug prints: a traceback without local variables or the error's message, as both may hold secrets."""

    def __init__(self, error: BaseException) -> None:
        frames = "".join(traceback.format_tb(error.__traceback__))
        super().__init__(
            f"{frames}tfsift stopped on a bug: {type(error).__name__}. Your marks are saved.\n"
            "Please report it with the lines above, which hold nothing from your plan."
        )
        self.__cause__ = error

    def __rich__(self) -> Text:
        return Text(visible_lines(str(self)))


class SiftApp(AppBase):
    """Reviews the session's plan, unless that has been read and is given as `first`. `watch` follows changes."""

    TITLE = "tfsift"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    class SessionEvent(Message):
        def __init__(self, event: Event) -> None:
            super().__init__()
            self.event = event

    def __init__(self, session: Session, first: PlanResult | None = None, watch: bool = False) -> None:
        super().__init__(session)
        for palette in theme.THEMES:
            self.register_theme(palette)
        self.theme = theme.preferred_theme()
        self._browsing, self._planning = BrowseActions(self), PlanActions(self)
        self._groups: dict[str, Any] = {
            "browsing": self._browsing,
            "marking": MarkActions(self),
            "patching": PatchActions(self),
            "planning": self._planning,
        }
        session.listen(lambda event: self.post_message(self.SessionEvent(event)))
        self.inbox.put(partial(self._planning.start, first, watch))

    # Starting and stopping

    def on_mount(self) -> None:
        self.redraw()
        if not self.is_headless and os.name == "posix":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)
            self.set_interval(1, self._leave_a_closed_terminal)

    def on_ready(self) -> None:
        self.run_worker(self._process_inbox(), group=LONG_RUNNING)
        if not gc.isenabled():  # the command line turns it off for a quicker start
            gc.freeze()
            gc.enable()

    def _on_signal(self, number: int) -> None:
        if not os.isatty(2):  # the terminal is gone, and Textual hangs when a write to it fails
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        self.exit(return_code=128 + number)

    def _leave_a_closed_terminal(self) -> None:
        """A parent such as make keeps the hang-up to itself, and Textual would read the dead keyboard for ever."""
        if not os.isatty(0):
            self._on_signal(signal.SIGHUP)

    def on_unmount(self) -> None:
        self.release()

    def release(self) -> None:
        """Interrupts any plan, and returns when no process, scratch file or half-written file is left."""
        self.session.close()
        self.threads.close()

    def _handle_exception(self, error: Exception) -> None:
        cause = error.error if isinstance(error, WorkerFailed) else error
        super()._handle_exception(CrashError(cause))

    async def settled(self) -> None:
        """For tests and benchmarks: returns when all input is handled and the pane is complete."""
        while self.is_running and self._exception is None and not self._exit:
            if self.inbox.is_idle and all(
                worker.is_finished or worker.group == LONG_RUNNING for worker in self.workers
            ):
                return
            await asyncio.sleep(0.002)

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._take_key(event)
        else:
            await super().on_event(event)

    def _take_key(self, event: events.Key) -> None:
        """Queues a key. Only quitting and stopping act at once."""
        activity = self.blocking_activity
        if event.key in ("ctrl+c", "ctrl+q") or (activity and event.key == "q" and not self.inbox.has_keys):
            self.leave()
        elif activity and activity.can_stop and event.key in (keys.STOP, "escape"):
            self.inbox.drop_keys()  # those keys were meant for the work's result
            activity.stop()
        else:
            self.inbox.put(event)

    async def _process_inbox(self) -> None:
        while not self._exit:
            item = await self.inbox.take()
            await self.perform(partial(self._press, item) if isinstance(item, events.Key) else item)

    async def _press(self, key: events.Key) -> None:
        self.status_lines = []
        await self.deliver(key)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        if self.state and self.state.reviews.awaiting_history and keys.needs_final_verdicts(action):
            self.say("That has to wait for the git history, which may change the verdicts.", "unsure")
            self._planning.read_history()
            return True
        return await super().run_action(action, default_namespace, {**self._groups, **(namespaces or {})})

    def on_text_view_key_clicked(self, click: TextView.KeyClicked) -> None:
        self._take_key(key_event(click.key))

    def on_plan_tree_clicked(self, click: PlanTree.Clicked) -> None:
        self.inbox.put(partial(self._browsing.click, click))

    def on_pane_keys_changed(self) -> None:
        self.redraw()

    def on_sift_app_session_event(self, message: SessionEvent) -> None:
        self._planning.handle_event(message.event)
