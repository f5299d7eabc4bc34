"""The `tfsift` command. Each command imports only what it needs; `check` and `patch` never load Textual."""

import io
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from tfsift import TfsiftError
from tfsift.workspace.environment import without_job_tokens
from tfsift_tui.arguments import comment_options, parse
from tfsift_tui.visible import for_a_log, visible_lines

_INTERRUPTED = 130


def _parsed(words: Sequence[str]) -> Namespace:
    try:
        return parse(words)
    except TfsiftError as error:
        # A usage error must not leave the last run's report up either.
        if options := comment_options(words):
            from tfsift_tui.commands.publishing import Publisher

            Publisher(options).publish_failure(str(error))
        raise


def _run(options: Namespace) -> int:
    module = {"watch": "review", "demo": "review"}.get(options.command, options.command)
    status: int = import_module(f"tfsift_tui.commands.{module}").run(options)
    sys.stdout.flush()
    return status


def _stand_in_for_closed_streams() -> None:
    """In this order each takes its own descriptor, which a file or a child's pipe would otherwise get."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115 - open for the life of the process


def _drop_unwritable_output() -> None:
    """Python would try it again on the way out, complain, and exit with 120."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _print_error(message: str) -> None:
    print(for_a_log(visible_lines(f"tfsift: {without_job_tokens(message, os.environ)}")), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    _stand_in_for_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Leaving by an exception stops a running plan and removes scratch files.
    for name in ("SIGTERM", "SIGHUP"):
        if argv is None and hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        return _run(_parsed(sys.argv[1:] if argv is None else argv))
    except TfsiftError as error:
        _print_error(str(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _drop_unwritable_output()
    except OSError as error:
        _drop_unwritable_output()
        _print_error(f"{error}\nCheck the path, its permissions and the free disk space.")
    return 1
