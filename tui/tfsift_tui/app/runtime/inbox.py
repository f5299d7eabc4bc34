"""Holds keys and clicks back until the one before has had its effect.

Textual sends a key to the screen of that moment, so what is typed ahead of a dialog would miss it.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from textual import events
from textual.binding import Binding
from textual.message_pump import MessagePump

Deed = Callable[[], Awaitable[object]]
_PATIENCE = 1.0


def key_event(name: str) -> events.Key:
    """A press of the key that a binding would call `name`."""
    [binding] = Binding.make_bindings([Binding("comma" if name == "," else name.strip() or "space", "")])
    return events.Key(binding.key, name if len(name) == 1 else " " if name == "space" else None)


async def drained(node: MessagePump) -> None:
    """Returns when a widget has handled all that was sent to it."""
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with contextlib.suppress(TimeoutError):  # it may close first
            await asyncio.wait_for(reached.wait(), _PATIENCE)


class Inbox:
    def __init__(self) -> None:
        self._items: asyncio.Queue[events.Key | Deed] = asyncio.Queue()
        self._is_waiting = False
        self.turn = asyncio.Lock()
        """Held while an action runs, its dialogs included. Nothing else may change the Session meanwhile."""

    @property
    def is_empty(self) -> bool:
        return self._items.empty()

    @property
    def is_idle(self) -> bool:
        return self._is_waiting and self.is_empty

    def put(self, item: events.Key | Deed) -> None:
        self._items.put_nowait(item)

    def clear(self) -> None:
        while not self.is_empty:
            self._items.get_nowait()

    async def take(self) -> events.Key | Deed:
        self._is_waiting = True
        try:
            return await self._items.get()
        finally:
            self._is_waiting = False
