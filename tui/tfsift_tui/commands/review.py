"""`tfsift review`, `tfsift watch` and `tfsift demo`: the app or, without a terminal, the text report."""

import gc
import os
import sys
from argparse import Namespace
from pathlib import Path

from tfsift import TfsiftError
from tfsift.session import Session
from tfsift_tui.commands.shared import progress_line, read, session_of
from tfsift_tui.demo.scratch import demo_session
from tfsift_tui.visible import visible_lines


def _open_keyboard() -> int | None:
    """The terminal's descriptor, also when standard input is a pipe; None if the app cannot run."""
    if not (sys.stdout.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        return None
    try:
        return 0 if os.isatty(0) else os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return None


def _print_report(session: Session, options: Namespace) -> int:
    from tfsift.review.gate import Gate
    from tfsift_tui.commands.check import report

    overview = read(session)
    report(overview, options, Gate())
    return int(any(root.failure for root in overview.roots))


def _open_app(session: Session, keyboard: int, watch: bool) -> int:
    gc.disable()  # starting up makes many objects and no garbage; the app turns it on after its first frame
    first = None
    session.defer_history()
    # A pipe must be read before the keyboard takes its place, and with nothing to plan there is only an error.
    is_pipe = session.plan and not (session.has_many_roots or Path(session.plan).is_file())
    if is_pipe or not (session.plan or session.has_source):
        with progress_line() as progress:
            first = session.read(progress, wait_for_schemas=False)
    if keyboard != 0:
        os.dup2(keyboard, 0)
    from tfsift_tui.app.application import SiftApp
    from tfsift_tui.app.runtime.encoding import draw_missing_signs_plainly

    draw_missing_signs_plainly()
    app = SiftApp(session, first, watch)
    sys.setswitchinterval(0.001)  # the screen waits this long for each turn while another thread computes
    try:
        app.run()
    finally:
        app.release()
    gc.freeze()  # the process is about to end, so walking the plan's objects would be wasted
    if app.return_code == 1 and app.failure:
        print(visible_lines(app.scrub(f"tfsift: {app.failure}")), file=sys.stderr)
    return app.return_code or 0


def _review(session: Session, options: Namespace, watch: bool = False) -> int:
    keyboard = _open_keyboard()
    return _print_report(session, options) if keyboard is None else _open_app(session, keyboard, watch)


def run(options: Namespace) -> int:
    if options.command == "demo":
        with demo_session() as session:
            return _review(session, options)
    watch = options.command == "watch" or options.watch
    if watch and getattr(options, "plan", None) == "-":
        raise TfsiftError("Standard input cannot be watched.", "Give --watch a file, or run `tfsift watch`.")
    return _review(session_of(options), options, watch)
