"""`tfsift undo`."""

from argparse import Namespace

from tfsift_tui.commands.shared import say, session_of, telling


def run(options: Namespace) -> int:
    session = session_of(options)
    with telling(session.messages):
        say(f"Took back the last write to {', '.join(session.undo_write())}.")
    return 0
