"""The two themes, and the style of each role in them."""

import os
from collections.abc import Iterable
from functools import cache

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.theme import Theme

from tfsift_tui.app.views.text import Span

DARK, LIGHT = "tfsift-dark", "tfsift-light"

_COLOURS = {
    "text": ("#d9dee7", "#1f2430"),
    "muted": ("#939db0", "#596273"),
    "faint": ("#4a5366", "#aab2c0"),
    "danger": ("#ff7b7b", "#c01c28"),
    "real": ("#7fd58f", "#176f2c"),
    "unsure": ("#f0c060", "#8a5a00"),
    "noise": ("#7db4f5", "#1a5fb4"),
    "mark": ("#c9a2ff", "#7239b3"),
    "key": ("#62d0d8", "#00707a"),
}
_BACKGROUNDS = {
    "page": ("#14171f", "#fcfcfd"),
    "bar": ("#212633", "#e9ecf2"),
    "cursor": ("#2e3a55", "#d3e0f7"),
    "added": ("#182c22", "#e2f5e6"),
    "removed": ("#351e23", "#fde7e7"),
}


def _theme(name: str) -> Theme:
    colours = {role: pair[name == LIGHT] for role, pair in (_COLOURS | _BACKGROUNDS).items()}
    return Theme(
        name,
        primary=colours["noise"],
        accent=colours["key"],
        error=colours["danger"],
        warning=colours["unsure"],
        success=colours["real"],
        foreground=colours["text"],
        background=colours["page"],
        surface=colours["bar"],
        panel=colours["cursor"],
        dark=name == DARK,
        variables={"scrollbar": colours["faint"], "scrollbar-background": colours["page"]},
    )


THEMES = (_theme(DARK), _theme(LIGHT))


def preferred_theme() -> str:
    """Some terminals give their background in COLORFGBG, where 7 and 15 are white."""
    is_light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
    return {"light": LIGHT, "dark": DARK}.get(os.environ.get("TFSIFT_THEME", ""), LIGHT if is_light else DARK)


@cache
def _style(roles: str, theme: str) -> Style:
    style = Style()
    for role in roles.split():
        if role in _COLOURS:
            style += Style(color=_COLOURS[role][theme == LIGHT], bold=role == "key" or None)
        elif role in _BACKGROUNDS:
            style += Style(bgcolor=_BACKGROUNDS[role][theme == LIGHT])
        elif role.startswith("@"):
            style += Style(meta={"key": role[1:]})
        else:
            style += Style.parse(role)
    return style


def painted(spans: Iterable[Span], width: int, base: Style, fill: str, theme: str) -> Strip:
    line_style = base + _style(fill, theme)
    segments = [Segment(text, line_style + _style(roles, theme)) for text, roles in spans]
    return Strip(segments).adjust_cell_length(width, line_style)
