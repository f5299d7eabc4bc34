"""Queues keys, clicks and results, so that each is handled only after the one before has had its effect.

Textual sends a key to the screen of that moment, so what is typed ahead of a dialog would miss it.
"""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from textual import events
from textual.binding import Binding
from textual.message_pump import MessagePump

Action = Callable[[], Awaitable[object]]
_DRAIN_SECONDS = 1.0


def key_event(name: str) -> events.Key:
    """A press of the key that a binding would call `name`."""
    [binding] = Binding.make_bindings([Binding("comma" if name == "," else name.strip() or "space", "")])
    if name == "space":
        return events.Key(binding.key, " ")
    return events.Key(binding.key, name if len(name) == 1 else None)


async def drained(node: MessagePump) -> None:
    """Returns when a widget has handled all that was sent to it."""
    reached = asyncio.Event()
    if node.call_later(reached.set):
        with contextlib.suppress(TimeoutError):  # it may close first
            await asyncio.wait_for(reached.wait(), _DRAIN_SECONDS)


class Inbox:
    """The queue of keys and actions. Its one reader is the app between actions, or the open dialog."""

    def __init__(self) -> None:
        self._items: deque[events.Key | Action] = deque()
        self._has_new_item = asyncio.Event()
        self._has_new_item.set()

    @property
    def has_keys(self) -> bool:
        return any(isinstance(item, events.Key) for item in self._items)

    @property
    def is_idle(self) -> bool:
        return not self._has_new_item.is_set()

    def put(self, item: events.Key | Action) -> None:
        self._items.append(item)
        self._has_new_item.set()

    def drop_keys(self) -> None:
        self._items = deque(item for item in self._items if not isinstance(item, events.Key))

    async def _wait(self) -> None:
        self._has_new_item.clear()
        await self._has_new_item.wait()

    async def take(self) -> events.Key | Action:
        while not self._items:
            await self._wait()
        return self._items.popleft()

    async def take_key(self) -> events.Key:
        """Takes the next key. Actions stay queued, so that nothing changes the Session under an open dialog."""
        while (key := next((item for item in self._items if isinstance(item, events.Key)), None)) is None:
            await self._wait()
        self._items.remove(key)
        return key
