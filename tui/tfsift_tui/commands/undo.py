"""`tfsift undo`."""

from argparse import Namespace

from tfsift_tui.commands.shared import printing_messages, say, session_of


def run(options: Namespace) -> int:
    session = session_of(options)
    with printing_messages(session.messages):
        say(f"Took back the last write to {', '.join(session.undo_write())}.")
    return 0
