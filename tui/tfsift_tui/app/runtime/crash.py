"""What a bug prints. Textual's own traceback shows local variables, and those hold the plan's secrets."""

import traceback

from rich.text import Text

from tfsift_tui.visible import visible_lines


class CrashError(Exception):
    """Leaves out the error's message too, since that often quotes a value."""

    def __init__(self, error: BaseException) -> None:
        frames = "".join(traceback.format_tb(error.__traceback__))
        super().__init__(
            f"{frames}tfsift stopped on a bug: {type(error).__name__}. Your marks are saved.\n"
            "Please report it with the lines above, which hold nothing from your plan."
        )
        self.__cause__ = error

    def __rich__(self) -> Text:
        return Text(visible_lines(str(self)))
