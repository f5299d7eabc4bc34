"""The dialogs: a question, a form, the search bar and a list to pick from."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from tfsift_tui.app.views.text import Page, Scrub, StyledLine, elided, key_hints, line, page_of
from tfsift_tui.app.widgets.text_view import TextView
from tfsift_tui.visible import visible

Choices = Sequence[tuple[str, str]]
"""Keys with their words."""


def _bound(*pairs: tuple[str, str]) -> list[BindingType]:
    return [Binding(keys, action, priority=True) for keys, action in pairs]


class Dialog(ModalScreen[None], inherit_bindings=False):
    """It is open until it has an `answer`, which is a key."""

    BINDINGS: ClassVar[list[BindingType]] = _bound(("escape", "answer('escape')"))

    def __init__(self, title: str, page: Page, choices: Choices, scrub: Scrub, classes: str = "") -> None:
        super().__init__(classes=classes)
        self.answer: str | None = None
        self._heading, self._choices, self._scrub = title, choices, scrub
        self._body = TextView("body", scrub, page)

    def compose(self) -> ComposeResult:
        with Vertical(id="box"):
            yield TextView("heading", self._scrub, page_of(line(self._heading, "bold")))
            yield from self._compose_contents()
            yield TextView("choices", self._scrub, page_of(key_hints(self._choices)))

    def _compose_contents(self) -> ComposeResult:
        yield self._body

    def on_resize(self) -> None:
        # A box of automatic height does not shrink its children, so the body is told what is left for it.
        self._body.styles.max_height = max(self.app.size.height - 8 - 3 * len(self.query(Input)), 2)

    def action_answer(self, key: str) -> None:
        self.answer = key


class Question(Dialog):
    """The answer is the key of one of the choices, or `escape`."""

    BINDINGS: ClassVar[list[BindingType]] = _bound(
        ("q,n", "answer('escape')"),
        ("down,j", "scroll_body(1)"),
        ("up,k", "scroll_body(-1)"),
        ("pagedown,space", "scroll_body(10)"),
        ("pageup", "scroll_body(-10)"),
    )

    def action_scroll_body(self, lines: int) -> None:
        self._body.scroll_by(lines)

    def on_key(self, event: events.Key) -> None:
        keys = [key for key, _ in self._choices]
        if event.key in keys:
            self.answer = event.key
        elif keys == ["escape"] and event.key in ("enter", "question_mark"):
            self.answer = "escape"


class Field(NamedTuple):
    label: str
    value: str = ""
    problem: Callable[[str], str | None] = lambda _: None
    """Says what is wrong with a value."""


class Form(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = _bound(
        ("enter", "submit"), ("tab,down", "app.focus_next"), ("shift+tab,up", "app.focus_previous")
    )

    def __init__(self, title: str, page: Page, fields: Sequence[Field], scrub: Scrub) -> None:
        more = [("tab", "next field")] if len(fields) > 1 else []
        super().__init__(title, page, [("enter", "confirm"), *more, ("escape", "cancel")], scrub)
        self._fields = fields
        self._inputs = [Input(visible(scrub(field.value)), compact=True) for field in fields]
        self._problem = TextView("problem", scrub)

    @property
    def values(self) -> list[str]:
        return [field.value.strip() for field in self._inputs]

    def _compose_contents(self) -> ComposeResult:
        yield self._body
        for number, (field, box) in enumerate(zip(self._fields, self._inputs, strict=True)):
            yield TextView(f"label-{number}", self._scrub, page_of(line(field.label, "muted"))).add_class("label")
            yield box
        yield self._problem

    def on_mount(self) -> None:
        self.set_focus(self._inputs[0])

    def action_submit(self) -> None:
        for field, box, value in zip(self._fields, self._inputs, self.values, strict=True):
            if problem := field.problem(value):
                self._problem.show(page_of(line(f"✗ {problem}", "danger")))
                self.set_focus(box)
                return
        self.answer = "enter"


class SearchBar(Dialog):
    """Filters as one types."""

    BINDINGS: ClassVar[list[BindingType]] = _bound(("enter,down,up", "answer('enter')"))

    def __init__(self, text: str, search: Callable[[str], None]) -> None:
        super().__init__("", page_of(), (), str)
        self._search, self._input = search, Input(text, "title, address or attribute", compact=True)

    @property
    def text(self) -> str:
        return self._input.value.strip()

    def compose(self) -> ComposeResult:
        yield TextView("prompt", str, page_of(line("/", "key")))
        yield self._input

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_changed(self) -> None:
        if self.answer is None:
            self._search(self.text)


class Picker(Dialog):
    """One of a list, narrowed as one types.

    Textual's palette gathers its list in the background, so an Enter or PageDown that is typed ahead finds none.
    """

    BINDINGS: ClassVar[list[BindingType]] = _bound(
        ("enter", "pick"),
        ("down,tab", "move(1)"),
        ("up,shift+tab", "move(-1)"),
        ("pagedown", "move(10)"),
        ("pageup", "move(-10)"),
    )

    def __init__(self, title: str, items: Sequence[tuple[str, str]], scrub: Scrub) -> None:
        """Each item is its words and a note on the right."""
        super().__init__(title, self._page, [("enter", "choose"), ("escape", "cancel")], scrub)
        self._items = [(visible(scrub(words)), note) for words, note in items]
        self._input, self._cursor = Input(placeholder="type to narrow", compact=True), 0

    @property
    def _matching(self) -> list[int]:
        words = self._input.value.lower().split()
        return [index for index, (text, _) in enumerate(self._items) if all(word in text.lower() for word in words)]

    @property
    def picked(self) -> int | None:
        return next(iter(self._matching[self._cursor :]), None)

    def _page(self, width: int) -> Iterator[StyledLine]:
        picked = self.picked
        for index in self._matching:
            text, note = self._items[index]
            room = width - len(note) - 3
            spans = [
                ("▌" if index == picked else " ", "key"),
                (elided(text, room).ljust(room), ""),
                (f" {note}", "key"),
            ]
            yield StyledLine(spans, fill="cursor" if index == picked else "")
        if not self._matching:
            yield line("Nothing matches.", "muted")

    def _compose_contents(self) -> ComposeResult:
        yield from (self._input, self._body)

    def on_mount(self) -> None:
        self.set_focus(self._input)

    def on_input_changed(self) -> None:
        self.action_move(-self._cursor)

    def action_move(self, lines: int) -> None:
        self._cursor = max(min(self._cursor + lines, len(self._matching) - 1), 0)
        self._body.show(self._page, from_top=True)
        self._body.scroll_by(self._cursor - self._body.size.height // 2)

    def action_pick(self) -> None:
        self.answer = None if self.picked is None else "enter"
