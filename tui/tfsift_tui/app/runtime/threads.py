"""Threads that never keep the process alive. Textual's thread workers use asyncio's pool, which is joined on exit."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")
_GRACE = 0.5
"""Seconds for a thread to remove its scratch files, once its process is gone."""


def _run_into(future: Future[_T], work: Callable[[], _T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)


class Threads:
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._runners: list[threading.Thread] = []
        threading.Thread(target=self._run_session_jobs, name="tfsift-session", daemon=True).start()

    def _run_session_jobs(self) -> None:
        for future, job in iter(self._jobs.get, None):
            _run_into(future, job)

    def ask(self, job: Callable[[], _T]) -> asyncio.Future[_T]:
        """Queues a job for the one thread that may use the Session. Cancelling drops a job that has not begun."""
        future: Future[_T] = Future()
        self._jobs.put((future, job))
        return asyncio.wrap_future(future)

    def run(self, job: Callable[[], _T]) -> asyncio.Future[_T]:
        """Runs a job on a new thread. For work that waits on Terraform."""
        future: Future[_T] = Future()
        runner = threading.Thread(target=_run_into, args=(future, job), daemon=True)
        self._runners = [*filter(threading.Thread.is_alive, self._runners), runner]
        runner.start()
        return asyncio.wrap_future(future)

    def close(self) -> None:
        self._jobs.put(None)
        while self._runners:
            self._runners.pop().join(_GRACE)
