"""Where new reviews come from: a plan that is read, one that tfsift runs, or the watcher."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tfsift.errors import TfsiftError
from tfsift.review.review import Review
from tfsift.review.root import Root
from tfsift.secrets.masker import ErrorWithSecrets
from tfsift.workspace.progress import GRACE, Progress
from tfsift.workspace.roots.plan_folders import plan_in
from tfsift.workspace.roots.root_set import RootSet
from tfsift.workspace.watching import Planning, Watcher

if TYPE_CHECKING:
    from tfsift.workspace.who.source import FetchedLogs


class PlanResult(NamedTuple):
    """New reviews of some roots, or why they have none, for `Session.take`."""

    roots: Sequence[Root]


class SchemasRead:
    """`Refinements.review_again` would now know more."""


Event = Planning | PlanResult | SchemasRead | Exception
"""An exception that is no TfsiftError is a bug."""


def new_logs() -> "FetchedLogs":
    from tfsift.workspace.who.source import FetchedLogs

    return FetchedLogs()


def root_of(name: str, outcome: Review | TfsiftError) -> Root:
    if isinstance(outcome, Review):
        return Root(name, outcome)
    secrets = outcome.secrets if isinstance(outcome, ErrorWithSecrets) else None
    return Root(name, None, f"{outcome.cause} {outcome.next_step}", secrets)


class Planner:
    """Calls `tell` with its events from daemon threads."""

    def __init__(self, roots: RootSet, base: str | Path | None) -> None:
        self._roots, self.base = roots, base
        self.logs: FetchedLogs | None = None
        """Set while each new plan's drift is to be looked up."""
        self.is_base_ready = False
        """Until then the app's plans come without the base, which takes a plan of its own."""
        self.without_base: Collection[str] = ()
        """The roots whose base could not be had when the others' was."""
        self.tell: Callable[[Event], object] = lambda _: None
        self._watchers: list[Watcher] = []
        self._steps: dict[str, str] = {}
        self._threads: list[threading.Thread] = []

    def reviews(self, plan: str | Path | None, progress: Progress, wait_for_schemas: bool) -> Iterator[Root]:
        """Yields each root as soon as it is reviewed. What does not wait for schemas does not wait for the base."""
        roots = self._roots

        def review(name: str, progress: Progress) -> Review:
            if roots.runs_init:
                progress("running init")
                roots[name].init()
            file = plan_in(roots.plans / name) if plan and roots.plans else plan
            found = roots[name].review(file, progress, wait_for_schemas)
            return self._completed(name, found, progress, waits_for_base=wait_for_schemas)

        return (root_of(*pair) for pair in roots.each(list(roots.projects), review, progress))

    def compared(
        self, reviews: Mapping[str, Review], base: str | Path, progress: Progress
    ) -> tuple[dict[str, Review], dict[str, TfsiftError]]:
        """The roots that were compared, and why the others were not. It is an error if none was."""
        from tfsift.workspace.binary import CancelledError

        def work(root: str, progress: Progress) -> Review:
            return self._roots.compare(root, reviews[root], base, progress)

        found, failures = {}, {}
        for root, outcome in self._roots.each(list(reviews), work, progress):
            if isinstance(outcome, CancelledError):
                raise outcome
            if isinstance(outcome, TfsiftError):
                failures[root] = outcome
            else:
                found[root] = outcome
        if failures and not found:
            root = min(failures)
            raise TfsiftError(f"{root}: {failures[root].cause}", failures[root].next_step)
        return found, failures

    def with_writers(self, reviews: Mapping[str, Review], logs: "FetchedLogs", progress: Progress) -> dict[str, Review]:
        def work(root: str, progress: Progress) -> Review:
            return self._roots[root].who(reviews[root], progress, logs)

        found = {}
        for root, outcome in self._roots.each(list(reviews), work, progress):
            if isinstance(outcome, TfsiftError):
                raise TfsiftError(f"{root}: {outcome.cause}", outcome.next_step)
            found[root] = outcome
        return found

    def _completed(self, name: str, review: Review, progress: Progress, waits_for_base: bool = False) -> Review:
        """With the writers and the base, where those are asked for."""
        if self.logs:
            review = self._roots[name].who(review, progress, self.logs)
        return (
            self._roots.compare(name, review, self.base, progress)
            if self.base and (waits_for_base or self.is_base_ready) and name not in self.without_base
            else review
        )

    def _progress(self, step: str) -> None:
        self.tell(Planning(step))

    def _start(self, work: Callable[[], object]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self.tell(error)

        self._threads.append(threading.Thread(target=run, daemon=True))
        self._threads[-1].start()

    def plan(self) -> None:
        def work() -> None:
            for root in self.reviews(None, self._progress, wait_for_schemas=False):
                self.tell(PlanResult([root]))

        for watcher in self._watchers:
            watcher.plan_again()
        if not self._roots.projects:
            self.tell(PlanResult([]))
        elif not self._watchers:
            self._start(work)

    def watch(self, plan_file: Path | None) -> None:
        """Each root follows its own files, so a save plans only those that it reaches."""
        roots = self._roots
        turns = threading.Semaphore(roots.jobs)
        for name, project in roots.projects.items():
            file = roots.plans / name if roots.plans else plan_file
            self._watchers.append(Watcher(project, partial(self._on_watch_event, name), file, turns, bool(roots.plans)))
        for watcher in self._watchers:
            watcher.start()
        if not self._watchers:
            self.tell(PlanResult([]))

    def _on_watch_event(self, name: str, event: Planning | Review | Exception) -> None:
        if isinstance(event, Review):
            compared = self._completed(name, event, lambda step: self._on_watch_event(name, Planning(step)))
            self.tell(PlanResult([Root(name, compared)]))
        elif not self._roots.is_all or not isinstance(event, Planning | TfsiftError):
            self.tell(event)
        elif isinstance(event, TfsiftError):
            from tfsift.workspace.binary import CancelledError

            self.tell(event if isinstance(event, CancelledError) else PlanResult([root_of(name, event)]))
        if not isinstance(event, Planning):
            self._steps.pop(name, None)
        elif self._roots.is_all:
            self._steps[name] = event.step
        if steps := list(self._steps.items()):
            self._progress(" · ".join(f"{root}: {step}" for root, step in steps))

    def read_schemas(self) -> None:
        def work() -> None:
            if sum(project.fetch_schemas() for project in self._roots.projects.values()):
                self.tell(SchemasRead())

        self._start(work)

    def cancel(self) -> None:
        self._steps.clear()
        self._roots.cancel()

    def close(self) -> None:
        from tfsift.workspace.roots.running import all_at_once

        self._roots.is_closing = True
        all_at_once(watcher.stop for watcher in self._watchers)
        self.cancel()
        for thread in self._threads:
            thread.join(GRACE)
        self._roots.close()
