"""Watches the source, or a plan file, and reviews again when it changes."""

import contextlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tfsift.configuration.modules import is_source_name
from tfsift.errors import TfsiftError
from tfsift.review.review import Review
from tfsift.workspace.arguments import plan_options, values_of
from tfsift.workspace.disk import Disk
from tfsift.workspace.progress import GRACE, Progress
from tfsift.workspace.project import Project
from tfsift.workspace.roots.plan_folders import plan_in, possible_plans

if TYPE_CHECKING:
    from tfsift.workspace.binary import Cancellation
    from tfsift.workspace.replanning import Replanner

_INPUT_ENDINGS = (".tfvars", ".tfvars.json", ".tftpl", ".tpl")
_QUIET_MS = 20
"""A burst of saves is over when no event has come for this long."""


@dataclass(frozen=True)
class Planning:
    step: str


Event = Planning | Review | Exception
"""An exception that is no TfsiftError is a bug, and the last event."""


def _is_input(name: str) -> bool:
    return is_source_name(name) or (name.endswith(_INPUT_ENDINGS) and not name.startswith("."))


def _versions(folders: set[Path]) -> dict[Path, tuple[int, int]]:
    """The folders that exist, each with a value that changes if it is removed and made again, which ends its watch.

    The inode alone would not do, since a new folder often gets the old one's.
    """
    found = {}
    for folder in folders:
        with contextlib.suppress(OSError):
            status = folder.stat()
            found[folder] = status.st_ino, status.st_ctime_ns
    return found


class Watcher:
    """Calls `notify` from its own thread: Planning as work goes on, then a Review or an error."""

    def __init__(
        self,
        project: Project,
        notify: Callable[[Event], object],
        plan: Path | None = None,
        plan_slots: threading.Semaphore | None = None,
        is_folder: bool = False,
    ) -> None:
        """`plan` is a plan's file or, with `is_folder`, the folder in which one will be saved.

        Watchers that share `plan_slots` run a limited number of plans at once.
        """
        self._project, self._notify, self._plan_slots = project, notify, plan_slots or threading.Semaphore()
        self._plan, self._is_folder = plan and plan.absolute(), is_folder
        self._due, self._stopping = threading.Event(), threading.Event()
        self._folders: set[Path] = set()
        self._wrapper_files: set[Path] = set()
        self._seen: object = None
        self._wants_refresh = threading.Event()
        self._replanner: Replanner | None = None
        self._running: Cancellation | None = None
        self._threads = [
            threading.Thread(target=work, daemon=True) for work in (self._review_when_due, self._watch_files)
        ]

    def start(self) -> None:
        self._folders = self._find_folders()
        self.plan_again()
        for thread in self._threads:
            thread.start()

    def plan_again(self) -> None:
        """Asks for a plan with a new refresh. Any number of calls during a plan lead to one more."""
        self._wants_refresh.set()
        self._due.set()

    def stop(self) -> None:
        """Interrupts the plan, and waits until its process has ended. An unfinished review is abandoned."""
        self._stopping.set()
        self._due.set()
        self._project.cancel()
        for thread, timeout in zip(self._threads, (GRACE, None), strict=True):
            if thread.is_alive():
                thread.join(timeout)
        if self._replanner:
            self._replanner.close()

    def _named_files(self) -> list[Path]:
        if self._plan:
            return [self._plan / name for name in possible_plans(self._plan)] if self._is_folder else [self._plan]
        try:
            options = plan_options(self._project.plan_arguments, os.environ)
        except TfsiftError:  # the plan fails for the same reason, and says so
            return []
        return [self._project.root / name for name in values_of(options, "var-file")]

    def _find_folders(self) -> set[Path]:
        """The folders to watch. A watch on a file would stop working when an editor saves by renaming."""
        folders = {path.parent for named in self._named_files() for path in (named, named.resolve())}
        if self._plan and self._is_folder:
            folders.add(self._plan)
        if not self._plan:
            folders.add(self._project.root)
            try:
                configuration = self._project.configuration()
                self._wrapper_files = configuration.wrapper_files
                folders.update(path.parent for path in configuration.wrapper_files)
                local = [call.module for call in configuration.calls if not call.downloads]
                folders.update(module.folder for module in local)
                folders.update(source.path.parent for module in local for source in module.sources)
            except TfsiftError:  # a half-typed file hides the module calls for now
                folders |= self._folders
        return {folder for folder in folders if ".terragrunt-cache" not in folder.parts}

    def _inputs(self) -> dict[Path, int | None]:
        """A hash of each input file. The kind of a file event says little, and a save may change nothing."""
        disk = Disk()
        paths = []
        if not self._plan:
            paths = [folder / name for folder in self._folders for name in disk.names(folder) if _is_input(name)]
        found: dict[Path, int | None] = {}
        for path in (*paths, *self._named_files(), *self._wrapper_files):
            try:
                found[path] = hash(path.read_bytes())
            except OSError:
                found[path] = None
        return found

    def _watch_files(self) -> None:
        import watchfiles  # every command loads this module, and few watch

        while not self._stopping.is_set():
            versions, is_first = _versions(self._folders), True
            try:
                for events in watchfiles.watch(
                    *versions,
                    watch_filter=None,
                    recursive=False,
                    step=_QUIET_MS,
                    stop_event=self._stopping,
                    rust_timeout=300,
                    yield_on_timeout=True,
                    raise_interrupt=False,
                ):
                    # The first look also covers what happened before the watches were in place.
                    running = self._running
                    if (events or is_first) and self._seen is not None and self._inputs() != self._seen:
                        self._due.set()
                        if running and self._replanner and not self._replanner.is_refreshing:
                            running.set()
                    is_first = False
                    if versions != _versions(self._folders):
                        break
            except (OSError, RuntimeError) as error:
                if versions == _versions(self._folders):
                    self._notify(
                        TfsiftError(
                            f"Cannot watch the files: {error}.", "Set WATCHFILES_FORCE_POLLING=1, and start again."
                        )
                    )
                    return

    def _review(self, progress: Progress) -> Review:
        project = self._project
        if self._plan:
            return project.review(
                plan_in(self._plan) if self._is_folder else self._plan, progress, wait_for_schemas=False
            )
        from tfsift.workspace.binary import Cancellation
        from tfsift.workspace.replanning import Replanner

        self._replanner = self._replanner or Replanner()
        self._running = Cancellation(within=project._cancellation)
        project._recover()
        arguments = project.configuration(), project._planning_binary(self._running), project.workspace, progress
        loaded = None if self._wants_refresh.is_set() else self._replanner.plan_without_refresh(*arguments)
        if loaded is None:
            self._wants_refresh.clear()
            loaded = self._replanner.plan_with_refresh(*arguments)
        return project._review_of(loaded, progress, wait_for_schemas=False)

    def _review_when_due(self) -> None:
        while self._due.wait() and not self._stopping.is_set():
            self._folders = self._find_folders()
            self._seen = self._inputs()
            self._due.clear()
            if self._stopping.is_set():  # `stop` came just now, and its wake-up has been cleared
                return
            try:
                with self._plan_slots:
                    self._notify(Planning("reading the plan" if self._plan else "starting"))
                    self._notify(self._review(lambda step: self._notify(Planning(step))))
            except TfsiftError as error:
                if self._stopping.is_set():
                    return
                if not (self._running and self._running.is_set):  # or a newer save has overtaken it
                    self._notify(error)
            except Exception as error:  # a thread that died in silence would leave a stale review up for good
                self._notify(error)
                return
            if self._inputs() != self._seen:
                self._due.set()
