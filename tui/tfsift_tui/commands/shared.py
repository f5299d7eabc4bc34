"""What the commands have in common: their Session, progress, and delivering a patch."""

import contextlib
import shutil
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path

from tfsift import Project
from tfsift.overview.overview import Overview
from tfsift.session import OLD_PLAN_WARNING, PendingPatch, RootSet, Session, check_plan_arguments
from tfsift.words import listed
from tfsift_tui.visible import for_a_log, visible, without_runner_commands


def say(text: str) -> None:
    """Standard output is kept for the report or the patch."""
    print(for_a_log(visible(text)), file=sys.stderr)


def print_document(text: str) -> None:
    """JSON or Markdown, in UTF-8 whatever the locale."""
    sys.stdout.buffer.write(without_runner_commands(text).encode(errors="backslashreplace"))


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    started, is_shown = time.monotonic(), False

    def show(step: str) -> None:
        nonlocal is_shown
        if sys.stderr.isatty():
            is_shown = True
            text = f"{time.monotonic() - started:3.0f}s {visible(step)}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _plan_arguments(options: Namespace) -> list[str]:
    given = vars(options)
    runs_a_plan = options.command != "roots" and not any(map(given.get, ("plan", "plans", "no_plan")))
    is_plain_check = options.command == "check" and not (options.fail_on or options.allow_noise)
    check_plan_arguments(options.plan_arguments, runs_a_plan, exits_as_plan_does=is_plain_check)
    return list(options.plan_arguments)


def project_of(options: Namespace) -> Project:
    project = Project(options.root, options.binary, _plan_arguments(options))
    if getattr(options, "plan", None):
        project.check_variable_files()
    return project


def all_roots(options: Namespace) -> RootSet:
    since = options.base if options.reached == "" else options.reached
    return RootSet.find(options.root, options.binary, _plan_arguments(options), options.jobs, options.plans, since)


def session_of(options: Namespace) -> Session:
    roots = all_roots(options) if getattr(options, "all", False) else RootSet.of(project_of(options))
    roots.runs_init = getattr(options, "init", False)
    if roots.search and roots.search.doubtful:
        roots.messages.append(
            f"Left out, with no sign of being a root module: {listed(roots.search.doubtful)}. "
            "In .tfsift.toml, add a [[root]] for one that is, and `exclude` the others."
        )
    if roots.search and options.command == "audit" and (unused := roots.search.unused_modules):
        roots.messages.append(f"Not audited, as no root calls them: {listed(unused)}. To audit one, name it with -C.")
    given = vars(options)
    return Session(roots, given.get("plan"), given.get("base"), who=given.get("who", False))


@contextlib.contextmanager
def printing_messages(messages: list[str]) -> Iterator[None]:
    """Says what tfsift repaired or set aside on its own, also when the work fails."""
    try:
        yield
    finally:
        while messages:
            say(messages.pop(0))


def read(session: Session) -> Overview:
    with printing_messages(session.messages), progress_line() as progress:
        return session.overview(session.read(progress))


def failed_roots(session: Session) -> list[str]:
    """Says why each failed."""
    failed = [root for root in session.current.reviews.roots if root.failure]
    for root in failed:
        say(f"{root.name}: FAILED. {root.failure}")
    return [root.name for root in failed]


def open_plan(session: Session) -> None:
    with printing_messages(session.messages), progress_line() as progress:
        session.take(session.read(progress), saved_marks=False)


def deliver(session: Session, draft: PendingPatch, options: Namespace) -> None:
    """Edits the files, writes a patch file or prints the patch, as the options ask."""
    files = draft.patch.files
    if options.write:
        session.write(draft)
        if files:
            say(f"Wrote {', '.join(file.name for file in files)}. `tfsift undo` takes that back.")
            say(OLD_PLAN_WARNING)
    elif options.output in (None, "-"):
        sys.stdout.flush()
        sys.stdout.buffer.write(session.diff(draft))
    else:
        session.save_patch(draft, Path(options.output))
        if files:
            say(f"Wrote {options.output}. Run `git apply` on it at the top of the repository, then plan again.")
