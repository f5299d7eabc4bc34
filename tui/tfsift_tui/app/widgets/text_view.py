"""The widget for all running text: bars, the detail pane, the patch and dialogs."""

from collections.abc import Sequence

from textual import events
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tfsift_tui.app.views.text import Page, Scrub, Span, cleaned, wrapped
from tfsift_tui.app.widgets.theme import painted


class TextView(ScrollView, can_focus=False, inherit_bindings=False):
    class KeyClicked(Message):
        def __init__(self, key: str) -> None:
            super().__init__()
            self.key = key

    def __init__(self, id: str, scrub: Scrub, page: Page = lambda _: ()) -> None:
        super().__init__(id=id)
        self._scrub, self._page = scrub, page
        self._laid_out: tuple[int, list[tuple[Sequence[Span], str]]] | None = None

    def show(self, page: Page, from_top: bool = False) -> None:
        before, self._page, self._laid_out = self._laid_out, page, None
        if from_top:
            self.scroll_to(y=0, animate=False, immediate=True)
        if before is None or self._lines(before[0]) != before[1]:
            self._measure()
            self.refresh(layout=before is None)

    def scroll_by(self, lines: int) -> None:
        self.scroll_to(y=self.scroll_y + lines, animate=False, immediate=True)

    def _lines(self, width: int) -> list[tuple[Sequence[Span], str]]:
        if self._laid_out is None or self._laid_out[0] != width:
            lines = []
            if width > 0:
                lines = [
                    (part, line.fill)
                    for line in self._page(width)
                    for part in wrapped(cleaned(line.spans, self._scrub), width, line.hang)
                ]
            self._laid_out = width, lines
        return self._laid_out[1]

    @property
    def _width(self) -> int:
        return self.scrollable_content_region.width

    def _measure(self) -> None:
        self.virtual_size = Size(0, len(self._lines(self._width)))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines(width - self.scrollbar_gutter.width))

    def height_for(self, width: int) -> int:
        return len(self._lines(width))

    def on_resize(self) -> None:
        self._laid_out = None  # a page may depend on the height too
        self._measure()

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.post_message(self.KeyClicked(key))

    def render_line(self, y: int) -> Strip:
        lines, index = self._lines(self._width), y + self.scroll_offset.y
        spans, fill = lines[index] if index < len(lines) else ((), "")
        return painted(spans, self._width, self.rich_style, fill, self.app.theme)
