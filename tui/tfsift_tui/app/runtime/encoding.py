"""Keeps the screen's columns on a terminal whose encoding lacks the app's signs."""

import codecs
import io
import sys

from rich.cells import cell_len

_LIKENESSES = {
    "-": "─━–—▁▂▃▄▅▆▇",
    "|": "│┃▌▏▎▍▋▊▉",
    "+": "╭╮╰╯┏┓┗┛└✓",
    "v": "▾",
    ">": "▸→",
    "<": "←",
    "*": "●★✎◐◓◑◒",
    "x": "✗×",
    ".": "…·",
    ":": "⋮",
    "!": "±",
}
_STAND_INS = {sign: plain for plain, signs in _LIKENESSES.items() for sign in signs}


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(_STAND_INS.get(sign) or "?" * cell_len(sign) for sign in missing), error.end


def draw_missing_signs_plainly() -> None:
    codecs.register_error("tfsift-signs", _stand_in)
    if isinstance(sys.__stderr__, io.TextIOWrapper):  # where Textual draws
        sys.__stderr__.reconfigure(errors="tfsift-signs")
