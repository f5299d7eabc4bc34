"""Draws the app's signs as ASCII of the same width, on a terminal whose encoding lacks them."""

import codecs
import io
import sys

from rich.cells import cell_len

_SIGNS_BY_ASCII = {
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
_ASCII_BY_SIGN = {sign: plain for plain, signs in _SIGNS_BY_ASCII.items() for sign in signs}


def _as_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(_ASCII_BY_SIGN.get(sign) or "?" * cell_len(sign) for sign in missing), error.end


def draw_missing_signs_plainly() -> None:
    codecs.register_error("tfsift-signs", _as_ascii)
    if isinstance(sys.__stderr__, io.TextIOWrapper):  # where Textual draws
        sys.__stderr__.reconfigure(errors="tfsift-signs")
