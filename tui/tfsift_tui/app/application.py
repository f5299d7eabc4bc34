"""The app: it starts and stops, and brings keys, clicks and the Session's events to the actions."""

import asyncio
import gc
import os
import signal
from collections.abc import Mapping
from functools import partial
from typing import Any

from textual import events
from textual.actions import ActionParseResult
from textual.dom import DOMNode
from textual.message import Message
from textual.worker import WorkerFailed

from tfsift.session import Event, PlanResult, Session
from tfsift_tui.app.actions.base import LASTING, AppBase
from tfsift_tui.app.actions.browsing import BrowseActions
from tfsift_tui.app.actions.marking import MarkActions
from tfsift_tui.app.actions.patching import PatchActions
from tfsift_tui.app.actions.planning import PlanActions
from tfsift_tui.app.runtime.crash import CrashError
from tfsift_tui.app.runtime.inbox import key_event
from tfsift_tui.app.views import keys
from tfsift_tui.app.widgets import theme
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.app.widgets.tree import PlanTree


class SiftApp(AppBase):
    """Reviews the session's plan, unless that has been read and is given as `first`. `watch` follows changes."""

    TITLE = "tfsift"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    class Told(Message):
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
        session.listen(lambda event: self.post_message(self.Told(event)))
        self.inbox.put(partial(self._planning.start, first, watch))

    # Starting and stopping

    def on_mount(self) -> None:
        self.redraw()
        if not self.is_headless and os.name == "posix":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, self._on_signal, number)
            self.set_interval(1, self._leave_a_closed_terminal)

    def on_ready(self) -> None:
        self.run_worker(self._serve(), group=LASTING)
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
            if self.inbox.is_idle and all(one.is_finished or one.group == LASTING for one in self.workers):
                return
            await asyncio.sleep(0.002)

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._take_key(event)
        else:
            await super().on_event(event)

    def _take_key(self, event: events.Key) -> None:
        """Only quitting and stopping go ahead of the keys that wait."""
        work = self.holding_up
        if event.key in ("ctrl+c", "ctrl+q") or (work and event.key == "q" and not self.inbox.has_keys):
            self.leave()
        elif work and work.can_stop and event.key in (keys.STOP, "escape"):
            self.inbox.drop_keys()  # those keys were meant for the work's result
            work.stop()
        else:
            self.inbox.put(event)

    async def _serve(self) -> None:
        while not self._exit:
            item = await self.inbox.take()
            await self.perform(partial(self._press, item) if isinstance(item, events.Key) else item)

    async def _press(self, key: events.Key) -> None:
        self.said = []
        await self.deliver(key)

    async def run_action(
        self,
        action: "str | ActionParseResult",
        default_namespace: DOMNode | None = None,
        namespaces: Mapping[str, DOMNode] | None = None,
    ) -> bool:
        return await super().run_action(action, default_namespace, {**self._groups, **(namespaces or {})})

    def on_sheet_key_clicked(self, click: TextView.KeyClicked) -> None:
        self._take_key(key_event(click.key))

    def on_plan_tree_clicked(self, click: PlanTree.Clicked) -> None:
        self.inbox.put(partial(self._browsing.click, click))

    def on_pane_advised(self) -> None:
        self.redraw()

    def on_sift_app_told(self, told: Told) -> None:
        self._planning.hear(told.event)
