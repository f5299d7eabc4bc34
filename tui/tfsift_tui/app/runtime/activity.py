"""Work that takes long enough to need a line of progress."""

import asyncio
from collections.abc import Awaitable
from time import monotonic
from typing import TypeVar

_T = TypeVar("_T")


class StoppedError(Exception):
    """The user stopped the work."""


class Activity:
    def __init__(self, name: str, can_stop: bool = True) -> None:
        self.name, self.can_stop, self.step = name, can_stop, ""
        self._started, self._stopped = monotonic(), asyncio.Event()

    @property
    def seconds(self) -> float:
        return monotonic() - self._started

    def advance(self, step: str) -> None:
        """Records the current step, from any thread. Raises StoppedError once stopped, which ends the work."""
        if self._stopped.is_set():
            raise StoppedError
        self.step = step

    def stop(self) -> None:
        if self.can_stop:
            self._stopped.set()

    async def outcome(self, work: Awaitable[_T]) -> _T:
        """Awaits the work. Raises StoppedError as soon as it is stopped, however long the work takes to notice."""
        answer, stopped = asyncio.ensure_future(work), asyncio.ensure_future(self._stopped.wait())
        try:
            await asyncio.wait([answer, stopped], return_when=asyncio.FIRST_COMPLETED)
            if self._stopped.is_set():  # even if it is done, as it may have ended by being interrupted
                raise StoppedError
            return answer.result()
        finally:
            answer.cancel()
            stopped.cancel()
