"""Does one job for each root, a few at a time."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from tfsift.errors import TfsiftError
from tfsift.workspace.binary import CancelledError
from tfsift.workspace.progress import GRACE, Progress

_T = TypeVar("_T")


def all_at_once(jobs: Iterable[Callable[[], object]]) -> None:
    threads = [threading.Thread(target=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _status_line(done: int, total: int, steps: dict[str, str]) -> str:
    return " · ".join([f"{done} of {total} roots", *(f"{name}: {step}" for name, step in list(steps.items()))])


def in_each(
    names: Sequence[str], work: Callable[[str, Progress], _T], jobs: int, progress: Progress, cancel: Callable[[], None]
) -> Iterator[tuple[str, _T | TfsiftError]]:
    """Yields each root's result as it ends. `progress` runs on the caller's thread. Leaving early calls `cancel`."""
    waiting, stopped = list(reversed(names)), threading.Event()
    events: queue.SimpleQueue[tuple[str, str | tuple[_T | Exception]]] = queue.SimpleQueue()

    def run_one(name: str) -> _T | Exception:
        def report(step: str) -> None:
            if stopped.is_set():  # it was between two commands, with no process to interrupt
                raise CancelledError
            events.put((name, step))

        try:
            report("starting")
            return work(name, report)
        except Exception as error:
            if isinstance(error, CancelledError):
                stopped.set()
            return error

    def worker() -> None:
        while not stopped.is_set():
            try:
                name = waiting.pop()
            except IndexError:
                return
            events.put((name, (run_one(name),)))

    threads = [threading.Thread(target=worker, daemon=True) for _ in names[:jobs]]
    done, steps = 0, dict[str, str]()
    try:
        for thread in threads:
            thread.start()
        while done < len(names):
            name, event = events.get()
            if isinstance(event, str):
                steps[name] = event
            else:
                [result] = event
                if isinstance(result, Exception) and (stopped.is_set() or not isinstance(result, TfsiftError)):
                    raise result
                done += 1
                del steps[name]
                yield name, result
            if done < len(names):
                progress(_status_line(done, len(names), steps))
    finally:
        if done < len(names):
            stopped.set()
            cancel()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(GRACE)
