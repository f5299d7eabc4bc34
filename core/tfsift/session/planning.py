"""Where new reviews come from: a plan that is read, one that tfsift runs, or the watcher."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tfsift.review.review import Review
from tfsift.session.reviews import ONLY_ROOT
from tfsift.workspace.project import Project
from tfsift.workspace.watching import GRACE, Planning, Watcher


class Arrival(NamedTuple):
    """A root's new review, for `Session.take`."""

    root: str
    review: Review


class SchemasRead:
    """`Session.refine` would now know more."""


Event = Planning | Arrival | SchemasRead | Exception
"""An exception that is no TfsiftError is a bug."""


class Planner:
    """Tells its events from threads of its own, none of which keeps the process alive."""

    def __init__(self, project: Project, base: str | Path | None) -> None:
        self._project, self.base = project, base
        self.tell: Callable[[Event], object] = lambda _: None
        self._watcher: Watcher | None = None
        self._threads: list[threading.Thread] = []
        self._resuming, self._is_closed = threading.Lock(), False

    def review(self, plan: str | Path | None, progress: Callable[[str], object], wait_for_schemas: bool) -> Arrival:
        return self._arrival(self._project.review(plan, progress, wait_for_schemas), progress)

    def _arrival(self, review: Review, progress: Callable[[str], object]) -> Arrival:
        return Arrival(ONLY_ROOT, self._project.compare(review, self.base, progress) if self.base else review)

    def _progress(self, step: str) -> None:
        self.tell(Planning(step))

    def _start(self, work: Callable[[], Event | None]) -> None:
        def run() -> None:
            try:
                event = work()
            except Exception as error:
                event = error
            if event is not None:
                self.tell(event)

        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def plan(self) -> None:
        if self._watcher:
            self._watcher.plan_again()
        else:
            self._start(lambda: self.review(None, self._progress, wait_for_schemas=False))

    def watch(self, plan_file: Path | None) -> None:
        def tell(event: Planning | Review | Exception) -> None:
            self.tell(self._arrival(event, self._progress) if isinstance(event, Review) else event)

        self._watcher = Watcher(self._project, tell, plan_file)
        self._watcher.start()

    def read_schemas(self) -> None:
        self._start(lambda: SchemasRead() if self._project.fetch_schemas() else None)

    def cancel(self) -> None:
        with self._resuming:
            self._project.cancel()
            if not self._is_closed:
                del self._project._cancellation  # the next command gets a new one

    def close(self) -> None:
        self._is_closed = True
        if self._watcher:
            self._watcher.stop()
        self.cancel()
        for thread in self._threads:
            thread.join(GRACE)
        self._project.close()
